"""Trying each source, for `footnote doctor`."""

from research_core.sources.base import Query, Source
from research_core.sources.search.api import SearchApi
from research_core.sources.search.failover import Failover


def singly(sources: list[Source]) -> list[Source]:
    """Each service by itself, so that a working one cannot hide a broken one."""
    return [
        each for source in sources for each in (source.services if isinstance(source, Failover) else [source])
    ]


async def try_source(source: Source) -> str:
    """One line about a source that works; otherwise raises `Outage` or `Refused` with the mend."""
    if tools := getattr(source, "tools", None):  # An MCP server, whose tools may be paid: none is called.
        return "Offers " + ", ".join(tool.name for tool in await tools()) + "."
    hits = await source.search(Query("climate change", count=3))
    if isinstance(source, SearchApi):
        return f"{source.label} answered with {len(hits)} results."
    return "It can be searched."
