"""Several services of one kind as a single source."""

import time
from collections.abc import Sequence

import structlog

from research_core.errors import Outage, Refused
from research_core.sources.base import Hit, Query, Source

log = structlog.get_logger()

REST_SECONDS = 60.0


class Failover(Source):
    """Asks the first service that works. Finding nothing is an answer, and is not asked again elsewhere."""

    def __init__(self, name: str, guide: str, services: Sequence[Source]) -> None:
        self.name = name
        self.guide = guide
        self.kind = services[0].kind
        self.fee_usd = max(service.fee_usd for service in services)
        self.services = services
        self._resting_until = {service.name: 0.0 for service in services}

    async def search(self, query: Query) -> list[Hit]:
        failures: list[Outage | Refused] = []
        now = time.monotonic()
        for service in sorted(self.services, key=lambda service: self._resting_until[service.name] > now):
            try:
                return await service.search(query)
            except (Outage, Refused) as failure:
                log.warning("search failed", service=service.name, reason=str(failure))
                self._resting_until[service.name] = time.monotonic() + REST_SECONDS
                failures.append(failure)
        message = " ".join(map(str, failures))
        # Waiting helps as long as one of them may come back by itself.
        if outages := [failure for failure in failures if isinstance(failure, Outage)]:
            raise Outage(message, min(outage.retry_after or 0 for outage in outages) or None)
        raise Refused(message)
