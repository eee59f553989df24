import copy
import io
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docx
import pytest
import typst
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from bench.formats import make_report, pages_filled
from research_core import catalogue
from research_core.errors import FootnoteError
from research_core.report import model as m
from research_core.report.formats import docx as word
from research_core.report.formats import html, md, pdf, pptx
from research_core.report.render import render
from tests.report.files import FORMATS, members, pdf_pages, squeezed, visible_text
from tests.report.samples import ENGLISH, crowded, in_words, sample

SYNTAX = [
    "<script>alert(1)</script>",
    "</w:t></title>",
    "{{ 7*7 }}{% raw %}",
    '#panic("x") $x^2$ @ref',
    "[a](http://b.example)",
    "**b** _i_",
    "]]>&amp;",
    "=SUM(A1)",
    "%s {0} \\u0041",
    '"\' onload="x',
]
ILLEGAL = ["\x00", "\x08", "\x1b", "\ufffe", "\uffff", "\u202e", "\ud800"]


@pytest.mark.parametrize("language", ["en", "zh", "ru", "ja"])
@pytest.mark.parametrize("format", FORMATS)
def test_every_sentence_arrives(format, language, world_fonts):
    report = sample(language)
    report.changes = [m.Sentence(text="The price fell.")]
    rendered = render(report, format)
    assert (rendered.format, rendered.notice) == (format, None)
    text = squeezed(visible_text(rendered))
    expected = [report.title, *report.notices, *report.gaps, *report.method, report.label("cell_tension")]
    for words in [*expected, *(sentence.text for sentence in report.sentences())]:
        assert squeezed(words.replace("`", "")) in text


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, max_examples=5, deadline=None, suppress_health_check=list(HealthCheck))
@given(pieces=st.lists(st.sampled_from(SYNTAX + ILLEGAL), min_size=1, max_size=4))
@example(pieces=SYNTAX[:5] + ILLEGAL)
@example(pieces=SYNTAX[5:])
def test_syntax_stays_text(format, pieces):
    def copies(words, shown):
        report = sample("en", in_words(words))
        rendered = render(report, format)
        assert rendered.format == format
        return squeezed(visible_text(rendered)).count(squeezed(shown))

    shown = "".join(piece for piece in pieces if piece not in ILLEGAL) + "End"
    assert copies("".join(pieces) + "End", shown) >= 30


@pytest.mark.parametrize("format", FORMATS)
def test_empty_and_ragged_blocks(format):
    one = m.Sentence(text="Lonely")
    blocks = [
        m.Paragraph(sentences=[]),
        m.Table(header=[], rows=[[one], [one, one], []]),
        m.Chart(title="", points=[m.Point(label="", value=v, shown=one) for v in (0, float("nan"))]),
        m.Matrix(hypotheses=[], rows=[m.MatrixRow(proposition=one, cells=[])]),
        m.Verbatim(passage=m.Sentence(text=""), code=True),
    ]
    sections = [m.Section(heading="", blocks=blocks), m.Section(heading="Empty", blocks=[])]
    report = m.Report(kind="reasoned", title="", language="no tag", written="2026-01-01", sections=sections)
    rendered = render(report, format)
    assert rendered.name == f"reasoned-without-sources.{format}"
    assert visible_text(rendered).count("Lonely") == 6


@pytest.mark.parametrize("format", FORMATS)
def test_right_to_left_with_translated_labels(format, world_fonts):
    report = sample("ar")
    report.labels = {"findings": "النتائج"}
    rendered = render(report, format)
    assert rendered.format == format
    assert "Key" not in visible_text(rendered)
    direction = {"html": b'dir="rtl"', "pdf": b"R2L", "docx": b"<w:bidi/>", "pptx": b'rtl="1"'}.get(
        format, b""
    )
    zipped = format in ("docx", "pptx")
    parts = members(rendered.content, ("word/styles.", "ppt/slides/")) if zipped else [rendered.content]
    assert any(direction in part for part in parts)


@pytest.mark.parametrize("lose", ["section", "citation"])
@pytest.mark.parametrize(("format", "module"), [*zip(FORMATS, [md, html, pdf, word, pptx], strict=True)])
def test_the_final_check_notices_a_loss(format, module, lose, monkeypatch):
    write = module.write

    def lossy(layout, design):
        layout = copy.deepcopy(layout)
        if lose == "section":
            layout.parts = [part for part in layout.parts if part.role != "gaps"]
        else:
            layout.parts[0].elements[0].line.pop()
        return write(layout, design)

    monkeypatch.setattr(module, "write", lossy)
    if format in ("md", "html"):
        with pytest.raises(FootnoteError, match="lacks some of"):
            render(sample(), format)
    else:
        rendered = render(sample(), format)
        assert (rendered.format, rendered.notice) == ("html", sample().label("incomplete"))


@pytest.mark.parametrize("format", FORMATS)
def test_a_digest_keeps_the_shape_of_its_passages(format):
    report = sample().model_copy(update={"kind": "digest", "summary": [], "findings": []})
    cited = report.sections[0].blocks[0].sentences[0]
    table, items = "| Key | Size |\n| --- | --- |\n| ink | 12 |", "It needs\ntwo things:\n- oil\n- air"
    passages = [
        m.Verbatim(passage=cited.model_copy(update={"text": text}), code=text == table)
        for text in (table, items)
    ]
    report.sections = [m.Section(heading="Passages", blocks=passages)]
    rendered = render(report, format)
    assert rendered.format == format
    text = visible_text(rendered)
    if format == "md":
        assert table in text
    else:
        assert "KeySizeink12[1][2]" in squeezed(text)
    if format in ("html", "pdf"):
        assert "It needs two things:\n- oil\n- air" in text.replace("\r", "")


def test_text_that_no_font_covers_gives_the_web_page():
    rendered = render(sample().model_copy(update={"title": "Unassigned \U0003fff0"}), "pdf")
    assert (rendered.name, rendered.notice) == ("unassigned.html", sample().label("no_font"))


@pytest.mark.parametrize(("language", "format"), [("en", "pdf"), ("ru", "pdf"), ("zh", "html")])
def test_a_machine_with_no_fonts(language, format, monkeypatch):
    monkeypatch.setattr(pdf, "_installed_fonts", lambda folder: typst.Fonts(include_system_fonts=False))
    assert render(sample(language), "pdf").format == format


def test_pdf_has_links_page_numbers_and_repeats_table_headers():
    content = render(crowded(), "pdf").content
    pages = pdf_pages(content)
    assert all(f"{n} / {len(pages)}" in page for n, page in enumerate(pages, 1))
    with_rows = [page for page in pages if "row-" in page]
    assert len(with_rows) > 1
    assert all("Winter range" in page for page in with_rows)
    assert b"winter_%282025%29.pdf#page=14" in content
    assert b"file:" not in content


def test_three_pages_of_words_give_about_three_pages():
    assert 2.5 < pages_filled(make_report(1350, figures=False)) < 3.5


def test_pdfs_render_in_threads():
    with ThreadPoolExecutor(4) as pool:
        assert {rendered.format for rendered in pool.map(render, [sample()] * 8, ["pdf"] * 8)} == {"pdf"}


def test_word_uses_defined_styles_and_links_citations_to_sources():
    content = render(sample(), "docx").content
    document = docx.Document(io.BytesIO(content))
    body = document.element.body
    used = body.xpath("//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val")
    assert set(used) <= {style.style_id for style in document.styles}
    assert set(body.xpath("//w:hyperlink/@w:anchor")) == set(body.xpath("//w:bookmarkStart/@w:name"))
    assert ENGLISH["quote"] in body.xpath("//w:hyperlink/@w:tooltip")


def test_file_names_are_safe_and_versioned():
    report = sample().model_copy(update={"title": "../../etc: 电动 bus?\n", "version": 2})
    assert render(report, "md").name == "etc-电动-bus-v2.md"


def test_labels_match_across_languages_and_have_no_placeholders():
    files = sorted(Path(catalogue.__file__).parent.glob("*/report.toml"))
    topics = [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
    assert len(topics) == len(catalogue.LANGUAGES)
    assert all(topic.keys() == topics[0].keys() for topic in topics)
    assert not any(re.search("[{}]", text) for topic in topics for text in topic.values())
