"""Telegram, by polling or by webhook."""

import asyncio
import hmac
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

import structlog
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from telegram import Bot, LinkPreviewOptions, Message, Update
from telegram.error import BadRequest, ChatMigrated, TelegramError
from telegram.request import HTTPXRequest

from bots.chat.files import check_size
from bots.chat.rates import Rate, Rates
from bots.chat.settings import join_url
from bots.chat.splitting import messages_of, split_post
from bots.chat.webhooks import read_body
from bots.conversation.platform import ChatGone, Listener, MessageGone, Platform
from bots.telegram import entities
from bots.telegram.errors import keep_token_out_of_logs, translated
from bots.telegram.receiving import UPDATE_KINDS, Receiver
from bots.telegram.settings import TelegramSettings
from jobs.messages import Address, Attachment, Incoming, Post
from research_core.catalogue import LANGUAGES, say
from research_core.errors import FootnoteError, Outage, Refused, Unreadable
from research_core.pacing import Pacer

log = structlog.get_logger()

T = TypeVar("T")

COMMANDS = ("research", "status", "stop", "wrapup", "source", "jobs", "help")
WEBHOOK_PATH = "telegram/webhook"
MAX_UPLOAD_MB = 50

EVERYWHERE = Rate("everywhere", 25 * 60, 5)
PRIVATE = Rate("private", 57, 3)
GROUP = Rate("group", 15, 5)
# Edits get under half of each allowance, so progress never holds up a question or a report.
ALL_EDITS = Rate("all edits", 8 * 60, 2)
PRIVATE_EDITS = Rate("private edits", 24, 2)
GROUP_EDITS = Rate("group edits", 6, 2)

_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class Telegram(Platform):
    name = "telegram"

    def __init__(self, settings: TelegramSettings, pacer: Pacer | None = None) -> None:
        if settings.telegram_bot_token is None:
            raise FootnoteError("TELEGRAM_BOT_TOKEN is not set; @BotFather gives one.")
        keep_token_out_of_logs()
        token, url = settings.telegram_bot_token.get_secret_value(), settings.footnote_telegram_api_url
        self._settings = settings
        self._host = url.host
        self._pacer = pacer or Pacer()
        self._rates = Rates(settings.footnote_chat_speed)
        self._receiver: Receiver | None = None
        # Derived, so that the process that registers the webhook and the one that serves it agree.
        self._secret = hmac.new(token.encode(), b"webhook", "sha256").hexdigest()
        self._bot = Bot(
            token,
            base_url=join_url(url, "bot"),
            base_file_url=join_url(url, "file/bot"),
            request=HTTPXRequest(read_timeout=15, pool_timeout=15, media_write_timeout=120),
        )

    async def __aenter__(self) -> Self:
        try:
            with translated(self._host):
                await self._bot.initialize()
        except BaseException:
            await self._bot.shutdown()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._bot.shutdown()

    async def describe(self) -> str:
        way = f"webhook at /{WEBHOOK_PATH}" if self._settings.uses_webhook else "polling"
        hears = "every message" if self._bot.bot.can_read_all_group_messages else "only commands and replies"
        return f"@{self._bot.username}, by {way}; in groups it hears {hears}"

    async def listen(self, listener: Listener) -> None:
        public_url = self._settings.footnote_public_url
        receiver = self._receiver_for(listener)
        with translated(self._host):
            if public_url:
                # One connection keeps the updates in order.
                await self._bot.set_webhook(
                    join_url(public_url, WEBHOOK_PATH),
                    max_connections=1,
                    allowed_updates=UPDATE_KINDS,
                    secret_token=self._secret,
                )
            else:
                await self._bot.delete_webhook()
        await self._register_commands()
        await (asyncio.Event().wait() if public_url else receiver.poll(self._host))

    def routes(self, listener: Listener) -> list[Route]:
        if not self._settings.uses_webhook:
            return []
        receiver = self._receiver_for(listener)

        async def on_request(request: Request) -> Response:
            given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
            if not hmac.compare_digest(given.encode(), self._secret.encode()):
                log.warning("telegram_secret_refused")
                return Response(status_code=403)
            try:
                update = Update.de_json(json.loads(await read_body(request)), self._bot)
            except (ValueError, TypeError, KeyError, AttributeError):
                return Response(status_code=400)
            await receiver.store([update])
            return Response()

        return [Route(f"/{WEBHOOK_PATH}", on_request, methods=["POST"])]

    def split(self, post: Post) -> list[Post]:
        return split_post(post, entities.MAX_TEXT)

    async def send(self, to: Address, post: Post) -> str:
        messages = messages_of(post, entities.MAX_TEXT)
        for spans in messages:
            text, marks = entities.render(spans)
            request = partial(
                self._bot.send_message,
                text=text,
                entities=marks,
                message_thread_id=_topic(to),
                link_preview_options=_NO_PREVIEW,
                reply_markup=entities.reply_markup(post, _is_group(to.chat))
                if spans is messages[-1]
                else None,
            )
            sent = await self._deliver(to.chat, request)
        return str(sent.message_id)

    async def edit(self, to: Address, message_id: str, post: Post) -> None:
        text, marks = entities.render(messages_of(post, entities.MAX_TEXT)[0])

        async def request(chat: str) -> None:
            if chat != to.chat:
                raise MessageGone("That Telegram message stayed behind when its group became a supergroup.")
            try:
                await self._bot.edit_message_text(
                    text,
                    chat,
                    int(message_id),
                    entities=marks,
                    link_preview_options=_NO_PREVIEW,
                    reply_markup=entities.keyboard(post.buttons),
                )
            except BadRequest as error:
                if "not modified" not in error.message:
                    raise

        await self._rates.turn(GROUP_EDITS if _is_group(to.chat) else PRIVATE_EDITS, to.chat)
        await self._rates.turn(ALL_EDITS)
        await self._deliver(to.chat, request)

    async def upload(self, to: Address, name: str, content: bytes) -> str:
        if len(content) > MAX_UPLOAD_MB * 1024 * 1024:
            raise Refused(
                f"{name} is larger than {MAX_UPLOAD_MB} MB, the most that Telegram takes from a bot."
            )
        request = partial(
            self._bot.send_document, document=content, filename=name, message_thread_id=_topic(to)
        )
        sent: Message = await self._deliver(to.chat, request)
        return str(sent.message_id)

    async def download(self, attachment: Attachment) -> bytes:
        check_size(attachment.name, attachment.size)
        try:
            with translated(self._host):
                file = await self._bot.get_file(attachment.handle)
                check_size(attachment.name, file.file_size)
                return bytes(await file.download_as_bytearray())
        except (Refused, ChatGone):
            raise Unreadable(f"Telegram would not hand over {attachment.name}; send it again.") from None

    async def show_seen(self, message: Incoming) -> None:
        to = message.address
        with suppress(TelegramError, TimeoutError):
            async with asyncio.timeout(2):
                await self._bot.send_chat_action(to.chat, "typing", message_thread_id=_topic(to))

    async def has_outsiders(self, address: Address) -> bool:
        """A bot cannot list a group's members."""
        return _is_group(address.chat)

    async def earlier_messages(self, message: Incoming) -> list[str]:
        quoted = self._receiver and self._receiver.quoted.get(f"{message.address.chat}:{message.id}")
        return [quoted] if quoted else []

    def link(self, address: Address) -> str | None:
        if not address.chat.startswith("-100"):
            return None
        return f"https://t.me/c/{address.chat.removeprefix('-100')}/{address.thread or 1}"

    def _receiver_for(self, listener: Listener) -> Receiver:
        if self._receiver is None or self._receiver.listener is not listener:
            self._receiver = Receiver(self._bot, listener)
        return self._receiver

    async def _register_commands(self) -> None:
        try:
            with translated(self._host):
                for language in LANGUAGES:
                    menu = [(command, say(language, f"platforms.menu_{command}")) for command in COMMANDS]
                    await self._bot.set_my_commands(
                        menu, language_code=None if language == "en" else language
                    )
        except Outage as error:
            log.warning("telegram_menu_not_set", cause=str(error))

    async def _deliver(self, chat: str, request: Callable[[str], Awaitable[T]]) -> T:
        await self._pacer.turn(f"telegram:{chat}")
        await self._rates.turn(GROUP if _is_group(chat) else PRIVATE, chat)
        await self._rates.turn(EVERYWHERE)
        try:
            with translated(self._host):
                try:
                    return await request(chat)
                except ChatMigrated as moved:
                    if self._receiver:
                        await self._receiver.listener.moved(self.name, chat, str(moved.new_chat_id))
                    return await request(str(moved.new_chat_id))
        except Outage as outage:
            if outage.retry_after:
                await self._pacer.back_off(f"telegram:{chat}", outage.retry_after)
            raise


def _is_group(chat: str) -> bool:
    return chat.startswith("-")


def _topic(address: Address) -> int | None:
    return int(address.thread) if address.thread else None
