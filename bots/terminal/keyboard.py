"""Reading standard input without blocking the event loop or the process's exit."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import chain

_PASTE_GAP_SECONDS = 0.03
_LONGEST_LINE_BYTES = 200_000


async def messages(descriptor: int, interactive: bool) -> AsyncIterator[str]:
    """One message a line, until the input ends. Lines pasted together at a keyboard are one message."""
    lines: asyncio.Queue[str | None] = asyncio.Queue(maxsize=1000)
    threading.Thread(
        target=_hand_over, args=(descriptor, lines, asyncio.get_running_loop()), daemon=True
    ).start()
    while (text := await lines.get()) is not None:
        while interactive:
            try:
                more = await asyncio.wait_for(lines.get(), _PASTE_GAP_SECONDS)
            except TimeoutError:
                break
            if more is None:
                lines.put_nowait(None)
                break
            text += more
        yield text.strip()


def _hand_over(descriptor: int, lines: asyncio.Queue[str | None], loop: asyncio.AbstractEventLoop) -> None:
    with suppress(RuntimeError, CancelledError):  # The loop has ended.
        for line in chain(_lines(descriptor), [None]):
            asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()


def _lines(descriptor: int) -> Iterator[str]:
    """A terminal that hangs up ends them too."""
    # A reader of its own: Python aborts at exit if a daemon thread holds the lock of `sys.stdin`.
    with suppress(OSError), os.fdopen(os.dup(descriptor), "rb") as stream:
        while line := stream.readline(_LONGEST_LINE_BYTES):
            rest = line
            while len(rest) == _LONGEST_LINE_BYTES and not rest.endswith(b"\n"):
                rest = stream.readline(_LONGEST_LINE_BYTES)
            yield line.decode(errors="replace")
