"""Structured logs on stderr, ours and the libraries' alike, with every secret blanked."""

import json
import logging
import os
import re
import sys
from collections.abc import Mapping
from typing import Literal

import structlog
from dotenv import dotenv_values
from pydantic import field_validator
from structlog.typing import EventDict

from research_core.errors import FootnoteError
from research_core.settings import Settings

OUR_PACKAGES = ("bots", "jobs", "research_core")
SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
SECRET_SHAPES = (
    r"(?<=://)[^\s/\"]+(?=@)",  # a URL's user and password
    r"(?<!\d)\d{5,}(?::|%3A)[\w-]{20,}",  # Telegram's token, which is part of each request's path
    r"\b(?:xox[a-z]|xapp|sk)-[\w-]{10,}",
    r"(?:(?<=key=)|(?<=token=)|(?<=ticket=)|(?<=secret=)|(?<=password=)|(?<=Bearer ))[^\s&\"'\\]+",
)
SHORTEST_SECRET = 8
"""Shorter values are placeholders, such as the `none` that local model servers take for a key."""


class LogSettings(Settings):
    footnote_log_level: Literal["debug", "info", "warning", "error"] | None = None
    footnote_log_format: Literal["json", "text"] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value


class Redactor:
    """The last processor: it works on the rendered line, so tracebacks are covered too."""

    def __init__(self, environment: Mapping[str, str | None]) -> None:
        values = {
            spelling
            for name, value in environment.items()
            if value and SECRET_NAME.search(name) and len(value) >= SHORTEST_SECRET
            for spelling in (value, json.dumps(value, ensure_ascii=False)[1:-1])
        }
        known = [re.escape(value) for value in sorted(values, key=len, reverse=True)]
        self._secrets = re.compile("|".join([*known, *SECRET_SHAPES]))

    def __call__(self, _logger: object, _method: str, line: object) -> str:
        return self._secrets.sub("***", str(line))


def _spare_traceback(_logger: object, _method: str, event: EventDict) -> EventDict:
    """A failure that explains itself, such as a database that is down, gets its sentence instead."""
    info = event.get("exc_info")
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, FootnoteError):
        del event["exc_info"]
        event["cause"] = str(error)
    return event


def read_env_file() -> dict[str, str | None]:
    try:
        return dotenv_values(".env", encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FootnoteError("The file .env is not UTF-8 text; save it again in that encoding.") from None
    except OSError as error:
        raise FootnoteError(f"The file .env cannot be read: {error.strerror}.") from None


def configure_logs(*, service: bool) -> None:
    """A service logs what it does; a command that a person is watching logs only errors."""
    logging.getLogger("dotenv").setLevel(logging.ERROR)  # It would warn once for each group of settings.
    redactor = Redactor({**read_env_file(), **os.environ})
    settings = LogSettings.load()
    level = settings.footnote_log_level or ("info" if service else "error")
    style = settings.footnote_log_format or ("json" if service and not sys.stderr.isatty() else "text")
    renderer = (
        structlog.processors.JSONRenderer(ensure_ascii=False)
        if style == "json"
        else structlog.dev.ConsoleRenderer(
            colors=False, pad_event_to=0, pad_level=False, exception_formatter=structlog.dev.plain_traceback
        )
    )
    stamps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso" if style == "json" else "%H:%M:%S", utc=style == "json"),
        _spare_traceback,
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamps, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        formatter(foreign_pre_chain=stamps, processors=[formatter.remove_processors_meta, renderer, redactor])
    )
    # Libraries never log below warnings: their debug lines hold prompts, messages and headers.
    watched = service or settings.footnote_log_level
    logging.basicConfig(handlers=[handler], level="WARNING" if watched else "CRITICAL", force=True)
    logging.captureWarnings(True)
    for package in OUR_PACKAGES:
        logging.getLogger(package).setLevel(level.upper())
