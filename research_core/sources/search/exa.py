from collections.abc import Iterable

import httpx

from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, iso_date


class Exa(SearchApi):
    name = "exa"
    label = "Exa"
    endpoint = "https://api.exa.ai/search"
    setting = "EXA_API_KEY"
    fee_usd = 0.007
    interval = 0.11

    def request(self, query: Query, page: int) -> httpx.Request:
        # Each result past ten, and each page's text, is billed on top.
        body = {"query": query.text, "numResults": min(query.count, 10)}
        if query.after:
            body["startPublishedDate"] = f"{query.after}T00:00:00.000Z"
        if query.before:
            body["endPublishedDate"] = f"{query.before}T23:59:59.999Z"
        return self.build("POST", json=body, headers={"x-api-key": self.key})

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        for item in response.json().get("results") or []:
            yield Hit(
                item.get("url"), item.get("title"), item.get("text"), iso_date(item.get("publishedDate"))
            )
