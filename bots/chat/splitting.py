"""Cutting a post into parts that each fit one message."""

import re
from collections import deque
from collections.abc import Iterator

from bots.chat.spans import Span, parse, plain
from jobs.messages import Post

MAX_MARKS = 90
"""Styles, links and blocks in a message. Telegram ignores those past 100."""
MAX_LINK_CHARS = 6000
"""Link targets do not count as text, but both platforms cap a message's whole size."""
WORD_JOINER = "\u2060"
"""Invisible. After `@` or `<`, it keeps what follows from being read as a mention."""

_BREAKS = (("\n\n",), ("\n",), (". ", "。"), (" ", "，"))


class Part(Post):
    """A piece of a long post. A cut can fall inside a link or code, so it carries its styles as data."""

    spans: list[Span]


def split_post(post: Post, limit: int) -> list[Post]:
    parts = messages_of(post, limit)
    if len(parts) == 1:
        return [post]
    *first, last = parts
    return [
        *(Part(text=_escaped(spans), spans=spans) for spans in first),
        Part(**{**dict(post), "text": _escaped(last), "spans": last}),
    ]


def messages_of(post: Post, limit: int) -> list[list[Span]]:
    """At least one message, since a post may be only buttons and no platform takes empty text."""
    if isinstance(post, Part):
        return [post.spans]
    return list(_cut(parse(post.text), limit)) or [[Span("…")]]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _cut(spans: list[Span], limit: int) -> Iterator[list[Span]]:
    rest = deque(spans)
    while rest:
        fitting, more = _fitting_text(rest, limit)
        head = _take(rest, _best_break(fitting) if more else len(fitting))
        if trimmed := _trimmed(head):
            yield trimmed


def _fitting_text(spans: deque[Span], limit: int) -> tuple[str, bool]:
    """The longest start of the text that fits a message, and whether more follows."""
    chars: list[str] = []
    size = marks = link_chars = 0
    for span in spans:
        marks += len(span.styles) + bool(span.url) + (span.block != "text")
        link_chars += len(span.url)
        if marks > MAX_MARKS or link_chars > MAX_LINK_CHARS:
            return "".join(chars), True
        for char in span.text:
            size += 2 if char > "\uffff" or char in "@<" else 1
            if size > limit:
                return "".join(chars), True
            chars.append(char)
    return "".join(chars), False


def _best_break(text: str) -> int:
    for marks in _BREAKS:
        start, mark = max((text.rfind(mark, len(text) // 2), mark) for mark in marks)
        if start >= 0:
            return start + len(mark)
    return len(text)


def _take(spans: deque[Span], count: int) -> list[Span]:
    taken = []
    while count:
        span = spans.popleft()
        if len(span.text) > count:
            spans.appendleft(span._replace(text=span.text[count:]))
            span = span._replace(text=span.text[:count])
        taken.append(span)
        count -= len(span.text)
    return taken


def _trimmed(spans: list[Span]) -> list[Span]:
    text, rest = plain(spans).rstrip(), deque(spans)
    blank = len(text) - len(text.lstrip("\n"))
    _take(rest, blank)
    return _take(rest, len(text) - blank)


def _escaped(spans: list[Span]) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", plain(spans))
