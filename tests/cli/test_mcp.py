import asyncio
import os

from mcp import Client, StdioServerParameters

from bots.cli.tool import build_server
from jobs.store import open_store
from research_core.toolkit import open_toolkit
from tests.cli.conftest import COMMAND, QUESTION
from tests.standins.chat import until
from tests.standins.web import Page


async def test_another_agent_researches_over_stdio(web, tmp_path):
    (tmp_path / "secret.md").write_text("SQLite concurrent writers are handled by the secret salary table.")
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ))
    heard = []

    async def hear(progress, _total, message):
        heard.append((progress, message))

    async with Client(server, read_timeout_seconds=120) as client:
        (tool,) = (await client.list_tools()).tools
        assert tool.name == "research" and "docs" not in tool.input_schema["properties"]
        arguments = {"question": QUESTION, "docs": [str(tmp_path)]}
        report = (await client.call_tool("research", arguments, progress_callback=hear)).content[0].text
        for arguments, cause in [
            ({"question": " "}, "is empty"),
            ({"question": "Why?", "words": 1}, "Words"),
        ]:
            refusal = await client.call_tool("research", arguments)
            assert refusal.is_error and cause in refusal.content[0].text
    assert "only one writer" in report and web.url("/wal") in report and "salary" not in report
    assert [step for step, _ in heard] == list(range(1, len(heard) + 1)) and heard[-1][1].startswith("done")


async def test_a_call_that_is_cut_off_hands_its_job_back(web):
    web.pages["/search"] = Page(delay=30)
    async with (
        open_store() as store,
        open_toolkit() as toolkit,
        Client(build_server(store, toolkit)) as client,
    ):
        call = asyncio.create_task(client.call_tool("research", {"question": QUESTION}))
        await until(lambda: web.queries, timeout=60)
        call.cancel()
        async with asyncio.timeout(30):
            while not await store.jobs.count(states=["queued"]):
                await asyncio.sleep(0.05)
        del web.pages["/search"]
        assert (
            "only one writer" in (await client.call_tool("research", {"question": QUESTION})).content[0].text
        )
        assert await store.jobs.count() == 1


async def test_sigterm_ends_the_server_while_its_input_is_open(start):
    server = await start("mcp", stdin=asyncio.subprocess.PIPE)
    server.process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
    await server.hears('"id":1', "stdout")
    server.process.terminate()
    assert await asyncio.wait_for(server.process.wait(), 30) == 0
