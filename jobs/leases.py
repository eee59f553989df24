"""Who runs what: the fair queue, and the leases under which a worker holds its jobs."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import structlog
from sqlalchemy import ColumnElement, Row, Select, func, select, tuple_

from jobs.columns import NOW, now
from jobs.errors import NoSuchJob
from jobs.job import Job
from jobs.outcomes import fail
from jobs.store import Store
from jobs.tables import jobs

log = structlog.get_logger()
MAX_CRASHES = 5


def suspicion(crashes: int) -> float:
    """A job's share of the one place that a worker has for suspects.

    A crash is counted against every job that the worker held. So after two, at most 16 of them run together,
    then 4, then 1: the last crash falls on the guilty job alone.
    """
    return 0.0 if crashes < 2 else 4.0 ** (crashes - MAX_CRASHES + 1)


class Leases:
    def __init__(self, store: Store, runner: str) -> None:
        self._store = store
        self._db = store.db
        self._runner = runner
        self._per_user = store.settings.footnote_user_jobs

    async def queue(self, limit: int) -> Sequence[Row[Any]]:
        """Queued jobs, fairly: everyone's first, then everyone's second, counting those that are running."""
        return await self._db.rows(_queue(self._runner, self._per_user, limit))

    async def claim(self, id: str, room_for_suspects: float) -> Job | None:
        """None when it is not to be run here and now, which makes a doubled or stale offer harmless."""
        if await self._db.value(select(jobs.c.state).where(jobs.c.id == id)) != "queued":
            return None  # Found without taking a turn at writing.
        with suppress(NoSuchJob):
            async with self._store.jobs.holding(id) as job:
                if job.state != "queued" or job.runner != self._runner:
                    return None
                if suspicion(job.crashes) > room_for_suspects:
                    return None
                await self._db.lock(f"running:{job.requester}")
                running = await self._store.jobs.count(
                    requester=job.requester, runner=self._runner, states=["running"]
                )
                if job.address and running >= self._per_user:
                    return None
                return await self._store.jobs.change(
                    job, state="running", owner=self._db.owner, lease_until=now() + self._db.lease, error=None
                )
        return None

    async def still_held(self, held: Collection[Job]) -> dict[tuple[str, int], int]:
        """How many instructions each has, by id and fence."""
        rows = await self._db.rows(select(jobs.c.id, jobs.c.fence, jobs.c.instructed).where(_leased(held)))
        return {(row.id, row.fence): row.instructed for row in rows}

    async def renew(self, held: Collection[Job]) -> None:
        await self._db.write(jobs.update().where(_locked(held)).values(lease_until=now() + self._db.lease))

    async def release(self, held: Collection[Job]) -> None:
        """Hand jobs back at shutdown. They keep their place, and it counts against none of them."""
        freed = {"state": "queued", "owner": None, "lease_until": None, "fence": jobs.c.fence + 1}
        async with self._db.transaction():
            await self._db.write(jobs.update().where(_locked(held)).values(**freed, updated_at=now()))
            self._db.wake("jobs")

    async def recover(self, own: Collection[str]) -> None:
        """Queue the jobs whose worker has died, or fail them if that keeps happening."""
        if not self._db.steady:
            return
        lapsed = _lapsed(self._runner)
        if not (ids := {row.id for row in await self._db.rows(lapsed)}.difference(own)):
            return
        # All in one transaction: each trip is slow on a busy worker, and the jobs stand still meanwhile.
        still = lapsed.with_only_columns(jobs).where(jobs.c.id.in_(ids))
        async with self._db.transaction():
            rows = await self._db.rows(still.order_by(jobs.c.id).with_for_update(key_share=True))
            for row in rows if self._db.steady else ():
                await self._count_crash(Job.of(row))

    async def _count_crash(self, job: Job) -> None:
        milestone = await self._store.workspace(job.id).milestone()
        crashes = 1 if milestone > job.milestone else job.crashes + 1
        log.warning("job lost its worker", job=job.id, crashes=crashes)
        if crashes < MAX_CRASHES:
            await self._store.jobs.change(job, state="queued", crashes=crashes, milestone=milestone)
        else:
            cause = f"The worker died {crashes} times in a row while running this job; its log may say why."
            await fail(self._store, job, cause)


@lru_cache
def _queue(runner: str, per_user: int, limit: int) -> Select[Any]:
    turn = func.row_number().over(
        partition_by=jobs.c.requester, order_by=[jobs.c.state != "running", jobs.c.queued_at]
    )
    names = ("id", "fence", "state", "queued_at", "updated_at", "crashes", "place", "platform")
    ranked = (
        select(*(jobs.c[name] for name in names), turn.label("turn"))
        .where(jobs.c.state.in_(["running", "queued"]), jobs.c.runner == runner)
        .subquery()
    )
    allowed = (ranked.c.turn <= per_user) | ranked.c.platform.is_(None)
    query = select(ranked, allowed.label("allowed")).where(ranked.c.state == "queued")
    return query.order_by(ranked.c.turn, ranked.c.queued_at).limit(limit)


@lru_cache
def _lapsed(runner: str) -> Select[Any]:
    return select(jobs.c.id).where(
        jobs.c.state == "running", jobs.c.runner == runner, jobs.c.lease_until <= NOW
    )


def _leased(held: Collection[Job]) -> ColumnElement[bool]:
    ids = jobs.c.id.in_([job.id for job in held])  # SQLite would use no index for the pairs alone.
    return ids & tuple_(jobs.c.id, jobs.c.fence).in_([(job.id, job.fence) for job in held])


def _locked(held: Collection[Job]) -> ColumnElement[bool]:
    """Locks the rows in the order that `Saver` does, so that the two cannot deadlock."""
    return jobs.c.id.in_(
        select(jobs.c.id).where(_leased(held)).order_by(jobs.c.id).with_for_update(key_share=True)
    )
