import re
from collections.abc import Iterable

import httpx

from research_core.errors import Refused
from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, iso_date, plain
from research_core.sources.search.papers import GUIDE, paper

_FIELDS = "id,doi,title,publication_date,authorships,abstract_inverted_index,open_access"


class OpenAlex(SearchApi):
    name = "openalex"
    label = "OpenAlex"
    kind = "scholarly"
    guide = GUIDE
    endpoint = "https://api.openalex.org/works"
    interval = 0.11

    def request(self, query: Query, page: int) -> httpx.Request:
        bounds = {"from_publication_date": query.after, "to_publication_date": query.before}
        filters = ["is_retracted:false", *(f"{name}:{day}" for name, day in bounds.items() if day)]
        params = {"search": re.sub(r"[*?~|!]", " ", query.text), "filter": ",".join(filters)}
        params |= {"per_page": str(query.count), "select": _FIELDS}
        if key := self.settings.openalex_api_key:
            params["api_key"] = key.get_secret_value()
        return self.build(params=params)

    def check(self, response: httpx.Response) -> None:
        if response.status_code in (401, 403):
            raise Refused("OpenAlex wants a valid key, which is free: check OPENALEX_API_KEY.")
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        for work in response.json()["results"]:
            index = work.get("abstract_inverted_index") or {}
            words = sorted((place, word) for word, places in index.items() for place in places)
            names = (entry["author"].get("display_name") for entry in work.get("authorships") or [])
            yield paper(
                url=work.get("doi") or work["id"],
                title=plain(work.get("title")),
                abstract=" ".join(word for _, word in words),
                authors=list(filter(None, names)),
                published=iso_date(work.get("publication_date")),
                full_text=(work.get("open_access") or {}).get("oa_url"),
            )
