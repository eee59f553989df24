"""Running paid work in parallel."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Hashable, Iterable
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar, cast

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


class Ahead(Generic[T]):
    """Paid work that may start before it is known to be needed, once for each key.

    Leaving the block waits for all of it, unless cancelled. An error reaches only those who await the result.
    """

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}

    def once(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> asyncio.Task[T]:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(work())
        return self._tasks[key]

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, asyncio.CancelledError):
            for task in self._tasks.values():
                task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)


def _raise_first(results: Iterable[object]) -> None:
    for result in results:
        if isinstance(result, BaseException):
            raise result
