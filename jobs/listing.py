"""Finding jobs."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import Any, TypedDict, Unpack

from sqlalchemy import ColumnElement, func, select

from jobs.addresses import at, in_chat
from jobs.database import Database
from jobs.errors import NoSuchJob
from jobs.job import ACTIVE, FINISHED, Job, State
from jobs.loops import patiently
from jobs.messages import Address
from jobs.tables import instructions, jobs
from research_core.requester import Instruction

_MAX_SEARCH_WORDS = 12


class Filter(TypedDict, total=False):
    address: Address | None
    chat: Address | None
    """Any thread of this address's chat."""
    requester: str | None
    runner: str | None
    states: Collection[str] | None
    search: str
    """Words that must all be in the id, the name, the requester or the question's first 1,000 characters."""


class JobListing:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, id_or_name: str) -> Job | None:
        wanted = id_or_name.strip().lower()
        rows = await self._db.rows(select(jobs).where((jobs.c.id == wanted) | (jobs.c.name == wanted)))
        return Job.of(rows[0]) if rows else None

    async def require(self, id_or_name: str) -> Job:
        if job := await self.get(id_or_name):
            return job
        raise NoSuchJob(f"There is no job called {id_or_name[:60]!r}.")

    async def find(self, *, limit: int = 50, offset: int = 0, **wanted: Unpack[Filter]) -> list[Job]:
        """Newest first."""
        newest = jobs.c.created_at.desc()
        page = select(jobs.c.id).where(*_conditions(wanted)).order_by(newest).limit(limit).offset(offset)
        return [
            Job.of(row)
            for row in await self._db.rows(select(jobs).where(jobs.c.id.in_(page)).order_by(newest))
        ]

    async def count(self, **wanted: Unpack[Filter]) -> int:
        return int(await self._db.value(select(func.count()).select_from(jobs).where(*_conditions(wanted))))

    async def count_by_state(self) -> dict[State, int]:
        rows = await self._db.rows(select(jobs.c.state, func.count().label("n")).group_by(jobs.c.state))
        return dict.fromkeys(ACTIVE + FINISHED, 0) | {row.state: row.n for row in rows}

    async def instructions(self, id: str, start: int = 0) -> Sequence[Instruction]:
        query = select(instructions.c.instruction).where(instructions.c.job == id, instructions.c.n >= start)
        return [row.instruction for row in await self._db.rows(query.order_by(instructions.c.n))]

    async def follow(self, id: str) -> AsyncIterator[Job]:
        """The job now and after each change, ending with its finished state."""
        last = None
        with self._db.wakeups.listen(f"job:{id}") as bell:
            while True:
                job = await patiently(lambda: self.require(id))
                if job != last:
                    yield (last := job)
                if job.finished:
                    return
                if self._db.full:  # Then not even a failure can be recorded.
                    raise self._db.full
                await bell.wait()


def _conditions(wanted: Filter) -> list[ColumnElement[Any]]:
    words = (wanted.get("search") or "").casefold().split()[:_MAX_SEARCH_WORDS]
    conditions: list[ColumnElement[Any]] = [
        jobs.c.search.contains(word[:200], autoescape=True) for word in words
    ]
    if address := wanted.get("address"):
        conditions.append(at(jobs, address))
    if chat := wanted.get("chat"):
        conditions.append(in_chat(jobs, chat.platform, chat.chat))
    if requester := wanted.get("requester"):
        conditions.append(jobs.c.requester == requester)
    if runner := wanted.get("runner"):
        conditions.append(jobs.c.runner == runner)
    if states := wanted.get("states"):
        conditions.append(jobs.c.state.in_(states))
    return conditions
