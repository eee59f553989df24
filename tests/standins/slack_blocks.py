"""What Slack makes of a message's arguments: its checks, what a reader sees, and who is notified."""

import html
import re

MENTION = re.compile(r"<(?:!(?:here|channel|everyone|subteam\^\w+)|@[UW]\w+)(?:\|[^>]*)?>")
BARE_MENTION = re.compile(r"(?<!\w)@(?:here|channel|everyone)\b")
CONTAINERS = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")


class SlackError(Exception):
    pass


def require(condition):
    if not condition:
        raise SlackError("invalid_blocks")


def read(args: dict, mentions: list[str]) -> tuple[str, list[str], dict[str, str]]:
    """The text, links and buttons. Whoever would be notified is added to `mentions`."""
    fallback, blocks = args.get("text", ""), args.get("blocks", [])
    if not fallback and not blocks:
        raise SlackError("no_text")
    require(len(blocks) <= 50)
    mentions += MENTION.findall(fallback) + BARE_MENTION.findall(fallback)
    lines, links, buttons = [], [], {}
    for block in blocks:
        require(block["type"] in ("rich_text", "actions") and block["elements"])
        if block["type"] == "actions":
            buttons |= _buttons(block["elements"])
            continue
        for container in block["elements"]:
            require(container["type"] in CONTAINERS and container["elements"])
            lines.append("".join(_element(element, links, mentions) for element in container["elements"]))
    text = "\n".join(lines) if blocks else html.unescape(fallback)
    if len(text) > 4000:
        raise SlackError("msg_too_long")
    return text, links, buttons


def _element(element, links, mentions):
    if element["type"] in ("user", "usergroup", "broadcast"):
        mentions.append(str(element))
        return ""
    require(element["type"] in ("text", "link") and element["text"])
    require(set(element.get("style", {})) <= {"bold", "italic", "strike", "code"})
    if element["type"] == "link":
        require(0 < len(element["url"]) <= 3000)
        links.append(element["url"])
    # Stricter than Slack is documented to be.
    mentions += MENTION.findall(element["text"])
    return element["text"]


def _buttons(elements):
    require(len(elements) <= 25 and len({element["action_id"] for element in elements}) == len(elements))
    for element in elements:
        require(element["type"] == "button" and element["text"]["type"] == "plain_text")
        require(0 < len(element["text"]["text"]) <= 75 and 0 < len(element["value"]) <= 2000)
        require(len(element["action_id"]) <= 255 and element.get("style") in (None, "primary", "danger"))
    return {element["text"]["text"]: element["value"] for element in elements}
