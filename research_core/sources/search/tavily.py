from collections.abc import Iterable

import httpx

from research_core.errors import Outage, Refused
from research_core.sources.base import Hit, Query
from research_core.sources.http import LONGEST_BACK_OFF, retry_after
from research_core.sources.search.api import SearchApi, iso_date


class Tavily(SearchApi):
    name = "tavily"
    label = "Tavily"
    endpoint = "https://api.tavily.com/search"
    setting: str | None = "TAVILY_API_KEY"
    fee_usd = 0.008
    interval = 0.6

    def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}

    def request(self, query: Query, page: int) -> httpx.Request:
        body = {"query": query.text, "max_results": query.count, "search_depth": "basic"}
        dates = {"start_date": query.after, "end_date": query.before}
        body |= {name: day.isoformat() for name, day in dates.items() if day}
        return self.build("POST", json=body, headers=self.credentials())

    def check(self, response: httpx.Response) -> None:
        if response.status_code in (432, 433):
            raise self.no_credit()
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        body = response.json()
        for item in body.get("results") or []:
            yield Hit(
                item.get("url"), item.get("title"), item.get("content"), iso_date(item.get("published_date"))
            )


class Keyless(Tavily):
    """Tavily's capped mode for callers with no account."""

    name = "keyless"
    label = "Tavily's keyless search"
    setting = None
    fee_usd = 0.0

    def credentials(self) -> dict[str, str]:
        return {"X-Tavily-Access-Mode": "keyless"}

    def check(self, response: httpx.Response) -> None:
        mend = "set SEARXNG_URL or a search provider's key"
        wait = _stated_wait(response) if response.is_client_error else None
        if wait or response.status_code in (429, 432, 433):
            raise Outage(f"{self.label} has reached its cap for now: wait, or {mend}.", wait)
        if response.status_code in (401, 402, 403):
            raise Refused(f"{self.label} turned this machine away: {mend}.")
        super().check(response)


def _stated_wait(response: httpx.Response) -> float | None:
    try:
        return min(float(response.json()["error"]["retry_after_seconds"]), LONGEST_BACK_OFF)
    except (ValueError, LookupError, TypeError):
        return retry_after(response.headers)
