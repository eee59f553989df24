"""A real adapter between its stand-in and a listener that only records."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import uvicorn
from starlette.applications import Starlette

from bots.slack.platform import Slack
from bots.slack.settings import SlackSettings
from bots.telegram.platform import Telegram
from bots.telegram.settings import TelegramSettings
from tests.standins.chat import ChatStandIn, until
from tests.standins.slack import SlackStandIn
from tests.standins.telegram import TelegramStandIn

STAND_INS = {"slack": SlackStandIn, "telegram": TelegramStandIn}


def adapter(name, env):
    platform, settings = (Slack, SlackSettings) if name == "slack" else (Telegram, TelegramSettings)
    return platform(settings(_env_file=None, **{key.lower(): value for key, value in env.items()}))


class Recorder:
    def __init__(self):
        self.received, self.moves = [], []
        self.attempts = 0
        self.broken = False

    async def receive(self, message):
        self.attempts += 1
        if self.broken:
            raise OSError("the database is down")
        self.received.append(message)
        return True

    async def moved(self, platform, old_chat, new_chat):
        self.moves.append((platform, old_chat, new_chat))


@dataclass
class Rig:
    service: ChatStandIn
    platform: Slack | Telegram
    listener: Recorder

    async def heard(self):
        """What reached the listener since the last call."""
        await self.service.settled()
        heard, self.listener.received = self.listener.received, []
        return heard

    async def open_chat(self, **options):
        chat = self.service.chat(**options)
        await chat.say("Hello", mention=True)
        await self.heard()
        return chat


@asynccontextmanager
async def running(name, *, webhook=False, speed=100):
    async with AsyncExitStack() as stack:
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{port.getsockname()[1]}" if webhook else None
        service = await stack.enter_async_context(STAND_INS[name](speed, url))
        platform = await stack.enter_async_context(adapter(name, service.env))
        listener = Recorder()
        if webhook:
            await stack.enter_async_context(_serving(Starlette(routes=platform.routes(listener)), port))
        listening = asyncio.create_task(platform.listen(listener))
        try:
            yield Rig(service, platform, listener)
        finally:
            listening.cancel()
            with suppress(asyncio.CancelledError):
                await listening


@asynccontextmanager
async def _serving(app, port):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    serving = asyncio.create_task(server.serve([port]))
    await until(lambda: server.started)
    try:
        yield
    finally:
        server.should_exit = True
        await serving
