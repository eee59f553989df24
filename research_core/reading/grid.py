"""Finds the tables in rows of cells as people lay them out: under titles, above notes, with gaps."""

import re
from collections.abc import Iterable
from itertools import compress, zip_longest

from research_core.errors import Unreadable
from research_core.reading.limits import MAX_CELLS
from research_core.reading.parsed import one_line, table
from research_core.tables.values import MISSING

Row = list[str]
LOOK_AHEAD = 50

_FIGURE = re.compile(r"[-−+($€£¥₽ ]*\d[\d\s.,'’/:T-]*[%)$€£¥₽ ]*")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}")
_NOTE = re.compile(r"[#*†]|[^:：]{2,30}[:：]|(?:\S+ ){4}|.*\b\d+ rows?\b")


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Unreadable(f"The table has more than the limit of {MAX_CELLS:,} cells.")


def names_columns(row: Row) -> bool:
    """Whether a row could be a header: it holds no figures, or only periods side by side."""
    figures = [cell for cell in row if _FIGURE.fullmatch(cell)]
    periods = len(figures) > 1 and all(map(_YEAR.fullmatch, figures))
    return not figures or periods


def has_header(rows: list[Row]) -> bool:
    """A lone year is a name too, when what stands under it is not a year."""
    below = rows[1] if len(rows) > 1 else []
    pairs = zip_longest(rows[0], below, fillvalue="")
    return names_columns([name for name, cell in pairs if not _YEAR.fullmatch(name) or _YEAR.fullmatch(cell)])


def grid_text(rows: Iterable[Row]) -> str:
    groups: list[list[Row]] = [[]]
    for row in rows:
        row = [cell.strip() for cell in row]
        if any(row):
            groups[-1].append(row)
        elif groups[-1]:
            groups.append([])
    regions: list[list[Row]] = []
    for group in filter(None, groups):
        if regions and not _starts_table(group, regions[-1]):
            regions[-1] += group
        else:
            regions.append(group)
    return "\n\n".join(part for region in regions for part in _region(region))


def _filled(row: Row) -> int:
    """A title merged across the row counts as one cell."""
    cells = list(filter(None, row))
    return 1 if len(set(cells)) == 1 and not _FIGURE.fullmatch(cells[0]) else len(cells)


def _starts_table(group: list[Row], above: list[Row]) -> bool:
    """After an empty row: a row of names over a column that held figures, or with no figures above."""
    first = next((row for row in group[:-1] if _filled(row) > 1), None)
    if first is None or not names_columns(first) or len(above) < 2:
        return False
    return any(
        _FIGURE.fullmatch(old) and len(new) > 3 and not _FIGURE.fullmatch(new)
        for old, new in zip(above[-1], first, strict=False)
    ) and not names_columns(group[-1])


def _region(rows: list[Row]) -> list[str]:
    usual = max(map(_filled, rows[:LOOK_AHEAD]))
    if usual == 1 and len(rows) < 4 and all(map(names_columns, rows)):
        return list(map(_line, rows))
    start = 0
    while start + 1 < len(rows) and _is_title(rows[start], rows[start + 1], usual):
        start += 1
    end = len(rows)
    while end > start + 2 and usual > 1 and _filled(rows[end - 1]) == 1 and _NOTE.match(_line(rows[end - 1])):
        end -= 1
    return [*map(_line, rows[:start]), _table(rows[start:end]), *map(_line, rows[end:])]


def _is_title(row: Row, below: Row, usual: int) -> bool:
    filled = _filled(row)
    if filled == 1:
        return usual > 2 or (usual == 2 and (names_columns(below) or bool(row[0])))
    labelled = filled == 2 and (next(filter(None, row)).endswith(":") or not names_columns(row))
    sparse = filled < usual and bool(row[0]) and not any(row[filled:])
    return row[0].startswith("# ") or (sparse and (labelled or 2 * filled <= usual or names_columns(below)))


def _line(row: Row) -> str:
    return one_line(" ".join(dict.fromkeys(row)))


def _table(rows: list[Row]) -> str:
    width = max(map(len, rows))
    check_size(width * len(rows))
    rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    used = [any(row[column] for row in rows) for column in range(width)]
    if not all(used):
        rows = [list(compress(row, used)) for row in rows]
    if len(rows) > 2 and _two_headers(*rows[:3]):
        above = ""
        for column, (group, name) in enumerate(zip(rows[0], rows[1], strict=True)):
            above = group or above
            rows[1][column] = " ".join(dict.fromkeys(filter(None, (above, name))))
        del rows[0]
    if len(rows) > 2 and _gives_units(*rows[:3]):
        units = [unit.strip("()[]-") for unit in rows.pop(1)]
        rows[0] = [f"{name} ({unit})" if unit else name for name, unit in zip(rows[0], units, strict=True)]
    header = rows[0]
    if not has_header(rows):
        return table(rows, header=False)
    return table([header, *(row for row in rows[1:] if row != header)])


def _gives_units(names: Row, units: Row, values: Row) -> bool:
    """Short words that stand only over figures."""
    given = [(unit, value) for unit, value in zip(units, values, strict=True) if unit.lower() not in MISSING]
    fitting = bool(given) and all(len(unit) < 12 and _FIGURE.fullmatch(value) for unit, value in given)
    return fitting and names_columns(names) and names_columns(units)


def _two_headers(first: Row, second: Row, third: Row) -> bool:
    grouped = len(set(filter(None, first[1:]))) < len(first) - 1
    return (
        grouped
        and all(second[1:])
        and names_columns(first)
        and names_columns(second)
        and not names_columns(third)
    )
