"""Spans as text with entities. No parse mode is used, so there is no markup for Telegram to reject."""

import re
from itertools import groupby

from telegram import ForceReply, InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity

from bots.chat.spans import Span
from bots.chat.splitting import WORD_JOINER, utf16_length
from jobs.messages import Button, Post

MAX_TEXT = 4096
ROW_CHARS = 30
ROW_BUTTONS = 3

_STYLES = {"bold": "bold", "italic": "italic", "strike": "strikethrough", "code": "code"}
_BLOCKS = {"quote": "blockquote", "pre": "pre"}
# Telegram finds @usernames by itself, except in code and in e-mail addresses.
_MENTION_MARK = re.compile(r"(?<![A-Za-z0-9])@")


def render(spans: list[Span]) -> tuple[str, list[MessageEntity]]:
    texts, entities, offset = [], [], 0
    for block, run in groupby(spans, key=lambda span: span.block):
        start = offset
        for span in run:
            is_code = block == "pre" or "code" in span.styles
            text = span.text if is_code else _MENTION_MARK.sub(f"@{WORD_JOINER}", span.text)
            length = utf16_length(text)
            entities += [MessageEntity(_STYLES[style], offset, length) for style in sorted(span.styles)]
            if span.url:
                entities.append(MessageEntity("text_link", offset, length, url=span.url))
            texts.append(text)
            offset += length
        if block in _BLOCKS:
            entities.append(MessageEntity(_BLOCKS[block], start, offset - start))
    return "".join(texts), sorted(entities, key=lambda entity: (entity.offset, -entity.length))


def keyboard(buttons: list[Button]) -> InlineKeyboardMarkup | None:
    """Short labels share a row; a long one, which would be cut off there, gets its own."""
    rows: list[list[InlineKeyboardButton]] = []
    for button in buttons:
        key = InlineKeyboardButton(button.label.strip() or "…", callback_data=button.action)
        row = [*rows[-1], key] if rows else []
        if row and len(row) <= ROW_BUTTONS and len(row) * max(len(k.text) for k in row) <= ROW_CHARS:
            rows[-1] = row
        else:
            rows.append([key])
    return InlineKeyboardMarkup(rows) if rows else None


def reply_markup(post: Post, in_group: bool) -> InlineKeyboardMarkup | ForceReply | None:
    """In privacy mode the bot hears a group's answer only if it is a reply, so the reply box is opened."""
    return keyboard(post.buttons) or (ForceReply() if post.expects_reply and in_group else None)
