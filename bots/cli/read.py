"""`footnote read`: files and pages as research sees them."""

import asyncio
import json
import re
import sys
from argparse import Namespace
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from bots.output import inert, tell
from research_core.errors import FootnoteError, Unreadable
from research_core.pacing import Pacer
from research_core.reading.limits import MAX_BYTES
from research_core.reading.reader import Reader
from research_core.sources.base import Document
from research_core.sources.fetch import Fetcher
from research_core.sources.settings import SourceSettings

READ_AHEAD = 4
Outcome = tuple[str, Document | FootnoteError]


async def read(args: Namespace) -> int:
    status = 0
    settings = SourceSettings.load()
    async with (
        Reader() as reader,
        aclosing(Fetcher(settings, reader, Pacer())) as fetcher,
        aclosing(_in_order(args.inputs, reader, fetcher)) as outcomes,
    ):
        async for name, outcome in outcomes:
            if isinstance(outcome, FootnoteError):
                status = 1
            if args.json:
                print(json.dumps({"input": name} | _fields(outcome), ensure_ascii=False), flush=True)
            elif isinstance(outcome, FootnoteError):
                tell(f"{name}: {outcome}")
            else:
                text = f"==> {name} <==\n{outcome.text}\n" if len(args.inputs) > 1 else outcome.text
                print(inert(text) if sys.stdout.isatty() else text, flush=True)
    return status


async def _in_order(names: list[str], reader: Reader, fetcher: Fetcher) -> AsyncGenerator[Outcome, None]:
    reading: deque[asyncio.Task[Outcome]] = deque()
    try:
        for name in names:
            reading.append(asyncio.create_task(_read(name, reader, fetcher)))
            if len(reading) == READ_AHEAD:
                yield await reading.popleft()
        while reading:
            yield await reading.popleft()
    finally:
        for task in reading:
            task.cancel()


async def _read(name: str, reader: Reader, fetcher: Fetcher) -> Outcome:
    try:
        if re.match(r"[A-Za-z][\w+.-]+://", name):
            return name, await fetcher.fetch(name)
        return name, await reader.read(await asyncio.to_thread(_content, Path(name)), url=Path(name).name)
    except FootnoteError as error:
        return name, error


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)  # Enough for the reader to refuse it.
    except OSError as error:
        raise Unreadable(f"The file cannot be opened: {error.strerror}.") from None


def _fields(outcome: Document | FootnoteError) -> dict[str, object]:
    if isinstance(outcome, FootnoteError):
        return {"error": str(outcome)}
    return outcome.model_dump(mode="json", exclude={"links", "private"}, exclude_defaults=True)
