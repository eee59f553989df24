"""Knows a consent wall, bot check, login, error page, menu or empty shell from a page worth reading."""

import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lxml.etree import _Element as Element

from research_core.errors import NeedsLogin, Unreadable
from research_core.reading.html.blocks import Block, size_of

LONGEST_WALL = 3000
LONGEST_TEASER = 900
FEWEST_CHARACTERS = 60
SHORTEST_ARTICLE = 250
SHORTEST_DEMAND = 20
MENU_LINKS = 10
PORTAL_LINKS = 80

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


def check_page(title: str, main: list[Block], everything: list[Block], signs: Signs) -> bool:
    """Raises with the cause, or says whether the text is only the free opening of a paid article."""
    own = sum(block.size - block.linked for block in main if block.kind != "heading")
    if own > LONGEST_WALL:
        return False
    links = sum(len(block.links) for block in everything)
    empty = own < FEWEST_CHARACTERS
    said, rest = _wall_talk([block for block in (everything if empty else main) if not block.is_link])
    if rest < SHORTEST_ARTICLE:
        name = re.split(r" [-|–—·] ", title.lower())[0]
        for kind, phrases in _phrases().items():
            if (found := phrases.search(name)) and len(found[0]) > len(name) / 2:
                said[kind] += SHORTEST_ARTICLE
        if signs.paid or (signs.password and links < PORTAL_LINKS) or said["login"] > SHORTEST_DEMAND:
            said["login"] += rest + 1
    if said.total() > rest:
        kind = "robot" if said["robot"] else said.most_common()[0][0]
        raise (NeedsLogin if kind == "login" else Unreadable)(_CAUSES[kind])
    if empty and links >= MENU_LINKS:
        raise Unreadable("The page is only a menu or a list of links.")
    if empty and signs.scripts:
        raise Unreadable(_CAUSES["script"])
    return own < LONGEST_TEASER and (signs.paid or said["login"] > SHORTEST_DEMAND)


def _wall_talk(blocks: list[Block]) -> tuple[Counter[str], int]:
    """How much of the text is each kind of wall speaking, and how much is anything else."""
    said: Counter[str] = Counter()
    rest = 0
    for block in blocks[:200]:
        if block.kind in ("code", "table"):
            rest += block.size - block.linked
            continue
        for sentence in _SENTENCE_END.split(block.text.lower()):
            unquoted = _QUOTED.sub('"', sentence)
            if kind := next((kind for kind, phrases in _phrases().items() if phrases.search(unquoted)), None):
                said[kind] += size_of(sentence)
            else:
                rest += size_of(sentence)
    return said, rest


@cache
def _phrases() -> dict[str, re.Pattern[str]]:
    kinds = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {kind: re.compile("|".join(patterns)) for kind, patterns in kinds.items()}
