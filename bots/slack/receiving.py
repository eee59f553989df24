"""The Bolt app. Each handler returns, and so acknowledges, only once the message is stored."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from weakref import WeakValueDictionary

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.web.async_client import AsyncWebClient

from bots.chat.spans import Span
from bots.conversation.platform import ChatGone, Listener
from bots.slack import events
from bots.slack.api import library_log
from bots.slack.events import Payload
from jobs.messages import Incoming
from research_core.catalogue import guess_language, say
from research_core.errors import FootnoteError

ECHO_CHARS = 1000
TWIN_SECONDS = 0.5


class SocketHandler(AsyncSocketModeHandler):
    async def handle(self, client: SocketModeClient, req: SocketModeRequest) -> None:  # type: ignore[override]
        # If the socket closes before the acknowledgement, Slack sends the event again.
        with suppress(ConnectionError):
            await super().handle(client, req)


def build_app(
    listener: Listener, identity: AuthorizeResult, post_root: Callable[[str, list[Span]], Awaitable[str]]
) -> AsyncApp:
    bot_user = identity.bot_user_id or ""
    turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @lru_cache(maxsize=1000)
    def stored(channel: str, ts: str) -> asyncio.Event:
        return asyncio.Event()

    async def authorize() -> AuthorizeResult:
        return identity

    async def store(message: Incoming) -> None:
        # Bolt handles events side by side, and one conversation's must be stored in order.
        async with turns.setdefault(message.address.key, asyncio.Lock()):
            await listener.receive(message)

    app = AsyncApp(
        name="footnote",
        logger=library_log,
        client=AsyncWebClient(logger=library_log),
        authorize=authorize,
        process_before_response=True,
        request_verification_enabled=False,  # The route checks the signature before Bolt parses the body.
    )

    @app.event(re.compile(".*"))
    async def on_event(event: Payload) -> None:
        if event["type"] not in ("message", "app_mention") or not (
            message := events.from_event(event, bot_user)
        ):
            return
        twin = stored(message.address.chat, message.id)
        if event["type"] == "app_mention":
            # Of the two events that a mention fires, only `message` is sure to list its files.
            with suppress(TimeoutError):
                await asyncio.wait_for(twin.wait(), TWIN_SECONDS)
        await store(message)
        twin.set()

    @app.action(re.compile("button-.*"))
    async def on_tap(ack: AsyncAck, body: Payload) -> None:
        await store(events.from_tap(body))
        await ack()

    @app.command(re.compile(".*"))
    async def on_command(ack: AsyncAck, command: Payload) -> None:
        """A slash command leaves no message behind, so the bot posts one for the thread to hang from."""
        question = events.plain_text(command.get("text", ""), bot_user)
        text = f"/research {question}".strip()
        echo = [Span(f"{command['user_name']}: ", frozenset({"bold"})), Span(text[:ECHO_CHARS])]
        try:
            root = await post_root(command["channel_id"], echo)
        except ChatGone:
            await ack(say(guess_language(question), "platforms.invite"))
        except FootnoteError as error:
            await ack(str(error))
        else:
            await store(events.from_command(command, text, root))
            await ack()

    return app
