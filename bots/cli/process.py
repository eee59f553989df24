"""What every command shares: logs, signals, and failures told in one sentence."""

import asyncio
import gc
import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Coroutine
from importlib import import_module
from typing import Any

from bots.output import tell
from research_core.errors import FootnoteError


def execute(args: Namespace) -> int:
    # Imports make many objects and little garbage; collecting less often saves a fifth of start-up.
    gc.set_threshold(50_000, 20, 20)
    # After each socket call, the event loop waits this long for every thread that is indexing a page.
    sys.setswitchinterval(0.0005)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    status = 1
    try:
        status = _dispatch(args)
    except* FootnoteError as failures:
        tell(str(_first(failures)))
    except* BrokenPipeError:
        # Whoever read our output has gone, as `head` does; Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    gc.freeze()  # Spares the interpreter a last, useless collection.
    return status


def _dispatch(args: Namespace) -> int:
    from bots.cli.logs import configure_logs

    configure_logs(service=args.service)
    module, _, function = args.handler.partition(":")
    outcome = getattr(import_module(f"bots.cli.{module}"), function)(args)
    status: int = (
        asyncio.run(_until_signalled(outcome, args.service)) if asyncio.iscoroutine(outcome) else outcome
    )
    sys.stdout.flush()
    return status


async def _until_signalled(command: Coroutine[Any, Any, int], service: bool) -> int:
    """The first signal cancels the command, which then cleans up; a later Ctrl-C ends the process."""
    loop = asyncio.get_running_loop()
    task = loop.create_task(command)
    received: list[int] = []

    def stop(number: int) -> None:
        # Process managers and `uv run` pass on a signal that the whole group has had already.
        if not received:
            received.append(number)
            task.cancel()
            loop.call_later(1, signal.signal, signal.SIGINT, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop, number)
    try:
        return await task
    except asyncio.CancelledError:
        if not received:
            raise
        return 0 if service else 128 + received[0]


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
