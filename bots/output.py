"""Writing to the terminal and to files, for the commands and the terminal's conversation."""

import asyncio
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from research_core.errors import FootnoteError

WIDEST = 100
"""The most columns that prose takes."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Without the control characters by which a page's text could command a terminal, or reverse a line."""
    return _CONTROLS.sub("", text)


def tell(text: str, end: str = "\n") -> None:
    """Say something to the person, apart from the command's output."""
    print(inert(text), end=end, file=sys.stderr, flush=True)


async def read_line() -> str:
    """From the keyboard, in a way that Ctrl-C can cancel."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline()


def make_folder(folder: Path) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        make_folder(path.parent)
        with writing_to(path):
            path.write_bytes(content)


def free_path(wanted: Path) -> Path:
    """The path, or a numbered one beside it if that is taken."""
    path, copy = wanted, 1
    while path.exists():
        copy += 1
        path = wanted.with_stem(f"{wanted.stem}-{copy}")
    return path


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FootnoteError(f"Cannot write to {path}: {error.strerror}.") from None
