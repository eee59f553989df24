"""What Telegram makes of a message's arguments: its checks, what a reader sees, and who is notified."""

import json
import re
from urllib.parse import urlsplit

ENTITY_TYPES = ("bold", "italic", "strikethrough", "code", "pre", "blockquote", "text_link", "text_mention")
USERNAME = re.compile(r"(?<!\w)@[A-Za-z0-9_]{2,32}(?!\w)")


class TelegramError(Exception):
    def __init__(self, description, status=400, *, broke_rule=False, **parameters):
        self.status, self.broke_rule, self.parameters = status, broke_rule, parameters
        self.description = f"Bad Request: {description}" if status == 400 else description


def require(condition, description):
    if not condition:
        raise TelegramError(description, broke_rule=True)


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def read(args, mentions):
    """The text, links and buttons, after Telegram's checks."""
    text, entities = args.get("text", ""), json.loads(args.get("entities", "[]"))
    require("parse_mode" not in args, "can't parse entities: the stand-in takes entities only")
    require(text.strip(), "message text is empty")
    require(_units(text) <= 4096, "message is too long")
    # Telegram ignores entities past 100, which would lose links silently.
    require(len(entities) <= 100, "ENTITIES_TOO_LONG")
    encoded = text.encode("utf-16-le")
    scanned, links = bytearray(encoded), []
    for entity in entities:
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        require(entity["type"] in ENTITY_TYPES and 0 <= start < end <= len(encoded), "can't parse entities")
        require(
            encoded[start:end].decode("utf-16-le", "ignore").encode("utf-16-le") == encoded[start:end],
            "can't parse entities: an entity ends in the middle of a UTF-16 symbol",
        )
        if entity["type"] in ("code", "pre"):
            scanned[start:end] = " ".encode("utf-16-le") * entity["length"]
        if entity["type"] == "text_mention" or entity.get("url", "").startswith("tg:"):
            mentions.append(str(entity))
        elif entity["type"] == "text_link":
            require("." in (urlsplit(entity["url"]).hostname or ""), "Wrong HTTP URL")
            links.append(entity["url"])
    mentions += USERNAME.findall(scanned.decode("utf-16-le"))
    keys = [
        key for row in json.loads(args.get("reply_markup", "{}")).get("inline_keyboard", []) for key in row
    ]
    require(
        all(key["text"] and 1 <= len(key["callback_data"].encode()) <= 64 for key in keys),
        "BUTTON_DATA_INVALID",
    )
    return text, links, {key["text"]: key["callback_data"] for key in keys}
