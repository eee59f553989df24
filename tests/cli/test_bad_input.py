import socket
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from bots.cli import arguments
from jobs.job import State
from research_core.brief import Format, PresetName
from tests.standins.servers import free_port

SEPARATE = ("slack", "telegram", "worker", "web")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["ask", "  "], "The question is empty."),
        (["ask", "-"], "The question is empty."),
        (["ask", "x" * 20_001], "over 20,000 characters"),
        (["ask"], "QUESTION"),
        (["ask", "Why?", "--words", "7"], "'7' is not a whole number from 50 to 20,000"),
        (["ask", "Why?", "--max-usd", "nan"], "'nan' is not a number"),
        (["ask", "Why?", "--preset", "huge"], "invalid choice"),
        (["ask", "Why?", "--docs", "nowhere"], "nowhere cannot be read: No such file"),
        (["ask", "Why?", "--out", "a-file/out"], "Cannot write to a-file/out"),
        (["ask", "Why?", "--playbook", "tarot"], "no playbook 'tarot'; choose from ach"),
        (["read", "nowhere.pdf"], "nowhere.pdf: The file cannot be opened"),
        (["read", "."], "Is a directory"),
        (["check", "nowhere"], "nowhere is not a folder"),
        (["jobs", "show", "nobody"], "no job called 'nobody'"),
        (["research"], "invalid choice"),
        *(([name], "needs both DATABASE_URL and REDIS_URL") for name in SEPARATE),
        (["web"], "`footnote run` serves the console"),
    ],
)
def test_bad_arguments(footnote, args, cause):
    Path("a-file").touch()
    result = footnote(*args)
    assert cause in result.reason and result.err.count("\n") == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"FOOTNOTE_MAX_USD": "plenty"}, "FOOTNOTE_MAX_USD is not valid"),
        ({"FOOTNOTE_LOG_LEVEL": "loud"}, "FOOTNOTE_LOG_LEVEL is not valid"),
        ({"PORT": "http"}, "PORT is not valid"),
        ({"FOOTNOTE_HOME": "a-file/home"}, "cannot be kept in"),
        ({"DATABASE_URL": "mysql://me:hunter2@127.0.0.1/db"}, "DATABASE_URL is not valid"),
        ({"DATABASE_URL": "postgres://me:hunter2@127.0.0.1:{closed}/db"}, "is not available"),
        ({"REDIS_URL": "redis://:hunter2@127.0.0.1:{closed}"}, "check REDIS_URL"),
        (
            {"TELEGRAM_BOT_TOKEN": "1:hunter2", "FOOTNOTE_TELEGRAM_API_URL": "http://127.0.0.1:{closed}"},
            "Telegram",
        ),
        ({"SLACK_BOT_TOKEN": "xoxb-hunter2"}, "SLACK_APP_TOKEN"),
        ({"FOOTNOTE_HOST": "console.invalid", "FOOTNOTE_CONSOLE_TOKEN": "hunter2"}, "at least 16 characters"),
    ],
)
def test_bad_settings(footnote, setenv, settings, cause):
    Path("a-file").touch()
    setenv({name: value.format(closed=free_port()) for name, value in settings.items()})
    result = footnote("run")
    assert cause in result.reason and "hunter2" not in result.err and result.status == 1


def test_ask_does_not_wait_for_a_missing_redis(footnote, setenv, web):
    setenv({"REDIS_URL": f"redis://127.0.0.1:{free_port()}"})
    assert "check REDIS_URL" in footnote("ask", "Why?").reason


def test_a_faulty_design_is_refused_before_any_research(footnote, setenv, web):
    setenv({"FOOTNOTE_DESIGN": "nowhere.toml"})
    assert "nowhere.toml" in footnote("ask", "Who may write?", "--format", "pdf").reason
    assert not web.requests


def test_a_folder_with_no_documents(footnote):
    Path("photos").mkdir()
    Path("photos/a.png").touch()
    assert "photos holds no documents" in footnote("ask", "Why?", "--docs", "photos").reason


def test_a_port_in_use(footnote, setenv):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        setenv({"PORT": (port := taken.getsockname()[1])})
        assert footnote("run").reason.startswith(f"Port {port} is in use")


def test_an_env_file_in_another_encoding(footnote):
    Path(".env").write_text("FOOTNOTE_MODEL=small\n", encoding="utf-16")
    assert "not UTF-8" in footnote("jobs").reason


def test_the_choices_are_the_models_own():
    assert (get_args(PresetName), get_args(Format), get_args(State)) == (
        arguments.PRESETS,
        arguments.FORMATS,
        arguments.STATES,
    )


def test_help_imports_no_library(setenv):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bots.cli", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert all(name in done.stdout for name in ("ask", "doctor", "mcp", *SEPARATE))
    assert not any(name in done.stderr for name in ("pydantic", "rich", "structlog", "asyncio"))
