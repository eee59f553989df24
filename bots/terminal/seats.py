"""Terminals that are open at once get different names, so that none takes another's messages."""

import sqlite3
from pathlib import Path

from bots.conversation.access import TERMINAL
from jobs.sqlite_file import take_lock
from research_core.errors import FootnoteError

_SEATS = 100


def take_seat(home: Path) -> tuple[str, sqlite3.Connection]:
    """The first free name, and its lock."""
    folder = home / "terminals"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for number in range(1, _SEATS + 1):
            name = TERMINAL if number == 1 else f"{TERMINAL}-{number}"
            if lock := take_lock(folder / name):
                return name, lock
    except (OSError, sqlite3.Error) as error:
        raise FootnoteError(f"{folder} cannot be used: {error}.") from None
    raise FootnoteError(f"{_SEATS} terminals are open already; close one.")
