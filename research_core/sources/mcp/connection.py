"""One server's session, opened again whenever it is lost."""

import asyncio
import os
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import httpx2
import structlog
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError
from mcp.types import CallToolResult, TextContent, Tool
from pydantic import ValidationError

from research_core.errors import Outage, Refused
from research_core.sources.http import tls_context
from research_core.sources.mcp.config import ServerConfig

log = structlog.get_logger()

CONNECT_SECONDS = 30.0
CALL_SECONDS = 60.0
MAX_TOOL_PAGES = 20


class Connection:
    """The session lives in a task of its own: the SDK cancels whichever task opened it when it breaks."""

    def __init__(self, name: str, config: ServerConfig) -> None:
        self._label = f"The MCP server {name}"
        self._config = config
        self.tools: list[Tool] = []
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._lost = asyncio.Event()
        self._failure: Outage | Refused | None = None

    async def aclose(self) -> None:
        if self._holder:
            self._lost.set()
            if not self._settled.is_set():
                self._holder.cancel()
            await asyncio.wait([self._holder])

    async def open(self) -> Client:
        if self._holder and self._lost.is_set():
            await asyncio.wait([self._holder])
        if not self._holder or self._holder.done():
            self._settled, self._lost, self._failure = asyncio.Event(), asyncio.Event(), None
            self._holder = asyncio.create_task(self._hold())
        await self._settled.wait()
        if not self._client:
            raise self._failure or Outage(f"{self._label} could not be reached.")
        return self._client

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """A server that went away since the last call is started or dialled again, once."""
        try:
            return await self._call(tool, arguments)
        except Outage:
            if not self._lost.is_set() or self._config.paid:  # The lost call may have been billed.
                raise
        return await self._call(tool, arguments)

    async def _call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        client, lost = await self.open(), self._lost
        self._failure = None
        try:
            async with asyncio.timeout(CALL_SECONDS):
                return await client.call_tool(tool, arguments)
        except (TimeoutError, RequestTimeoutError):
            raise Outage(f"{self._label} did not answer within {CALL_SECONDS:g} seconds.") from None
        except (ConnectionClosedError, SessionNotFoundError):
            lost.set()
            raise Outage(f"{self._label} closed the connection.") from None
        except ValidationError:
            raise Outage(f"{self._label} sent a reply that is not a tool's result.") from None
        except MCPError as error:
            if self._failure:
                raise self._failure from None
            return CallToolResult(content=[TextContent(text=error.error.message)], is_error=True)

    async def _hold(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as limit, AsyncExitStack() as stack:
                client = await self._connect(stack)
                self.tools = await _all_tools(client)
                limit.reschedule(None)
                self._client = client
                self._settled.set()
                await self._lost.wait()
        except* (FileNotFoundError, PermissionError):
            self._failure = Refused(f"{self._label} cannot be started: check its command.")
        except* Exception as errors:  # The top of this task. Messages can hold the URL and its secrets.
            log.warning("mcp session ended", server=self._label, error=type(errors.exceptions[0]).__name__)
        finally:
            self._client = None
            self._lost.set()
            self._settled.set()

    async def _connect(self, stack: AsyncExitStack) -> Client:
        config = self._config
        if config.command:
            program = StdioServerParameters(
                command=config.command, args=config.args, env=config.env, cwd=config.cwd
            )
            # What a server prints may hold its secrets, and would break into the terminal's conversation.
            transport = stdio_client(program, errlog=stack.enter_context(Path(os.devnull).open("w")))  # noqa: SIM115
        elif config.type == "sse":
            transport = sse_client(config.url, httpx_client_factory=lambda *_, **__: self._http())
        else:
            http = await stack.enter_async_context(self._http())
            transport = streamable_http_client(config.url, http_client=http, keep_open_on_network_error=True)
        return await stack.enter_async_context(Client(transport, validate_tool_results=False))

    def _http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=self._config.headers,
            verify=tls_context(),
            timeout=httpx2.Timeout(None, connect=5),
            event_hooks={"response": [self._note_status]},
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK turns every HTTP status into the same error."""
        if response.status_code in (401, 402, 403):
            self._failure = Refused(
                f"{self._label} refused access (HTTP {response.status_code}): check its headers."
            )
        elif response.status_code == 429 or response.status_code >= 500:
            self._failure = Outage(f"{self._label} is down or busy (HTTP {response.status_code}).")


async def _all_tools(client: Client) -> list[Tool]:
    tools: list[Tool] = []
    cursor = None
    for _ in range(MAX_TOOL_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools
