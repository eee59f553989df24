"""The long-running commands. Each is some choice of bots, a worker and the web server."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import structlog

from bots.cli.platforms import ADAPTERS
from bots.conversation.daily import DailyLimits
from bots.output import tell
from jobs.job import SERVICE
from jobs.loops import cancel
from jobs.settings import JobSettings
from jobs.store import Store, open_store
from research_core.errors import FootnoteError
from research_core.toolkit import Toolkit, open_toolkit

if TYPE_CHECKING:
    from bots.slack.platform import Slack
    from bots.telegram.platform import Telegram

log = structlog.get_logger()
Part = Coroutine[Any, Any, object]


async def converse(_: Namespace) -> int:
    from bots.conversation.bot import Bot
    from bots.terminal import Terminal

    async with open_store() as store, open_toolkit(store.pacer) as toolkit:
        terminal = Terminal(store.settings.footnote_home)
        bot = Bot(store, toolkit, [terminal])
        await _until_one_ends([terminal.listen(bot), bot.run(), _work(store, toolkit, terminal.name)])
    return 0


async def run(args: Namespace) -> int:
    names = [name for name, adapter in ADAPTERS.items() if adapter.enabled]
    if not names:
        _announce(
            "No chat platform is set up, so only the console and a worker run; `footnote init` adds one."
        )
    return await _serve(bots=names, worker=True, web=args)


async def slack(args: Namespace) -> int:
    return await _one_bot("slack", args.optional)


async def telegram(args: Namespace) -> int:
    return await _one_bot("telegram", args.optional)


async def worker(_: Namespace) -> int:
    _require_shared_state("worker", "on one machine, `footnote run` includes a worker and needs neither")
    return await _serve(worker=True)


async def web(args: Namespace) -> int:
    _require_shared_state("web", "to see this machine's jobs, `footnote run` serves the console with neither")
    return await _serve(web=args)


async def _one_bot(name: str, optional: bool) -> int:
    adapter = ADAPTERS[name]
    if optional and not adapter.enabled:
        # A process manager such as honcho stops every process when one of them exits.
        log.info("idle, because its token is not set", setting=adapter.token)
        await asyncio.Event().wait()
    _require_shared_state(name, "on one machine, `footnote run` starts the bots and needs neither")
    if not adapter.enabled:
        raise FootnoteError(f"{adapter.token} is not set; `footnote init` shows where to get it.")
    return await _serve(bots=[name])


def _require_shared_state(command: str, instead: str) -> None:
    settings = JobSettings.load()
    if not (settings.database_url and settings.redis_url):
        raise FootnoteError(
            f"`footnote {command}` needs both DATABASE_URL and REDIS_URL to share jobs with the other "
            f"processes; {instead}."
        )


async def _serve(*, bots: Collection[str] = (), worker: bool = False, web: Namespace | None = None) -> int:
    async with AsyncExitStack() as stack:
        if web:
            from bots.console.server import ConsoleServer

            console = stack.enter_context(ConsoleServer(web.host))
        store = await stack.enter_async_context(open_store())
        await store.describe_redis()  # Later outages are waited out; at start it is more likely a wrong URL.
        toolkit = await stack.enter_async_context(open_toolkit(store.pacer))
        # The web server wants every platform: for its webhook, or for links to its threads.
        names = [name for name, adapter in ADAPTERS.items() if name in bots or (web and adapter.enabled)]
        platforms: list[Slack | Telegram] = [
            await stack.enter_async_context(ADAPTERS[name].make(store.pacer)) for name in names
        ]
        listening = [platform for platform in platforms if platform.name in bots]
        parts: list[Callable[[], Part]] = []
        webhooks = []
        if platforms:
            from bots.conversation.bot import Bot

            bot = Bot(store, toolkit, listening)
            webhooks = [route for platform in platforms for route in platform.routes(bot)]
        if listening:
            parts += [bot.run, *(partial(platform.listen, bot) for platform in listening)]
            for platform in listening:
                _announce(f"{platform.name.title()}: {await platform.describe()}.")
            if code := await bot.pairing_code():
                _announce(f"To become the admin, send the bot this in a private chat: /pair {code}")
        if worker:
            parts.append(partial(_work, store, toolkit, SERVICE))
        if web:
            parts.append(partial(console.serve, store, toolkit, platforms, webhooks))
            _announce(f"Console: {console.login_link if sys.stderr.isatty() else console.directions}")
        log.info("started", bots=list(bots), worker=worker, web=bool(web))
        try:
            await _until_one_ends([part() for part in parts])
        finally:
            log.info("stopped")
    return 0


async def _work(store: Store, toolkit: Toolkit, runner: str) -> None:
    from jobs.worker import Worker

    drain = toolkit.model.gate.close if toolkit.model and runner == SERVICE else None
    may_spend = DailyLimits(store, toolkit).may_spend
    await Worker(store, toolkit, runner=runner, may_spend=may_spend, drain=drain).run()


def _announce(text: str) -> None:
    (tell if sys.stderr.isatty() else log.info)(text)


async def _until_one_ends(parts: Sequence[Part]) -> None:
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel(tasks)
    for task in done:
        task.result()
