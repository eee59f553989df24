"""Workbooks: stored values rather than their display, so nothing is rounded and dates are ISO."""

import re
from datetime import datetime, time
from io import BytesIO
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from research_core.errors import Unreadable
from research_core.reading.grid import check_size, grid_text

UNCALCULATED = "Some formulas in this workbook have no stored result, and their cells are shown empty."


def read_spreadsheet(content: bytes) -> str:
    parts = []
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        for about in book.sheets_metadata:
            if text := grid_text(_rows(book.get_sheet_by_name(about.name, load_merged_cells=True))):
                hidden = "" if about.visible == SheetVisibleEnum.Visible else " (hidden sheet)"
                parts.append(f"## {about.name}{hidden}\n\n{text}")
    except PasswordError:
        raise Unreadable("The workbook is encrypted and needs a password; send an unlocked copy.") from None
    except CalamineError as error:
        raise Unreadable(f"The workbook is damaged or too large ({str(error)[:120]}).") from None
    if _has_uncalculated_formulas(content):
        parts = [part.replace("\n\n", f"\n\n{UNCALCULATED}\n\n", 1) for part in parts]
    return "\n\n".join(parts)


def _has_uncalculated_formulas(content: bytes) -> bool:
    """As in a workbook that a program wrote and no spreadsheet has yet opened."""
    if not content.startswith(b"PK"):
        return False
    with ZipFile(BytesIO(content)) as package:
        sheets = (package.read(name) for name in package.namelist() if name.startswith("xl/worksheets/"))
        return any(re.search(rb"</f>(?:<v ?/>|<v></v>)?</c>", sheet) for sheet in sheets)


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    check_size(sheet.height * sheet.width)
    rows = [list(map(_cell, row)) for row in sheet.to_python(preserve_errors=True)]
    top, left = sheet.start or (0, 0)
    for (first_row, first_column), (last_row, last_column) in _merged(sheet):
        y, x = first_row - top, first_column - left
        if 0 <= y < len(rows) and 0 <= x < len(rows[y]) and not _is_number(rows[y][x]):
            # A merged label belongs to each of its cells; a merged amount must still count once.
            for row in rows[y : last_row - top + 1]:
                for column in range(x, min(last_column - left + 1, len(row))):
                    row[column] = rows[y][x]
    return rows


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except CalamineError:  # OpenDocument files do not give them.
        return []


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < 1e15 else str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
