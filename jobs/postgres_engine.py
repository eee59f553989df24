"""PostgreSQL, through asyncpg."""

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Dialect, event, exc
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from jobs.engine import CONNECTIONS, WAIT_SECONDS

T = TypeVar("T")
_IDLE_SECONDS = 0.5


class Postgres:
    def __init__(self, url: URL, lease: timedelta) -> None:
        self._reader = _engine(url, lease, isolation_level="AUTOCOMMIT", pool_reset_on_return=None)
        self._writer = _engine(url, lease)

    async def read(self, work: Callable[[Connection], T]) -> T:
        async with self._reader.connect() as connection:
            return await connection.run_sync(work)

    def begin(self) -> AbstractAsyncContextManager[AsyncConnection]:
        return self._writer.begin()

    async def close(self) -> None:
        await self._reader.dispose()
        await self._writer.dispose()


def _engine(url: URL, lease: timedelta, **options: Any) -> AsyncEngine:
    arguments = {
        # asyncpg understands libpq's options, such as sslmode, only inside a URL.
        "dsn": url.render_as_string(hide_password=False),
        "timeout": 10,
        "command_timeout": WAIT_SECONDS * 2,
        # A frozen process must not keep its row locks for longer than its leases.
        "server_settings": {"idle_in_transaction_session_timeout": f"{max(lease.seconds, 5)}s"},
    }
    options |= {"pool_size": CONNECTIONS, "max_overflow": 0, "hide_parameters": True}
    engine = create_async_engine("postgresql+asyncpg://", connect_args=arguments, **options)
    event.listen(engine.sync_engine, "checkout", partial(_ping_if_idle, engine.dialect))
    return engine


def _ping_if_idle(dialect: Dialect, connection: Any, record: Any, _proxy: object) -> None:
    """`pool_pre_ping` would do it every time, which doubles the trips that a busy process makes."""
    last_used, record.info["used"] = record.info.get("used"), time.monotonic()
    if last_used and time.monotonic() - last_used > _IDLE_SECONDS:
        try:
            dialect.do_ping(connection)
        except dialect.loaded_dbapi.Error as error:
            raise exc.InvalidatePoolError from error
