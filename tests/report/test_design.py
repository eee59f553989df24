import io

import pypdfium2
import pytest
from PIL import Image

from research_core.errors import FootnoteError
from research_core.report.design import Design, load_design
from research_core.report.render import render
from tests.report.files import members
from tests.report.samples import sample

BRAND = """
accent = "#aa00cc"
heading_font = "DejaVu Sans Mono"
logo = "logo.png"

[styles.board]
also = ["directors"]
accent = "#112233"
"""


@pytest.fixture
def brand(design_file):
    design_file.write_text(BRAND)
    Image.new("RGB", (200, 50), "#00ff00").save(design_file.with_name("logo.png"))


@pytest.mark.parametrize("format", ["html", "docx", "pptx"])
def test_the_design_reaches_each_format(brand, format):
    content = render(sample(), format).content
    if format != "html":
        content = b"".join(members(content, ("word/styles.", "word/media", "ppt/theme", "ppt/media")))
    assert b"aa00cc" in content
    assert b"DejaVu Sans Mono" in content
    assert b"data:image/png" in content or b"\x89PNG" in content


def test_the_design_reaches_the_pdf(brand):
    with pypdfium2.PdfDocument(io.BytesIO(render(sample(), "pdf").content)) as pdf:
        picture = pdf[0].render().to_pil().convert("RGB")
    assert {(0xAA, 0, 0xCC), (0, 255, 0)} <= {colour for _, colour in picture.getcolors(1 << 20)}


@pytest.mark.parametrize(
    ("style", "accent"),
    [
        ("", "#aa00cc"),
        ("for the Directors, dark", "#112233"),
        ("an academic look", "#7a1f2b"),
        ("学术风格", "#7a1f2b"),
        ("в деловом стиле", "#1b4596"),
        ("informal", "#aa00cc"),
        ("sans-serif", "#aa00cc"),
    ],
)
def test_a_named_style_overrides_the_design_and_keeps_the_logo(brand, style, accent):
    design = load_design(style)
    assert design.accent == accent
    assert design.read_logo().aspect == 4


def test_a_dark_design_prints_dark_ink():
    assert load_design("dark").on_paper().paper == Design().paper


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ("accent = ", "not TOML"),
        ('accent = "red"', "accent"),
        ('acent = "#000000"', "acent"),
        ('body_font = "x\\"}</style>"', "body_font"),
        ('logo = "design.toml"', "PNG or JPEG"),
    ],
)
def test_a_bad_design_names_its_cause_and_spares_markdown(design_file, text, cause):
    if text:
        design_file.write_text(text)
    with pytest.raises(FootnoteError, match=cause):
        render(sample(), "html")
    assert render(sample(), "md").format == "md"
