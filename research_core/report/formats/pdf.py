"""A PDF, typeset by Typst. The report reaches the template as JSON, so nothing in it is ever markup."""

import json
import re
import threading
from functools import cache
from pathlib import Path
from typing import Any

import pypdfium2
import typst

from research_core.catalogue import base_language
from research_core.report import elements as e
from research_core.report.check import Arrived, Unfit
from research_core.report.design import Design

_TEMPLATE = Path(__file__).parent.parent / "templates" / "report.typ"
_MOST_COLUMNS = 7
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")
_PDFIUM = threading.Lock()  # PDFium crashes when two threads use it at once.
# Typst carries Libertinus Serif and DejaVu Sans Mono, so each list ends in a font that is there.
_SANS = ["Inter", "Noto Sans", "Helvetica Neue", "Segoe UI", "Arial", "Liberation Sans", "Libertinus Serif"]
_SERIF = ["Libertinus Serif"]
_MONO = ["DejaVu Sans Mono"]
# One Han character is drawn differently in each of these places.
_HAN = {
    "SC": ["PingFang SC", "Microsoft YaHei"],
    "TC": ["PingFang TC", "Microsoft JhengHei"],
    "JP": ["Hiragino Sans", "Yu Gothic"],
    "KR": ["Apple SD Gothic Neo", "Malgun Gothic"],
}


def write(layout: e.Layout, design: Design) -> bytes:
    fonts = design.fonts(_SANS, _SERIF, _MONO)
    fonts["body"] += _other_scripts(layout.language, serif=design.serif != "none")
    fonts["heading"] += _other_scripts(layout.language, serif=design.serif == "all")
    fonts["code"] += _other_scripts(layout.language, serif=False)
    logo = design.read_logo()
    data = {
        "layout": layout,
        "language": base_language(layout.language),
        "fonts": fonts,
        "colours": design.colours(),
        "page_size": design.page_size,
        "logo": logo and list(logo.png),
    }
    try:
        # Under PDF/A a character that no font has is an error; otherwise it is silently a box.
        content = typst.compile(
            _TEMPLATE,
            font_paths=_installed_fonts(design.font_folder),
            sys_inputs={"data": json.dumps(data, default=_fields, ensure_ascii=False)},
            pdf_standards=["a-2b"],
        )
    except typst.TypstError as error:
        raise Unfit("no_font" if "could not be displayed" in error.diagnostic else "incomplete") from error
    assert isinstance(content, bytes)
    return content


def read_back(content: bytes) -> Arrived:
    with _PDFIUM, pypdfium2.PdfDocument(content) as pdf:
        headings = [bookmark.get_title() for bookmark in pdf.get_toc()]
        text = "\n".join(page.get_textpage().get_text_bounded() for page in pdf)
    if _RIGHT_TO_LEFT.search(text):
        # On such lines PDFium mirrors brackets, and may move one of a pair away.
        text = re.sub(r"(?<=[\[\]]) ?(\d+)|(\d+)(?= ?\[)", r"[\1\2]", text)
    return Arrived(headings, text)


def _fields(value: object) -> dict[str, Any]:
    match value:
        case e.Run():
            return {"text": value.text, "style": value.style, "link": value.link}
        case e.Grid():
            return {"kind": value.kind, "panels": [vars(panel) for panel in value.panels(_MOST_COLUMNS)]}
        case _:
            return vars(value)


def _other_scripts(language: str, serif: bool) -> list[str]:
    traditional = re.search(r"-(hant|tw|hk|mo)\b", language, re.IGNORECASE)
    place = {"ja": "JP", "ko": "KR"}.get(base_language(language), "TC" if traditional else "SC")
    sans = [f"Noto Sans CJK {place}", *_HAN[place], "Noto Sans Arabic", "Noto Sans Hebrew"]
    return [f"Noto Serif CJK {place}", "Noto Naskh Arabic", *sans] if serif else sans


@cache
def _installed_fonts(folder: Path | None) -> typst.Fonts:
    return typst.Fonts(font_paths=[folder] if folder else [])
