"""How many requests go to the server at once, and how long each may wait for it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from research_core.model.failures import Failure

_CALM_SECONDS = 3
_SAME_MOMENT_SECONDS = 1


class Gate:
    """Narrows when the server says it is busy, and widens again once it has been calm for a while."""

    def __init__(self, most: int, patience: float) -> None:
        self._most = self._width = most
        self._patience = patience
        self._inside = 0
        self._queue: dict[asyncio.Future[None], None] = {}
        self._timers: dict[asyncio.Timeout, float] = {}
        self._calm_at = 0.0
        self._emptied: asyncio.Event | None = None

    def limit_to(self, most: int) -> None:
        self._most = self._width = most

    @property
    def crowded(self) -> bool:
        return self._inside > 1

    def narrow(self) -> None:
        """Called from inside, for a request that was one too many."""
        self._width = max(1, min(self._width, self._inside - 1))
        self._calm_at = asyncio.get_running_loop().time() + _CALM_SECONDS

    async def close(self) -> None:
        """Let no more requests in, and wait for those inside."""
        self._emptied = asyncio.Event()
        self._admit()
        await self._emptied.wait()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        ticket = asyncio.get_running_loop().create_future()
        self._queue[ticket] = None
        self._admit()
        try:
            await ticket
            yield
        finally:
            self._queue.pop(ticket, None)
            if ticket.done() and not ticket.cancelled():
                self._inside -= 1
                self._admit()

    @asynccontextmanager
    async def watch(self) -> AsyncIterator[asyncio.Timeout]:
        """Time a request. Its clock restarts when one ahead of it ends, as the server may be queueing."""
        now = asyncio.get_running_loop().time
        began, timer = now(), asyncio.timeout(self._patience)
        try:
            async with timer:
                self._timers[timer] = began
                yield timer
        except TimeoutError:
            raise Failure(None, f"did not answer within {self._patience:g} seconds", paid=True) from None
        finally:
            del self._timers[timer]
        for other, other_began in self._timers.items():
            if other_began > began - _SAME_MOMENT_SECONDS:
                self.extend(other)
        if now() > self._calm_at:
            self._width = min(self._most, self._width + 1)

    def extend(self, timer: asyncio.Timeout) -> None:
        if not timer.expired():
            timer.reschedule(asyncio.get_running_loop().time() + self._patience)

    def _admit(self) -> None:
        if self._emptied and not self._inside:
            self._emptied.set()
        while self._queue and self._inside < self._width and not self._emptied:
            ticket = next(iter(self._queue))
            del self._queue[ticket]
            if not ticket.cancelled():
                ticket.set_result(None)
                self._inside += 1
