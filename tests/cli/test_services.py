import json
import os
import re
import signal
import sys
from asyncio.subprocess import PIPE
from pathlib import Path

import httpx

from tests.cli.conftest import QUESTION, ROOT
from tests.standins.model import ModelStandin
from tests.standins.servers import free_port, postgres_server, postgres_url, redis_server, redis_url
from tests.standins.slack import SlackStandIn
from tests.standins.telegram import TOKEN, TelegramStandIn

__all__ = ["postgres_server", "postgres_url", "redis_server", "redis_url"]


async def console_shows(url, path="/"):
    token = (Path(os.environ["FOOTNOTE_HOME"]) / "console-token").read_text()
    async with httpx.AsyncClient(trust_env=False, headers={"authorization": f"Bearer {token}"}) as client:
        return (await client.get(url + path, timeout=60)).raise_for_status().text, token


async def researches(service):
    chat = service.chat()
    await chat.say(QUESTION, mention=True)
    await chat.wait_for("Brief", timeout=90)
    await chat.tap("Go")
    report = await chat.wait_for(lambda message: message.file, timeout=90)
    assert b"only one writer" in report.file.content


async def test_run_serves_a_bot_and_the_console_and_stops_cleanly(start, setenv, web):
    async with TelegramStandIn() as telegram:
        setenv(telegram.env)
        run = await start("run")
        url = re.search(r"http://127.0.0.1:\d+", await run.hears("Console:"))[0]
        await researches(telegram)
        page, token = await console_shows(url)
        assert QUESTION in page and "searxng" in (await console_shows(url, "/setup"))[0]
        result = await run.ends(signal.SIGTERM)
    logs = [json.loads(line) for line in result.err.splitlines()]
    assert result.status == 0 and logs[-1]["event"] == "stopped"
    assert [log for log in logs if log["level"] != "info"] == []
    assert any("/pair" in log["event"] for log in logs) and any("job" in log for log in logs)
    assert token not in result.err and TOKEN not in result.err


async def test_the_procfile_under_honcho_with_one_platform(start, setenv, web, redis_url, postgres_url):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    async with SlackStandIn(webhook=url) as slack:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        setenv(slack.env | {"DATABASE_URL": postgres_url, "REDIS_URL": redis_url, "PATH": path, "PORT": port})
        honcho = await start("-f", ROOT / "Procfile", "start", program=(sys.executable, "-m", "honcho"))
        for _ in ("web", "worker", "slack"):
            await honcho.hears('"started"', "stdout")
        await researches(slack)
        assert "Slack thread" in (await console_shows(url))[0]
        assert honcho.process.returncode is None and "TELEGRAM_BOT_TOKEN" in honcho.said
        result = await honcho.ends(signal.SIGTERM)
    assert result.out.count('"event": "stopped"') == 3 and "Traceback" not in result.out


async def test_the_terminal_conversation(start, web):
    result = await (await start(stdin=PIPE)).ends(stdin=f"{QUESTION}\ngo\n".encode())
    assert (result.status, result.err) == (0, "") and "Brief" in result.out
    assert "only one writer" in next(Path("footnote-reports").glob("*.md")).read_text()


async def test_doctor_tries_each_service_and_names_the_mend(start, setenv, web):
    async with ModelStandin(key="right") as model, SlackStandIn() as slack, TelegramStandIn() as telegram:
        setenv(model.env | slack.env | telegram.env)
        well = await (await start("doctor")).ends()
        assert well.status == 0 and model.requests and web.queries, well
        assert all(word in well.out for word in ("standin", "Socket Mode", "@footnote_bot", "SQLite"))
        wrong = {
            "OPENAI_API_KEY": "hunter2",
            "SLACK_BOT_TOKEN": "xoxb-hunter2",
            "TELEGRAM_BOT_TOKEN": "1:hunter2",
        }
        setenv(wrong | {"SEARXNG_URL": f"http://127.0.0.1:{free_port()}", "FOOTNOTE_MAX_USD": "-1"})
        ill = await (await start("doctor")).ends()
    failures = "\n".join(line for line in ill.out.splitlines() if line.startswith("FAIL"))
    assert all(name in failures for name in (*wrong, "searxng", "FOOTNOTE_MAX_USD")), ill.out
    assert (ill.status, ill.err) == (1, "") and "hunter2" not in ill.out
