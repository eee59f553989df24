"""What the inbox and the outbox share: rows worked off in order per address, each under a lease.

An address has an ordinary lane and an `urgent` one. Within a lane, a row that `yields` lets the others pass.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from datetime import timedelta
from functools import cache
from typing import Any, NoReturn

import structlog
from sqlalchemy import ColumnElement, Row, Select, Table, bindparam, case, func, or_, select, tuple_

from jobs.columns import NOW, now
from jobs.database import Database
from jobs.errors import LeaseLost, StoreDown
from jobs.loops import cancel, clean_up, forever, patiently
from research_core.errors import FootnoteError, Outage, Refused

log = structlog.get_logger()
MAX_FAULTS = 3
MAX_CRASHES = 8
MAX_BACK_OFF_SECONDS = 60
_AT_ONCE = 500
_CRASHED = FootnoteError("The bot stopped each time that it took up this message.")

Work = Callable[[Row[Any]], Awaitable[None]]
GiveUp = Callable[[Row[Any], Exception], Awaitable[None]]


def held(table: Table, id: int, fence: int) -> ColumnElement[bool]:
    return (table.c.id == id) & (table.c.fence == fence)


class Lanes:
    def __init__(
        self,
        db: Database,
        table: Table,
        platforms: Collection[str],
        work: Work,
        give_up: GiveUp,
        patience: timedelta,
    ) -> None:
        self._db = db
        self._table = table
        self._platforms = list(platforms)
        self._work = work
        self._give_up = give_up
        self._patience = patience
        self._tasks: dict[tuple[int, int], asyncio.Task[None]] = {}
        self._renewed = time.monotonic()
        self._heads = cache(self._build_heads)

    async def serve(self, grace: float = 0) -> NoReturn:
        """Once cancelled, it gives the rows in hand `grace` seconds to finish."""
        try:
            with self._db.wakeups.listen(self._table.name) as bell:
                every = min(1, self._db.lease.total_seconds() / 4)
                await forever(self._table.name, self._step, bell, every)
        finally:
            await clean_up(self._hand_back(grace))

    async def _hand_back(self, grace: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=grace)
            mine = self._mine()
            await cancel(self._tasks.values())
            await self._db.write(self._table.update().where(mine).values(owner=None, lease_until=None))

    def _mine(self) -> ColumnElement[bool]:
        columns = self._table.c
        return tuple_(columns.id, columns.fence).in_(list(self._tasks)) & (columns.owner == self._db.owner)

    async def _step(self) -> None:
        if not self._tasks:
            self._renewed = time.monotonic()
        elif time.monotonic() - self._renewed > self._db.lease.total_seconds() / 5:
            await self._db.write(
                self._table.update().where(self._mine()).values(lease_until=now() + self._db.lease)
            )
            self._renewed = time.monotonic()
        if await self._db.rows(self._heads(self._db.steady)):
            for row in await self._claim():
                self._tasks[row.id, row.fence] = asyncio.create_task(self._attend(row))

    def _build_heads(self, steady: bool) -> Select[Any]:
        """The first row of each lane that nobody is working on."""
        columns = self._table.c
        lane = [columns.platform, columns.chat, columns.thread, columns.urgent]
        leased = columns.lease_until > NOW if steady else columns.owner.is_not(None)
        # A copy, because SQLite asks for them from another thread.
        in_hand = columns.id.in_(
            bindparam("in_hand", callable_=lambda: [id for id, _ in self._tasks.copy()], expanding=True)
        )
        busy = or_(leased, in_hand)
        ranked = (
            select(
                columns.id,
                columns.due_at,
                func.row_number()
                .over(partition_by=lane, order_by=[columns.yields, columns.id])
                .label("place"),
                func.max(case((busy, 1), else_=0)).over(partition_by=lane).label("busy"),
            )
            .where(columns.platform.in_(self._platforms))
            .subquery()
        )
        free = select(ranked.c.id).where(ranked.c.place == 1, ranked.c.busy == 0, ranked.c.due_at <= NOW)
        return free.order_by(ranked.c.id).limit(_AT_ONCE)

    async def _claim(self) -> list[Row[Any]]:
        columns = self._table.c
        async with self._db.transaction():
            await self._db.lock(self._table.name)
            claim = self._table.update().where(columns.id.in_(self._heads(self._db.steady)))
            claim = claim.values(
                owner=self._db.owner,
                lease_until=now() + self._db.lease,
                fence=columns.fence + 1,
                faults=columns.faults + case((columns.owner.is_not(None), 1), else_=0),
            )
            return sorted(await self._db.write(claim.returning(self._table)), key=lambda row: row.id)

    async def _attend(self, row: Row[Any]) -> None:
        about = {"job": row.job} if row._mapping.get("job") else {}
        with structlog.contextvars.bound_contextvars(queue=self._table.name, item=row.id, **about):
            try:
                failure = await self._try(row)
                await patiently(lambda: self._settle(row, failure))
            except Exception:
                log.exception("message left for a later try")
        del self._tasks[row.id, row.fence]
        self._db.wakeups.ring_here([self._table.name])

    async def _try(self, row: Row[Any]) -> Exception | None:
        if row.faults >= MAX_CRASHES:
            return _CRASHED
        try:
            await self._work(row)
        except LeaseLost:
            log.info("message taken over by another process")
        except Exception as error:
            log.warning("message failed", cause=str(error), exc_info=not isinstance(error, FootnoteError))
            return error
        return None

    async def _settle(self, row: Row[Any], failure: Exception | None) -> None:
        mine = held(self._table, row.id, row.fence)
        if failure and self._worth_retrying(row, failure):
            asked = failure.retry_after if isinstance(failure, Outage) else None
            wait = asked or min(0.5 * 2 ** min(row.tries, 10), MAX_BACK_OFF_SECONDS)
            retry = self._table.update().where(mine)
            await self._db.write(
                retry.values(
                    owner=None,
                    lease_until=None,
                    due_at=now() + timedelta(seconds=wait),
                    tries=row.tries + 1,
                    faults=row.faults + (not isinstance(failure, FootnoteError)),
                )
            )
            asyncio.get_running_loop().call_later(wait + 0.01, self._db.wakeups.ring_here, [self._table.name])
            return
        if not await self._db.rows(select(self._table.c.id).where(mine)):
            return  # The work removed it, in its own transaction.
        async with self._db.unhurried():
            removed = await self._db.write(self._table.delete().where(mine).returning(self._table.c.id))
            if removed and failure:
                log.error("message given up", cause=str(failure))
                if row.faults <= MAX_CRASHES:  # Beyond that, giving up is itself what fails.
                    await self._give_up(row, failure)

    def _worth_retrying(self, row: Row[Any], failure: Exception) -> bool:
        if isinstance(failure, Outage | Refused):
            return bool(now() - row.created_at < self._patience)
        if isinstance(failure, FootnoteError):
            return isinstance(failure, StoreDown)
        return bool(row.faults + 1 < MAX_FAULTS)
