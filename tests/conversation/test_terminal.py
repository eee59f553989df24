import io
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from rich.console import Console

from bots.terminal import Terminal
from bots.terminal.screen import Screen
from jobs.messages import Button, Post
from tests.research.conftest import LASTS, PAGES, QUESTION
from tests.standins.web import Web


def test_piped_lines_wait_their_turn_and_the_job_ends_first():
    with Web(PAGES) as web:
        done = subprocess.run(
            [sys.executable, "-m", "bots.cli"],
            input=f"{QUESTION}\n1\n2".encode(),
            env=os.environ | web.env | {"PYTHONPATH": str(Path(__file__).parents[2]), "COLUMNS": "100"},
            capture_output=True,
            timeout=120,
        )
    assert done.returncode == 0, done.stderr
    assert b"\x1b" not in done.stdout and b"Saved to footnote-reports" in done.stdout
    saved = {path.suffix: path for path in Path("footnote-reports").iterdir()}
    assert saved.keys() == {".md", ".html"} and LASTS in saved[".md"].read_text()


async def test_control_characters_stay_inert(tmp_path):
    hostile = "a\x1b]0;title\x07\x1b[2J\x9b1m\u202e&#27;[2J&#13; [red]b[/red] [c](http://x/\x1b\\\x1b[2J)"
    output = io.StringIO()
    with closing(Terminal(tmp_path, Console(file=output), stdin=0)) as terminal:
        await terminal.send(
            terminal.address, Post(text=hostile, buttons=[Button(label=hostile, action="go")])
        )
        await terminal.upload(terminal.address, "../report.md", hostile.encode())
        await terminal.upload(terminal.address, "report.md", b"second")
    assert not set(output.getvalue()) & set("\x1b\x07\x9b\u202e\r") and "[red]b[/red]" in output.getvalue()
    assert sorted(path.name for path in Path("footnote-reports").iterdir()) == ["report-2.md", "report.md"]


def test_progress_is_redrawn_in_place_and_the_cursor_put_back():
    output = io.StringIO()
    screen = Screen(Console(file=output, force_terminal=True, _environ={}), interactive=True)
    screen.add("progress", "planning")
    screen.replace("progress", "writing")
    assert output.getvalue().endswith("› \x1b7\x1b[2A\r\x1b[2Kwriting\n\r\x1b[2K\n\x1b8")


def test_the_next_message_takes_the_place_of_progress():
    output = io.StringIO()
    screen = Screen(Console(file=output, force_terminal=True, _environ={}), interactive=True)
    screen.add("progress", "writing", passing=True)
    screen.add("report", "Done")
    screen.add("saved", "Saved")
    assert output.getvalue().count("\x1b[2A\x1b[J") == 1


def test_two_terminals_do_not_share_a_conversation(tmp_path):
    with closing(Terminal(tmp_path, stdin=0)) as first, closing(Terminal(tmp_path, stdin=0)) as second:
        assert (first.name, second.name) == ("terminal", "terminal-2")
    with closing(Terminal(tmp_path, stdin=0)) as later:
        assert later.address == first.address
