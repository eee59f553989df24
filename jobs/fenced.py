"""A running job's workspace, which refuses the writes of a worker that has been replaced."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from sqlalchemy import Executable, select

from jobs.database import Database
from jobs.errors import LeaseLost
from jobs.job import Job
from jobs.loops import patiently
from jobs.tables import jobs
from jobs.tables import records as stored
from jobs.workspace import SqlWorkspace

T = TypeVar("T")


async def surely(step: Callable[[], Awaitable[T]]) -> T:
    """Wait out an outage. A cancelled caller leaves the step to end, since cutting it costs a connection."""

    def begin() -> Awaitable[T]:
        task = asyncio.ensure_future(step())
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # Nobody may be left to ask.
        return asyncio.shield(task)

    return await patiently(begin)


@dataclass
class _Save:
    job: Job
    records: dict[str, str]
    done: asyncio.Future[None]


class Saver:
    """Saves that arrive during one commit share the next, whichever of a worker's jobs they come from."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: list[_Save] = []
        self._task: asyncio.Task[None] | None = None

    async def save(self, job: Job, records: Mapping[str, str]) -> None:
        save = _Save(job, dict(records), asyncio.get_running_loop().create_future())
        self._waiting.append(save)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        await save.done

    async def flush(self) -> None:
        if self._task:
            await self._task

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            await self._settle(batch)

    async def _settle(self, batch: list[_Save]) -> None:
        failure: Exception | None = None
        try:
            held = await patiently(lambda: self._commit(batch))
        except Exception as error:  # Raised again in each job that is waiting.
            held, failure = set(), error
        for save in batch:
            if save.done.cancelled():
                continue
            if (save.job.id, save.job.fence) in held:
                save.done.set_result(None)
            else:
                save.done.set_exception(failure or LeaseLost())

    async def _commit(self, batch: list[_Save]) -> set[tuple[str, int]]:
        async with self._db.transaction():
            locked = await self._db.rows(_fences(frozenset(save.job.id for save in batch)))
            held = {(row.id, row.fence) for row in locked}
            rows = {
                (save.job.id, key): {"job": save.job.id, "key": key, "value": value}
                for save in batch
                if (save.job.id, save.job.fence) in held
                for key, value in save.records.items()
            }
            if rows:
                await self._db.put(stored, list(rows.values()))
        return held


@lru_cache
def _fences(ids: frozenset[str]) -> Executable:
    fences = select(jobs.c.id, jobs.c.fence).where(jobs.c.id.in_(ids))
    return fences.order_by(jobs.c.id).with_for_update(read=True)


class FencedWorkspace:
    def __init__(self, plain: SqlWorkspace, job: Job, saver: Saver) -> None:
        self._plain = plain
        self._job = job
        self._saver = saver

    async def load(self, prefix: str = "") -> dict[str, str]:
        return await surely(lambda: self._plain.load(prefix))

    async def save(self, records: Mapping[str, str]) -> None:
        await self._saver.save(self._job, records)

    async def file(self, key: str) -> bytes:
        return await surely(lambda: self._plain.file(key))
