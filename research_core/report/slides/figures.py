"""Tables, timelines and charts, over as many slides as they need."""

import io
from itertools import zip_longest
from typing import Any

import xlsxwriter
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR
from pptx.oxml.ns import qn
from pptx.util import Pt

from research_core.report import elements as e
from research_core.report.slides import fit
from research_core.report.slides.deck import Deck
from research_core.report.slides.theme import BARE, HEIGHT, LEFT, TOP, WIDTH, set_margins
from research_core.report.text import columns

MOST_COLUMNS = 6
_PAD = 8
_NO_TABLE_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_LEGEND_HEIGHT = 22
_KEY_SIZE = 14
_MOST_BARS = 8
_LABEL_COLUMNS = 48


def key_height(key: list[e.Line]) -> float:
    return fit.stack_height(key, WIDTH, _KEY_SIZE) + 14 if key else 0


def table(deck: Deck, heading: str, grid: e.Grid, key: list[e.Line]) -> None:
    """The key, which says what the columns stand for, is repeated above each slide's rows."""
    top = TOP + key_height(key)
    size = 16 if len(grid.header) <= 4 else 13
    widths = [share * WIDTH for share in grid.widths]
    inner = [width - 2 * _PAD for width in widths]
    # A third of a slide at most, however long the headings are; the rest of them opens the body.
    header, *overflow = _cut_row(
        [e.Cell([e.Run(text)]) for text in grid.header], inner, HEIGHT / 3, size * 1.08
    )
    header_height = _row_height(header, inner, size * 1.08)
    room = HEIGHT - key_height(key) - header_height - (_LEGEND_HEIGHT + 14 if grid.legend else 0)
    rows = overflow + [piece for row in grid.rows for piece in _cut_row(row, inner, room, size)]
    heights = [_row_height(row, inner, size) for row in rows]
    for page in fit.pages(heights, room):
        slide = deck.slide(BARE, heading, [cell.line for row in rows[page] for cell in row])
        if key:
            deck.write(deck.textbox(slide, LEFT, TOP, WIDTH, top - TOP).text_frame, key, _KEY_SIZE)
        shown = [(header, header_height), *zip(rows[page], heights[page], strict=True)]
        total = header_height + sum(heights[page])
        drawn = slide.shapes.add_table(len(shown), len(widths), *deck.place(LEFT, top, WIDTH, total)).table
        drawn._tbl.tblPr[0].text = _NO_TABLE_STYLE
        for column, width in zip(deck.in_reading_order(drawn.columns), widths, strict=True):
            column.width = Pt(width)
        for y, (row, (cells, height)) in enumerate(zip(drawn.rows, shown, strict=True)):
            row.height = Pt(height)
            for x, (box, cell) in enumerate(zip(deck.in_reading_order(row.cells), cells, strict=True)):
                sign = bool(grid.hypotheses and x)
                _style_cell(deck, box, cell.tone if y else "tint", "accent6" if y else "accent1")
                box.vertical_anchor = MSO_ANCHOR.MIDDLE if sign or not y else MSO_ANCHOR.TOP
                deck.write(box.text_frame, [cell.line], size, bold=sign or not y, centred=sign)
        for i, cell in enumerate(grid.legend):
            step = WIDTH / len(grid.legend)
            swatch = deck.shape(slide, cell.tone, LEFT + i * step, top + total + 14, step - 4, _LEGEND_HEIGHT)
            deck.fitted(swatch, cell.line, (11, 8), colour="ink", centred=True)


def timeline(deck: Deck, heading: str, events: e.Events) -> None:
    size, gap, when_width, text_left = 20, 24, 144, 190
    widths = [when_width * 0.97, WIDTH - text_left]
    rows = [
        piece
        for when, line in events.events
        for piece in _cut_row([e.Cell([e.Run(when)]), e.Cell(line)], widths, HEIGHT - gap, size)
    ]
    heights = [_row_height(row, widths, size) - 2 * _PAD + gap for row in rows]
    for page in fit.pages(heights, HEIGHT):
        slide = deck.slide(BARE, heading, [what.line for _, what in rows[page]])
        deck.shape(slide, "rule", LEFT + 159, TOP, 2, sum(heights[page]) - gap / 2)
        top: float = TOP
        for (when, what), height in zip(rows[page], heights[page], strict=True):
            deck.shape(slide, "accent", LEFT + 154, top + 9, 12, 12, form=MSO_SHAPE.OVAL)
            date_box = deck.textbox(slide, LEFT, top, when_width, height)
            deck.write(date_box.text_frame, [when.line], size, colour="accent", bold=True)
            text_box = deck.textbox(slide, LEFT + text_left, top, widths[1], height)
            deck.write(text_box.text_frame, [what.line], size)
            top += height


def chart(deck: Deck, heading: str, bars: e.Bars) -> None:
    labels = [text for bar in bars.bars for text in (bar.label, e.plain(bar.line))]
    if max(map(columns, labels)) > _LABEL_COLUMNS or columns(bars.title) > 3 * _LABEL_COLUMNS:
        rows = [[e.Cell([e.Run(bar.label)]), e.Cell(bar.line)] for bar in bars.bars]
        table(deck, heading, e.Grid([bars.title, ""], rows, [0.5, 0.5]), key=[])
        return
    values = [0.0, *(bar.value for bar in bars.bars)]
    room_for_labels = (max(values) - min(values) or 1) * 0.25
    for page in fit.pages([1] * len(bars.bars), _MOST_BARS):
        shown = bars.bars[page]
        slide = deck.slide(BARE, heading, [bar.line for bar in shown])
        deck.fitted(deck.textbox(slide, LEFT, TOP, WIDTH, 36), [e.Run(bars.title)], (18, 14))
        box = deck.place(LEFT, TOP + 36, WIDTH, min(HEIGHT - 36, 40 + 70 * len(shown)))
        drawn = slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *box, _ChartData(bars.title, shown)).chart
        drawn.has_legend = drawn.has_title = False
        drawn.font.size = Pt(15)
        deck.paint(drawn.font.fill, "ink")
        across, down = drawn.value_axis, drawn.category_axis
        across.visible = across.has_major_gridlines = False
        across.minimum_scale = min(values) - room_for_labels if min(values) < 0 else 0
        across.maximum_scale = max(values) + room_for_labels
        down.reverse_order, down.major_tick_mark = True, XL_TICK_MARK.NONE
        down.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        deck.paint(down.format.line.fill, "rule")
        drawn.plots[0].gap_width, drawn.plots[0].vary_by_categories = 55, False
        series = drawn.series[0]
        series.invert_if_negative = False
        deck.paint(series.format.fill, "accent")
        for point, bar in zip(series.points, shown, strict=True):
            point.data_label.text_frame.text = "".join(f" {r.text}" if r.source else r.text for r in bar.line)
            point.data_label.text_frame.word_wrap = False
            point.data_label.position = XL_LABEL_POSITION.OUTSIDE_END


class _ChartData(CategoryChartData):
    """The library's own workbook would make a formula of a label that starts with "="."""

    def __init__(self, title: str, bars: list[e.Bar]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.categories = [bar.label for bar in bars]
        self.add_series(title, [bar.value for bar in bars])  # type: ignore[no-untyped-call]
        self._title, self._bars = title, bars

    @property
    def xlsx_blob(self) -> bytes:
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_string(0, 1, self._title)
            for row, bar in enumerate(self._bars, 1):
                sheet.write_string(row, 0, bar.label)
                sheet.write_number(row, 1, bar.value)
        return file.getvalue()


def _cut_row(row: list[e.Cell], widths: list[float], room: float, size: float) -> list[list[e.Cell]]:
    """A row that is taller than the room goes on in further rows."""
    pieces = [
        fit.cut(cell.line, width, room - 2 * _PAD, size) for cell, width in zip(row, widths, strict=True)
    ]
    return [
        [e.Cell(line or [], cell.tone) for line, cell in zip(lines, row, strict=True)]
        for lines in zip_longest(*pieces)
    ]


def _row_height(row: list[e.Cell], widths: list[float], size: float) -> float:
    return 2 * _PAD + max(fit.height(cell.line, width, size) for cell, width in zip(row, widths, strict=True))


def _style_cell(deck: Deck, box: Any, fill: str, rule: str) -> None:
    set_margins(box, Pt(_PAD))
    line = etree.SubElement(box._tc.get_or_add_tcPr(), qn("a:lnB"), w=str(Pt(1)))
    etree.SubElement(etree.SubElement(line, qn("a:solidFill")), qn("a:schemeClr"), val=rule)
    if fill:
        deck.paint(box.fill, fill)
