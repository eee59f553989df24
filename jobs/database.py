"""Connections and transactions. What differs between SQLite and PostgreSQL is here."""

import asyncio
import sqlite3
import time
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

from sqlalchemy import URL, Dialect, Executable, Row, Table, event, exc, func, make_url, select
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from jobs.columns import now
from jobs.errors import DiskFull, StoreDown
from jobs.settings import JobSettings
from jobs.wakeups import Wakeups
from research_core.errors import FootnoteError

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

_CONNECTIONS = 3
_WAIT_SECONDS = 30
_IDLE_SECONDS = 0.5
_PASSING_SQLSTATES = ("08", "25", "40", "53", "55", "57", "58")


@dataclass
class _Transaction:
    connection: AsyncConnection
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
        self._reader = self._engine(isolation_level="AUTOCOMMIT", pool_reset_on_return=None)
        self._writer = self._engine()
        self._turn: AbstractAsyncContextManager[None] = asyncio.Lock() if self.file else nullcontext()
        self._side_door = asyncio.Semaphore(1 if self.file else _CONNECTIONS - 1)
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
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        """Whatever this task does with the store inside the block commits together, or not at all."""
        task = asyncio.current_task()
        if task in self._open:
            yield self._open[task].connection
            return
        with self._explained():
            async with self._turn, self._writer.begin() as connection:
                if self.file:
                    asked = now()
                    await connection.exec_driver_sql("BEGIN IMMEDIATE")
                    if now() - asked > self.lease / 10:  # Whatever held us up held up renewals too.
                        self._troubled_at = now()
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
            return (await transaction.connection.execute(query)).all()
        with self._explained():
            async with self._reader.connect() as connection:
                return (await connection.execute(query)).all()

    async def value(self, query: Executable) -> Any:
        rows = await self.rows(query)
        return rows[0][0] if rows else None

    async def write(
        self, statement: Executable, many: list[dict[str, Any]] | None = None
    ) -> Sequence[Row[Any]]:
        """Returns the rows of its RETURNING clause."""
        async with self.transaction() as connection:
            result = await connection.execute(statement, many)
            return result.all() if result.returns_rows else ()

    def insert(self, table: Table) -> "Insert":
        """An INSERT with the ON CONFLICT methods, which both dialects spell alike."""
        return cast("Insert", import_module(f"sqlalchemy.dialects.{self._writer.name}").insert(table))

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
        await self._reader.dispose()
        await self._writer.dispose()

    def _engine(self, **options: Any) -> AsyncEngine:
        options |= {"pool_size": _CONNECTIONS, "max_overflow": 0, "hide_parameters": True}
        if self.file:
            engine = create_async_engine(self.url, connect_args={"timeout": _WAIT_SECONDS}, **options)
            event.listen(engine.sync_engine, "connect", _prepare_sqlite)
            return engine
        arguments = {
            # asyncpg understands libpq's options, such as sslmode, only inside a URL.
            "dsn": self.url.render_as_string(hide_password=False),
            "timeout": 10,
            "command_timeout": _WAIT_SECONDS * 2,
            # A frozen process must not keep its row locks for longer than its leases.
            "server_settings": {"idle_in_transaction_session_timeout": f"{max(self.lease.seconds, 5)}s"},
        }
        engine = create_async_engine("postgresql+asyncpg://", connect_args=arguments, **options)
        event.listen(engine.sync_engine, "checkout", partial(_ping_if_idle, engine.dialect))
        return engine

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


def database_url(settings: JobSettings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite+aiosqlite", database=str(settings.footnote_home / "footnote.db"))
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
        return URL.create("sqlite+aiosqlite", database=str(Path(url.database or "").expanduser().absolute()))
    if backend not in ("postgres", "postgresql"):
        raise invalid
    if isinstance(ssl := url.query.get("ssl"), str):
        url = url.update_query_dict({"sslmode": {"true": "require", "false": "disable"}.get(ssl, ssl)})
    # asyncpg would send these options of other clients to the server, which refuses them.
    foreign = ("ssl", "channel_binding", "connect_timeout", "pgbouncer", "schema")
    return url.difference_update_query(foreign).set(drivername="postgresql")


def _ping_if_idle(dialect: Dialect, connection: Any, record: Any, _proxy: object) -> None:
    """`pool_pre_ping` would do it every time, which doubles the trips that a busy process makes."""
    last_used, record.info["used"] = record.info.get("used"), time.monotonic()
    if last_used and time.monotonic() - last_used > _IDLE_SECONDS:
        try:
            dialect.do_ping(connection)
        except dialect.loaded_dbapi.Error as error:
            raise exc.InvalidatePoolError from error


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # `transaction` begins by itself, taking the write lock at once.
    cursor = connection.cursor()
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()
