import io

import pptx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageFont

from research_core.report.elements import Run, plain
from research_core.report.render import render
from research_core.report.slides import fit
from tests.report.conftest import need
from tests.report.files import members
from tests.report.samples import ENGLISH, WORDS, crowded, in_words, sample


def slides(report):
    rendered = render(report, "pptx")
    assert rendered.format == "pptx"
    return list(pptx.Presentation(io.BytesIO(rendered.content)).slides)


def text_of(slide):
    return " ".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)


def test_one_finding_a_slide_with_its_quote_in_the_notes():
    report = sample()
    found = [slide for slide in slides(report) if slide.shapes.title.text.startswith("Key findings")]
    for slide, finding in zip(found, report.findings, strict=True):
        marks = "".join(f"[{n}]" for n in finding.sentence.numbers)
        assert slide.placeholders[1].text == finding.sentence.text + marks
        assert ENGLISH["source"] in text_of(slide)
        assert ENGLISH["quote"] in slide.notes_slide.notes_text_frame.text


def test_charts_are_native_and_each_value_is_cited():
    (chart,) = [shape.chart for slide in slides(sample()) for shape in slide.shapes if shape.has_chart]
    assert chart.series[0].values == (0.61, 0.52, 0.74, 0.38)
    labels = [point.data_label.text_frame.text for point in chart.series[0].points]
    assert labels == ["€0.61 [1]", "€0.52 [1]", "€0.74 [1]", "€0.38 [1]"]


def test_a_chart_label_is_never_a_formula():
    (workbook,) = members(render(sample("en", in_words("=1+1")), "pptx").content, "ppt/embeddings/")
    assert b"<f>" not in members(workbook, "xl/worksheets/sheet1")[0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_crowded_report_stays_on_its_slides(language):
    deck = slides(crowded(language))
    for shape in (shape for slide in deck for shape in slide.shapes):
        assert 0 <= shape.left.pt <= 960 - shape.width.pt
        assert 0 <= shape.top.pt <= 540 - shape.height.pt
    tables = [shape.table for slide in deck for shape in slide.shapes if shape.has_table]
    first_cells = [row.cells[0].text for table in tables for row in table.rows]
    assert [text for text in first_cells if text.startswith("row-")] == [f"row-{i}" for i in range(24)]
    assert all(
        table.cell(0, 0).text in (WORDS[language]["header"][0], "Evidence", "证据") for table in tables
    )


def test_rows_fit_when_measured_with_arials_real_widths():
    try:
        font = ImageFont.truetype("LiberationSans-Regular.ttf", 20)
    except OSError:
        need(False, "Liberation Sans")
    texts = [ENGLISH["cost"], ENGLISH["title"].upper(), WORDS["ru"]["cost"], "WWW mmm 000 " * 9, "@" * 90]
    for text in texts:
        for width in (120, 300, 800):
            rows = fit.wrap([Run(text * 3)], width, 20)
            assert max(font.getlength(plain(row).rstrip()) for row in rows) <= width


@settings(derandomize=True, deadline=None)
@given(st.text("ab W字\n", max_size=300), st.integers(10, 400))
def test_cutting_loses_nothing(text, width):
    pieces = fit.cut([Run(text), Run("[12]", "cite")], width, 60, 20)
    assert "".join(map(plain, pieces)) == text + "[12]"
    assert pieces[-1][-1] == Run("[12]", "cite")
    assert all(fit.height(piece, width, 20) <= 60 for piece in pieces)
