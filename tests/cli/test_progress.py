import io
from types import SimpleNamespace

from bots.cli import progress
from bots.display import line_cost
from bots.output import tell
from research_core.requester import Progress, Question
from research_core.usage import Spend, Usage

CURSOR_UP = "\x1b[1A"


class Screen(io.StringIO):
    def isatty(self):
        return True


async def test_the_answer_to_a_question_stays_on_the_screen(monkeypatch):
    async def read_line():
        screen.write("TYPED")
        return "1\n"

    screen = Screen()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stdin", Screen())
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "read_line", read_line)
    doing = Progress(stage="planning", angles=["Locks"])
    job = SimpleNamespace(name="amber-otter", state="running", language="en", progress=doing)
    question = Question(id="q", text="Which?", options=["A", "B"], recommended="B", on_silence="B")
    with progress.ProgressDisplay(job) as display:
        display._live.refresh()  # Two lines are now drawn.
        assert await display.put(question) == "A"
    before_drawing, name, _ = screen.getvalue().partition("TYPED")[2].partition(job.name)
    assert name and CURSOR_UP not in before_drawing


def test_an_unknown_price_is_not_shown_as_free():
    call, search = Spend(stage="read", model="m", tokens_in=9), Spend(stage="search", model="web", usd=0.02)
    assert [line_cost(line, Usage(priced=False)) for line in (call, search)] == ["–", "$0.02"]


def test_a_page_can_neither_command_the_terminal_nor_reverse_a_line(capsys):
    tell("a\x1b[2J \u202efdp.exe\u2066 \u05e9")
    assert capsys.readouterr().err == "a[2J fdp.exe \u05e9\n"
