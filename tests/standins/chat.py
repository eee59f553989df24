"""The driver API that the Slack and Telegram stand-ins share, so one scenario runs on both.

async with SlackStandIn() as service:           # or TelegramStandIn()
    ...                                         # start the bot with service.env
    chat = service.chat()                       # a thread or topic; chat(private=True) is a direct chat
    await chat.say("Compare heat pumps", mention=True)
    await chat.wait_for("Shall I start")        # a substring or a predicate
    await chat.tap("Go")
    report = await chat.wait_for(lambda message: message.file)
"""

import asyncio
import itertools
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import aiohttp
from aiohttp import web

from jobs.messages import Address

JITTER_SECONDS = 0.25
"""A request that left on time may arrive early beside one that was held up."""


class File(NamedTuple):
    name: str
    content: bytes


@dataclass
class Message:
    id: str
    user: str | None
    """None for the bot."""
    text: str = ""
    """As a reader sees it."""
    links: list[str] = field(default_factory=list)
    buttons: dict[str, str] = field(default_factory=dict)
    """Label to action."""
    file: File | None = None
    edits: list[str] = field(default_factory=list)
    """Its earlier texts."""
    time: float = field(default_factory=time.monotonic)
    edited_at: float | None = None
    raw: dict = field(default_factory=dict, repr=False)

    def rewrite(self, text, links, buttons):
        self.edits.append(self.text)
        self.text, self.links, self.buttons, self.edited_at = text, links, buttons, time.monotonic()


async def until(find, timeout=20, describe=lambda: "the condition never held"):
    deadline = time.monotonic() + timeout
    while not (found := find()):
        assert time.monotonic() < deadline, describe()
        await asyncio.sleep(0.005)
    return found


class Chat(ABC):
    """One conversation, as its people see it."""

    def __init__(self, service, private, user):
        self.service, self.private, self.user = service, private, user
        self.history: list[Message] = []
        self.seen_at: list[float] = []
        """When the bot showed a reaction or typing."""
        self.gone: str | None = None
        self._returned: set[tuple[str, int]] = set()

    @property
    def messages(self) -> list[Message]:
        """The bot's."""
        return [message for message in self.history if message.user is None]

    @property
    def files(self) -> list[File]:
        return [message.file for message in self.messages if message.file]

    async def wait_for(self, wanted: str | Callable[[Message], object] = "", timeout=20) -> Message:
        """The bot's first matching message that was not yet returned in its present state."""
        matches = wanted if callable(wanted) else lambda message: wanted.lower() in message.text.lower()
        message = await until(
            lambda: next(
                (m for m in self.messages if (m.id, len(m.edits)) not in self._returned and matches(m)), None
            ),
            timeout,
            lambda: f"no message matches {wanted!r} in:\n" + "\n".join(f"{m!r:.600}" for m in self.history),
        )
        self._returned.add((message.id, len(message.edits)))
        return message

    async def tap(
        self, label: str, *, on: Message | None = None, user: str | None = None, timeout=20
    ) -> None:
        """Tap the newest button whose label holds `label`, waiting for one to appear."""

        def find():
            for message in [on] if on else reversed(self.messages):
                for shown in sorted(message.buttons, key=len):
                    if label.lower() in shown.lower():
                        return message, message.buttons[shown]
            return None

        message, action = await until(
            find, timeout, lambda: f"no button {label!r} in {self.messages!r:.3000}"
        )
        await self.press(message, action, user or self.user)

    def delete(self, message: Message | None = None) -> None:
        """Delete one message, or else the whole thread or topic."""
        if message:
            self.history.remove(message)
        else:
            self.gone = "deleted"

    def remove_bot(self) -> None:
        self.gone = "removed"

    def find(self, message_id) -> Message | None:
        return next((message for message in self.history if message.id == str(message_id)), None)

    @property
    @abstractmethod
    def address(self) -> Address: ...

    @abstractmethod
    async def say(self, text="", *, mention=False, user=None, reply_to=None, file=None) -> Message:
        """`file` is a name and its bytes. Text that starts with a slash is sent as a command."""

    @abstractmethod
    async def edit(self, message: Message, text: str, *, mention=False) -> None: ...

    @abstractmethod
    async def press(self, message: Message, action: str, user: str) -> None:
        """Tap a button by its action, even one that is no longer shown."""


class ChatStandIn(ABC):
    """`speed` multiplies the real rate limits, and `env` tells the bot the same."""

    ALICE: str
    BOB: str
    STRANGER: str
    """Alice and Bob are served under `env`; the stranger is not."""

    def __init__(self, speed: float = 100):
        self.speed = speed
        self.chats: list[Chat] = []
        self.requests: list[tuple[str, dict]] = []
        self.delivered: list[dict] = []
        self.rejections: list[tuple[str, str]] = []
        """Requests that broke a limit or a rule. Injected faults are not listed."""
        self.mentions: list[str] = []
        self.unfurls: list[str] = []
        self.down = False
        self.ids = itertools.count(100)
        self._faults: list[tuple[str | None, int, int]] = []
        self._calls = defaultdict(deque)
        self._tasks = set()

    async def __aenter__(self):
        app = web.Application(client_max_size=64 * 1024 * 1024)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.http = aiohttp.ClientSession()
        return self

    async def __aexit__(self, *_):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.http.close()
        await self._runner.cleanup()

    def fail(self, times=1, *, status=429, retry_after=1, method: str | None = None) -> None:
        """Fail the next calls of `method`, by default those that post a message. Set `down` for an outage."""
        self._faults += [(method, status, retry_after)] * times

    async def settled(self, timeout=20) -> None:
        """Wait until the bot has acknowledged all that people did."""
        await until(
            lambda: not self.unacknowledged, timeout, lambda: f"unacknowledged: {self.unacknowledged}"
        )

    def spawn(self, coroutine):
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def take_fault(self, method: str, posts: bool) -> tuple[int, int] | None:
        if self.down:
            return 503, 0
        for fault in self._faults:
            if fault[0] == method or (fault[0] is None and posts):
                self._faults.remove(fault)
                return fault[1:]
        return None

    def exceeds(self, key, count: int, seconds: float) -> bool:
        """Count a call against a sliding window."""
        calls, now = self._calls[key, seconds], time.monotonic()
        window = max(seconds / self.speed - JITTER_SECONDS, seconds / self.speed / 2)
        while calls and calls[0] <= now - window:
            calls.popleft()
        if len(calls) >= count:
            return True
        calls.append(now)
        return False

    @property
    @abstractmethod
    def env(self) -> dict[str, str]: ...

    @property
    @abstractmethod
    def unacknowledged(self) -> list[dict]: ...

    @abstractmethod
    def routes(self) -> list[web.RouteDef]: ...

    @abstractmethod
    def chat(self, *, private=False, user: str | None = None) -> Chat:
        """A new channel thread or forum topic, or the user's direct chat."""

    @abstractmethod
    async def redeliver(self) -> None:
        """Deliver the last event again, as after a lost acknowledgement."""
