"""Whether the evidence has a figure that a sentence states."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from research_core.figures.context import Hedge
from research_core.figures.dates import Date, Day
from research_core.figures.scan import Figures, Number, Reading, scan
from research_core.figures.units import CLOCK, PERCENT, SCALES, UNITS, Unit, mentions
from research_core.figures.words import roman_numbers

_ABOUT = Fraction(15, 100)
_BOUND = Fraction(1, 2)
"""However round a figure is, "about" reaches 15% from it, and "over" or "under" 50%."""
_LARGEST_COUNT = 12
"""Up to here, a number in words may be the writer's own count: "the three options"."""
_NEEDS_STATING = ("money", "share", "points", "clock")


def missing_figures(sentence: str, evidence: Sequence[str]) -> list[str]:
    """The sentence's figures and dates, as written, that the evidence lacks."""
    stated = scan(sentence)
    if not (stated.numbers or stated.dates):
        return []
    held = _Evidence(evidence, stated)
    lacking: list[Date | Number] = [date for date in stated.dates if date.certain and not held.has_date(date)]
    maybe_dates = [date for date in stated.dates if not date.certain and held.has_date(date)]
    for number in stated.numbers:
        in_a_date = any(date.start <= number.start < date.end for date in maybe_dates)
        if not in_a_date and not held.has_number(number):
            lacking.append(number)
    lacking += _overused(stated.numbers, held.numbers) + _overused(stated.dates, held.dates)
    lacking.sort(key=lambda figure: figure.start)
    return list(dict.fromkeys(sentence[figure.start : figure.end].strip() for figure in lacking))


def sole_value(text: str) -> float | None:
    """The one number in a table cell, with its sign and magnitude; None when it has none or several."""
    found = scan(text)
    numbers = [number for number in found.numbers if number.digits and not number.stem]
    if len(numbers) != 1 or not numbers[0].readings or any(date.certain for date in found.dates):
        return None
    readings = numbers[0].readings
    reading = next((r for r in readings if r.scaled and text[numbers[0].end - 1].isupper()), readings[0])
    return None if reading.unit is CLOCK else float(reading.value) * (numbers[0].sign or 1)


class _Evidence:
    def __init__(self, texts: Sequence[str], sentence: Figures) -> None:
        self._in_prose = sentence.convention == "point"
        scans = [scan(text) for text in texts]
        self.dates = [date for found in scans for date in found.dates]
        self.days = [day for date in self.dates for day in date.readings]
        self.numbers = [number for found in scans for number in found.numbers]
        self.rest = "\n".join(found.rest for found in scans)
        # A sentence in a language whose months we do not know shows a date as bare numbers.
        days_as_numbers = sentence.convention == "either" and not sentence.dates
        parts = {day.year for day in self.days} | {day.day for day in self.days if days_as_numbers}
        self.numbers += [_bare(str(part)) for part in parts if part]
        self.numbers += [Number(0, 0, "", (Reading(Fraction(n)),)) for n in roman_numbers(self.rest)]
        self.numbers += [_bare(part) for number in self.numbers for part in _parts(number)]

    @cached_property
    def loose_units(self) -> set[Unit]:
        """Those named apart from any number, as in a table's heading."""
        return {unit for unit in UNITS if mentions(self.rest, unit.spellings)}

    @cached_property
    def all_units(self) -> set[Unit]:
        return self.loose_units.union(*(number.units for number in self.numbers))

    @cached_property
    def loose_scales(self) -> list[int]:
        spelt = [n.readings[0].value for n in self.numbers if not n.digits]
        return [scale for scale, words in SCALES.items() if scale in spelt or mentions(self.rest, words)]

    def has_date(self, date: Date) -> bool:
        return any(self._same_day(stated, held) for stated in date.readings for held in self.days)

    def _same_day(self, stated: Day, held: Day) -> bool:
        if stated.month != held.month or stated.day not in (None, held.day):
            return False
        if stated.year is None or held.year is not None:
            return stated.year in (None, held.year)
        return self.has_number(_bare(str(stated.year)))

    def has_number(self, stated: Number) -> bool:
        if any(self._same_number(stated, held) for held in self.numbers):
            return True
        if stated.stem:
            # A name need not be in the evidence, unless that has its sibling. H1 and H2 are our hypotheses.
            return stated.stem == "h" or not any(held.stem == stated.stem for held in self.numbers)
        if not stated.digits:
            return self._is_mere_wording(stated)
        if any(r.value == 1 and r.unit in self.loose_units for r in stated.readings):
            return True  # "1 year" for "a year".
        parts = _parts(stated) if stated.units == [CLOCK] or "^" in stated.digits else []
        return bool(parts) and all(self.has_number(_bare(part)) for part in parts)

    def _is_mere_wording(self, stated: Number) -> bool:
        value = stated.readings[0].value
        if value < 2:
            return True
        if value > _LARGEST_COUNT or any(unit.kind != "multiple" for unit in stated.units):
            return False
        rivals = (held for held in self.numbers if held.readings and held.readings[0].value >= 2)
        return len(stated.next_word) < 4 or not any(held.next_word == stated.next_word for held in rivals)

    def _same_number(self, stated: Number, held: Number) -> bool:
        if not _same_sign(stated, held) or (stated.period and held.period and stated.period != held.period):
            return False
        may_be_version = stated.version or ("." in stated.digits and not (held.readings or stated.units))
        if may_be_version and held.digits and not any(reading.scaled for reading in held.readings):
            mine, theirs = _components(stated), _components(held)
            is_version = held.version or not held.readings or (stated.series and not held.units)
            if mine == theirs[: len(mine)] and (is_version or mine == theirs):
                return True
            if len(mine) > 1 and len(theirs) > 1 and not held.units:
                return _without_zeros(mine) == _without_zeros(theirs)  # 3.10 is not 3.1.
        if self._in_prose and _lost_its_unit(stated, held):
            return False
        # Only a figure that is plainly the same quantity can be what another was rounded from.
        comparable = (
            held.units or self.loose_units & {*stated.units} if stated.units else not stated.like_a_year
        )
        hedge = stated.hedge if comparable else None
        return any(
            _agree(mine.value, value, hedge, rounded=mine.scaled)
            for mine in stated.readings
            for theirs in held.readings
            for value in self._in_units_of(mine, theirs, held)
        )

    def _in_units_of(self, mine: Reading, theirs: Reading, held: Number) -> Iterator[Fraction]:
        """What the evidence's figure may come to, in the unit of the sentence's."""
        if mine.unit and theirs.unit:
            if mine.unit.dimension == theirs.unit.dimension:
                ratio = theirs.unit.size / mine.unit.size
                yield theirs.value * ratio
                if mine.unit.dimension == "bytes":
                    yield from (
                        theirs.value * Fraction(1024) ** n
                        for n in range(-5, 6)
                        if Fraction(1000) ** n == ratio
                    )
            return
        if mine.unit is PERCENT and not held.digits and theirs.value < 1:
            yield theirs.value * 100
        if (not mine.unit and theirs.unit is not CLOCK) or (mine.unit and self._may_be_in(mine.unit, held)):
            yield theirs.value
            if not theirs.scaled and held.digits and not held.like_a_year:
                yield from (theirs.value * scale for scale in self.loose_scales)

    def _may_be_in(self, unit: Unit, held: Number) -> bool:
        """Whether a number that the evidence gives no unit may have this one."""
        if held.stem or any(own.kind == unit.kind for own in held.units):
            return False
        if unit in self.loose_units:
            return True
        if not held.digits:
            return False
        named = self.all_units if held.next_word else self.loose_units
        return unit.kind not in _NEEDS_STATING and all(other.kind != unit.kind for other in named)


def _overused(stated: Sequence[Date | Number], held: Sequence[Date | Number]) -> list[Date | Number]:
    """Figures repeated where the evidence has another: "from 30 to 30" for "from 10 to 30"."""
    mine, theirs = Counter(map(_identity, stated)), Counter(map(_identity, held))
    displaced = {each.setting for each in held if theirs[_identity(each)] > mine[_identity(each)]}
    return [
        figure
        for figure in stated
        if mine[_identity(figure)] > theirs[_identity(figure)] > 0
        and any(figure.setting)
        and figure.setting in displaced
    ]


def _identity(figure: Date | Number) -> Hashable:
    if isinstance(figure, Date):
        return figure.readings[0].month, figure.readings[0].day
    if figure.digits:
        return figure.digits
    return str(figure.readings[0].value)


def _lost_its_unit(stated: Number, held: Number) -> bool:
    """Whether $5 or 5% has become a plain 5."""
    own = held.readings[0].unit if held.readings else None
    bare = not stated.units and stated.next_word not in ("point", "points", "in")
    return bare and own is not None and own.kind in ("money", "share") and len(held.units) == 1


def _bare(digits: str) -> Number:
    return Number(0, 0, digits, (Reading(Fraction(int(digits))),))


def _parts(number: Number) -> list[str]:
    """What "10:30", "2^31" or "12 100" holds if it is two numbers."""
    return re.findall(r"\d+", number.digits) if re.fullmatch(r"\d+(?:[ :^]\d+)+", number.digits) else []


def _components(number: Number) -> list[str]:
    return re.split("[.,]", number.digits)


def _without_zeros(components: list[str]) -> str:
    return re.sub(r"(\.0+)+$", "", ".".join(components))


def _same_sign(stated: Number, held: Number) -> bool:
    if (stated.sign < 0) == (held.sign < 0):
        return (stated.trend or stated.sign) * (held.trend or held.sign) >= 0 or stated.trend == held.trend
    signed, unsigned = (stated, held) if stated.sign < 0 else (held, stated)
    if unsigned.sign > 0 or unsigned.trend > 0 or not unsigned.may_be_minus:
        return False
    return signed is held or not signed.may_be_minus


def _agree(stated: Fraction, held: Fraction, hedge: Hedge | None, *, rounded: bool) -> bool:
    if stated == held or not (stated and (hedge or rounded)):
        return stated == held
    step = _last_place(stated)
    if hedge == "over":
        return 0 < held - stated < min(step, stated * _BOUND)
    if hedge == "under":
        return 0 < stated - held < min(step, stated * _BOUND)
    if hedge is None:
        # 1.2 million says by its form that it is rounded; 1 million does not.
        return stated >= 10 * step and abs(stated - held) <= step / 2
    if stated > 10 * step and stated / step % 5 == 0:
        step *= 5
    return abs(stated - held) <= min(step / 2, stated * _ABOUT)


def _last_place(value: Fraction) -> Fraction:
    """The place of the last digit that is not zero: 100 for 1,200."""
    step = Fraction(10) ** len(str(int(value)))
    while value % step and step > value / 10**30:
        step /= 10
    return step
