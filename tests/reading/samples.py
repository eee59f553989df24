"""Small files of each kind, made as the tests run."""

from io import BytesIO

import xlsxwriter

from research_core.reading.formats import parse

PROSE = (
    "The harbour authority opened the new lock in spring, after six years of building work and two changes "
    "of contractor, and the first ship passed through it on the same afternoon. "
)


def read(content: str | bytes, name: str = "page.html", content_type: str = ""):
    return parse(content.encode() if isinstance(content, str) else content, name, content_type)


def page(body: str, head: str = "<title>A page</title>") -> str:
    return f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"


def pdf(*streams: str, trailer: str = "", encoding: str = "") -> bytes:
    """One page for each stream of text operators. PDFium rebuilds the missing cross-reference table."""
    font = f"<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica{encoding}>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(streams)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(streams)}/Kids[{kids}]>>"]
    for n, stream in enumerate(streams):
        drawn = f"BT /F1 11 Tf 14 TL 50 750 Td {stream} ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}/Contents {4 + 2 * n} 0 R>>"
        )
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def lines(*texts: str) -> str:
    return " ".join(f"({text}) Tj T*" for text in texts)


def workbook(rows, merges=()) -> bytes:
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy", "in_memory": True}) as book:
        sheet = book.add_worksheet("Sales")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        for cells, value in merges:
            sheet.merge_range(cells, value)
    return content.getvalue()


def saved(document) -> bytes:
    content = BytesIO()
    document.save(content)
    return content.getvalue()
