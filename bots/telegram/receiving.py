"""Taking updates from Telegram. One is confirmed only after it is stored."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import structlog
from telegram import Bot, Message, Update
from telegram.error import TelegramError

from bots.conversation.platform import Listener
from bots.telegram import updates
from bots.telegram.errors import translated
from jobs.messages import Incoming
from research_core.errors import Outage, Refused

log = structlog.get_logger()

UPDATE_KINDS = ("message", "edited_message", "callback_query")
POLL_SECONDS = 25
ALBUM_SECONDS = 0.7
MAX_PAUSE_SECONDS = 10
REMEMBERED = 1000


class Receiver:
    def __init__(self, bot: Bot, listener: Listener) -> None:
        self._bot = bot
        self.listener = listener
        self._addressed_albums: OrderedDict[str, str] = OrderedDict()
        self.quoted: OrderedDict[str, str] = OrderedDict()
        """By chat and message id, what a recent mention replied to: a bot cannot read a chat's history."""

    async def poll(self, host: str | None) -> None:
        offset, failures = None, 0
        while True:
            try:
                with translated(host):
                    batch = await self._next_batch(offset)
                await self.store(batch)
            except Refused:
                raise
            except Exception as error:
                # Whatever failed, Telegram keeps the updates until they are confirmed.
                failures += 1
                wait = error.retry_after if isinstance(error, Outage) else None
                log.warning("telegram_poll_failed", cause=str(error), exc_info=not isinstance(error, Outage))
                await asyncio.sleep(wait or min(0.25 * 2 ** min(failures, 8), MAX_PAUSE_SECONDS))
            else:
                # An old offset is not kept: after an idle week, ids start again from a random number.
                offset, failures = batch[-1].update_id + 1 if batch else None, 0

    async def _next_batch(self, offset: int | None) -> Sequence[Update]:
        batch = await self._bot.get_updates(offset, timeout=POLL_SECONDS, allowed_updates=UPDATE_KINDS)
        if batch and batch[-1].message and batch[-1].message.media_group_id:
            await asyncio.sleep(ALBUM_SECONDS)  # The album's other files are on their way.
            return await self._bot.get_updates(offset, allowed_updates=UPDATE_KINDS)
        return batch

    async def store(self, batch: Sequence[Update]) -> None:
        for _, group in groupby(batch, key=lambda u: (u.message and u.message.media_group_id) or u.update_id):
            first, *others = group
            if query := first.callback_query:
                if tap := updates.from_tap(query):
                    await self.listener.receive(tap)
                with suppress(TelegramError):  # After downtime the query is too old to answer.
                    await self._bot.answer_callback_query(query.id, read_timeout=2, connect_timeout=2)
            elif message := first.message or first.edited_message:
                await self._store_message(message, [other.message for other in others if other.message])

    async def _store_message(self, message: Message, rest_of_album: list[Message]) -> None:
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            old, new = message.migrate_from_chat_id, message.migrate_to_chat_id
            await self.listener.moved("telegram", str(old or message.chat_id), str(new or message.chat_id))
            return
        parts = [part for m in (message, *rest_of_album) if (part := updates.from_message(m, self._bot.bot))]
        if not parts:
            return
        incoming = _merged(parts)
        if album := message.media_group_id:
            # A webhook gets an album's files one by one, and only the captioned one names the bot.
            incoming.addressed |= album in self._addressed_albums
            if incoming.addressed:
                _remember(self._addressed_albums, album, "")
        parent = updates.parent_of(message)
        if incoming.addressed and parent and parent.from_user != self._bot.bot:
            _remember(self.quoted, f"{incoming.address.chat}:{incoming.id}", updates.text_of(parent))
        await self.listener.receive(incoming)


def _merged(parts: list[Incoming]) -> Incoming:
    return parts[0].model_copy(
        update={
            "text": "\n".join(part.text for part in parts if part.text),
            "attachments": [file for part in parts for file in part.attachments],
            "addressed": any(part.addressed for part in parts),
        }
    )


def _remember(recent: OrderedDict[str, str], key: str, value: str) -> None:
    recent[key] = value
    if len(recent) > REMEMBERED:
        recent.popitem(last=False)
