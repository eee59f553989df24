"""Reads one cell as a number or a date, under one of the two conventions that each has."""

import re
from datetime import date, time
from typing import NamedTuple

_MISSING_MARKS = r"- -- – — . .. ... … : ? na n/a n.a. #n/a nan null none \n н/д"
MISSING = frozenset(["", *_MISSING_MARKS.split()])

_AMOUNT = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–])? ?(?P<before>[A-Z]{0,2}[$€£¥￥₽₹₩]|(?:USD|EUR|GBP|CHF|CNY|JPY|RUB))? ?"
    r"(?P<inner>[-−(])?(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?P<power>[eE][-+]?\d{1,2})?(?P<minus>-)?"
    r" ?(?P<after>[%$€£¥₽]|[^\W\d]{1,8}\.?)?(?P<close>\))?"
)
_DIGITS = {
    ".": re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?"),
    ",": re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)?(?:,\d+)?"),
}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TO_PLAIN = {".": str.maketrans("", "", ",'’ "), ",": str.maketrans(",", ".", ".'’ ")}

_MONTH_NAMES = """jan янв ene|feb févr фев|mar mär мар|apr avr апр abr|may mai мая май|jun juin июн
|jul juil июл|aug août авг ago|sep сен|oct okt окт|nov ноя|dec dez déc дек dic"""
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split("|"), 1) for name in names.split()}
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<part>\.\d+)?)?"
    r" ?(?P<half>[AaPp][Mm])?(?P<zone>Z|[-+]\d\d:?\d\d| ?UTC)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAME = r"(?P<name>[^\W\d]{3,9})\.?"
_WEEKDAY = r"(?:[A-Za-z]{3,9}, )?"
_DATES = [
    re.compile(form + _TIME)
    for form in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
        rf"{_WEEKDAY}{_DAY}[- ]?{_NAME},?[- ]?{_YEAR}(?: г\.)?",
        rf"{_WEEKDAY}{_NAME} {_DAY},? (?P<year>\d{{4}})",
    )
]


class Reading(NamedTuple):
    value: int | float | str
    unit: str = ""


def read_number(text: str, decimal_mark: str) -> Reading | None:
    """None for what is not a number under this convention, and for codes such as 007."""
    if text.isdecimal() and text[0] != "0" and len(text) <= 40:
        return Reading(int(text))
    found = _AMOUNT.fullmatch(_narrow(text))
    if not found or len(text) > 40 or not _DIGITS[decimal_mark].fullmatch(found["digits"]):
        return None
    if bool(found["close"]) != bool(found["open"] or found["inner"] == "("):
        return None
    plain = found["digits"].translate(_TO_PLAIN[decimal_mark]) + (found["power"] or "")
    value = int(plain) if plain.isdecimal() else float(plain)
    negative = found["sign"] not in (None, "+") or found["inner"] or found["minus"] or found["close"]
    return Reading(-value if negative else value, (found["before"] or "") + (found["after"] or ""))


def read_date(text: str, first: str) -> Reading | None:
    """As ISO text. `first` is "day" or "month", and matters only for dates such as 01/02/2024."""
    found = next(filter(None, (form.fullmatch(_narrow(text)) for form in _DATES)), None)
    if not found:
        return None
    parts = found.groupdict("")
    if "first" in parts:
        parts[first], parts["month" if first == "day" else "day"] = parts["first"], parts["next"]
    name = parts.get("name", "").lower()
    month = _MONTHS.get(name[:4]) or _MONTHS.get(name[:3], 0) if name else int(parts["month"])
    year = int(parts["year"])
    short = len(parts["year"]) == 2
    try:
        day = date(year + (2000 if year < 69 else 1900) * short, month, int(parts["day"]))
        return Reading(day.isoformat() + _clock(parts), "two-digit years, read as 1969 to 2068" * short)
    except ValueError:
        return None


def _narrow(text: str) -> str:
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def _clock(parts: dict[str, str]) -> str:
    if not parts["hour"]:
        return ""
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    clock = time(hour, int(parts["minute"]), int(parts["second"] or 0))
    return f"T{clock}{parts['part']}{'Z' if 'UTC' in parts['zone'] else parts['zone']}"
