"""What `Database` needs of SQLite and of PostgreSQL."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")
CONNECTIONS, WAIT_SECONDS = 3, 30


class Runner(Protocol):
    async def run_sync(self, work: Callable[[Connection], T], /) -> T: ...


class Engine(Protocol):
    async def read(self, work: Callable[[Connection], T]) -> T:
        """Outside any transaction."""

    def begin(self) -> AbstractAsyncContextManager[Runner]: ...

    async def close(self) -> None: ...
