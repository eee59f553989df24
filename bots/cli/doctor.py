"""`footnote doctor`: one real request to each configured service."""

import asyncio
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import Literal, NamedTuple

from rich.console import Console
from rich.text import Text

from bots.cli.attend import AttendSettings
from bots.cli.platforms import ADAPTERS, Adapter
from bots.console.settings import ConsoleSettings
from bots.conversation.settings import ChatSettings
from bots.output import inert
from jobs.store import open_store
from research_core.budget import LimitSettings
from research_core.errors import FootnoteError
from research_core.model.server import ModelServer
from research_core.model.settings import ModelSettings
from research_core.pacing import Pacer
from research_core.playbook import PlaybookSettings, discover
from research_core.reading.reader import Reader
from research_core.report.design import load_design
from research_core.sources.base import Source
from research_core.sources.health import singly, try_source
from research_core.sources.registry import open_sources
from research_core.sources.settings import SourceSettings

PATIENCE_SECONDS = 45
STYLES = {"ok": "green", "off": "dim", "FAIL": "bold red"}


class Finding(NamedTuple):
    verdict: Literal["ok", "off", "FAIL"]
    subject: str
    detail: str


class Off(Exception):
    """Not set up, which is no fault."""


async def doctor(_: Namespace) -> int:
    checks: dict[str, Callable[[], Awaitable[str]]] = {
        "Settings": _settings,
        "Storage": _storage,
        "Playbooks": _playbooks,
        "Model": _model,
        **{name.title(): partial(_platform, adapter) for name, adapter in ADAPTERS.items()},
    }
    console, failed = Console(soft_wrap=True), False
    async with asyncio.TaskGroup() as group:
        singles = [group.create_task(_try(subject, check)) for subject, check in checks.items()]
        sources = group.create_task(_sources())
        for task in singles:
            failed |= _print(console, await task)
        for finding in await sources:
            failed |= _print(console, finding)
    return 1 if failed else 0


def _print(console: Console, finding: Finding) -> bool:
    verdict, subject, detail = finding
    console.print(Text.assemble((f"{verdict:<6}", STYLES[verdict]), inert(f"{subject:<18} {detail}")))
    return verdict == "FAIL"


async def _try(subject: str, check: Callable[[], Awaitable[str]]) -> Finding:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return Finding("ok", subject, await check())
    except Off as off:
        return Finding("off", subject, str(off))
    except FootnoteError as error:
        return Finding("FAIL", subject, str(error))
    except TimeoutError:
        return Finding("FAIL", subject, f"No answer in {PATIENCE_SECONDS} seconds; check its address.")


async def _settings() -> str:
    for group in (ChatSettings, ConsoleSettings, AttendSettings):
        group.load()
    load_design("")
    return f"valid; a job may cost up to ${LimitSettings.load().footnote_max_usd:,.2f}"


async def _storage() -> str:
    async with open_store() as store:
        return f"{await store.describe_database()}; queue: {await store.describe_redis()}"


async def _playbooks() -> str:
    return ", ".join(discover(PlaybookSettings.load().footnote_playbooks))


async def _model() -> str:
    settings = ModelSettings.load()
    if not settings.enabled:
        raise Off("Jobs deliver an evidence digest; set OPENAI_API_KEY or OPENAI_BASE_URL for reports.")
    async with ModelServer(settings, Pacer()) as server:
        return await server.describe()


async def _platform(adapter: Adapter) -> str:
    if not adapter.enabled:
        raise Off(f"{adapter.token} is not set.")
    async with adapter.make(Pacer()) as platform:
        return await platform.describe()


async def _sources() -> list[Finding]:
    async with AsyncExitStack() as stack:
        found: list[Source] = []

        async def opened() -> str:
            reader = await stack.enter_async_context(Reader())
            await reader.read(b"This sentence tells whether the parsers start and read.", url="probe.txt")
            sources, _ = await stack.enter_async_context(open_sources(SourceSettings.load(), reader, Pacer()))
            found.extend(singly(sources))
            if not found:
                raise Off("Jobs can use only --docs and attachments; see FOOTNOTE_SEARCH.")
            return ", ".join(source.name for source in sources)

        first = await _try("Sources", opened)
        return [first, *await asyncio.gather(*(_try(f"  {s.name}", partial(try_source, s)) for s in found))]
