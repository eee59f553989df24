import json
import logging
from pathlib import Path

import pytest
import structlog
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.cli.logs import Redactor, configure_logs


@pytest.mark.parametrize(
    "line",
    [
        "POST https://api.telegram.org/bot123456:hunter2hunter2hunter2hunter2/getMe",
        "GET /file/bot123456%3Ahunter2hunter2hunter2hunter2/a.pdf",
        "postgres://me:p@hunter2@db/name",
        "redis://:hunter2@cache",
        "wss://host/link/?ticket=hunter2&app_id=1",
        "https://host/works?api_key=hunter2",
        "Authorization: Bearer hunter2",
        "xoxb-1-hunter2hunter2",
    ],
)
def test_secrets_are_known_by_their_shape(line):
    assert "hunter2" not in Redactor({})(None, "", line)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="*"), min_size=8))
def test_any_configured_secret_is_blanked_in_json(secret):
    line = json.dumps([secret], ensure_ascii=False)
    assert Redactor({"SOME_API_KEY": secret})(None, "", line[2:-2]) == "***"


def test_a_service_logs_json_with_the_job_and_no_secret(footnote, capsys):
    Path(".env").write_text("EXA_API_KEY=hunter2hunter2\n")
    configure_logs(service=True)
    with structlog.contextvars.bound_contextvars(job="j1"):
        structlog.get_logger("jobs.worker").info("failed", exc_info=ValueError("key hunter2hunter2"))
    logging.getLogger("httpx").info("every request")
    logging.getLogger("httpx").warning("redis://:hunter2@host is down")
    ours, theirs = map(json.loads, capsys.readouterr().err.splitlines())
    assert (ours["job"], ours["exception"]) == ("j1", "ValueError: key ***")
    assert theirs["event"] == "redis://***@host is down"


def test_a_watched_command_is_quiet(footnote, capsys):
    configure_logs(service=False)
    structlog.get_logger("jobs.worker").warning("job paused")
    logging.getLogger("trafilatura").error("empty page")
    assert capsys.readouterr().err == ""
