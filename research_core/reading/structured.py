"""JSON and JSON Lines: lists of records become tables, and other values `path: value` lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from research_core.reading.grid import check_size
from research_core.reading.parsed import one_line, table

LONGEST_CELL = 500

_STRING_OR_SLIP = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s*+[\]}])""")
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def json_in(text: str) -> str | None:
    """None when the text is not JSON. Numbers keep their spelling."""
    if not (value := _decoded(text.strip())):
        return None
    lines, tables = [], []
    for path, part in _leaves(value, ""):
        if grid := _grid(part):
            tables.append(f"## {path}\n\n{grid}" if path else grid)
        else:
            lines.append(f"{path}: {_plain(part)}" if path else _plain(part))
    return "\n\n".join(filter(None, ["\n".join(lines), *tables]))


def _decoded(text: str) -> Any:
    if not text.startswith(("{", "[", "//", "/*")):
        return None
    with suppress(ValueError):
        return _DECODER.decode(text)
    with suppress(ValueError):
        return [_DECODER.decode(line) for line in text.split("\n") if line.strip()]
    with suppress(ValueError):  # Written by hand, with comments or trailing commas.
        return _DECODER.decode(_STRING_OR_SLIP.sub(r"\1", text))
    return None


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _leaves(part, f"{path}.{one_line(key)}" if path else one_line(key))
    elif isinstance(value, list) and not _is_flat(value) and not _is_table(value):
        for number, part in enumerate(value):
            yield from _leaves(part, f"{path}[{number}]")
    else:
        yield path, value


def _is_flat(values: list[Any]) -> bool:
    return not any(isinstance(value, dict | list) for value in values)


def _is_table(values: list[Any]) -> bool:
    """Records with long texts are articles, better read as sentences than as rows."""
    if all(isinstance(row, list) and _is_flat(row) for row in values):
        return True
    return all(isinstance(row, dict) for row in values) and not any(
        len(_plain(cell)) > LONGEST_CELL for row in values[:20] for _, cell in _leaves(row, "")
    )


def _grid(value: Any) -> str:
    if not isinstance(value, list) or _is_flat(value):
        return ""
    if isinstance(value[0], list):
        rows = [list(map(_plain, row)) for row in value]
        return table(rows, header=all(cell[:1].isalpha() for cell in rows[0]))
    records = [dict(_leaves(record, "")) for record in value if record]
    names = list(dict.fromkeys(name for record in records for name in record))
    check_size(len(names) * len(records))
    return table([names, *([_plain(record.get(name)) for name in names] for record in records)])


def _plain(value: Any) -> str:
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, list):
        return "; ".join(map(_plain, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(part)}" for key, part in value.items())
    return "" if value is None else json.dumps(value)
