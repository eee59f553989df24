"""Messages from people, stored before the platform hears that they arrived."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NoReturn

from sqlalchemy import Row

from jobs.addresses import address_of
from jobs.columns import now
from jobs.database import Database
from jobs.errors import LeaseLost
from jobs.lanes import Lanes, held
from jobs.messages import Incoming
from jobs.tables import inbox, seen

PATIENCE = timedelta(minutes=2)


@dataclass(frozen=True)
class Received:
    message: Incoming
    id: int
    fence: int
    at: datetime


class Inbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def put(self, message: Incoming, *, urgent: bool = False) -> bool:
        """Store it durably; False for a duplicate. An urgent one does not wait for the others."""
        address = message.address
        first = self._db.insert(seen).on_conflict_do_nothing().returning(seen.c.message_id)
        async with self._db.transaction():
            if not await self._db.write(
                first.values(
                    platform=address.platform, chat=address.chat, message_id=message.id, created_at=now()
                )
            ):
                return False
            await self._db.write(
                inbox.insert().values(
                    **address.model_dump(), message=message, urgent=urgent, created_at=now(), due_at=now()
                )
            )
            self._db.wake("inbox")
        return True

    async def serve(
        self,
        platforms: Collection[str],
        handle: Callable[[Received], Awaitable[None]],
        give_up: Callable[[Incoming, Exception], Awaitable[None]] | None = None,
    ) -> NoReturn:
        """Handle each conversation's messages in order, until cancelled.

        `handle` does its slow work first, then all its writes inside `finishing`. If it raises `Outage` or
        `Refused` it is called again for two minutes, on another `FootnoteError` never, and on a bug twice.
        `give_up` then runs inside the transaction that removes the message, to post an apology.
        """

        async def work(row: Row[Any]) -> None:
            await handle(Received(_message(row), row.id, row.fence, row.created_at))

        async def abandon(row: Row[Any], error: Exception) -> None:
            if give_up:
                await give_up(_message(row), error)

        await Lanes(self._db, inbox, platforms, work, abandon, PATIENCE).serve()

    @asynccontextmanager
    async def finishing(self, received: Received) -> AsyncIterator[None]:
        """A transaction that also marks the message handled, so that what it does is done exactly once.

        It excludes the conversation's other lane: state read inside it is current.
        """
        async with self._db.transaction():
            await self._db.lock(received.message.address.key)
            done = inbox.delete().where(held(inbox, received.id, received.fence)).returning(inbox.c.id)
            if not await self._db.write(done):
                raise LeaseLost
            yield


def _message(row: Row[Any]) -> Incoming:
    message: Incoming = row.message
    return message.model_copy(update={"address": address_of(row)})  # The chat may have moved since.
