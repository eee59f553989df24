"""Text measured and cut into slides. No font is at hand to measure with, so widths err on the wide side."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from research_core.report.elements import Line

LEADING = 1.25
"""A row's height, in font sizes. The deck sets it exactly, whichever font stands in."""
PARAGRAPH_GAP = 0.7
_WORD = re.compile(r"\n|[\u2e80-\ud7af\uff00-\uffef]|[^ \n\u2e80-\ud7af\uff00-\uffef]+ ?| ")
_SLACK = 0.93


def wrap(line: Line, width: float, size: float) -> list[Line]:
    """The rows that the line takes in a box; joined again, they are the line."""
    room = max(width / size * _SLACK, 1.1)
    rows: list[Line] = [[]]
    used = 0.0
    for run in line:
        code = run.style == "code"
        for word in [run.text] if run.style == "cite" else _words(run.text, room, code):
            needed = _ems(word, code)
            if used and used + needed > room:
                rows.append([])
                used = 0
            rows[-1].append(replace(run, text=word))
            used = room if word == "\n" else used + needed
    return rows


def height(line: Line, width: float, size: float) -> float:
    return len(wrap(line, width, size)) * size * LEADING


def stack_height(lines: Sequence[Line], width: float, size: float) -> float:
    return sum(height(line, width, size) for line in lines) + max(len(lines) - 1, 0) * size * PARAGRAPH_GAP


def largest_size(line: Line, width: float, room: float, sizes: Sequence[int]) -> int:
    return next((size for size in sizes if height(line, width, size) <= room), sizes[-1])


def cut(line: Line, width: float, room: float, size: float) -> list[Line]:
    """The line in pieces that each fit a box: usually just the one."""
    rows = wrap(line, width, size)
    step = max(int(room / (size * LEADING)), 1)
    if len(rows) <= step:
        return [line]
    return [[run for row in rows[start : start + step] for run in row] for start in range(0, len(rows), step)]


def pages(heights: Sequence[float], room: float) -> list[slice]:
    """As few pages as will do, filled evenly so that the last is not left with a scrap."""
    fewest = _fill(heights, room)
    for share in (0.6, 0.7, 0.8, 0.9):
        if len(even := _fill(heights, room * share)) == len(fewest):
            return even
    return fewest


def _fill(heights: Sequence[float], room: float) -> list[slice]:
    starts = [0]
    used = 0.0
    for i, needed in enumerate(heights):
        if used and used + needed > room:
            starts.append(i)
            used = 0
        used += needed
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(heights)], strict=True)]


def _words(text: str, room: float, code: bool) -> Iterator[str]:
    for word in _WORD.findall(text):
        yield from word if _ems(word, code) > room else [word]


@lru_cache(maxsize=4096)
def _ems(word: str, code: bool) -> float:
    return sum(max(_em(char), 0.61) if code and char not in "mwMW" else _em(char) for char in word)


def _em(char: str) -> float:
    if char in " .,:;'|!ijlft()[]/I":
        return 0.32
    if char in "mwMW@%—…жмшщюфЖМШЩЮФ" or unicodedata.east_asian_width(char) in "WF":
        return 1.0
    return 0.76 if char.isupper() else 0.58
