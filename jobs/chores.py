"""What comes due with time. Every worker does these; row locks keep each from being done twice."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Any

import structlog
from sqlalchemy import Row, Select, exists, select

from jobs import outcomes, tables
from jobs.columns import NOW, now
from jobs.errors import NoSuchJob
from jobs.job import FINISHED
from jobs.messages import Queued
from jobs.store import Store
from jobs.tables import jobs

log = structlog.get_logger()
DUPLICATES_REMEMBERED = timedelta(days=7)
_OPEN_INTERVIEW = timedelta(days=7)
_NOTICEABLE_WAIT = timedelta(seconds=1.5)
_PLACES_KEPT_CURRENT = 20
_AT_A_TIME = 50


async def wake_due(store: Store, runner: str) -> None:
    """End pauses, remind of questions, and go on without an answer."""
    for row in await store.db.rows(_due(runner)):
        with suppress(NoSuchJob):
            async with store.jobs.holding(row.id) as job:
                if job.due_at is None or job.due_at > now():
                    continue
                if job.state == "paused":
                    await store.jobs.change(job, state="queued")
                else:
                    await outcomes.remind_or_go_on(store, job)


@lru_cache
def _due(runner: str) -> Select[Any]:
    due = select(jobs.c.id).where(
        jobs.c.state.in_(["paused", "waiting_on_user"]), jobs.c.due_at <= NOW, jobs.c.runner == runner
    )
    return due.order_by(jobs.c.state, jobs.c.due_at).limit(_AT_A_TIME)


async def show_places(store: Store, queue: Sequence[Row[Any]]) -> None:
    """Tell each job that has to wait its place, and keep those near the front up to date."""
    moved = [
        (place, row)
        for place, row in enumerate(queue, 1)
        if row.place != place
        and (row.place is None or place <= _PLACES_KEPT_CURRENT)
        and now() - row.updated_at > _NOTICEABLE_WAIT
    ]
    for place, row in moved[:_AT_A_TIME]:
        with suppress(NoSuchJob):
            async with store.jobs.holding(row.id) as job:
                if job.fence == row.fence and job.place != place:
                    await store.jobs.change(job, place=place)
                    await store.jobs.show(job, Queued(place=place))


async def forget_old(store: Store) -> None:
    db = store.db
    await db.write(tables.seen.delete().where(tables.seen.c.created_at < now() - DUPLICATES_REMEMBERED))
    files, conversations = tables.files, tables.conversations
    unused = ~exists().where(tables.job_files.c.file == files.c.key)
    await db.write(files.delete().where(files.c.created_at < now() - _OPEN_INTERVIEW, unused))
    if store.settings.footnote_retention_days is None:
        return
    before = now() - timedelta(days=store.settings.footnote_retention_days)
    watched = exists().where(tables.watches.c.job == jobs.c.id)
    old = select(jobs.c.id).where(jobs.c.state.in_(FINISHED), jobs.c.updated_at < before, ~watched)
    for row in await db.rows(old):
        with suppress(NoSuchJob):
            async with store.jobs.holding(row.id):
                if await db.value(old.where(jobs.c.id == row.id)):
                    await store.jobs.delete(row.id)
                    log.info("job deleted after the retention period", job=row.id)
    before = min(before, now() - _OPEN_INTERVIEW)
    has_job = exists().where(
        *(jobs.c[part] == conversations.c[part] for part in ("platform", "chat", "thread"))
    )
    await db.write(conversations.delete().where(conversations.c.updated_at < before, ~has_job))
