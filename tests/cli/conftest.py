import asyncio
import gc
import io
import logging
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
import structlog
from anyio.from_thread import start_blocking_portal

from bots.cli import main
from bots.cli.logs import OUR_PACKAGES
from tests.standins.model import ModelStandin
from tests.standins.researcher import Researcher
from tests.standins.web import Web, article

ROOT = Path(__file__).parents[2]
COMMAND = (sys.executable, "-m", "bots.cli")
QUESTION = "How does SQLite handle concurrent writers?"
PAGES = {
    "/wal": article(
        "Write-ahead logging in SQLite",
        "In WAL mode SQLite lets readers and a writer work at the same time, because changes go to a log.",
        "There can be only one writer at a time, so concurrent writers in SQLite take turns on a lock.",
        "A checkpoint runs by itself once the log has reached 1000 pages, and moves them into the database.",
    ),
    "/busy": article(
        "When SQLite is busy",
        "Concurrent writers that find the SQLite database locked get the result code SQLITE_BUSY.",
        "A busy timeout makes a writer sleep and try again until the given time has passed.",
        "Starting with BEGIN IMMEDIATE takes the write lock at once, so a transaction cannot fail half-way.",
    ),
    "/limits": article(
        "Where SQLite fits",
        "SQLite suits most, as concurrent writers seldom hold the lock for over a few milliseconds.",
        "Where many writers must work at once, a client and server database handles them better.",
        "An unlimited number of readers may use one database file while a single writer changes it.",
    ),
}


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def reason(self):
        """What a failure said last."""
        assert self.status and not self.out and "Traceback" not in self.err, self
        return self.err.splitlines()[-1]


@pytest.fixture
def setenv(monkeypatch):
    def setenv(settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))

    setenv({"FOOTNOTE_SEARCH": "none", "PYTHONPATH": ROOT, "PORT": 0, "FOOTNOTE_HOST": "127.0.0.1"})
    return setenv


@pytest.fixture
def web(setenv):
    with Web(PAGES) as web:
        setenv(web.env)
        yield web


@pytest.fixture
def model(setenv):
    """A scripted model on a thread of its own, so that a command may run in this one."""
    standin = ModelStandin(Researcher(), key="right")
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(standin):
        setenv(standin.env)
        yield standin


@pytest.fixture
def footnote(setenv, capsys, monkeypatch):
    """Runs the command in this process, which is quicker than a new one."""

    def footnote(*args, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    root, thresholds = logging.getLogger(), gc.get_threshold()
    handlers, level = root.handlers[:], root.level
    yield footnote
    root.handlers, root.level = handlers, level
    for package in OUR_PACKAGES:
        logging.getLogger(package).setLevel(logging.NOTSET)
    logging.captureWarnings(False)
    structlog.reset_defaults()
    gc.set_threshold(*thresholds)
    gc.unfreeze()


class Running:
    def __init__(self, process):
        self.process = process
        self.said = ""

    async def hears(self, words, stream="stderr"):
        """The next line that holds the words."""
        async with asyncio.timeout(90):
            while line := (await getattr(self.process, stream).readline()).decode():
                self.said += line
                if words in line:
                    return line
        pytest.fail(f"it ended without saying {words!r}:\n{self.said}")

    async def ends(self, send=None, stdin=None):
        if send:
            self.process.send_signal(send)
        out, err = await asyncio.wait_for(self.process.communicate(stdin), 120)
        return Result(self.process.returncode, out.decode(), self.said + err.decode())


@pytest.fixture
async def start(setenv):
    """Starts the command as a process, and sees that it does not outlive the test."""
    started = []

    async def start(*args, program=COMMAND, stdin=DEVNULL):
        process = await asyncio.create_subprocess_exec(
            *program, *map(str, args), stdin=stdin, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        started.append(process)
        return Running(process)

    yield start
    for process in started:
        if process.returncode is None:
            process.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), 15)
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
