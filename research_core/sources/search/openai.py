"""OpenAI's web search. Only the addresses are used: the model's own words are thrown away."""

from collections.abc import Iterable

import httpx

from research_core.errors import Outage, Refused
from research_core.sources.base import Hit, Query
from research_core.sources.search.api import SearchApi

_INSTRUCTIONS = (
    "Search the web once for the user's query. List the {count} best pages, each as a cited title."
)
_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "_spend_limit_exceeded",
    "usage_limit_exceeded",
)


class OpenAi(SearchApi):
    name = "openai"
    label = "OpenAI web search"
    setting = "OPENAI_API_KEY"
    fee_usd = 0.015
    """One call of the tool, and the default model's tokens."""
    seconds = 60.0

    def request(self, query: Query, page: int) -> httpx.Request:
        bounds = {"after": query.after, "before": query.before}
        body = {
            "model": self.settings.footnote_search_model,
            "instructions": _INSTRUCTIONS.format(count=query.count),
            "input": query.text + "".join(f" {name}:{day}" for name, day in bounds.items() if day),
            "tools": [{"type": "web_search", "search_context_size": "low"}],
            "tool_choice": "required",
            "max_tool_calls": 1,
            "max_output_tokens": 2000,
            "include": ["web_search_call.action.sources"],
            "store": False,
        }
        url = f"{self.settings.openai_base_url.rstrip('/')}/responses"
        return self.build("POST", url, json=body, headers={"Authorization": f"Bearer {self.key}"})

    def check(self, response: httpx.Response) -> None:
        if response.status_code == 429 and any(code in response.text for code in _NO_CREDIT):
            raise self.no_credit()
        if response.status_code in (400, 404):
            raise Refused(
                f"{self.label} is not offered for this model or server: check FOOTNOTE_SEARCH_MODEL."
            )
        super().check(response)

    def hits(self, response: httpx.Response) -> Iterable[Hit]:
        output = response.json()["output"]
        calls = [
            item for item in output if item["type"] == "web_search_call" and item["status"] == "completed"
        ]
        if not calls:
            raise Outage(f"{self.label} answered without searching.")
        for part in (part for item in output if item["type"] == "message" for part in item["content"]):
            for note in part.get("annotations") or []:
                if note["type"] == "url_citation":
                    yield Hit(note["url"], note.get("title"))
        for call in calls:
            for source in (call.get("action") or {}).get("sources") or []:
                yield Hit(source.get("url"))
