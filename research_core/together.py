"""Running paid work in parallel."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Collection, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar, cast

T = TypeVar("T")


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like a task group, except that a failure lets the others finish: their calls are already paid for."""
    results = await asyncio.gather(*work, return_exceptions=True)
    _raise_first(results)
    return cast(list[T], results)


@asynccontextmanager
async def alongside(tasks: Collection[asyncio.Task[Any]]) -> AsyncIterator[None]:
    """On leaving, wait for the tasks that the collection holds by then. Only cancellation cuts them short."""
    try:
        yield
    except asyncio.CancelledError:
        for task in tasks:
            task.cancel()
        raise
    finally:
        results = await asyncio.gather(*tasks, return_exceptions=True)
    _raise_first(results)


def _raise_first(results: Iterable[object]) -> None:
    for result in results:
        if isinstance(result, BaseException):
            raise result
