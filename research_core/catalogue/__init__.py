"""Footnote's own words in each language: `LANGUAGE/TOPIC.toml`, looked up as `TOPIC.KEY`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
LANGUAGES = ("en", "zh", "ru")


def base_language(language: str) -> str:
    return language.lower().partition("-")[0]


def topic(language: str, name: str) -> dict[str, Any]:
    """One topic's entries; in English when the catalogue lacks the language."""
    base = base_language(language)
    return _read(base if base in LANGUAGES else "en", name)


def say(language: str, key: str, /, **values: object) -> str:
    name, _, entry = key.partition(".")
    return str(topic(language, name)[entry]).format(**values)


def guess_language(text: str) -> str:
    """By script alone, for when no model has named the language."""
    if re.search(r"[\u3040-\u30ff]", text):
        return "ja"
    latin_words = len(re.findall(r"[A-Za-z]+", text))
    if len(re.findall(r"[\u4e00-\u9fff]", text)) > latin_words / 2:
        return "zh"
    return "ru" if len(re.findall(r"[\u0400-\u04ff]+", text)) > latin_words / 2 else "en"


@cache
def _read(language: str, name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / language / f"{name}.toml").read_text(encoding="utf-8"))
