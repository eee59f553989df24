"""Staying inside a platform's rate limits, across all jobs of a process."""

from functools import lru_cache
from typing import NamedTuple

from aiolimiter import AsyncLimiter


class Rate(NamedTuple):
    """In any one minute, at most `burst + per_minute` calls go out."""

    name: str
    per_minute: float
    burst: int


class Rates:
    def __init__(self, speed: float) -> None:
        self._speed = speed
        self.limiter = lru_cache(maxsize=10_000)(self._new_limiter)

    def _new_limiter(self, rate: Rate, chat: str) -> AsyncLimiter:
        return AsyncLimiter(rate.burst, rate.burst * 60 / rate.per_minute / self._speed)

    async def turn(self, rate: Rate, chat: str = "") -> None:
        await self.limiter(rate, chat).acquire()

    def is_free(self, rate: Rate, chat: str = "") -> bool:
        return self.limiter(rate, chat).has_capacity()
