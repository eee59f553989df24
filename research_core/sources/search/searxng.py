from collections.abc import Iterable
from datetime import date

import httpx

from research_core.errors import Outage, Refused
from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, iso_date

_RANGES = {"day": 1, "week": 7, "month": 30, "year": 365}


class Searxng(SearchApi):
    name = "searxng"
    label = "SearXNG"
    setting = "SEARXNG_URL"
    page_size = 10
    pages = 2

    def request(self, query: Query, page: int) -> httpx.Request:
        # A word that begins with one of these would choose an engine, a language or a redirect.
        text = " ".join(word.lstrip("!:<") for word in query.text.split())
        params = {"q": text, "format": "json", "pageno": str(page)}
        if query.after:
            age = (date.today() - query.after).days
            if covering := [name for name, days in _RANGES.items() if age < days]:
                params["time_range"] = covering[0]
        base = str(self.settings.searxng_url).partition("?")[0].rstrip("/").removesuffix("/search")
        return self.build(url=f"{base}/search", params=params)

    def check(self, response: httpx.Response) -> None:
        if response.status_code == 403:
            raise Refused(
                "SearXNG refused to answer in JSON: add json to search.formats in its settings.yml."
            )
        if response.status_code in (301, 302, 307, 308, 401, 404):
            raise Refused(f"SearXNG answered HTTP {response.status_code}: check SEARXNG_URL.")
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        body = response.json()
        if not body["results"] and body.get("unresponsive_engines"):
            raise Outage("SearXNG found nothing, and some of its engines did not answer.")
        for item in body["results"]:
            yield Hit(
                item.get("url"), item.get("title"), item.get("content"), iso_date(item.get("publishedDate"))
            )
