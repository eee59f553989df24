from collections.abc import Iterable
from datetime import date, datetime

import httpx

from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi


class Serper(SearchApi):
    name = "serper"
    label = "Serper"
    endpoint = "https://google.serper.dev/search"
    setting = "SERPER_API_KEY"
    fee_usd = 0.002
    interval = 0.2
    max_words = 32
    page_size = 10
    pages = 2

    def request(self, query: Query, page: int) -> httpx.Request:
        body = {"q": query.text, "num": self.page_size, "page": page}
        if query.after or query.before:
            bounds = {"cd_min": query.after, "cd_max": query.before}
            body["tbs"] = "cdr:1" + "".join(f",{name}:{day:%m/%d/%Y}" for name, day in bounds.items() if day)
        return self.build("POST", json=body, headers={"X-API-KEY": self.key})

    def check(self, response: httpx.Response) -> None:
        if response.status_code == 400 and "not enough credits" in response.text.lower():
            raise self.no_credit()
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        for item in response.json().get("organic") or []:
            yield Hit(item.get("link"), item.get("title"), item.get("snippet"), _day(item.get("date")))


def _day(text: str | None) -> date | None:
    try:
        return datetime.strptime(text or "", "%b %d, %Y").date()
    except ValueError:
        return None
