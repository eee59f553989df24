"""Slides: one finding each, citations on the slide and quotes in its notes."""

import io
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import pptx
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR
from pptx.oxml.ns import qn

from research_core.report import elements as e
from research_core.report.check import Arrived
from research_core.report.design import Design
from research_core.report.slides import figures, fit
from research_core.report.slides.deck import SOURCES_LINE, Deck
from research_core.report.slides.theme import BARE, COVER, HEIGHT, LEFT, TEXT, TOP, WIDTH, points
from research_core.report.text import shorten

_INDENT = 36
_BODY_SIZES = (24, 22, 20)


def write(layout: e.Layout, design: Design) -> bytes:
    deck = Deck(layout, design)
    _cover(deck, layout)
    for part in layout.parts:
        if not part.elements:
            deck.slide(BARE, part.heading)
        for running_text, elements in groupby(part.elements, key=_is_running_text):
            if running_text:
                lines = [line for element in elements for line in _statements(element)]
                _text(deck, part.heading, lines, _BODY_SIZES, bullets=len(lines) > 1)
            else:
                for element in elements:
                    _draw(deck, part.heading, element)
    properties = deck.presentation.core_properties
    properties.title, properties.comments = shorten(layout.title, 250), ""
    properties.author = properties.last_modified_by = "Footnote"
    properties.created = properties.modified = datetime.now(UTC)
    file = io.BytesIO()
    deck.presentation.save(file)
    return file.getvalue()


def read_back(content: bytes) -> Arrived:
    headings: list[str] = []
    texts: list[str] = []
    for slide in pptx.Presentation(io.BytesIO(content)).slides:
        shapes: list[Any] = list(slide.shapes)
        headings += [run.text for run in shapes[0].text_frame.paragraphs[0].runs[:1]]
        for shape in shapes:
            if shape.name != SOURCES_LINE:
                root = shape.chart.element if shape.has_chart else shape.element
                texts += [text.text or "" for text in root.iter(qn("a:t"))]
    return Arrived(headings, "\n".join(texts))


def _cover(deck: Deck, layout: e.Layout) -> None:
    slide = deck.presentation.slides.add_slide(deck.presentation.slide_layouts[COVER])
    title, subtitle = slide.placeholders
    deck.fitted(title, [e.Run(layout.title)], (40, 32, 26, 18), bold=True, colour="paper")
    title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    deck.fitted(subtitle, [e.Run(layout.byline)], (18, 13), colour="paper")
    notices = [[e.Run(notice)] for notice in layout.notices]
    needed = fit.stack_height(notices, WIDTH - 28, 13) + 22
    if needed > 120:
        _text(deck, layout.byline, notices, _BODY_SIZES, bullets=True)
    elif notices:
        frame = deck.shape(slide, "notice", LEFT, 400, WIDTH, needed).text_frame
        frame.margin_left, frame.margin_right = points(14, 14)
        deck.write(frame, notices, 13, colour="ink")


def _is_running_text(element: e.Element) -> bool:
    if isinstance(element, e.Items):
        return not element.ordered
    return isinstance(element, e.Prose) or (isinstance(element, e.Quote) and not element.code)


def _statements(element: e.Element) -> list[e.Line]:
    """A paragraph is too dense for a slide, so it gets a bullet for each cited statement."""
    if isinstance(element, e.Items):
        return element.lines
    if isinstance(element, e.Quote):
        return [[e.Run(f"“{element.text}”"), *element.marks]]
    assert isinstance(element, e.Prose)
    lines: list[e.Line] = [[]]
    for run in element.line:
        if lines[-1] and lines[-1][-1].style in ("cite", "caution") and run.style in ("plain", "code"):
            lines.append([])
        if lines[-1] or run.text != " ":
            lines[-1].append(run)
    return lines


def _draw(deck: Deck, heading: str, element: e.Element) -> None:
    match element:
        case e.Findings():
            for number, finding in enumerate(element.findings, 1):
                _finding(deck, heading, f"{number} / {len(element.findings)}", finding)
        case e.Items():
            _text(deck, heading, element.lines, _BODY_SIZES, numbered=True)
        case e.Quote():
            _code(deck, heading, element.line)
        case e.Grid():
            for panel in element.panels(figures.MOST_COLUMNS):
                key = [[e.Run(f"{name}  ", "label"), e.Run(text)] for name, text in panel.hypotheses]
                if figures.key_height(key) > HEIGHT / 2.5:
                    _text(deck, heading, key, _BODY_SIZES)
                    key = []
                figures.table(deck, heading, panel, key)
        case e.Events():
            figures.timeline(deck, heading, element)
        case e.Bars():
            figures.chart(deck, heading, element)
        case e.Sources():
            _text(deck, heading, [*map(_source, element.sources)], (18, 14))


def _source(source: e.Source) -> e.Line:
    """Only the site is linked: LibreOffice cannot wrap a long link."""
    site, dot, rest = source.details.partition(" · ")
    return [
        e.Run(f"{source.mark} {source.title}\n"),
        e.Run(site, "aside", source),
        e.Run(dot + rest, "aside"),
    ]


def _finding(deck: Deck, heading: str, place: str, finding: e.Rated) -> None:
    left, width, room = LEFT + 44, WIDTH - 88, HEIGHT - 110
    size = fit.largest_size(finding.line, width, room, (36, 30, 24, 20))
    for piece in fit.cut(finding.line, width, room, size):
        slide = deck.slide(TEXT, heading, [piece], aside=place)
        body = slide.placeholders[1]
        body.left, body.top, body.width, body.height = points(left, TOP + 20, width, room)
        deck.write(body.text_frame, [piece], size)
        body.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        body.element.addprevious(deck.shape(slide, "tint", LEFT, TOP, WIDTH, HEIGHT - 10).element)
        pill = deck.shape(
            slide, finding.tone, left, TOP + room + 34, 190, 32, form=MSO_SHAPE.ROUNDED_RECTANGLE
        )
        deck.fitted(pill, [e.Run(finding.confidence)], (15, 11), colour="ink", centred=True)


def _code(deck: Deck, heading: str, line: e.Line) -> None:
    size, pad = 16, 20
    for piece in fit.cut(line, WIDTH - 2 * pad, HEIGHT - 2 * pad, size):
        height = fit.height(piece, WIDTH - 2 * pad, size) + 2 * pad
        frame = deck.shape(deck.slide(BARE, heading, [piece]), "tint", LEFT, TOP, WIDTH, height).text_frame
        frame.margin_left, frame.margin_right = points(pad, pad)
        deck.write(frame, [piece], size, colour="ink")


def _text(
    deck: Deck,
    heading: str,
    lines: list[e.Line],
    sizes: tuple[int, ...],
    bullets: bool = False,
    numbered: bool = False,
) -> None:
    """On one slide at the largest size that allows it, or else on several at the smallest."""
    width = WIDTH - _INDENT
    size = next((size for size in sizes if fit.stack_height(lines, width, size) <= HEIGHT), sizes[-1])
    gap = size * fit.PARAGRAPH_GAP
    pieces = [(n, piece) for n, line in enumerate(lines, 1) for piece in fit.cut(line, width, HEIGHT, size)]
    heights = [fit.height(piece, width, size) + gap for _, piece in pieces]
    for page in fit.pages(heights, HEIGHT + gap):
        shown = [piece for _, piece in pieces[page]]
        frame = deck.slide(TEXT, heading, shown).placeholders[1].text_frame
        deck.write(frame, shown, size, bullets=bullets, first_number=pieces[page][0][0] if numbered else 0)
