import re
from collections.abc import Iterable
from urllib.parse import quote

import httpx

from research_core.catalogue import guess_language
from research_core.errors import Outage
from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi, plain

_EDITIONS = "ar|cs|da|de|el|en|es|fa|fi|fr|he|hi|hu|id|it|ja|ko|nl|no|pl|pt|ro|ru|sv|th|tr|uk|vi|zh"


class Wikipedia(SearchApi):
    name = "wikipedia"
    label = "Wikipedia"
    kind = "reference"
    guide = (
        "Encyclopedia articles: background, definitions, history. Query with the subject's name in two to "
        "four words; all must match. Begin with a language code, as in 'de: Bundesrat', for another edition."
    )
    endpoint = "https://{language}.wikipedia.org/w/api.php"
    interval = 0.31
    at_once = 3
    max_characters = 300

    def request(self, query: Query, page: int) -> httpx.Request:
        named = re.fullmatch(rf"({_EDITIONS}): ?(.+)", query.text)
        language, text = named.groups() if named else (guess_language(query.text), query.text)
        params = {"action": "query", "list": "search", "format": "json", "srprop": "snippet"}
        params |= {"srsearch": text, "srlimit": str(query.count)}
        return self.build(url=self.endpoint.format(language=language), params=params)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        body = response.json()
        if "error" in body:
            raise Outage("Wikipedia could not run the search.")
        for item in body["query"]["search"]:
            path = quote(item["title"].replace(" ", "_"), safe="/:(),!*;@$")
            yield Hit(str(response.url.join(f"/wiki/{path}")), item["title"], plain(item.get("snippet")))
