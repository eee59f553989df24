import re
from collections.abc import Iterable
from datetime import date
from urllib.parse import quote

import httpx

from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, plain
from research_core.sources.search.papers import GUIDE, paper


class Crossref(SearchApi):
    name = "crossref"
    label = "Crossref"
    kind = "scholarly"
    guide = GUIDE
    endpoint = "https://api.crossref.org/works"
    interval = 1.05
    at_once = 1

    def request(self, query: Query, page: int) -> httpx.Request:
        bounds = {"from-pub-date": query.after, "until-pub-date": query.before}
        filters = ["has-abstract:true", *(f"{name}:{day}" for name, day in bounds.items() if day)]
        params = {"query": query.text, "rows": str(query.count), "filter": ",".join(filters)}
        params["select"] = "DOI,title,abstract,author,issued"
        if "@" in self.settings.footnote_contact:
            params["mailto"] = self.settings.footnote_contact
        return self.build(params=params)

    def check(self, response: httpx.Response) -> None:
        limit, period = (response.headers.get(f"x-rate-limit-{name}", "") for name in ("limit", "interval"))
        if stated := re.fullmatch(r"([1-9]\d*)/(\d+)s", f"{limit}/{period}"):
            self.interval = 1.05 * int(stated[2]) / int(stated[1])
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        for work in response.json()["message"]["items"]:
            issued = work.get("issued", {}).get("date-parts", [[]])[0]
            yield paper(
                url=f"https://doi.org/{quote(work['DOI'], safe='/():;')}",
                title=_text(" ".join(work.get("title", []))),
                abstract=_text(work.get("abstract", "")),
                authors=[author["family"] for author in work.get("author", []) if "family" in author],
                published=date(*issued) if len(issued) == 3 else None,
            )


def _text(jats: str) -> str:
    """Keeps paragraphs apart, and powers from turning into more digits."""
    jats = re.sub(r"<(jats:)?sup>", "^", jats)
    return plain(re.sub(r"</(jats:)?title>", ": ", jats).replace("</jats:p>", " "))
