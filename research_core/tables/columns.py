"""Gives each column one type. What could be read in two ways stays text, with a note that says so."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from research_core.tables.values import MISSING, Reading, read_date, read_number

Kind = Literal["number", "date", "text"]
Value = int | float | str | None
Readings = dict[str, Reading]

SAMPLE = 200
_NAMES_A_DAY = re.compile("(?i)date|day|datum|fecha|дата|日期|日付")
_SERIAL_DAY = re.compile(r"[2-5]\d{4}(?:[.,]\d+)?")
_KINDS: dict[Kind, tuple[Callable[[str, str], Reading | None], tuple[str, str]]] = {
    "date": (read_date, ("day", "month")),
    "number": (read_number, (".", ",")),
}


@dataclass
class Column:
    name: str
    kind: Kind
    values: list[Value]
    unit: str = ""
    note: str = ""


class _Cells:
    """A column's text, and each way in which all of it can be read."""

    def __init__(self, name: str, cells: Sequence[str]) -> None:
        self.name = name
        self.cells = cells
        self.distinct = [cell for cell in dict.fromkeys(cells) if cell.lower() not in MISSING]
        self.kind: Kind = "text"
        self.ways: dict[str, Readings] = {}
        for kind, (read, conventions) in _KINDS.items():
            self.ways = {way: found for way in conventions if (found := self._read_all(read, way))}
            if self.ways:
                self.kind = kind
                break

    def _read_all(self, read: Callable[[str, str], Reading | None], convention: str) -> Readings:
        readings = {}
        for cell in self.distinct:
            if (reading := read(cell, convention)) is None:
                return {}
            readings[cell] = reading
        return readings

    def column(self, proven: set[str]) -> Column:
        """`proven` holds the conventions that other columns can only be in."""
        if not self.ways:
            return self._as_text(self._stray())
        ways = [readings for way, readings in self.ways.items() if way in proven] or list(self.ways.values())
        one, other = ways[0], ways[-1]
        if (cell := next((cell for cell in one if one[cell] != other[cell]), None)) is not None:
            return self._as_text(
                f"ambiguous: {self._place(cell)} may mean {one[cell].value} or {other[cell].value}"
            )
        units = {reading.unit: cell for cell, reading in one.items()}
        if len(units) > 1 and self.kind == "number":
            return self._as_text(
                "its units differ: " + " and ".join(map(self._place, list(units.values())[:2]))
            )
        values: list[Value] = [one[cell].value if cell in one else None for cell in self.cells]
        serial = _NAMES_A_DAY.search(self.name) and all(_SERIAL_DAY.fullmatch(cell) for cell in one)
        note = "these look like a spreadsheet's dates, counted in days from 1899-12-30" if serial else ""
        return Column(self.name, self.kind, values, max(units), note)

    def _as_text(self, why: str) -> Column:
        return Column(self.name, "text", [cell or None for cell in self.cells], note=why)

    def _stray(self) -> str:
        """Why a column that looks like numbers or dates is not."""
        sample = self.distinct[:SAMPLE]
        for kind, (read, conventions) in _KINDS.items():
            counts = {way: sum(read(cell, way) is not None for cell in sample) for way in conventions}
            likely = max(counts, key=counts.__getitem__)
            if counts[likely] and 2 * counts[likely] >= len(sample):
                stray = next(cell for cell in self.distinct if read(cell, likely) is None)
                return f"{self._place(stray)} is not a {kind} like the others"
        return ""

    def _place(self, cell: str) -> str:
        return f"{cell[:40]!r} in row {self.cells.index(cell) + 1}"


def typed_columns(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    columns = [_Cells(name, [row[n] for row in rows]) for n, name in enumerate(names)]
    proven = {way for column in columns if len(column.ways) == 1 for way in column.ways}
    return [column.column(proven) for column in columns]
