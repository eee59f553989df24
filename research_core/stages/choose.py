"""Letting the model choose which search results to read, while the first of them are being fetched anyway."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.job import Job, unit_key
from research_core.prompting import prompt
from research_core.state import Lookup, Page
from research_core.together import together

MOST_SHOWN_PER_QUERY, ANSWER_TOKENS = 10, 100


class Choice(BaseModel):
    read: list[int] = []


def start_choosing(
    job: Job, finder: Finder, title: str, lookups: Sequence[Lookup]
) -> asyncio.Task[list[tuple[str, str]]]:
    """Source ids, best first, each with the query that found it. Empty when there is nothing to choose."""
    key = unit_key("choice", title, list(lookups), job.state.heard, job.state.refreshes)
    return finder.choices.once(key, lambda: _choose(job, finder, title, lookups))


async def _choose(job: Job, finder: Finder, title: str, lookups: Sequence[Lookup]) -> list[tuple[str, str]]:
    if job.state.edition.kind == "refreshed":  # a watch reads whatever is new or changed
        return []
    results = await together(map(finder.search, lookups))
    found = {
        hit["url"]: (hit, lookup.query)
        for lookup, hits in zip(lookups, results, strict=True)
        for hit in hits[:MOST_SHOWN_PER_QUERY]
    }
    hits, most, numbers = dict(enumerate(found.values(), 1)), job.preset.sources_per_angle, []
    if job.model and len(hits) > most:
        lines = [f"{hit['title'][:100]} ({views.address(hit['url'])})" for hit, _ in hits.values()]
        request = prompt("choose", question=job.state.question, title=title, most=most, hits=lines)
        with suppress(BadAnswer, OverBudget):
            numbers = (await job.consult(request, Choice, role="fast", max_tokens=ANSWER_TOKENS)).read

    async def opened(hit: dict[str, str], query: str) -> list[tuple[str, str]]:
        names = [hit["source"]] if hit["source"] else await finder.fetch_soon(Page(url=hit["url"]))
        return [(name, query) for name in names]

    wanted = [hits[n] for n in dict.fromkeys(numbers) if n in hits][:most]
    return [pair for pairs in await together(opened(*each) for each in wanted) for pair in pairs]
