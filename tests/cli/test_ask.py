import asyncio
import json
import os
import pty
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.cli.conftest import COMMAND, PAGES, QUESTION
from tests.standins.chat import until
from tests.standins.model import ModelStandin, error
from tests.standins.researcher import Researcher, name_of
from tests.standins.servers import free_port
from tests.standins.web import article, as_json

ASK = ("ask", QUESTION, "--preset", "quick")


def test_with_no_model_a_digest_whose_export_can_be_checked(footnote, web):
    result = footnote(*ASK, "--out", "out")
    assert result.status == 0 and "only one writer" in result.out and "\x1b" not in result.out + result.err
    assert result.out == Path("out/report.md").read_text() and "Saved to out" in result.err
    assert footnote("check", "out").status == 0

    ledger = json.loads(Path("out/ledger.json").read_text())
    ledger["claims"][0]["evidence"][0]["quote"] += " Or not."
    Path("out/ledger.json").write_text(json.dumps(ledger))
    checked = footnote("check", "out")
    assert checked.status == 1 and ledger["claims"][0]["id"] in checked.out


def test_a_folder_alone_and_a_binary_format_that_overwrites_nothing(footnote):
    Path("docs").mkdir()
    Path("docs/wal.html").write_text(PAGES["/wal"])
    for _ in range(2):
        result = footnote("ask", "-", "--docs", "docs", "--format", "docx", stdin=QUESTION)
        assert result.status == 0 and "only one writer" in result.out
    files = list(Path().glob("*.docx"))
    assert len(files) == 2 and all(file.read_bytes().startswith(b"PK") for file in files)


@pytest.mark.parametrize("fault", ["walls", "empty"])
def test_no_report_when_nothing_can_be_used(footnote, web, fault):
    if fault == "empty":
        web.pages["/search"] = as_json({"results": [], "unresponsive_engines": []})
    else:
        wall = (
            "We use cookies. Accept all cookies to continue reading about SQLite, or manage your preferences."
        )
        web.pages = dict.fromkeys(PAGES, article("Before you continue", wall))
    result = footnote(*ASK, "--out", "out")
    assert result.status == 1 and "found" in result.reason and not Path("out/report.md").exists()


def test_the_jobs_commands(footnote, web, setenv):
    setenv({"SEARXNG_URL": f"http://127.0.0.1:{free_port()}", "FOOTNOTE_WAIT_SECONDS": 0})
    assert "could not be reached" in footnote("ask", f"[red]{QUESTION}\x1b[2J").reason
    job = json.loads(footnote("jobs", "list", "--json").out)
    listing = footnote("jobs").out
    assert (
        all(part in listing for part in (job["name"], "paused", f"[red]{QUESTION}")) and "\x1b" not in listing
    )
    assert "could not be reached" in footnote("jobs", "show", job["id"]).out

    assert footnote("jobs", "cancel", job["name"]).status == 0
    assert "already ended" in footnote("jobs", "cancel", job["name"]).reason
    assert footnote("jobs", "list", "--state", "paused").out == ""
    setenv(web.env)
    assert "only one writer" in footnote("jobs", "retry", job["name"]).out
    assert "nothing to retry" in footnote("jobs", "retry", job["name"]).reason

    assert footnote("jobs", "export", job["name"], "--format", "html").status == 0
    assert (Path(job["name"]) / "report.html").exists() and footnote("check", job["name"]).status == 0
    assert footnote("jobs", "delete", job["name"]).status == 0
    assert footnote("jobs").err == "There are no jobs yet.\n"


async def test_a_stopped_job_resumes_and_repeats_no_finished_call(start, web, model):
    async def hang(_):
        await asyncio.Event().wait()

    ask = [*ASK, "--preset", "standard"]  # At quick, verification would be in flight beside the outline.
    for stage, stop, status in (("read", signal.SIGINT, 130), ("outline", signal.SIGKILL, -9)):
        model.respond = Researcher(**{stage: hang})
        asking = await start(*ask)
        await until(lambda stage=stage: stage in map(name_of, model.requests), timeout=90)
        stopped = await asking.ends(stop)
        assert stopped.status == status and "Traceback" not in stopped.err
        if stage == "read":
            assert "the same command resumes it" in stopped.reason
            model.requests[:] = [request for request in model.requests if name_of(request) != "read"]
    model.respond, fetched = Researcher(), len(web.requests)
    result = await (await start(*ask)).ends()
    assert result.status == 0 and "Resuming" in result.err and "Key findings" in result.out
    calls = Counter((name_of(request), request.text) for request in model.requests)
    assert [name for (name, _), times in calls.items() if times > 1] == ["outline"]
    assert len(web.requests) == fetched


def test_a_refusal_is_one_sentence_and_the_job_goes_on_once_mended(footnote, setenv, web, model):
    model.respond = Researcher(ask="Which version?")
    setenv({"OPENAI_API_KEY": "hunter2"})
    result = footnote(*ASK)
    assert "OPENAI_API_KEY" in result.reason and "hunter2" not in result.err
    setenv(model.env | {"FOOTNOTE_MODEL": "huge"})
    assert "huge" in footnote(*ASK).reason
    setenv({"FOOTNOTE_MODEL": "standin"})
    result = footnote(*ASK)
    assert result.status == 0 and "Nobody answered “Which version?”" in result.err
    assert len(footnote("jobs", "list", "--json").out.splitlines()) == 1


def test_an_outage_is_said_and_waited_out(footnote, web, model, monkeypatch):
    monkeypatch.setattr("research_core.model.tries.WAITS", ())
    faults = [error(429, retry_after=1)]
    model.respond = lambda request: faults.pop() if faults else Researcher()(request)
    result = footnote(*ASK)
    assert result.status == 0 and "Paused" in result.err and "Key findings" in result.out


def test_an_unreachable_model_ends_the_command(footnote, setenv, web, monkeypatch):
    monkeypatch.setattr("research_core.model.tries.WAITS", ())
    port = free_port()
    setenv({"OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "FOOTNOTE_WAIT_SECONDS": 10})
    result = footnote(*ASK)
    assert result.status == 1 and f"127.0.0.1:{port}" in result.reason


async def test_on_a_terminal_the_question_is_put_and_the_report_rendered(setenv, web):
    ours, theirs = pty.openpty()
    screen = bytearray()
    loop = asyncio.get_running_loop()
    loop.add_reader(ours, lambda: screen.extend(os.read(ours, 65536)))
    async with ModelStandin(Researcher(ask="Which version?")) as model:
        setenv(model.env | {"TERM": "xterm"})
        process = await asyncio.create_subprocess_exec(
            *COMMAND, *ASK, stdin=theirs, stdout=theirs, stderr=theirs
        )
        try:
            await until(lambda: b"2. All" in screen, timeout=90, describe=screen.decode)
            os.write(ours, b"only 3.45\n")
            await until(lambda: b"Took" in screen, timeout=90, describe=screen.decode)
            assert await process.wait() == 0
        finally:
            loop.remove_reader(ours)
            os.close(ours)
            os.close(theirs)
            if process.returncode is None:
                process.kill()
    assert any("only 3.45" in request.text for request in model.requests)
    assert b"Key findings" in screen and b"## " not in screen
