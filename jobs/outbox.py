"""Messages for people, kept until a platform has taken them."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NoReturn

from sqlalchemy import Row, exists, select

from jobs.addresses import address_of, in_chat
from jobs.columns import now
from jobs.database import Database
from jobs.errors import LeaseLost
from jobs.lanes import Lanes, held
from jobs.loops import patiently
from jobs.messages import Address, Ended, Outgoing, Progressed, Queued
from jobs.tables import jobs, outbox, sent

PATIENCE = timedelta(days=3)
_GRACE_SECONDS = 1  # A send that is cut short by a deploy may be posted twice.


@dataclass
class Delivery:
    address: Address
    message: Outgoing
    job: str | None
    parts_sent: int
    """How many parts earlier tries sent; skip them."""
    progress_id: str | None
    """For a state of the progress message: the platform's message to edit, once there is one."""
    id: int
    fence: int
    run: int | None


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def post(self, address: Address, message: Outgoing, *, job: str | None = None) -> None:
        """Name the job that it is about, and replies to it can be routed with `job_of`."""
        await self._add(address, message=message, job=job)

    async def show(self, address: Address, job: str, run: int, state: Queued | Progressed | Ended) -> None:
        """Set the state of a run's progress message. The caller holds the job's row."""
        same = (outbox.c.job == job) & (outbox.c.run == run)
        unclaimed = outbox.update().where(same, outbox.c.owner.is_(None)).returning(outbox.c.id)
        if not await self._db.write(unclaimed.values(message=state)):
            # The first state keeps its place in the conversation; an edit lets questions and reports pass.
            is_edit = exists().where(same) | exists().where(sent.c.job == job, sent.c.run == run)
            await self._add(address, message=state, job=job, run=run, yields=is_edit)

    async def serve(
        self,
        platforms: Collection[str],
        deliver: Callable[[Delivery], Awaitable[None]],
        give_up: Callable[[Delivery, Exception], Awaitable[None]] | None = None,
    ) -> NoReturn:
        """Deliver each address's messages in order, until cancelled.

        `deliver` calls `sent` after each part. If it raises `Outage` or `Refused` it is called again for
        three days, on another `FootnoteError` (a chat that is gone) never, and on a bug twice. `give_up` runs
        inside the transaction that removes the message.
        """

        async def work(row: Row[Any]) -> None:
            await deliver(await self._delivery(row))

        async def abandon(row: Row[Any], error: Exception) -> None:
            if give_up:
                await give_up(await self._delivery(row), error)

        await Lanes(self._db, outbox, platforms, work, abandon, PATIENCE).serve(_GRACE_SECONDS)

    async def sent(self, delivery: Delivery, message_id: str | None) -> None:
        """Record one more part as sent. For a progress state, the id is the message to edit from now on."""
        delivery.parts_sent += 1
        if not await patiently(lambda: self._record(delivery, message_id)):
            raise LeaseLost

    async def job_of(self, address: Address, message_id: str) -> str | None:
        """The job that one of our messages in this chat was about."""
        here = in_chat(sent, address.platform, address.chat)
        job: str | None = await self._db.value(
            select(sent.c.job).where(here, sent.c.message_id == message_id)
        )
        return job

    async def _add(self, address: Address, **columns: Any) -> None:
        async with self._db.transaction():
            await self._db.write(
                outbox.insert().values(**address.model_dump(), **columns, created_at=now(), due_at=now())
            )
            self._db.wake("outbox")

    async def _delivery(self, row: Row[Any]) -> Delivery:
        progress_id = None
        if row.run is not None:
            shown = select(sent.c.message_id).where(sent.c.job == row.job, sent.c.run == row.run)
            progress_id = await self._db.value(shown)
        return Delivery(
            address_of(row), row.message, row.job, row.parts_sent, progress_id, row.id, row.fence, row.run
        )

    async def _record(self, delivery: Delivery, message_id: str | None) -> bool:
        job, run, address = delivery.job, delivery.run, delivery.address
        # Until this commits, a crash would send the part again, which matters least for progress.
        async with self._db.transaction() if run is None else self._db.unhurried():
            # The job's row comes first, as everywhere, so that PostgreSQL finds no deadlock.
            alive = select(jobs.c.id).where(jobs.c.id == job).with_for_update(read=True, key_share=True)
            if job and message_id and await self._db.value(alive):
                if run is not None:
                    await self._db.write(
                        sent.update().where(sent.c.job == job, sent.c.run == run).values(run=None)
                    )
                key = {"platform": address.platform, "chat": address.chat, "message_id": message_id}
                await self._db.put(sent, [key | {"job": job, "run": run}])
            mine = outbox.update().where(held(outbox, delivery.id, delivery.fence)).returning(outbox.c.id)
            return bool(await self._db.write(mine.values(parts_sent=delivery.parts_sent)))
