from collections.abc import Iterable
from datetime import date

import httpx

from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, iso_date, plain


class Brave(SearchApi):
    name = "brave"
    label = "Brave Search"
    endpoint = "https://api.search.brave.com/res/v1/web/search"
    setting = "BRAVE_API_KEY"
    fee_usd = 0.005
    interval = 1.05
    """The slowest plan's pace, until a reply states this plan's."""

    def request(self, query: Query, page: int) -> httpx.Request:
        params = {"q": query.text, "count": str(query.count), "text_decorations": "false"}
        if query.after or query.before:
            params["freshness"] = f"{query.after or date(1990, 1, 1)}to{query.before or date.today()}"
        return self.build(params=params, headers={"X-Subscription-Token": self.key})

    def check(self, response: httpx.Response) -> None:
        per_second = response.headers.get("x-ratelimit-limit", "").partition(",")[0]
        if per_second.isdecimal() and int(per_second):
            self.interval = 1.05 / int(per_second)
        if response.is_client_error and "SUBSCRIPTION_TOKEN_INVALID" in response.text:
            raise self.bad_key()
        if response.is_client_error and "QUOTA_LIMITED" in response.text:
            raise self.no_credit()
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        for item in (response.json().get("web") or {}).get("results") or []:
            title, snippet = plain(item.get("title")), plain(item.get("description"))
            yield Hit(item.get("url"), title, snippet, iso_date(item.get("page_age")))
