"""The library's failures in Footnote's terms, and never with the token, which is part of every URL."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from telegram import error as errors

from bots.conversation.platform import ChatGone, MessageGone
from research_core.errors import FootnoteError, Outage, Refused

_TOKEN = re.compile(r"(?<=/bot)\d+(:|%3A)[\w-]+")
_CHAT_GONE = re.compile(
    r"chat not found|thread not found|topic_(closed|deleted)|rights to send|chat_write_forbidden", re.I
)
_MESSAGE_GONE = re.compile(r"message to edit not found|message can't be edited|message_id_invalid", re.I)


def keep_token_out_of_logs() -> None:
    logging.getLogger("httpx").addFilter(_redact)
    logging.getLogger("telegram").setLevel(logging.INFO)


def _redact(record: logging.LogRecord) -> bool:
    record.msg, record.args = _TOKEN.sub("[token]", record.getMessage()), ()
    return True


@contextmanager
def translated(host: str | None) -> Iterator[None]:
    try:
        yield
    except errors.TelegramError as error:
        raise _translate(error, host) from None


def _translate(error: errors.TelegramError, host: str | None) -> FootnoteError:
    detail = _TOKEN.sub("[token]", error.message).rstrip(".")
    match error:
        case errors.InvalidToken():
            return Refused("Telegram rejected TELEGRAM_BOT_TOKEN; copy it again from @BotFather.")
        case errors.RetryAfter():
            # The public attribute is changing type, and warns on every read.
            return Outage(
                "Telegram is limiting how fast the bot may send.", error._retry_after.total_seconds()
            )
        case errors.Conflict():
            return Outage("Another process or a webhook is receiving this Telegram bot's messages.")
        case errors.Forbidden() | errors.ChatMigrated():
            return ChatGone(f"The bot cannot post in that Telegram chat ({detail}).")
        case errors.BadRequest() if _CHAT_GONE.search(detail):
            return ChatGone(f"The bot cannot post in that Telegram chat ({detail}).")
        case errors.BadRequest() if _MESSAGE_GONE.search(detail):
            return MessageGone(f"That Telegram message can no longer be edited ({detail}).")
        case errors.BadRequest():
            return Refused(f"Telegram refused the request ({detail}).")
        case _:
            return Outage(f"Telegram could not be reached at {host}.")
