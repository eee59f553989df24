"""Telling a server that is down from a request that failed."""

import math
import time

from research_core.errors import Outage

_DOWN_AFTER_SECONDS = 20.0
_OPEN_SECONDS = 5.0
_PAUSE = 30.0


class Breaker:
    """Once the server has done nothing but fail for a while, the calls in the queue give up untried.

    Otherwise each would wait its turn to fail, and the jobs behind them would neither pause nor say why.
    """

    def __init__(self) -> None:
        self._first_failure = self._last_failure = -math.inf
        self._outage: Outage | None = None

    def check(self) -> None:
        if self._outage and time.monotonic() - self._last_failure < _OPEN_SECONDS:
            raise Outage(str(self._outage), self._outage.retry_after or _PAUSE)

    def answered(self) -> None:
        self._last_failure, self._outage = -math.inf, None

    def failed(self, outage: Outage, began: float) -> None:
        now = time.monotonic()
        if began - self._last_failure > _DOWN_AFTER_SECONDS:
            self._first_failure = now
        self._last_failure = now
        self._outage = outage if now - self._first_failure > _DOWN_AFTER_SECONDS else None
