"""Finds the `|` tables in a text, and says what each holds."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256

from research_core.tables.columns import Column, typed_columns

SHOWN_ROWS = 5
SHOWN_COLUMNS = 60
SHOWN_VALUES = 12
SHOWN_CHARACTERS = 60

_TABLE_OR_CODE = re.compile(
    r"^(`{3,}+)[^`\n]*\n(?s:.*?)(?:^\1`*$|\Z)|(?P<table>(?:^\|.*\|$\n?)++)", re.MULTILINE
)
_RULE = re.compile(r"\|[-:| ]*---[-:| ]*")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|insgesamt|totale"
    r"|итого|всего|合计|总计|小计|合計)(?: ?\(.*\))?:?"
)


@dataclass
class DataTable:
    caption: str
    """The lines just above it, which often give its subject and unit."""
    columns: list[Column]
    notes: list[str]
    digest: str

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values)


def tables_of(text: str) -> list[DataTable]:
    tables = []
    for found in _TABLE_OR_CODE.finditer(text):
        if found["table"]:
            above = text[max(found.start() - 300, 0) : found.start()].rpartition("|\n")[2]
            caption = " / ".join([line.lstrip("# ") for line in above.split("\n") if line][-3:])
            if table := _table(found["table"].rstrip("\n"), caption):
                tables.append(table)
    return tables


def describe(table: DataTable, rows: int = SHOWN_ROWS) -> str:
    """Columns, types, row count, anything doubtful, and the first rows."""
    columns = table.columns[:SHOWN_COLUMNS]
    lines = [f"Under: {table.caption}"] if table.caption else []
    lines += [f"{table.row_count} rows, {len(table.columns)} columns.", *map(_about, columns), *table.notes]
    lines.append("First rows:" if rows < table.row_count else "Rows:")
    lines += [
        _json([_short(column.values[n]) for column in columns]) for n in range(min(rows, table.row_count))
    ]
    return "\n".join(lines)


def _table(source: str, caption: str) -> DataTable | None:
    lines = source.split("\n")
    named = len(lines) > 1 and bool(_RULE.fullmatch(lines[1]))
    rows = [_cells(line) for n, line in enumerate(lines) if not (named and n == 1)]
    header = rows.pop(0) if named else []
    rows = [row for row in rows if any(row) and row != header]
    if not rows:
        return None
    notes = [] if named else ["The table has no header row, so its columns are numbered."]
    totals = [n for n, row in enumerate(rows) if _TOTAL.fullmatch(row[0] or next(filter(None, row)))]
    if len(rows) > 2 and len(rows) - 1 in totals:
        totals.pop()
        notes.append(f"The last row looks like a total and is left out: {_json(rows.pop()[:SHOWN_COLUMNS])}.")
    if totals:
        notes.append(
            f"These rows look like totals and are kept: {', '.join(str(n + 1) for n in totals[:20])}."
        )
    width = max(len(header), *map(len, rows))
    rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    if header and not (header + [""] * width)[width - 1]:
        stray = next((n for n, row in enumerate(rows, 1) if row[-1]), None)
        if stray:
            notes.append(f"Row {stray} has more cells than the header has names; its values may be shifted.")
    digest = sha256(source.encode(errors="replace")).hexdigest()[:16]
    return DataTable(caption, typed_columns(_names(header, width), rows), notes, digest)


def _cells(line: str) -> list[str]:
    if "\\" in line:
        return [cell.strip().replace(r"\|", "|") for cell in _CELL_EDGE.split(line)[1:-1]]
    return list(map(str.strip, line[1:-1].split("|")))


def _names(header: list[str], width: int) -> list[str]:
    names = [name or f"column {n}" for n, name in enumerate((header + [""] * width)[:width], 1)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} (column {n})" for n, name in enumerate(names, 1)]


def _about(column: Column) -> str:
    facts: list[str] = [column.kind]
    if column.unit:
        facts.append(f"in {column.unit}" if column.kind == "number" else column.unit)
    if empty := column.values.count(None):
        facts.append(f"{empty} empty")
    if column.note:
        facts.append(f"NOT CONVERTED, {column.note}")
    elif (
        column.kind == "text" and len(distinct := dict.fromkeys(filter(None, column.values))) <= SHOWN_VALUES
    ):
        facts.append(f"values {_json(list(map(_short, distinct)))}")
    return f"- {_json(column.name)}: {', '.join(facts)}"


def _short(value: object) -> object:
    if isinstance(value, str) and len(value) > SHOWN_CHARACTERS:
        return value[:SHOWN_CHARACTERS] + "…"
    return value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
