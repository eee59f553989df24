import re
from collections.abc import Iterable
from datetime import date
from xml.etree import ElementTree

import httpx

from research_core.errors import Refused
from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, iso_date

_ATOM = "{http://www.w3.org/2005/Atom}"
# arXiv does not index these, so requiring one would find nothing.
_UNINDEXED = re.compile(r"an?|and(not)?|are|as|at|by|for|in|is|not|of|on|or|the|to|with", re.IGNORECASE)


class Arxiv(SearchApi):
    name = "arxiv"
    label = "arXiv"
    kind = "scholarly"
    guide = (
        "Preprints in computing, physics, mathematics, statistics and economics, in full text. Query with "
        "two to five English technical words; all must match. Slow: use one query for an angle."
    )
    endpoint = "https://export.arxiv.org/api/query"
    interval = 3.0
    at_once = 1
    max_words = 12

    def request(self, query: Query, page: int) -> httpx.Request:
        words = re.findall(r"\w+(?:[-.]\w+)*", query.text)
        terms = [f'all:"{word}"' for word in words if not _UNINDEXED.fullmatch(word)] or ['all:""']
        if query.after or query.before:
            first, last = query.after or date(1991, 1, 1), query.before or date.today()
            terms.append(f"submittedDate:[{first:%Y%m%d}0000 TO {last:%Y%m%d}2359]")
        return self.build(params={"search_query": " AND ".join(terms), "max_results": query.count})

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        feed = ElementTree.fromstring(response.content)
        if feed.tag != f"{_ATOM}feed":
            raise ValueError("not a feed")
        for entry in feed.iter(f"{_ATOM}entry"):
            address, title, summary, published = (
                entry.findtext(_ATOM + name, "") for name in ("id", "title", "summary", "published")
            )
            if "/abs/" not in address:
                raise Refused("arXiv did not accept the query.")
            yield Hit(
                f"https://arxiv.org/pdf/{address.partition('/abs/')[2]}", title, summary, iso_date(published)
            )
