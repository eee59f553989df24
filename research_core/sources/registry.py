"""From settings to the sources that a job can use."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TYPE_CHECKING

import httpx

from research_core.errors import FootnoteError
from research_core.pacing import Pacer
from research_core.sources.base import Source
from research_core.sources.fetch import Fetcher
from research_core.sources.http import tls_context, user_agent
from research_core.sources.search.api import SearchApi
from research_core.sources.search.arxiv import Arxiv
from research_core.sources.search.brave import Brave
from research_core.sources.search.crossref import Crossref
from research_core.sources.search.exa import Exa
from research_core.sources.search.failover import Failover
from research_core.sources.search.openai import OpenAi
from research_core.sources.search.openalex import OpenAlex
from research_core.sources.search.papers import GUIDE as PAPERS_GUIDE
from research_core.sources.search.searxng import Searxng
from research_core.sources.search.serper import Serper
from research_core.sources.search.tavily import Keyless, Tavily
from research_core.sources.search.wikipedia import Wikipedia
from research_core.sources.settings import SourceSettings

if TYPE_CHECKING:
    from research_core.reading.reader import Reader

WEB_GUIDE = (
    "The public web: news, documentation, companies, prices, opinion. Query with three to seven keywords, "
    "in the language of the pages wanted."
)
_OWN_SEARCH: list[type[SearchApi]] = [Searxng, Brave, Tavily, Exa, Serper]
_OPEN_CATALOGUES: list[type[SearchApi]] = [Wikipedia, Arxiv, OpenAlex, Crossref]
_DEFAULT_SEARCH: list[type[SearchApi]] = [OpenAi, Keyless]
SERVICES = {service.name: service for service in _OWN_SEARCH + _DEFAULT_SEARCH + _OPEN_CATALOGUES}


@asynccontextmanager
async def open_sources(
    settings: SourceSettings, reader: "Reader", pacer: Pacer
) -> AsyncIterator[tuple[list[Source], Fetcher]]:
    """Contacts no search service until it is used."""
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL, and some hold a key.
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(
            httpx.AsyncClient(
                verify=tls_context(),
                headers={"User-Agent": user_agent(settings.footnote_contact)},
                timeout=httpx.Timeout(None, connect=5),  # Each service bounds its whole request.
            )
        )
        fetcher = await stack.enter_async_context(aclosing(Fetcher(settings, reader, pacer)))
        sources = _grouped([service(settings, client, pacer) for service in chosen_services(settings)])
        if settings.footnote_docs:
            from research_core.sources.folder import Folder

            sources.append(Folder(settings.footnote_docs, reader, settings.footnote_home / "index"))
        if settings.footnote_mcp_config:
            from research_core.sources.mcp.source import open_servers

            taken = [source.name for source in sources]
            sources += await stack.enter_async_context(
                open_servers(settings.footnote_mcp_config, reader, taken)
            )
        yield sources, fetcher


def chosen_services(settings: SourceSettings) -> list[type[SearchApi]]:
    if settings.footnote_search:
        named = [SERVICES[name] for name in settings.footnote_search if name in SERVICES]
        for service in named:
            if not service.configured(settings):
                raise FootnoteError(
                    f"FOOTNOTE_SEARCH names {service.name}, but {service.setting} is not set."
                )
        return named
    # Whoever set up a search provider has chosen who sees the queries, so no default stands behind it.
    web = [service for service in _OWN_SEARCH if service.configured(settings)]
    if not web:
        is_openai = settings.openai_base_url.lower().startswith("https://api.openai.com/")
        web = _DEFAULT_SEARCH if is_openai and OpenAi.configured(settings) else [Keyless]
    return web + _OPEN_CATALOGUES


def _grouped(services: list[SearchApi]) -> list[Source]:
    web = [service for service in services if service.kind == "web"]
    papers = [service for service in services if service.guide == PAPERS_GUIDE]
    return [
        *([Failover("web", WEB_GUIDE, web)] if web else []),
        *(service for service in services if service not in web + papers),
        *([Failover("papers", PAPERS_GUIDE, papers)] if papers else []),
    ]
