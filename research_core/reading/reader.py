"""Turns bytes into a `Document` in helper processes, so that no parser can block or break its caller."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from typing import Any, Self

from research_core.errors import NeedsLogin, Unreadable
from research_core.reading.limits import MAX_BYTES, MAX_MEMORY, MAX_SECONDS, MEBIBYTE
from research_core.sources.base import Document

HELPER = (sys.executable, "-P", "-m", "research_core.reading.helper")
INHERITED = ("PYTHON", "LD_", "DYLD_", "HOME", "LANG", "LC_")
"""What Python needs from the environment in order to start, and no secret."""
PATIENCE_SECONDS = 1.0
"""How long a file waits for a busy helper before another is started."""


class Reader:
    def __init__(self, helpers: int = 3, seconds: float = MAX_SECONDS) -> None:
        self._seconds = seconds
        self._slots = asyncio.Semaphore(helpers)
        self._idle: asyncio.LifoQueue[Process] = asyncio.LifoQueue()
        self._helpers: set[Process] = set()

    async def __aenter__(self) -> Self:
        self._idle.put_nowait(await self._start())  # It warms up while the caller does other work.
        return self

    async def __aexit__(self, *_: object) -> None:
        for helper in list(self._helpers):
            await self._end(helper)

    async def read(self, content: bytes, *, url: str, content_type: str = "") -> Document:
        """`url` may be a file's name. Raises `Unreadable` or `NeedsLogin` with the cause."""
        if len(content) > MAX_BYTES:
            raise Unreadable(f"The file is larger than the limit of {MAX_BYTES // MEBIBYTE} MiB.")
        async with self._slots:
            helper = await self._take()
            keep = False
            try:
                answer = await self._ask(helper, content, url, content_type)
                keep = not answer["retiring"]
            finally:
                if keep:
                    self._idle.put_nowait(helper)
                else:
                    await self._end(helper)
        if "error" in answer:
            raise (NeedsLogin if answer.get("login") else Unreadable)(answer["error"])
        return Document(url=url, **answer["document"])

    async def _take(self) -> Process:
        while True:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS if self._helpers else 0):
                    helper = await self._idle.get()
            except TimeoutError:
                return await self._start()
            if helper.returncode is None:
                return helper
            self._helpers.discard(helper)

    async def _ask(self, helper: Process, content: bytes, url: str, content_type: str) -> Any:
        assert helper.stdin and helper.stdout
        try:
            async with asyncio.timeout(self._seconds):
                helper.stdin.write(json.dumps([len(content), url, content_type]).encode() + b"\n")
                helper.stdin.write(content)
                await helper.stdin.drain()
                size = int(await helper.stdout.readuntil())
                return json.loads(await helper.stdout.readexactly(size))
        except TimeoutError:
            raise Unreadable(f"Reading the file took longer than {self._seconds:g} seconds.") from None
        except (asyncio.IncompleteReadError, ConnectionError):
            raise Unreadable(
                f"The file crashed the parser, or needs more than {MAX_MEMORY // MEBIBYTE} MiB of memory."
            ) from None

    async def _start(self) -> Process:
        helper = await asyncio.create_subprocess_exec(
            *HELPER,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env={name: value for name, value in os.environ.items() if name.startswith(INHERITED)},
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        self._helpers.add(helper)
        return helper

    async def _end(self, helper: Process) -> None:
        self._helpers.discard(helper)
        with suppress(ProcessLookupError):
            helper.kill()
        await helper.wait()
