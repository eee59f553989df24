"""Slides, and the text and shapes on them."""

from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from itertools import count, groupby
from typing import Any

from lxml import etree
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.packuri import PackURI
from pptx.oxml.ns import qn
from pptx.util import Pt

from research_core.report.design import Design
from research_core.report.elements import Layout, Line, Run, Source, plain
from research_core.report.slides import fit, theme
from research_core.report.text import shorten

SOURCES_LINE = "Sources on this slide"
_THEME_COLOURS = {
    "ink": MSO_THEME_COLOR.TEXT_1,
    "muted": MSO_THEME_COLOR.TEXT_2,
    "paper": MSO_THEME_COLOR.BACKGROUND_1,
    "tint": MSO_THEME_COLOR.BACKGROUND_2,
    "accent": MSO_THEME_COLOR.ACCENT_1,
    "caution": MSO_THEME_COLOR.ACCENT_2,
}
_STYLE_COLOURS = {"cite": "accent", "label": "accent", "caution": "caution", "aside": "muted"}
_TITLE_SIZES = (26, 22, 18, 13)
_FOOT_SIZE = 10


class Deck:
    def __init__(self, layout: Layout, design: Design) -> None:
        self.layout = layout
        self.presentation = theme.new_presentation(design, layout.right_to_left)
        self._colours = design.colours()
        self._code_font = theme.fonts(design)["code"]
        self._last_heading = ""
        # The library walks the whole package to name each new part, which takes quadratic time.
        counters: dict[str, Any] = defaultdict(lambda: count(2))  # the template has a theme1
        self.presentation.part.package.next_partname = lambda name: PackURI(name % next(counters[name]))

    def slide(self, kind: int, heading: str, lines: Iterable[Line] = (), aside: str = "") -> Any:
        """A titled slide that names the sources these lines cite, with their quotes in its notes."""
        pattern = self.presentation.slide_layouts[kind]
        slide = self.presentation.slides.add_slide(pattern)
        # The library copies every placeholder but the last, the slide's number.
        number = deepcopy(list(pattern.placeholders)[-1].element)
        next(number.iter(qn("p:cNvPr"))).set("id", "9")
        slide.element.cSld.spTree.append(number)

        repeated = heading and heading == self._last_heading
        self._last_heading = heading
        aside = aside or (self.layout.words["continued"] if repeated else "")
        title = [Run(heading), *([Run(f"  · {aside}", "aside")] if aside else [])]
        self.fitted(slide.shapes.title, title, _TITLE_SIZES, bold=True)
        slide.shapes.title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
        marks = (run for line in lines for run in line if run.style == "cite" and run.source)
        if cites := list(dict.fromkeys(marks)):
            self._name_sources(slide, cites)
            slide.notes_slide.notes_text_frame.text = _notes(cites)
        return slide

    def fitted(
        self, shape: Any, line: Line, sizes: tuple[int, ...], bold: bool = False, **style: Any
    ) -> None:
        """The line as large as the shape allows, and shortened if even the smallest size overflows."""
        width, room = shape.width.pt * (0.92 if bold else 1), shape.height.pt
        size = fit.largest_size(line, width, room, sizes)
        first, *rest = fit.cut(line, width, room, size)
        self.write(shape.text_frame, [[*first[:-1], Run("…")] if rest else first], size, **style)

    def write(
        self,
        frame: Any,
        lines: list[Line],
        size: float,
        *,
        colour: str = "",
        bold: bool = False,
        centred: bool = False,
        bullets: bool = False,
        first_number: int = 0,
    ) -> None:
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        for i, line in enumerate(lines):
            paragraph = frame.add_paragraph() if i else frame.paragraphs[0]
            paragraph.line_spacing = Pt(size * fit.LEADING)
            paragraph.space_before = Pt(size * fit.PARAGRAPH_GAP if i else 0)
            mirrored = self.layout.right_to_left and not all(run.style in ("code", "cite") for run in line)
            paragraph.alignment = (
                PP_ALIGN.CENTER if centred else PP_ALIGN.RIGHT if mirrored else PP_ALIGN.LEFT
            )
            properties = paragraph._p.get_or_add_pPr()
            properties.set("rtl", str(int(mirrored)))
            if first_number:
                properties.attrib.update({"marL": str(Pt(36)), "indent": str(-Pt(36))})
                etree.SubElement(
                    properties, qn("a:buAutoNum"), type="arabicPeriod", startAt=str(first_number)
                )
            elif not bullets:
                properties.attrib.update({"marL": "0", "indent": "0"})
                etree.SubElement(properties, qn("a:buNone"))
            for (style, link), runs in groupby(line, key=_look):
                self._add_run(paragraph, plain(list(runs)), style, link, size, colour, bold)
            if not line:
                etree.SubElement(paragraph._p, qn("a:endParaRPr"), sz=str(int(size * 100)))

    def textbox(self, slide: Any, *box: float) -> Any:
        shape = slide.shapes.add_textbox(*self.place(*box))
        theme.set_margins(shape.text_frame, 0)
        return shape

    def shape(self, slide: Any, colour: str, *box: float, form: MSO_SHAPE = MSO_SHAPE.RECTANGLE) -> Any:
        shape = slide.shapes.add_shape(form, *self.place(*box))
        shape.element.remove(shape.element.find(qn("p:style")))
        self.paint(shape.fill, colour)
        theme.set_margins(shape.text_frame, 0)
        return shape

    def place(self, *box: float) -> list[Pt]:
        return theme.place(self.layout.right_to_left, *box)

    def in_reading_order(self, columns: Iterable[Any]) -> list[Any]:
        return list(columns)[:: -1 if self.layout.right_to_left else 1]

    def paint(self, fill: Any, colour: str) -> None:
        fill.solid()
        if colour in _THEME_COLOURS:
            fill.fore_color.theme_color = _THEME_COLOURS[colour]
        else:
            fill.fore_color.rgb = RGBColor.from_string(self._colours[colour][1:])  # type: ignore[no-untyped-call]

    def _add_run(
        self, paragraph: Any, text: str, style: str, link: str, size: float, colour: str, bold: bool
    ) -> None:
        colour = _STYLE_COLOURS.get(style, colour)
        for i, row in enumerate(text.split("\n")):
            if i:
                paragraph.add_line_break()
            run = paragraph.add_run()
            run.text = row
            font = run.font
            font.size = Pt(
                size if style in ("plain", "code", "label") else round(max(size * 0.62, min(size, 11)))
            )
            font._element.set("lang", self.layout.language)
            if bold or style in ("aside", "label"):
                font.bold = style != "aside"
            if colour:
                self.paint(font.fill, colour)
            if style == "code":
                font.name = self._code_font
            if link:
                run.hyperlink.address = link

    def _name_sources(self, slide: Any, cites: list[Run]) -> None:
        sources = _sources(cites)
        each = max(220 // len(sources), 24)
        names = "   ".join(f"{source.mark} {shorten(source.title, each)}" for source in sources)
        box = self.textbox(slide, theme.LEFT, theme.FOOT_TOP, theme.FOOT_WIDTH, theme.FOOT_HEIGHT)
        box.name, box.text_frame.vertical_anchor = SOURCES_LINE, MSO_ANCHOR.MIDDLE
        self.fitted(box, [Run(names)], (_FOOT_SIZE,), colour="muted")


def _look(run: Run) -> tuple[str, str]:
    """Slides underline every link, so a source's site is linked and its small number is not."""
    return run.style, "" if run.style == "cite" else run.link


def _sources(cites: list[Run]) -> list[Source]:
    return sorted({run.source for run in cites if run.source}, key=lambda source: source.n)


def _notes(cites: list[Run]) -> str:
    rows: list[str] = []
    for source in _sources(cites):
        rows += [f"{source.mark} {source.title}", source.details, *filter(None, [source.link])]
        excerpts = (excerpt for run in cites if run.source == source for excerpt in run.excerpts)
        for excerpt in dict.fromkeys(excerpts):
            rows.append(f"“{excerpt.text}” ({', '.join(filter(None, [excerpt.label, excerpt.page]))})")
        rows.append("")
    return "\n".join(rows).strip()
