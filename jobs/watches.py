"""Jobs that run again on a schedule."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, select

from jobs.addresses import at
from jobs.columns import NOW, now
from jobs.database import Database
from jobs.errors import NoSuchJob
from jobs.job import FINISHED, Job
from jobs.lifecycle import Jobs
from jobs.messages import Address
from jobs.tables import jobs, watches
from research_core.brief import Limits
from research_core.errors import FootnoteError
from research_core.requester import Instruction

SHORTEST = timedelta(hours=1)
LONGEST = timedelta(days=366)

MaySpend = Callable[[str, Limits], Awaitable[bool]]
"""Whether a user's daily limits leave room for an allowance."""


@dataclass(frozen=True)
class Watch:
    job: Job
    owner: str
    every: timedelta
    due_at: datetime
    allowance: Limits
    """The cap of each run."""


class Watches:
    def __init__(self, db: Database, jobs: Jobs) -> None:
        self._db = db
        self._jobs = jobs

    async def start(self, job: str, every: timedelta, allowance: Limits, *, user: str) -> None:
        """A job has one watch; this replaces any other."""
        if not SHORTEST <= every <= LONGEST:
            raise FootnoteError("A watch can run at most once an hour and at least once a year.")
        watch = {
            "job": job,
            "owner": user,
            "every_seconds": every.total_seconds(),
            "due_at": now() + every,
            "allowance": allowance.model_copy(update={"deadline": None}),
        }
        async with self._jobs.holding(job):
            await self._db.put(watches, [watch])

    async def stop(self, job: str) -> bool:
        return bool(
            await self._db.write(watches.delete().where(watches.c.job == job).returning(watches.c.job))
        )

    async def find(self, *, address: Address | None = None, job: str | None = None) -> list[Watch]:
        """Soonest first."""
        query = select(jobs, *(column.label(f"watch_{column.name}") for column in watches.c)).join(watches)
        if address:
            query = query.where(at(jobs, address))
        if job:
            query = query.where(jobs.c.id == job)
        return [
            Watch(
                Job.of(row),
                row.watch_owner,
                timedelta(seconds=row.watch_every_seconds),
                row.watch_due_at,
                row.watch_allowance,
            )
            for row in await self._db.rows(query.order_by(watches.c.due_at))
        ]

    async def fire_due(self, runner: str, may_spend: MaySpend | None = None) -> None:
        """Refresh each due job once, however many turns it missed. A busy job's turn waits for it."""
        for row in await self._db.rows(_due(runner)):
            with suppress(NoSuchJob):
                async with self._jobs.holding(row.job) as job:
                    for watch in await self.find(job=job.id):
                        if job.finished and watch.due_at <= now():
                            await self._fire(watch, may_spend)

    async def _fire(self, watch: Watch, may_spend: MaySpend | None) -> None:
        if may_spend is None or await may_spend(watch.owner, watch.allowance):
            refresh = Instruction(kind="refresh", cutoff=now().date(), allowance=watch.allowance)
            await self._jobs.instruct(watch.job.id, refresh, user=watch.owner)
            due_at = watch.due_at + watch.every * ((now() - watch.due_at) // watch.every + 1)
        else:
            due_at = now() + SHORTEST
        await self._db.write(watches.update().where(watches.c.job == watch.job.id).values(due_at=due_at))


@lru_cache
def _due(runner: str) -> Select[Any]:
    due = select(watches.c.job).join(jobs).where(watches.c.due_at <= NOW, jobs.c.runner == runner)
    return due.where(jobs.c.state.in_(FINISHED)).limit(100)
