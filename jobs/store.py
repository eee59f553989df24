"""The way in: everything durable, on SQLite or PostgreSQL.

    async with open_store() as store:
        job = await store.jobs.create(brief, requester="slack:U1", address=address)

Each call commits by itself, unless the same task has `store.transaction()` or `store.inbox.finishing()` open.
Keep those blocks short and free of network calls, and never await another task's write inside one.
Users are opaque strings. Any call may raise `StoreDown`.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import func, select, true

from jobs import sqlite_file, tables
from jobs.addresses import at, in_chat
from jobs.columns import now
from jobs.database import Database
from jobs.inbox import Inbox
from jobs.lifecycle import Jobs
from jobs.memory import Conversations, Values
from jobs.messages import Address
from jobs.outbox import Outbox
from jobs.schema import migrate
from jobs.settings import JobSettings
from jobs.spending import Spending
from jobs.wakeups import Wakeups
from jobs.watches import Watches
from jobs.workspace import Files, SqlWorkspace
from research_core.errors import FootnoteError
from research_core.pacing import Pacer

if TYPE_CHECKING:
    from arq.connections import ArqRedis


class Store:
    def __init__(self, settings: JobSettings, closing: AsyncExitStack) -> None:
        self.settings = settings
        self._closing = closing
        self.db = Database(settings, Wakeups())
        self.inbox = Inbox(self.db)
        self.outbox = Outbox(self.db)
        self.spending = Spending(self.db)
        self.jobs = Jobs(self.db, self.outbox, self.spending)
        self.watches = Watches(self.db, self.jobs)
        self.files = Files(self.db)
        self.conversations = Conversations(self.db)
        self.values = Values(self.db)

    def transaction(self) -> AbstractAsyncContextManager[object]:
        return self.db.transaction()

    def workspace(self, job: str) -> SqlWorkspace:
        return SqlWorkspace(self.db, job)

    @cached_property
    def redis(self) -> "ArqRedis":
        from jobs.broker import connect  # A command that only reads the database need not import Redis.

        redis = connect(self.settings)
        self._closing.push_async_callback(redis.connection_pool.disconnect)
        return redis

    @cached_property
    def pacer(self) -> Pacer:
        """For `open_toolkit` and the adapters: shared between processes when there is a real Redis."""
        if self.settings.redis_url is None:
            return Pacer()
        from jobs.broker import SharedPacer

        return SharedPacer(self.redis)

    async def move_chat(self, platform: str, old: str, new: str) -> None:
        """A chat's id changed: its jobs, conversations and waiting messages follow."""
        if old == new:
            return
        conversations = tables.conversations
        async with self.transaction():
            moving = select(conversations.c.thread).where(in_chat(conversations, platform, old))
            await self.db.write(
                conversations.delete().where(
                    in_chat(conversations, platform, new), conversations.c.thread.in_(moving)
                )
            )
            for table in (tables.jobs, conversations, tables.inbox, tables.outbox):
                await self.db.write(table.update().where(in_chat(table, platform, old)).values(chat=new))
            # Message ids start afresh in the new chat, so the old ones can be neither edited nor replied to.
            await self.db.write(tables.sent.delete().where(in_chat(tables.sent, platform, old)))

    async def backlog(self, address: Address | None = None) -> dict[str, int]:
        """The sizes of `inbox` and `outbox`, for one address or all, and the number of `watches`."""
        counts = [
            select(func.count()).select_from(table).where(at(table, address) if address else true())
            for table in (tables.inbox, tables.outbox)
        ]
        counts.append(select(func.count()).select_from(tables.watches))
        (row,) = await self.db.rows(select(*(count.scalar_subquery() for count in counts)))
        return dict(zip(("inbox", "outbox", "watches"), row, strict=True))

    async def describe_database(self) -> str:
        """One real query; raises `StoreDown`."""
        kind = "SQLite" if self.db.file else "PostgreSQL"
        return f"{kind} at {self.db.place}, {await self.jobs.count():,} jobs"

    async def describe_redis(self) -> str:
        """One real command; raises `StoreDown`."""
        if self.settings.redis_url is None:
            return "embedded"
        from jobs.broker import explained

        with explained():
            return f"Redis {(await self.redis.info('server'))['redis_version']}"


@asynccontextmanager
async def open_store(settings: JobSettings | None = None) -> AsyncIterator[Store]:
    """Connect and migrate. A Redis that is down is no error here: the loops wait for it."""
    async with AsyncExitStack() as closing:
        store = Store(settings or JobSettings.load(), closing)
        closing.push_async_callback(store.db.close)
        if store.db.file:
            presence = await asyncio.to_thread(_enter, store.db.file, store.db.owner)
            closing.callback(presence.close)
        await migrate(store.db)
        if store.db.file:
            await _end_leases(store.db, await asyncio.to_thread(presence.dead))
        if store.settings.redis_url:
            from jobs.broker import relaying

            await closing.enter_async_context(relaying(store.redis, store.db.wakeups, store.db.owner))
        yield store


def _enter(file: Path, owner: str) -> sqlite_file.Presence:
    try:
        sqlite_file.create(file)
        return sqlite_file.Presence(file, owner)
    except OSError as error:
        raise FootnoteError(f"The database cannot be kept in {file.parent}: {error.strerror}.") from error


async def _end_leases(db: Database, dead: list[Path]) -> None:
    for path in dead:
        async with db.transaction():
            for table in (tables.jobs, tables.inbox, tables.outbox):
                await db.write(table.update().where(table.c.owner == path.name).values(lease_until=now()))
        path.unlink(missing_ok=True)
