"""Wake-ups say only "look again". Every listener also polls, so a lost one costs a second."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

POLL_SECONDS = 1.0


class Bell:
    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float = POLL_SECONDS) -> None:
        """Return when it has rung since the last wait, or after `seconds`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        self._rung.clear()


class Wakeups:
    def __init__(self) -> None:
        self._bells: dict[Bell, str] = {}
        self.relay: Callable[[Collection[str]], None] | None = None
        """Tells the other processes."""

    @contextmanager
    def listen(self, topic: str) -> Iterator[Bell]:
        bell = Bell()
        self._bells[bell] = topic
        try:
            yield bell
        finally:
            del self._bells[bell]

    def ring(self, topics: Collection[str]) -> None:
        self.ring_here(topics)
        if topics and self.relay:
            self.relay(topics)

    def ring_here(self, topics: Collection[str]) -> None:
        for bell, topic in self._bells.items():
            if topic in topics:
                bell.ring()
