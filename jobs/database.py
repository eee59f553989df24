"""Transactions, and what their failures mean, on SQLite or PostgreSQL."""

import asyncio
import sqlite3
import zlib
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

from sqlalchemy import URL, Connection, Executable, Row, Table, exc, func, make_url, select

from jobs.columns import now
from jobs.engine import CONNECTIONS, Engine, Runner
from jobs.errors import DiskFull, StoreDown
from jobs.settings import JobSettings
from jobs.sqlite_engine import Sqlite
from jobs.wakeups import Wakeups
from research_core.errors import FootnoteError

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

_PASSING_SQLSTATES = ("08", "25", "40", "53", "55", "57", "58")


@dataclass
class _Transaction:
    connection: Runner
    topics: set[str] = field(default_factory=set)


class Database:
    def __init__(self, settings: JobSettings, wakeups: Wakeups) -> None:
        self.settings = settings
        self.wakeups = wakeups
        self.owner = uuid4().hex
        """This process's name on the leases it holds."""
        self.lease = timedelta(seconds=settings.footnote_lease_seconds)
        self.url = database_url(settings)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self.engine = self._connect()
        self._turn: AbstractAsyncContextManager[None] = asyncio.Lock() if self.file else nullcontext()
        self._side_door = asyncio.Semaphore(1 if self.file else CONNECTIONS - 1)
        self._open: dict[asyncio.Task[Any] | None, _Transaction] = {}
        self._upserts: dict[Table, Executable] = {}
        self._troubled_at: datetime | None = None
        self.full: DiskFull | None = None
        """Set while this process's last write found no room."""

    @property
    def place(self) -> str:
        return str(self.file or f"{self.url.host or 'localhost'}:{self.url.port or 5432}/{self.url.database}")

    @property
    def steady(self) -> bool:
        """False just after an outage or a stall, when a lapsed lease does not mean that its owner died."""
        return self._troubled_at is None or now() - self._troubled_at > self.lease / 2

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Runner]:
        """Whatever this task does with the store inside the block commits together, or not at all."""
        task = asyncio.current_task()
        if task in self._open:
            yield self._open[task].connection
            return
        with self._explained():
            async with self._turn:
                asked = now()
                async with self.engine.begin() as connection:
                    if self.file and now() - asked > self.lease / 10:
                        self._troubled_at = now()  # Whatever held us up held up renewals too.
                    self._open[task] = _Transaction(connection)
                    try:
                        yield connection
                    finally:
                        topics = self._open.pop(task).topics
        self.full = None
        self.wakeups.ring(topics)

    @asynccontextmanager
    async def unhurried(self) -> AsyncIterator[None]:
        """A transaction that nobody is waiting for. A burst of these queues aside, and lets replies pass."""
        door = nullcontext() if asyncio.current_task() in self._open else self._side_door
        async with door, self.transaction():
            yield

    def wake(self, *topics: str) -> None:
        """Ring once the open transaction has committed."""
        self._open[asyncio.current_task()].topics.update(topics)

    async def lock(self, name: str) -> None:
        """Hold a name until the open transaction ends. SQLite has only one writer anyway."""
        if not self.file:
            await self.write(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode(errors="replace")))))

    async def rows(self, query: Executable) -> Sequence[Row[Any]]:
        if transaction := self._open.get(asyncio.current_task()):
            return await transaction.connection.run_sync(partial(_execute, query, None))
        with self._explained():
            return await self.engine.read(partial(_execute, query, None))

    async def value(self, query: Executable) -> Any:
        rows = await self.rows(query)
        return rows[0][0] if rows else None

    async def write(
        self, statement: Executable, many: list[dict[str, Any]] | None = None
    ) -> Sequence[Row[Any]]:
        """Returns the rows of its RETURNING clause."""
        async with self.transaction() as connection:
            return await connection.run_sync(partial(_execute, statement, many))

    def insert(self, table: Table) -> "Insert":
        """An INSERT with the ON CONFLICT methods, which both dialects spell alike."""
        return cast("Insert", import_module(f"sqlalchemy.dialects.{self.url.drivername}").insert(table))

    async def put(self, table: Table, rows: list[dict[str, Any]]) -> None:
        """Add the rows, or replace those with the same primary key."""
        if table not in self._upserts:
            insert = self.insert(table)
            changes = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
            self._upserts[table] = insert.on_conflict_do_update(
                index_elements=table.primary_key, set_=changes
            )
        await self.write(self._upserts[table], rows)

    async def close(self) -> None:
        await self.engine.close()

    def _connect(self) -> Engine:
        if self.file:
            return Sqlite(self.url)
        from jobs.postgres_engine import Postgres  # SQLAlchemy's async layer is slow to import.

        return Postgres(self.url, self.lease)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (failure := self._explain(error)) is None:
                raise
            self._troubled_at = now()
            if isinstance(failure, DiskFull):
                self.full = failure
            raise failure from error

    def _explain(self, error: Exception) -> FootnoteError | None:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        code = str(getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or "")
        reason = str(cause).partition("\n")[0].split("'>: ")[-1].rstrip(".") or "it did not answer in time"
        if code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"):
            return DiskFull(f"The disk that holds the database ({self.place}) is full; free some space.")
        if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return FootnoteError(f"The database {self.place} is damaged; restore it from a backup.")
        connecting = isinstance(error, exc.DBAPIError) and error.statement is None
        if code.startswith(("28", "3D", "42501")) or (connecting and code.startswith(("22", "42"))):
            return StoreDown(f"The database at {self.place} refused us ({reason}); check DATABASE_URL.")
        if self.file:
            passing = isinstance(cause, sqlite3.OperationalError) and code != "SQLITE_ERROR"
        else:
            passing = (
                code.startswith(_PASSING_SQLSTATES)
                or isinstance(cause, OSError | exc.InterfaceError)
                or (isinstance(error, exc.DBAPIError) and (error.connection_invalidated or not code))
            )
        if passing or isinstance(error, exc.TimeoutError):
            return StoreDown(f"The database at {self.place} is not available: {reason}.")
        return None


def _execute(
    statement: Executable, many: list[dict[str, Any]] | None, connection: Connection
) -> Sequence[Row[Any]]:
    result = connection.execute(statement, many)
    return result.all() if result.returns_rows else ()


def database_url(settings: JobSettings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.footnote_home / "footnote.db"))
    invalid = FootnoteError(
        "The setting DATABASE_URL is not valid: it must look like "
        "postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH."
    )
    try:
        url = make_url(settings.database_url.get_secret_value().strip())
    except (exc.ArgumentError, ValueError):
        raise invalid from None
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return URL.create("sqlite", database=str(Path(url.database or "").expanduser().absolute()))
    if backend not in ("postgres", "postgresql"):
        raise invalid
    if isinstance(ssl := url.query.get("ssl"), str):
        url = url.update_query_dict({"sslmode": {"true": "require", "false": "disable"}.get(ssl, ssl)})
    # asyncpg would send these options of other clients to the server, which refuses them.
    foreign = ("ssl", "channel_binding", "connect_timeout", "pgbouncer", "schema")
    return url.difference_update_query(foreign).set(drivername="postgresql")
