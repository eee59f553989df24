"""Loops that outlive restarts of the database and Redis."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn, TypeVar

import structlog

from jobs.errors import DiskFull, StoreDown
from jobs.wakeups import POLL_SECONDS, Bell

log = structlog.get_logger()
T = TypeVar("T")
_RETRY_SECONDS = 0.5
_COMPLAIN_SECONDS = 60
_CLEAN_UP_SECONDS = 8


async def forever(
    name: str, step: Callable[[], Awaitable[object]], bell: Bell | None = None, every: float = POLL_SECONDS
) -> NoReturn:
    """Take a step at each ring of the bell, and at least `every` so many seconds."""
    bell = bell or Bell()
    complained: float | None = None
    while True:
        try:
            await step()
        except Exception as error:
            if complained is None or time.monotonic() - complained > _COMPLAIN_SECONDS:
                complained = time.monotonic()
                known = isinstance(error, StoreDown)
                log.error("loop failed; trying again", loop=name, cause=str(error), exc_info=not known)
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            complained = None
            await bell.wait(every)


async def patiently(step: Callable[[], Awaitable[T]]) -> T:
    """Wait out a database outage. The step may have committed before it failed, so it must bear repeating."""
    while True:
        try:
            return await step()
        except DiskFull:
            raise
        except StoreDown:
            await asyncio.sleep(_RETRY_SECONDS)


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    pending = set(tasks)
    while pending:
        for task in pending:
            task.cancel()
        # Again if need be: on Python 3.11 the `wait_for` inside a driver can swallow a cancellation.
        _, pending = await asyncio.wait(pending, timeout=2)


async def clean_up(steps: Coroutine[Any, Any, None], extra_seconds: float = 0) -> None:
    """Hand back leases at shutdown, in bounded time, however often the caller is cancelled meanwhile."""

    async def bounded() -> None:
        try:
            async with asyncio.timeout(_CLEAN_UP_SECONDS + extra_seconds):
                await steps
        except (StoreDown, TimeoutError):
            log.warning("work not handed back; it resumes when its leases lapse")

    task = asyncio.create_task(bounded())
    while not task.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])
    task.result()


@asynccontextmanager
async def background(*loops: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
    finally:
        await cancel(tasks)
