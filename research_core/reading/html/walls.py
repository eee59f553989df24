"""Knows a consent wall, bot check, login, error page, menu or empty shell from a page worth reading."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lxml.etree import _Element as Element

from research_core.errors import NeedsLogin, Unreadable
from research_core.reading.html.blocks import Block

LONGEST_WALL = 3000
LONGEST_TEASER = 900
FEWEST_CHARACTERS = 60
WALL_SHARE = 0.5

_CAUSES = {
    "login": "The page is behind a login or paywall.",
    "robot": "The page is a check against robots.",
    "consent": "The page is a cookie consent wall.",
    "script": "The page is empty without JavaScript.",
    "missing": "The page is an error notice.",
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|„[^“]*“|「[^」]*」')


class Signs(NamedTuple):
    """What the markup shows, beyond its text."""

    password: bool
    scripts: bool
    paid: bool


def signs_of(root: Element, markup: str) -> Signs:
    return Signs(
        password=any(field.get("type") == "password" for field in root.iter("input")),
        scripts=next(root.iter("script"), None) is not None,
        paid=bool(re.search(r'"isAccessibleForFree"\s*:\s*"?[fF]alse', markup)),
    )


def check_page(title: str, main: list[Block], everything: list[Block], signs: Signs) -> None:
    """Raises with the cause. A page with much text of its own is never a wall."""
    own = sum(block.size - block.linked for block in main if block.kind != "heading")
    if own > LONGEST_WALL:
        return
    empty = own < FEWEST_CHARACTERS
    kind = _wall(title, everything if empty else main, own)
    if not kind and (
        (signs.paid and own < LONGEST_TEASER) or (signs.password and own < 3 * FEWEST_CHARACTERS)
    ):
        kind = "login"
    if kind:
        raise (NeedsLogin if kind == "login" else Unreadable)(_CAUSES[kind])
    if empty and sum(len(block.links) for block in everything) >= 10:
        raise Unreadable("The page is only a menu or a list of links.")
    if empty and signs.scripts:
        raise Unreadable(_CAUSES["script"])


def _wall(title: str, blocks: list[Block], own: int) -> str | None:
    sentences = [
        sentence
        for block in blocks[:200]
        if block.kind not in ("code", "table")
        for sentence in _SENTENCE_END.split(block.text.lower())
        if sentence
    ]
    total = sum(map(len, sentences)) + sum(len(b.text) for b in blocks if b.kind in ("code", "table"))
    name = re.split(r" [-|–—·] ", title.lower())[0]
    shares: dict[str, float] = {}
    for kind, phrases in _phrases().items():
        said = [sentence for sentence in sentences if phrases.search(_QUOTED.sub('"', sentence))]
        shares[kind] = sum(map(len, said)) / max(total, 1)
        if own < LONGEST_TEASER:
            named = phrases.search(name)
            titled = named and len(named[0]) > len(name) / 2 and (said or own < 3 * FEWEST_CHARACTERS)
            cut_short = kind == "login" and any(len(last) > 25 and last in said for last in sentences[-3:])
            shares[kind] += WALL_SHARE * bool(titled or cut_short)
    if sum(shares.values()) < WALL_SHARE:
        return None
    return "robot" if shares["robot"] else max(shares, key=shares.__getitem__)


@cache
def _phrases() -> dict[str, re.Pattern[str]]:
    kinds = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {kind: re.compile("|".join(patterns)) for kind, patterns in kinds.items()}
