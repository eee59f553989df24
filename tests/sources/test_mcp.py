import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import uvicorn
from starlette.responses import Response

from research_core.errors import FootnoteError, Outage, Refused
from research_core.sources.base import Query
from research_core.sources.health import try_source
from research_core.sources.mcp import connection
from research_core.sources.registry import open_sources
from research_core.sources.settings import SourceSettings
from tests.sources import mcp_server

STDIO = {"command": sys.executable, "args": [mcp_server.__file__]}
TOKEN = {"Authorization": "Bearer secret"}


def call(tool, **arguments):
    return Query(json.dumps({"tool": tool, "arguments": arguments}))


@pytest.fixture
def opened(reader, pacer):
    @asynccontextmanager
    async def start(servers):
        text = servers if isinstance(servers, str) else json.dumps({"mcpServers": servers})
        Path("mcp.json").write_text(text)
        settings = SourceSettings(footnote_search="none", footnote_mcp_config="mcp.json")
        async with open_sources(settings, reader, pacer) as (sources, _):
            yield sources

    return start


class Hosted:
    """The real server over HTTP, behind a gateway that wants a token and can be made to fail."""

    def __init__(self, app):
        self.app, self.status, self.delay, self.calls = app, None, 0, []

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            self.calls += filter(None, [headers.get(b"mcp-name")])
            await asyncio.sleep(self.delay)
            if status := self.status or (headers.get(b"authorization") != b"Bearer secret" and 401):
                return await Response(status_code=status)(scope, receive, send)
        return await self.app(scope, receive, send)


@asynccontextmanager
async def hosting(sse=False, port=0):
    mcp = mcp_server.build()
    hosted = Hosted(mcp.sse_app() if sse else mcp.streamable_http_app())
    server = uvicorn.Server(
        uvicorn.Config(hosted, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1)
    )
    with socket.create_server(("127.0.0.1", port)) as listener:
        hosted.port = listener.getsockname()[1]
        hosted.config = {"url": f"http://127.0.0.1:{hosted.port}/{'sse' if sse else 'mcp'}", "headers": TOKEN}
        serving = asyncio.create_task(server.serve([listener]))
        while not server.started:
            await asyncio.sleep(0.01)
        try:
            yield hosted
        finally:
            server.should_exit = True
            await serving


async def test_stdio_server_gets_only_its_own_secrets_and_is_restarted(opened, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    Path(".env").write_text("HANDBOOK_TOKEN=theirs\n")
    async with opened({"handbook": STDIO | {"env": {"TOKEN": "${HANDBOOK_TOKEN}"}}}) as (source,):
        (hit,) = await source.search(call("whoami"))
        assert hit.document.text.endswith("token theirs, key None.")
        first = int(re.search(r"\d+", hit.document.text)[0])
        os.kill(first, signal.SIGKILL)
        (hit,) = await source.search(call("whoami"))
        second = int(re.search(r"\d+", hit.document.text)[0])
    assert second != first
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


async def test_results_are_private_documents(opened):
    async with (
        hosting() as hosted,
        opened({"handbook": hosted.config | {"guide": "Staff rules."}}) as (source,),
    ):
        assert (source.name, source.kind, source.paid) == ("handbook", "team", False)
        assert source.guide.startswith("Staff rules.") and "plain text" in source.guide
        assert "- revenue(year: integer, region: string): Revenue by quarter." in source.guide

        hits = await source.search(Query("travel policy"))
        assert [hit.title for hit in hits] == ["Travel", "Expenses"] and hits[0].url != hits[1].url
        assert all(hit.document.private and mcp_server.POLICY in hit.document.text for hit in hits)
        assert await source.search(Query("parking")) == []

        (hit,) = await source.search(call("revenue", year=2025, region="EU"))
        assert "| 2025 Q2 | EU | 2000 |" in hit.document.text
        assert hit.title == 'handbook: revenue(year=2025, region="EU")'
        (hit,) = await source.search(call("price_list"))
        assert "| Team | 12 |" in hit.document.text and hit.document.private


async def test_only_allowed_tools_are_shown_or_called(opened):
    async with hosting() as hosted:
        servers = {"all": hosted.config, "some": hosted.config | {"tools": ["revenue"], "paid": True}}
        async with opened(servers | {"off": STDIO | {"disabled": True}}) as (default, listed):
            assert "delete_page" not in default.guide and "tidy" not in default.guide
            assert listed.paid and await try_source(listed) == "Offers revenue."
            attempts = [
                (default, call("delete_page", title="x")),
                (default, call("tidy")),
                (listed, call("whoami")),
            ]
            attempts += [(listed, Query(text)) for text in ("plain words", "{", '{"tool": []}')]
            for source, query in attempts:
                with pytest.raises(Refused):
                    await source.search(query)
            assert hosted.calls == []
            await listed.search(call("revenue", year=2025, region="EU"))
            assert hosted.calls == [b"revenue"]


async def test_faults_are_told_apart_and_pass(opened, monkeypatch):
    async with hosting() as hosted, opened({"handbook": hosted.config}) as (source,):
        for query in (call("broken"), call("revenue", year="soon")):
            with pytest.raises(Refused, match="reported an error") as caught:
                await source.search(query)
            assert "secret" not in str(caught.value)
        for hosted.status, error in ((503, Outage), (429, Outage), (401, Refused)):
            with pytest.raises(error, match=str(hosted.status)):
                await source.search(Query("travel"))
        hosted.status, hosted.delay = None, 0.5
        with monkeypatch.context() as patch, pytest.raises(Outage, match="did not answer"):
            patch.setattr(connection, "CALL_SECONDS", 0.1)
            await source.search(Query("travel"))
        hosted.delay = 0
        assert all(await asyncio.gather(*(source.search(Query("travel")) for _ in range(5))))


async def test_a_server_that_is_down_stops_nothing_and_is_tried_again(opened):
    async with hosting() as hosted:
        pass
    async with opened({"handbook": hosted.config, "typo": {"command": "./no-such-program"}}) as (
        source,
        typo,
    ):
        with pytest.raises(Refused, match="check its command"):
            await typo.search(Query("travel"))
        for _ in range(2):
            with pytest.raises(Outage):
                await source.search(Query("travel"))
            async with hosting(port=hosted.port):
                assert await source.search(Query("travel"))
        assert "search_handbook" in source.guide


@pytest.mark.parametrize("sse", [False, True])
async def test_each_http_transport_sends_its_headers_and_logs_no_secret(sse, opened, caplog):
    caplog.set_level("INFO")
    async with hosting(sse) as hosted:
        config = hosted.config | {
            "type": "sse" if sse else "http",
            "url": hosted.config["url"] + "?key=secret",
        }
        async with opened({"right": config, "wrong": config | {"headers": {}}}) as (right, wrong):
            assert await right.search(Query("travel"))
            with pytest.raises(Refused, match="401"):
                await wrong.search(Query("travel"))
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    ("servers", "cause"),
    [
        ("{", "not JSON"),
        ("{}", "mcpServers"),
        ({"a": {}}, "either a command or a url"),
        ({"a": {"url": "secret.example"}}, r"mcpServers\.a\.url"),
        ({"a": {"command": "x", "args": "secret"}}, r"mcpServers\.a\.args"),
        ({"a": {"command": "x", "env": {"K": "${NOT_SET_ANYWHERE}"}}}, "NOT_SET_ANYWHERE"),
    ],
)
async def test_a_wrong_file_is_explained(servers, cause, opened):
    with pytest.raises(FootnoteError, match=cause) as caught:
        async with opened(servers):
            pass
    assert "secret" not in str(caught.value)


def test_optional_libraries_load_only_when_configured():
    check = "import sys, research_core.sources.registry; print({'mcp', 'playwright'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
