"""SQLite, in threads: one trip for each statement.

An async driver makes four, and each waits its turn on an event loop that the research keeps busy.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event

from jobs.engine import CONNECTIONS, WAIT_SECONDS

T = TypeVar("T")


@dataclass
class _Writing:
    thread: Executor
    connection: Connection

    async def run_sync(self, work: Callable[[Connection], T], /) -> T:
        return await asyncio.wrap_future(self.thread.submit(work, self.connection))


class Sqlite:
    def __init__(self, url: URL) -> None:
        # The driver begins no transaction, so that `begin` can take the write lock at once.
        arguments = {"timeout": WAIT_SECONDS, "isolation_level": None}
        self.pool = create_engine(
            url, connect_args=arguments, pool_size=CONNECTIONS + 1, hide_parameters=True
        )
        event.listen(self.pool, "connect", _prepare)
        self._readers = ThreadPoolExecutor(CONNECTIONS, "sqlite-read")
        self._writer = ThreadPoolExecutor(1, "sqlite-write")

    async def read(self, work: Callable[[Connection], T]) -> T:
        def connected() -> T:
            with self.pool.connect() as connection:
                return work(connection)

        return await asyncio.wrap_future(self._readers.submit(connected))

    @asynccontextmanager
    async def begin(self) -> AsyncIterator[_Writing]:
        """One at a time: the caller sees to that."""
        held = ExitStack()

        def locked() -> Connection:
            connection = held.enter_context(self.pool.connect())
            held.callback(connection.connection.rollback)  # After a failed commit, SQLAlchemy would not.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return connection

        try:
            writing = _Writing(self._writer, await asyncio.wrap_future(self._writer.submit(locked)))
            yield writing
            await writing.run_sync(Connection.commit)
        finally:
            # It rolls back what is left. The one thread does so after any statement whose caller was
            # cancelled, and before the next transaction.
            self._writer.submit(held.close)

    async def close(self) -> None:
        await asyncio.wrap_future(self._writer.submit(self.pool.dispose))


def _prepare(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}").close()
