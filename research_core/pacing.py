"""Rate limits and back-off, by the name of a service."""

import asyncio
import time
from collections import defaultdict


class Pacer:
    """Paces one process. A deployment with several workers overrides `_book` and `back_off` to share them."""

    def __init__(self) -> None:
        self._free_at: defaultdict[str, float] = defaultdict(float)

    async def turn(self, service: str, interval: float = 0.0) -> None:
        """Wait out any back-off, and keep `interval` seconds between the service's requests."""
        if (wait := await self._book(service, interval)) > 0:
            await asyncio.sleep(wait)

    async def back_off(self, service: str, seconds: float) -> None:
        self._free_at[service] = max(self._free_at[service], time.monotonic() + seconds)

    async def _book(self, service: str, interval: float) -> float:
        now = time.monotonic()
        start = max(now, self._free_at[service])
        self._free_at[service] = start + interval
        return start - now
