import os

from mcp import Client, StdioServerParameters

from tests.cli.conftest import COMMAND, QUESTION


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
