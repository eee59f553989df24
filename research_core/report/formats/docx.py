"""A Word document, made of real styles, lists and tables so that it can be edited."""

import io
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt

from research_core.report.check import Arrived
from research_core.report.design import Design
from research_core.report.elements import Layout
from research_core.report.templating import fill
from research_core.report.text import shorten

# In twentieths of a point.
_PAGES = {"a4": (11906, 16838), "us-letter": (12240, 15840)}
_MARGIN = 1418
_MOST_COLUMNS = 7


def write(layout: Layout, design: Design) -> bytes:
    document = docx.Document()
    section = document.sections[0]
    width, height = _PAGES[design.page_size]
    section.page_width, section.page_height = Pt(width / 20), Pt(height / 20)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(_MARGIN / 20)
    if logo := design.read_logo():
        section.different_first_page_header_footer = True
        run = section.first_page_header.paragraphs[0].add_run()
        run.add_picture(io.BytesIO(logo.png), height=Pt(min(28, 200 / logo.aspect)))

    fonts = design.fonts(["Arial"], ["Cambria"], ["Consolas"])
    numbered_lists: list[int] = []
    values = {
        "layout": layout,
        "namespaces": nsdecls("w", "r"),
        "width": width - 2 * _MARGIN,
        "most_columns": _MOST_COLUMNS,
        "font": {use: names[0] for use, names in fonts.items()},
        # Word prints no page colour.
        "c": {name: colour[1:] for name, colour in design.on_paper().colours().items()},
        "relate": lambda link: document.part.relate_to(link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True),
        "numbered_lists": numbered_lists,
    }
    document.element.body[:0] = list(parse_xml(fill("word_body.xml", **values)))
    parts: dict[str, Any] = {
        "word_styles.xml": document.styles.element,
        "word_numbering.xml": document.part.numbering_part.element,
        "word_footer.xml": section.footer.part.element,
        "word_settings.xml": document.settings.element,
    }
    for template, element in parts.items():
        element[:] = list(parse_xml(fill(template, **values)))

    properties = document.core_properties
    properties.title, properties.author, properties.comments = shorten(layout.title, 250), "Footnote", ""
    properties.created = properties.modified = datetime.now(UTC)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def read_back(content: bytes) -> Arrived:
    body = docx.Document(io.BytesIO(content)).element.body
    headings = body.xpath("w:p[w:pPr/w:pStyle/@w:val='Heading1']")
    return Arrived([_text([heading]) for heading in headings], _text(body.iter(qn("w:p"))))


def _text(paragraphs: Iterable[Any]) -> str:
    return "\n".join("".join(text.text or "" for text in p.iter(qn("w:t"))) for p in paragraphs)
