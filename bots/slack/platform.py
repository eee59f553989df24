"""Slack, over Socket Mode or HTTP events."""

import asyncio
from contextlib import suppress
from typing import Self

import structlog
from slack_bolt.adapter.starlette.async_handler import to_async_bolt_request, to_starlette_response
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bots.chat.spans import Span
from bots.chat.splitting import messages_of, split_post
from bots.chat.webhooks import read_body
from bots.conversation.platform import ChatGone, Listener, Platform
from bots.slack import blocks, downloads, events
from bots.slack.api import AUTH, CONNECT, POST, REACT, REPLIES, UPDATE, UPLOAD, Api
from bots.slack.people import People
from bots.slack.receiving import SocketHandler, build_app
from bots.slack.settings import SlackSettings
from jobs.messages import Address, Attachment, Button, Incoming, Post
from research_core.errors import FootnoteError, Refused
from research_core.pacing import Pacer

log = structlog.get_logger()

HISTORY_MESSAGES = 200
PING_SECONDS = 5


class Slack(Platform):
    name = "slack"

    def __init__(self, settings: SlackSettings, pacer: Pacer | None = None) -> None:
        self._settings = settings
        self._pacer = pacer or Pacer()

    async def __aenter__(self) -> Self:
        settings = self._settings
        if settings.slack_bot_token is None:
            raise FootnoteError("SLACK_BOT_TOKEN is not set; `footnote init` shows where to get it.")
        if settings.slack_app_token is None and settings.slack_signing_secret is None:
            raise FootnoteError(
                "Slack needs SLACK_APP_TOKEN (for Socket Mode) or SLACK_SIGNING_SECRET (for HTTP events) too."
            )
        self._api = Api(settings, settings.slack_bot_token.get_secret_value(), self._pacer)
        try:
            async with self._api.call(AUTH) as client:
                self._me = await client.auth_test()
            if not self._me.get("bot_id"):
                raise Refused("SLACK_BOT_TOKEN is not a bot's token, which starts with xoxb-.")
        except BaseException:
            await self._api.session.close()
            raise
        self._people = People(self._api, self._me["team_id"])
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._api.session.close()

    async def describe(self) -> str:
        if self._settings.slack_app_token:
            await self._socket_url(self._settings.slack_app_token.get_secret_value())
        way = "HTTP events at /slack/events" if self._settings.uses_webhook else "Socket Mode"
        return f"@{self._me['user']} in {self._me['team']}, over {way}"

    async def listen(self, listener: Listener) -> None:
        if self._settings.slack_app_token is None:
            await asyncio.Event().wait()
            return
        token = self._settings.slack_app_token.get_secret_value()
        # Left to itself, the library would retry a wrong token forever.
        url = await self._socket_url(token)
        socket = SocketHandler(
            self._app(listener), token, web_client=self._api.client, ping_interval=PING_SECONDS
        )
        socket.client.wss_uri = url
        try:
            await socket.client.connect()  # type: ignore[no-untyped-call]
            while True:
                await asyncio.sleep(PING_SECONDS)
                if not await socket.client.is_connected():
                    # An address works once, and the library would keep trying the one that failed.
                    socket.client.wss_uri = None
        finally:
            await socket.client.close()  # type: ignore[no-untyped-call]

    def routes(self, listener: Listener) -> list[Route]:
        secret = self._settings.slack_signing_secret
        if secret is None or not self._settings.uses_webhook:
            return []
        app, verifier = self._app(listener), SignatureVerifier(secret.get_secret_value())

        async def on_request(request: Request) -> Response:
            body = await read_body(request)
            try:
                signed = verifier.is_valid_request(body, dict(request.headers))
            except (ValueError, TypeError, OverflowError):
                signed = False
            if not signed:
                log.warning("slack_signature_refused")
                return Response(status_code=401)
            return to_starlette_response(await app.async_dispatch(to_async_bolt_request(request, body)))

        return [Route("/slack/events", on_request, methods=["POST"])]

    def split(self, post: Post) -> list[Post]:
        return split_post(post, blocks.MAX_TEXT)

    async def send(self, to: Address, post: Post) -> str:
        *first, last = messages_of(post, blocks.MAX_TEXT)
        for spans in first:
            await self._post(to.chat, spans, to.thread)
        return await self._post(to.chat, last, to.thread, post.buttons)

    async def edit(self, to: Address, message_id: str, post: Post) -> None:
        content = blocks.message(messages_of(post, blocks.MAX_TEXT)[0], post.buttons)
        async with self._api.call(UPDATE) as client:
            await client.chat_update(channel=to.chat, ts=message_id, parse="none", **content)

    async def upload(self, to: Address, name: str, content: bytes) -> None:
        async with self._api.call(UPLOAD) as client:
            await client.files_upload_v2(
                channel=to.chat, thread_ts=to.thread or None, filename=name, file=content
            )

    async def download(self, attachment: Attachment) -> bytes:
        return await downloads.download(self._api, attachment)

    async def show_seen(self, message: Incoming) -> None:
        if message.action is None and self._api.rates.is_free(REACT):
            with suppress(FootnoteError, TimeoutError):
                async with asyncio.timeout(2), self._api.call(REACT) as client:
                    await client.reactions_add(
                        channel=message.address.chat, timestamp=message.id, name="eyes"
                    )

    async def is_member(self, user: str) -> bool:
        return await self._people.is_member(user)

    async def has_outsiders(self, address: Address) -> bool:
        return await self._people.has_outsiders(address.chat)

    async def earlier_messages(self, message: Incoming) -> list[str]:
        where, bot_user = message.address, self._me["user_id"]
        if where.thread in ("", message.id) or message.action:
            return []
        try:
            async with self._api.call(REPLIES) as client:
                page = await client.conversations_replies(
                    channel=where.chat, ts=where.thread, latest=message.id, limit=HISTORY_MESSAGES
                )
        except (Refused, ChatGone) as error:
            log.warning("slack_history_unread", cause=str(error))
            return []
        earlier = [m for m in page["messages"] if m["ts"] < message.id and m.get("user") != bot_user]
        return [text for m in earlier if (text := events.plain_text(m.get("text", ""), bot_user))]

    def link(self, address: Address) -> str:
        root = f"/p{address.thread.replace('.', '')}" if address.thread else ""
        return f"{self._me['url']}archives/{address.chat}{root}"

    def _app(self, listener: Listener) -> AsyncApp:
        me = self._me
        identity = AuthorizeResult(
            enterprise_id=None, team_id=me["team_id"], bot_user_id=me["user_id"], bot_id=me["bot_id"]
        )
        return build_app(listener, identity, self._post)

    async def _socket_url(self, token: str) -> str:
        async with self._api.call(CONNECT) as client:
            return str((await client.apps_connections_open(app_token=token))["url"])

    async def _post(
        self, channel: str, spans: list[Span], thread: str = "", buttons: list[Button] | None = None
    ) -> str:
        async with self._api.call(POST, channel) as client:
            sent = await client.chat_postMessage(
                channel=channel,
                thread_ts=thread or None,
                mrkdwn=False,
                unfurl_links=False,
                unfurl_media=False,
                **blocks.message(spans, buttons or []),
            )
        return str(sent["ts"])
