"""The SQLite file's surroundings: private permissions, and which of its users have died."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path


def create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        file.touch(mode=0o600)  # SQLite gives its journal files the same mode.
    for _ in range(50):
        # Changing the journal mode fails at once, without waiting, while another process does the same.
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(file)) as connection:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    time.sleep(0.05)
                    continue
        return  # Any other failure comes up again on first use, where it is explained.


class Presence:
    """A lock file per process. The system frees it on death, so nobody need wait for a lease to lapse."""

    def __init__(self, file: Path, owner: str) -> None:
        folder = file.with_name(f"{file.name}-users")
        folder.mkdir(mode=0o700, exist_ok=True)
        self._path = folder / owner
        self._held = _try_lock(self._path)

    def dead(self) -> list[Path]:
        found = []
        for path in self._path.parent.iterdir():
            if path != self._path and (lock := _try_lock(path)):
                lock.close()
                found.append(path)
        return found

    def close(self) -> None:
        if self._held:
            self._held.close()
        self._path.unlink(missing_ok=True)


def take_lock(path: Path) -> sqlite3.Connection | None:
    """None if another holds it. SQLite's locks work on every system, and end with the process."""
    connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        connection.close()
        return None
    return connection


def _try_lock(path: Path) -> sqlite3.Connection | None:
    """Presence only hastens recovery, so a file that cannot be opened is passed over."""
    try:
        return take_lock(path)
    except sqlite3.OperationalError:
        return None
