"""An MCP server as one of the team's own sources."""

import asyncio
import hashlib
import json
import logging
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import structlog
from mcp.types import Tool

from research_core.errors import FootnoteError, Outage, Refused, Unreadable
from research_core.sources.base import Hit, Query, Source
from research_core.sources.mcp.config import ServerConfig, read_config
from research_core.sources.mcp.connection import Connection
from research_core.sources.mcp.results import documents_of
from research_core.sources.mcp.tools import call_for, describe, offered

if TYPE_CHECKING:
    from research_core.reading.reader import Reader

log = structlog.get_logger()


class McpSource(Source):
    kind = "team"

    def __init__(self, name: str, config: ServerConfig, reader: "Reader") -> None:
        self.name = name
        self.guide = config.guide
        self.paid = config.paid
        self.fee_usd = config.fee_usd
        self._config = config
        self._reader = reader
        self._connection = Connection(name, config)

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def tools(self) -> list[Tool]:
        """Connects if need be, and calls no tool."""
        await self._connection.open()
        if not (tools := offered(self._connection.tools, self._config.tools)):
            raise Refused(f'The MCP server {self.name} has no tool that may be used: check its "tools" list.')
        self.guide = f"{self._config.guide}\n{describe(tools)}".strip()
        return tools

    async def search(self, query: Query) -> list[Hit]:
        tool, arguments = call_for(query.text, await self.tools())
        result = await self._connection.call(tool, arguments)
        if result.is_error:
            # Its own words stay out: a server's error can hold a connection string or a key.
            raise Refused(f"The tool {tool} of the MCP server {self.name} reported an error.")
        shown = ", ".join(
            f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items()
        )
        try:
            documents = await documents_of(result, f"{self.name}: {tool}({shown[:200]})", self._reader)
        except Unreadable as error:
            raise Refused(str(error)) from None
        hits = []
        for document in documents[: query.count]:
            digest = hashlib.sha256(f"{document.title}\n{document.text}".encode(errors="replace")).hexdigest()
            url = f"mcp:{self.name}/{tool}/{digest[:12]}"
            document = document.model_copy(update={"url": url, "private": True, "links": []})
            hits.append(Hit(url, document.title, document.text[:300], document=document))
        return hits


@asynccontextmanager
async def open_servers(
    path: Path, reader: "Reader", taken: Collection[str]
) -> AsyncIterator[list[McpSource]]:
    """A server that is down does not stop the others; its next search tries it again."""
    for library in ("httpx2", "mcp.client"):  # They log each server's URL, which can hold its key.
        logging.getLogger(library).setLevel(logging.CRITICAL)
    sources = [McpSource(name, config, reader) for name, config in read_config(path).items()]
    async with AsyncExitStack() as stack:
        for source in sources:
            if source.name in taken:
                raise FootnoteError(f"The MCP server {source.name} has a built-in source's name: rename it.")
            stack.push_async_callback(source.aclose)
        await asyncio.gather(*map(_greet, sources))
        yield sources


async def _greet(source: McpSource) -> None:
    try:
        await source.tools()
    except (Outage, Refused) as failure:
        log.warning("mcp server is not ready", server=source.name, reason=str(failure))
