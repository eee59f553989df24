"""CSV and its relatives."""

import csv
import re
from collections import Counter
from io import StringIO

from research_core.errors import Unreadable
from research_core.reading.grid import Row, check_size, grid_text
from research_core.reading.limits import MAX_CHARACTERS

DELIMITERS = "\t;|,"
"""In order of preference: a comma is the likeliest to be part of a value."""
SAMPLE_CHARACTERS = 50_000

csv.field_size_limit(MAX_CHARACTERS)


def read_csv(text: str) -> str:
    if stated := re.match(r'"?sep=(.)"?\n', text):
        return _read(text[stated.end() :], stated[1])
    delimiter = max(DELIMITERS, key=lambda delimiter: _fit(_sample(text, delimiter)))
    return _read(text, "\t" if delimiter == "," and _one_column_of_amounts(text) else delimiter)


def table_in(text: str) -> str | None:
    """A table saved as plain text; none unless nearly every line has the same number of cells."""
    for delimiter in DELIMITERS:
        rows = _sample(text, delimiter)
        prose = delimiter in ",;" and text.count(delimiter + " ") > text.count(delimiter) / 2
        edged = sum(not row[0] or not row[-1] for row in rows) > len(rows) / 2  # Indented text, or code.
        if len(rows) > 2 and _fit(rows) >= 0.8 and not prose and not edged:
            try:
                return _read(text, delimiter)
            except Unreadable:
                return None
    return None


def _sample(text: str, delimiter: str) -> list[Row]:
    rows = csv.reader(StringIO(text[:SAMPLE_CHARACTERS]), delimiter=delimiter, skipinitialspace=True)
    return [row for row in rows if any(row)]


def _fit(rows: list[Row]) -> float:
    """The share of rows that have the commonest width, less that of unsplit rows in the midst of those."""
    widths = [len(row) for row in rows]
    if max(widths, default=0) < 2:
        return 0
    usual, count = Counter(width for width in widths if width > 1).most_common(1)[0]
    inside = widths[widths.index(usual) : len(widths) - widths[::-1].index(usual)]
    return max(count - inside.count(1), 1) / len(rows)


def _one_column_of_amounts(text: str) -> bool:
    name, *lines = text[:SAMPLE_CHARACTERS].strip().split("\n")[:100]
    return "," not in name and all(re.fullmatch(r"(?:-?[\d. ]+(?:,\d+)?)?", line) for line in lines)


def _read(text: str, delimiter: str) -> str:
    check_size(text.count(delimiter) + text.count("\n"))
    reader = csv.reader(StringIO(text + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    rows, line, opened = [], 0, 0
    for row in reader:
        rows.append(row)
        opened, line = line + 1, reader.line_num
    # The reader takes a quote that is never closed as running to the end, and so swallows our mark.
    if rows.pop() != ["\0"]:
        raise Unreadable(f"A quotation mark on line {opened} is never closed; close it or remove it.")
    return grid_text(rows)
