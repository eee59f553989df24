"""Dates that name a month. A year alone is just a number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from research_core.figures.context import setting
from research_core.figures.units import END, START
from research_core.figures.words import chinese_value

# English and German, Russian, then the French, Spanish, Portuguese and Italian that sources often use.
_MONTHS = [
    "january|januar|jänner|jan|январ[ьяею]|янв|janvier|enero|janeiro|gennaio",
    "february|februar|feb|феврал[ьяею]|февр?|février|febrero|fevereiro|febbraio",
    "march|märz|mar|mär|mrz|март[аеу]?|(?-i:mars)|marzo|março",
    "april|apr|апрел[ьяею]|апр|avril|abril|aprile",
    "may|mai|ма[йяею]|mayo|maio|maggio",
    "june|juni|jun|июн[ьяею]|juin|junio|junho|giugno",
    "july|juli|jul|июл[ьяею]|juillet|julio|julho|luglio",
    "august|aug|август[аеу]?|авг|août|agosto",
    "september|sept?|сентябр[ьяею]|сент?|septembre|septiembre|setembro|settembre",
    "october|oktober|o[ck]t|октябр[ьяею]|окт|octobre|octubre|outubro|ottobre",
    "november|nov|ноябр[ьяею]|нояб?|novembre|noviembre|novembro",
    "december|dezember|de[cz]|декабр[ьяею]|дек|décembre|diciembre|dezembro|dicembre",
]
_MONTH = rf"{START}(?!(?-i:may|march|mar)\b)(?P<month>{'|'.join(_MONTHS)}){END}"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_ORDINAL = r"(?:st|nd|rd|th|er|-?го|-?е)?"
_YEAR = r"(?P<year>[12]\d{3})(?!\d|[.,]\d)"
_TO = r"(?: ?[-–—/] ?| (?:to|and|through|bis|und|по|и|до) )"
_ALONE = r"(?<![\d.,:$€£])"
_NOT_A_QUANTITY = r"(?![.,:]\d{1,3}(?!\d)| ?%)"
_HAN = "[〇零一二三四五六七八九十]"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?<![\d.])(?P<year>[12]\d{{3}})([-/.])(?P<month>1[0-2]|0?[1-9])\2(?P<day>{_DAY})(?!\.\d)",
        rf"(?<![\d.])(?P<day>{_DAY})([-/.])(?P<either>{_DAY})\2{_YEAR}",
        rf"(?<![\d./])(?P<day>{_DAY})/(?P<either>{_DAY})/(?P<year>\d\d)(?![\d/])",
        r"(?<![\d-])(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])(?![\d-])(?P<maybe>)",
        rf"(?:(?P<year>\d{{4}}|{_HAN}{{4}}) ?[年년] ?)?"
        r"(?<!\d)(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?[月월]"
        rf"(?: ?(?P<day>{_DAY}|{_HAN}{{1,3}}) ?(?:[日号]? ?[至到~–-] ?(?P<last>{_DAY}) ?)?[日号일])?",
        rf"{_MONTH} (?P<day>{_DAY})(?={_TO}{_DAY} (?:{'|'.join(_MONTHS)}){END})",
        rf"{_ALONE}(?P<day>{_DAY})([ -])(?=[a-z]{{3}}\2){_MONTH}\2(?P<year>\d\d)(?!\w|[.,:]\d| ?[%\w–-])",
        rf"{_ALONE}(?P<day>{_DAY}){_ORDINAL}\.?(?:{_TO}(?P<last>{_DAY}){_ORDINAL}\.?)?"
        rf"(?: of | de |[ -])?{_MONTH}(?!\.? {_DAY}{_ORDINAL}, [12])(?:\.?(?:,? | de |-){_YEAR})?",
        rf"{_MONTH}\.? (?:the )?(?P<day>{_DAY}){_ORDINAL}{_NOT_A_QUANTITY}"
        rf"(?:{_TO}(?P<last>{_DAY}){_ORDINAL}{_NOT_A_QUANTITY}(?! [a-z]+s\b))?(?:(?:, ?| ){_YEAR})?",
        rf"{_MONTH}\.?(?:,? | of | de |-){_YEAR}",
        rf"{_MONTH}(?P<maybe>)",
    )
]
_FORMS_WITHOUT_NAMES = [form for form in _FORMS if _MONTH not in form.pattern]
_INTRODUCED = re.compile(r"(?:\b(?:in|since|until|by|from|of|early|late|mid|last|im|seit|в|с|до)[ -])$", re.I)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int | None


@dataclass(frozen=True)
class Date:
    start: int
    end: int
    readings: tuple[Day, ...]
    """03/04/2020 has two."""
    setting: tuple[str, str]
    certain: bool = True
    """False for what may be something else: "June" a name, or "2011-12" a season."""


def find_dates(text: str) -> tuple[list[Date], str]:
    """The dates, and the text with the certain ones blanked out."""
    found: list[Date] = []

    def take(match: re.Match[str]) -> str:
        dates = list(_dates_in(match))
        found.extend(dates)
        return "\0" * len(match[0]) if dates and dates[0].certain else match[0]

    for form in _FORMS if _FORMS[-1].search(text) else _FORMS_WITHOUT_NAMES:
        text = form.sub(take, text)
    return found, text


def _dates_in(match: re.Match[str]) -> Iterator[Date]:
    parts, around = match.groupdict(), setting(match.string, *match.span())
    year = _number(parts.get("year"))
    if year is not None and year < 100:
        year += 2000 if year < 70 else 1900
    if parts.get("either"):
        one, other = int(parts["day"]), int(parts["either"])
        orders = [(other, one)] if "." in match[0] else [(other, one), (one, other)]
        if readings := tuple(Day(year, month, day) for month, day in orders if month <= 12):
            yield Date(*match.span(), readings, around)
        return
    named = (n for n, names in enumerate(_MONTHS, 1) if re.fullmatch(names, parts["month"], re.IGNORECASE))
    month = next(named, None) or _number(parts["month"]) or 0
    introduced = not year and _INTRODUCED.search(match.string, max(0, match.start() - 8), match.start())
    certain = "maybe" not in parts or bool(introduced)
    for day in [parts.get("day"), *filter(None, [parts.get("last")])]:
        yield Date(*match.span(), (Day(year, month, _number(day)),), around, certain)


def _number(text: str | None) -> int | None:
    return None if not text else int(text) if text.isdecimal() else int(chinese_value(text))
