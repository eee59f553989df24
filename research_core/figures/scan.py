"""Finding the figures in a text, each with every way it can honestly be read."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from research_core.figures import context
from research_core.figures.dates import Date, find_dates
from research_core.figures.units import (
    CLOCK,
    END,
    LETTER,
    PERCENT,
    SCALE_LETTERS,
    TIMES,
    UNITS,
    Unit,
    scale_at,
    units_at,
)
from research_core.figures.words import MULTIPLE, spelt_numbers

# One character for one, so that offsets hold.
_PLAIN = {
    code: code - 0xFEE0 for code in (*range(0xFF10, 0xFF1A), 0xFF04, 0xFF05, 0xFF0B, 0xFF0D, 0xFF0E, 0xFF5E)
}
_PLAIN |= {ord(space): ord(" ") for space in "\u00a0\u2009\u202f\u2007"}
_PLAIN |= {ord("￥"): ord("¥"), ord("‑"): ord("-"), ord("‐"): ord("-"), ord("*"): ord(" ")}
_RAISED_POINT = re.compile(r"(?<=\d)·(?=\d)(?!10[\^⁻⁰¹²³⁴-⁹])")
_LOWERED = str.maketrans("⁻−⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", "^")
_NUMBER = re.compile(
    r"""(?P<clock> (?:[01]?\d|2[0-4])
        (?: :[0-5]\d(?![\d:]) (?:\ ?[ap]\.?m\b)? | (?:\.[0-5]\d)?\ ?[ap]\.?m\b ) )
    | (?: (?:(?P<factor>\d{1,3}(?:[.,]\d{1,30})?)\ ?[×x·]\ ?)? (?P<base>10|2)
          (?P<exponent> \^[-+−]?\d{1,2}(?!\d) | ⁻?[⁰¹²³⁴-⁹]{1,2} ) )
    | (?: [1-9]\d{0,2} (?P<group>[,.'’_\ ]) \d{3} (?:(?P=group)\d{3}){0,9}
          (?!\d|(?P=group)(?<!\ )\d) (?:[.,]\d{1,30})?
        | [1-9]\d?(?:,\d\d){1,4},\d{3}(?!\d)
        | (?P<dotted> \d{1,30}(?:\.\d{1,30}){2,9} )
        | (?<!\d,)\d{1,30},\d{1,30}(?![,.]?\d) | \d{1,60}(?:\.\d{1,30})? | (?<![\w.)\]])\.\d{1,30} )
      (?P<power> e[-+−]?\d{1,2}\b )?""",
    re.VERBOSE | re.IGNORECASE,
)
_CURRENCIES = "|".join(unit.spellings for unit in UNITS if unit.kind == "money" and unit.size == 1)
_UNIT_BEFORE = re.compile(rf"(?:(?<![{LETTER}])|(?=[$€£¥]))(?P<unit>{_CURRENCIES}|百分之) ?(?P<minus>[-−])?$")
_STEM = re.compile(
    rf"(?<![{LETTER}])(?:(?P<joined>[{LETTER}]+)_?|(?P<name>[{LETTER}]*[A-Z][{LETTER}]*)[-/])$"
)
_PRODUCT = re.compile(r"(?:\b(?:[a-z]*[A-Z][\w+#]*|version|release|верси\w+) |版本 ?|\bv)$")
_SERIES = re.compile(rf"\.[xX]{END}")
_JOINT = re.compile(r"[多余]? ?(?:-|of |d['’]|de )?")
_RANGE = re.compile(r" ?(?:[-–—~/,、至到和或]|,? ?(?:to|and|or|bis|und|oder|до|и|или)) ?", re.IGNORECASE)
_NEXT_WORD = re.compile(r"[ -]?([\u4e00-\u9fff]|[^\W\d]{1,30})")
_NO_UNIT = (None,)
_SCALE_LETTER = re.compile(f"[kmbt]{END}", re.IGNORECASE)
_SUFFIX = re.compile(f"[A-Za-z]+{END}")


@dataclass(frozen=True)
class Reading:
    value: Fraction
    unit: Unit | None = None
    scaled: bool = False
    """Written with a word of magnitude, as in 1.2 million."""


@dataclass(frozen=True)
class Number:
    start: int
    end: int
    digits: str
    """As written, without sign or unit; empty for a number in words."""
    readings: tuple[Reading, ...]
    scale: int = 1
    stem: str = ""
    """The letters of a name such as UTF-8 or 5G."""
    version: bool = False
    series: bool = False
    """Whether it stands for every version that begins so, as 2.x does."""
    sign: int = 0
    trend: int = 0
    may_be_minus: bool = False
    hedge: context.Hedge | None = None
    period: Unit | None = None
    next_word: str = ""
    setting: tuple[str, str] = ("", "")

    @property
    def units(self) -> list[Unit]:
        return [reading.unit for reading in self.readings if reading.unit]

    @property
    def like_a_year(self) -> bool:
        return len(self.digits) == 4 and self.digits.isdecimal() and 1500 <= int(self.digits) < 2200


@dataclass(frozen=True)
class Figures:
    numbers: list[Number]
    dates: list[Date]
    rest: str
    """The text without them, where a table's heading may give the unit."""
    convention: context.Convention


@lru_cache(maxsize=2048)
def scan(text: str) -> Figures:
    dates, text = find_dates(_RAISED_POINT.sub(".", text.translate(_PLAIN)))
    convention = context.convention(text)
    numbers = [_in_digits(text, match, convention) for match in _NUMBER.finditer(text)]
    rest = _without(text, numbers)
    spelt = [_measured(text, start, end, "", [value]) for start, end, value in spelt_numbers(rest)]
    numbers = sorted(numbers + spelt, key=lambda number: number.start)
    return Figures(_with_neighbours(text, numbers), dates, _without(rest, spelt), convention)


def _without(text: str, numbers: list[Number]) -> str:
    characters = list(text)
    for number in numbers:
        characters[number.start : number.end] = "\0" * (number.end - number.start)
    return "".join(characters)


def _in_digits(text: str, match: re.Match[str], convention: context.Convention) -> Number:
    start, end = match.span()
    if match["clock"]:
        return Number(start, end, match[0], _times(match[0].lower()))
    if match["base"]:
        exponent = int(match["exponent"].translate(_LOWERED))
        factors = _values(match["factor"] or "1", convention)
        values = [factor * Fraction(match["base"]) ** exponent for factor in factors]
        digits = f"{match['base']}^{exponent}"
        return _measured(text, start, end, match[0] if match["factor"] else digits, values)
    digits = match[0].removesuffix(match["power"] or "")
    values = [] if match["dotted"] else _values(digits, convention)
    if match["power"]:
        values = [value * Fraction(10) ** int(match["power"][1:].translate(_LOWERED)) for value in values]
    stem = context.before(_STEM, text, start)
    letters = (stem["joined"] or stem["name"]).lower() if stem else ""
    if stem and letters not in ("v", "x", "mid") and not context.before(_UNIT_BEFORE, text, start):
        readings = tuple(map(Reading, values))
        return Number(stem.start(), end, digits, readings, stem=letters.removesuffix("v"), version=True)
    if series := _SERIES.match(text, end):
        return Number(start, series.end(), digits, tuple(map(Reading, values)), version=True, series=True)
    number = _measured(text, start, end, digits, values)
    if (number.start, number.end) != (start, end):
        return number
    if (suffix := _SUFFIX.match(text, end)) and suffix[0].isupper() and len(digits) == 1:
        return replace(number, end=suffix.end(), stem=f"-{suffix[0].lower()}", version=True)
    after_a_name = convention != "comma" or "." in digits
    named = after_a_name and not match["group"] and context.before(_PRODUCT, text, start)
    return replace(number, version=bool(match["dotted"] or (named and not number.hedge)))


def _times(clock: str) -> tuple[Reading, ...]:
    hour, minute = [*map(int, re.findall(r"\d+", clock)), 0][:2]
    hours = [hour % 12 + 12] if "p" in clock else [hour % 12] if "a" in clock else [hour, hour + 12]
    return tuple(Reading(Fraction(60 * hour + minute), CLOCK) for hour in hours)


def _values(digits: str, convention: context.Convention) -> list[Fraction]:
    digits = re.sub(r"['’_ ]", "", digits)
    marks = re.findall("[.,]", digits)
    as_whole = Fraction(int(re.sub("[.,]", "", digits)))
    if not marks or marks.count(marks[-1]) > 1:
        return [as_whole]
    whole, _, decimals = digits.rpartition(marks[-1])
    as_decimal = as_whole / 10 ** len(decimals)
    if len(marks) > 1 or len(decimals) != 3 or not 0 < len(whole) <= 3 or whole[0] == "0":
        return [as_decimal]
    if convention == "either":
        return [as_whole, as_decimal] if marks == [","] else [as_decimal, as_whole]
    return [as_decimal if (marks == ["."]) == (convention == "point") else as_whole]


def _measured(text: str, start: int, end: int, digits: str, values: list[Fraction]) -> Number:
    """The number with the sign, currency, magnitude and unit that surround it."""
    bare_end, sign = end, 0
    units: list[Unit] = []
    if prefix := context.before(_UNIT_BEFORE, text, start):
        units = [PERCENT] if prefix["unit"] == "百分之" else units_at(prefix["unit"], 0)[0]
        start, sign = prefix.start(), -bool(prefix["minus"])
    if minus := context.before(context.MINUS, text, start):
        start, sign = minus.start(), -1
    elif text[start - 1 : start] == "+":
        sign = 1
    scale, end = _scale_after(text, end)
    if scale == 1 and units and (letters := _SUFFIX.match(text, end)) and letters[0].lower() in SCALE_LETTERS:
        scale, end = SCALE_LETTERS[letters[0].lower()], letters.end()
    meanings: list[tuple[int, Unit | None]] = [(scale, unit) for unit in units]
    if MULTIPLE.fullmatch(text, start, end):
        meanings = [(1, None), (1, TIMES)]
    named, unit_end = units_at(text, _skip_joint(text, end))
    if re.fullmatch(r"\d{1,3}0", digits) and text[end:unit_end] == "s":
        meanings.append((1, None))  # The 1990s.
    if named and (not units or (named[0].kind == "money" and "$" in text[start:end])):
        meanings = [meaning for meaning in meanings if not meaning[1]] + [(scale, unit) for unit in named]
        end = unit_end
    if not units and (letter := _SCALE_LETTER.match(text, bare_end)):  # 5m is metres, minutes or millions.
        after, end = units_at(text, _skip_joint(text, letter.end()))
        meanings += [(SCALE_LETTERS[letter[0].lower()], unit) for unit in after or _NO_UNIT]
        end = end if after else letter.end()
    if len(digits) == 4 and text[bare_end:end].strip() in ("年", "год", "года", "году", "г"):
        meanings = [(1, None)]
    readings = [
        Reading(value * times, unit, times > 1)
        for times, unit in meanings or [(scale, None)]
        for value in values
    ]
    following = _NEXT_WORD.match(text, end)
    return Number(
        start,
        end,
        digits,
        tuple(readings),
        scale=scale,
        sign=sign,
        trend=context.trend(text, start),
        may_be_minus=context.implies_minus(text, start, end),
        hedge="over" if text.startswith(("多", "余"), bare_end) else context.hedge(text, start, end),
        period=context.period(text, end),
        next_word=following[1].lower() if following else "",
        setting=context.setting(text, start, end),
    )


def _skip_joint(text: str, position: int) -> int:
    joint = _JOINT.match(text, position)
    return joint.end() if joint else position


def _scale_after(text: str, end: int) -> tuple[int, int]:
    total = 1
    for _ in range(2):  # Five hundred million.
        scale, scale_end = scale_at(text, _skip_joint(text, end))
        if scale <= total:
            break
        total, end = total * scale, scale_end
    return total, end


def _with_neighbours(text: str, numbers: list[Number]) -> list[Number]:
    """Add the readings that a number takes from the next or last: 5–10 million, $5–10, 2019–20, 1亿2000万."""
    for index in reversed(range(len(numbers) - 1)):
        first, second = numbers[index : index + 2]
        if not (first.readings and second.readings) or first.stem or second.stem:
            continue
        low, high = first.readings[0], second.readings[0]
        lent: list[Reading] = []
        borrowed: list[Reading] = []
        if first.end == second.start and first.scale > high.value:
            lent = borrowed = [Reading(low.value + high.value, high.unit or low.unit)]
        elif text[first.end : second.start] == "世纪" and text.startswith("年代", second.end - 1):
            lent = borrowed = [Reading((low.value - 1) * 100 + high.value)]
        elif not _RANGE.fullmatch(text, first.end, second.start):
            continue
        elif first.like_a_year:
            if len(second.digits) == 2 and second.scale == 1 and not second.units:
                borrowed = [Reading(low.value + (high.value - low.value) % 100)]
        else:
            scale = second.scale if first.scale == 1 and low.value * second.scale <= high.value else 1
            units = first.units or second.units or _NO_UNIT
            lent = [Reading(low.value * scale, unit, scale > 1) for unit in units]
            borrowed = [] if second.units else [replace(high, unit=unit) for unit in first.units]
            second = replace(second, hedge=second.hedge or first.hedge)
        numbers[index] = replace(first, readings=tuple(dict.fromkeys([*first.readings, *lent])))
        numbers[index + 1] = replace(second, readings=tuple(dict.fromkeys([*second.readings, *borrowed])))
    return numbers
