"""The units that can be quoted: sentences, headings, table rows and blocks of code."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sentencex import get_sentence_boundaries  # type: ignore[import-untyped]

LONGEST_SENTENCE = 800
LONGEST_BLOCK = 1500

Kind = Literal["prose", "heading", "header", "row", "code"]

_BLOCK = re.compile(
    r"^(?P<code>(?P<fence>`{3,})[^`\n]*\n(?s:.*?)(?:^(?P=fence)`*[ \t]*$|\Z))"
    r"|^(?P<header>\|.*)\n\|[-:| ]*-[-:| ]*$"
    r"|^(?P<row>\|.*)"
    r"|^(?P<heading>#{1,6} .*)"
    r"|(?P<prose>\S.*)",
    re.MULTILINE,
)
_ITEM_NUMBER = re.compile(r"\d{1,4}[.)] ")
_LOWER_AFTER_STOP = re.compile(r"(?<=[。！？])[a-z0-9]")
_INNER_STOP = re.compile(r"[.!?…]\S{0,12}\s|[。！？؟।].")


class Span(NamedTuple):
    start: int
    end: int


def split_sentences(text: str) -> list[Span]:
    """In order, without surrounding space. Only code runs over a line's end."""
    return [span for span, _ in split_units(text)]


def split_units(text: str) -> Iterator[tuple[Span, Kind]]:
    for block in _BLOCK.finditer(text):
        kind: Kind = block.lastgroup  # type: ignore[assignment]
        start, end = block.span(kind)
        if kind == "prose":
            for first, last in _sentences(text, start, end):
                for span in _cut(text, first, last, LONGEST_SENTENCE):
                    yield span, kind
        else:
            for span in _cut(text, start, end, LONGEST_BLOCK):
                yield span, kind


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    number = _ITEM_NUMBER.match(text, start, end)
    body = number.end() if number else start
    if _INNER_STOP.search(text, body, end):
        # The splitter's time grows faster than its input, so a very long line goes to it in parts.
        for part in _cut(text, body, end, 20 * LONGEST_SENTENCE):
            # It would not end a Chinese sentence before a lower-case word.
            line = _LOWER_AFTER_STOP.sub("X", text[part.start : part.end])
            for found in get_sentence_boundaries("en", line):
                stop = part.start + found["end_index"]
                if not (text[stop - 1] in ".!?" and text[stop : stop + 1].isascii()):  # As in `os.PathLike`.
                    yield start, stop
                    start = stop
    yield start, end


def _cut(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    """Trimmed pieces no longer than `longest`, parted at the best mark in their second half."""
    while start < end:
        stop = end
        if end - start > longest:
            stop = start + longest
            for mark in ("\n", ". ", "。", "; ", "；", ", ", "，", " "):
                if (found := text.rfind(mark, start + longest // 2, stop)) >= 0:
                    stop = found + len(mark)
                    break
        piece = text[start:stop]
        if trimmed := piece.strip():
            first = start + piece.index(trimmed[0])
            yield Span(first, first + len(trimmed))
        start = stop
