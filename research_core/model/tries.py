"""When a failed request is tried again."""

import structlog

from research_core.errors import Outage
from research_core.model.failures import Failure
from research_core.model.settings import ModelSettings
from research_core.pacing import Pacer

SERVICE = "model"
WAITS = (0.5, 2.0, 5.0)
"""Seconds before each further try."""
_LONGEST_WAIT = 20.0
"""A job that must wait longer pauses, and frees its worker."""
_PAUSE = 30.0
_MOST_CROWDED = 8


class Tries:
    """The failures of one call. Their back-off holds every call to the server."""

    def __init__(self, settings: ModelSettings, pacer: Pacer, model: str, *, patient: bool = True) -> None:
        self._settings, self._pacer, self._model = settings, pacer, model
        self._waits = list(WAITS) if patient else []
        self._crowded_left = _MOST_CROWDED if patient else 0
        self._paid = False

    async def failed(self, failure: Failure) -> None:
        """Return to have it tried again, or raise what the caller should hear."""
        error = failure.explain(self._settings, self._model)
        if not isinstance(error, Outage):
            raise error from None
        asked = failure.retry_after or 0.0
        paid_twice = self._paid and failure.paid
        self._paid |= failure.paid
        if asked > _LONGEST_WAIT or paid_twice or not self._waits:
            await self._pacer.back_off(SERVICE, min(asked, _LONGEST_WAIT))
            raise Outage(str(error), asked or _PAUSE) from None
        if failure.crowded and self._crowded_left:
            self._crowded_left -= 1
            wait = asked
        else:
            wait = max(asked, self._waits.pop(0))
        structlog.get_logger().info("model request will be tried again", cause=str(error), wait=wait)
        await self._pacer.back_off(SERVICE, wait)
