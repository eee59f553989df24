"""Spans as Block Kit. Rich text is literal, so nothing in it can become markup or a mention."""

import html
import re
from itertools import groupby
from typing import Any

from bots.chat.spans import Span, plain
from bots.chat.splitting import WORD_JOINER
from jobs.messages import Button

MAX_TEXT = 3000
MAX_FALLBACK_BYTES = 4000
MAX_LABEL = 75
BUTTONS_PER_BLOCK = 25

_CONTAINERS = {"text": "rich_text_section", "quote": "rich_text_quote", "pre": "rich_text_preformatted"}
_MENTION_MARK = re.compile(r"<(?=[!@#])|@(?=(?:here|channel|everyone|group)\b)", re.I)


def message(spans: list[Span], buttons: list[Button]) -> dict[str, Any]:
    """The `text` and `blocks` arguments of a post or an update."""
    blocks = [{"type": "rich_text", "elements": _containers(spans)}]
    elements = [_button(place, button) for place, button in enumerate(buttons)]
    for start in range(0, len(elements), BUTTONS_PER_BLOCK):
        blocks.append({"type": "actions", "elements": elements[start : start + BUTTONS_PER_BLOCK]})
    return {"text": _fallback(spans), "blocks": blocks}


def _fallback(spans: list[Span]) -> str:
    """What notifications and screen readers show. Unlike the blocks, it is parsed."""
    escaped = html.escape(_defused(plain(spans)), quote=False)
    return re.sub(r"&\w*\Z", "", escaped.encode()[:MAX_FALLBACK_BYTES].decode(errors="ignore"))


def _containers(spans: list[Span]) -> list[dict[str, Any]]:
    containers = []
    for block, group in groupby(spans, key=lambda span: span.block):
        run = list(group)
        # Slack breaks the line between containers itself.
        run[0] = run[0]._replace(text=run[0].text.removeprefix("\n"))
        run[-1] = run[-1]._replace(text=run[-1].text.removesuffix("\n"))
        if elements := [_element(span) for span in run if span.text]:
            containers.append({"type": _CONTAINERS[block], "elements": elements})
    return containers


def _element(span: Span) -> dict[str, Any]:
    element: dict[str, Any] = {"type": "link", "url": span.url} if span.url else {"type": "text"}
    element["text"] = _defused(span.text)
    if span.styles:
        element["style"] = dict.fromkeys(sorted(span.styles), True)
    return element


def _defused(text: str) -> str:
    return _MENTION_MARK.sub(rf"\g<0>{WORD_JOINER}", text)


def _button(place: int, button: Button) -> dict[str, Any]:
    label = _defused(button.label.strip()) or "…"
    if len(label) > MAX_LABEL:
        label = label[: MAX_LABEL - 1] + "…"
    return {
        "type": "button",
        "action_id": f"button-{place}",
        "text": {"type": "plain_text", "text": label, "emoji": False},
        "value": button.action,
        **({"style": "primary"} if button.primary else {}),
    }
