"""Undoes the line wrapping of plain text and PDF pages, and leaves other line breaks alone."""

import re
import unicodedata

from research_core.reading.parsed import one_line

NARROWEST_WRAP = 30
WIDEST_WRAP = 160
FULL_LINE = 0.8
ROW_FIGURES = 0.25
"""A line with this share of numbers is taken for a row of a table."""

_OWN_LINE = re.compile(
    r"[-*•●▪◦–] |[•●▪◦\uf0b7|#]|\(?\d{1,3}[.)] |\(?[a-z]\) |\[\d+\] |\d{4}-\d\d-\d\d|\w+: "
)
_BULLET = re.compile(r"^(?:[•●▪◦\uf0b7] ?|\* )")
_FIGURE = re.compile(r"(?<!\S)[-−+$€£(]?\d[\d.,]*(?<![.,])[%)]?(?!\S)")
_RULE = re.compile(r"([-=~^*_])\1{2,}")
_ENDS = (".", "!", "?", ":", "。", "！", "？", "：")


def reflow(text: str) -> str:
    lines = [one_line(line) for line in text.splitlines()]
    widths = sorted(_width(line) for line in lines if line)
    if not widths:
        return ""
    wrap = widths[int(0.85 * len(widths))]
    parts: list[str] = []
    before = ""
    for line in lines:
        if _RULE.fullmatch(line):
            if before and len(line) >= len(before) - 2 and parts[-2].endswith("\n\n"):
                parts[-1] = f"{'#' if line[0] == '=' else '##'} {before}"
            line = ""
        if line:
            if not before:
                parts.append("\n\n")
            elif not _wrapped(before, line, wrap):
                parts.append("\n")
            elif not (_wide(before[-1]) and _wide(line[0])) and not re.search(r"\w-$", before[-2:]):
                parts.append(" ")
            parts.append(_BULLET.sub("- ", line))
        before = line
    return "".join(parts).strip()


def _wrapped(before: str, line: str, wrap: int) -> bool:
    width = _width(before)
    if _OWN_LINE.match(line) or before.startswith(("#", "|")) or not NARROWEST_WRAP <= width <= WIDEST_WRAP:
        return False
    above, below = _figures(before), _figures(line)
    if line[0].islower() and not before.endswith(_ENDS):
        return min(above, below) < ROW_FIGURES
    if above >= ROW_FIGURES or (line[0].isupper() and below >= ROW_FIGURES):
        return False
    next_word = 2 if _wide(line[0]) else len(line.partition(" ")[0])
    return width + next_word > FULL_LINE * wrap


def _figures(line: str) -> float:
    """The share of its words that are numbers, if there are several."""
    count = len(_FIGURE.findall(line))
    return count / (line.count(" ") + 1) if count > 1 else 0


def _wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣"


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(re.findall("[\u2e80-\ud7af\uff00-\uff60]", line))
