import zipfile
from datetime import date
from io import BytesIO

import docx
import pptx
import pytest

from research_core.errors import Unreadable
from research_core.reading import office
from tests.reading.samples import lines, page, pdf, read, saved, workbook


def test_pdf_pages_are_unwrapped_and_located_without_their_margins():
    bodies = [
        (
            f"The {thing} was built over six years by a firm from the north and",
            "opened in spring.",
            f"One {thing}.",
        )
        for thing in ("lock", "dam", "pier")
    ]
    found = read(pdf(*(lines("Annual report", *body, str(n)) for n, body in enumerate(bodies, 7))), "a.pdf")
    assert [found["text"][start:].split()[1] for start in found["page_starts"]] == ["report", "dam", "pier"]
    assert found["text"].endswith("a firm from the north and opened in spring.\nOne pier.")


def test_pdf_exponents_and_table_rows_survive():
    raised = "(Up to 2) Tj /F1 7 Tf 4 Ts (30) Tj /F1 11 Tf 0 Ts ( of 1024 bytes.) Tj T* "
    rows = ("Belgium 11.5 30,689 Brussels Dutch, French", "Czech Republic 10.7 78,866 Prague Czech")
    text = read(pdf(raised + lines(*rows)), "a.pdf")["text"]
    assert text.split("\n") == ["Up to 2^30 of 1024 bytes.", *rows]


ARABIC = "/Encoding<</Differences[88/uni0644/uni0627]>>"  # In place of X and Y.


def test_a_right_to_left_pdf_is_refused_but_not_one_such_word():
    with pytest.raises(Unreadable, match="right-to-left"):
        read(pdf(lines("XY YX XY 2023 Acme"), encoding=ARABIC), "a.pdf")
    text = read(pdf(lines("The word XY is a negation."), encoding=ARABIC), "a.pdf")["text"]
    assert "is a negation" in text


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (pdf(""), "a.pdf", "scanned"),
        (pdf(lines("Secret"), trailer=LOCK), "a.pdf", "password"),
        (pdf(*[""] * 3001), "a.pdf", "3,001 pages"),
        (b"%PDF-1.4 cut off", "a.pdf", "damaged"),
        (workbook([["a"]])[:900], "a.xlsx", "damaged"),
        (b"plain words", "a.docx", "not the kind"),
        (b"\x89PNG\r\n\x1a\n" + bytes(200), "a.png", "not text"),
        (b" \n", "a.txt", "empty"),
        (b"\xef\xbb\xbf" + "Привет, мир и все".encode("cp1251"), "a.txt", "garbled"),
        (b'a,b\n1,"2\n3,4\n', "a.csv", "line 2 is never closed"),
        (b"a,b\n" * 1_500_001, "a.csv", "3,000,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, name, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content, name)


def test_a_package_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(office, "MAX_UNPACKED_BYTES", 1000)
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", " " * 2000)
    with pytest.raises(Unreadable, match="unpacks"):
        read(content.getvalue(), "a.docx")


def test_word():
    document = docx.Document()
    document.add_heading("Limits", 1)
    paragraph = document.add_paragraph("A *blob* <b> holds ")
    paragraph.add_run("2").bold = True
    paragraph.add_run("30").font.superscript = True
    for cell, value in zip(document.add_table(2, 2)._cells, ("Code", "Name", "007", "Bond"), strict=True):
        cell.text = value
    found = read(saved(document), "wrongly-named.txt")
    assert found["title"] == "Limits"
    assert (
        found["text"]
        == "# Limits\n\nA *blob* <b> holds 2^30\n\n| Code | Name |\n| --- | --- |\n| 007 | Bond |"
    )


def test_slides_with_their_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "Ship in May"
    slide.notes_slide.notes_text_frame.text = "Unless it rains"
    text = read(saved(deck), "a.pptx")["text"]
    assert all(part in text for part in ("# Plan", "Ship in May", "Unless it rains"))


def test_a_workbook_gives_stored_values_under_merged_headers():
    rows = [[], [], ["Code"], [None, "Day", "Sum"], ["007", date(2024, 2, 1), 0.1 + 0.2], ["008", None, 12]]
    text = read(workbook(rows, [("A1:C1", "Sales in EUR"), ("B3:C3", "First")]), "a.xlsx")["text"]
    assert text.split("\n") == [
        *("## Sales", "", "Sales in EUR", ""),
        "| Code | First Day | First Sum |",
        "| --- | --- | --- |",
        "| 007 | 2024-02-01 | 0.3 |",
        "| 008 |  | 12 |",
    ]


def test_formulas_that_were_never_calculated_are_pointed_out():
    written, stripped = workbook([["a", "b"], [1, "=A2*2"]]), BytesIO()
    with zipfile.ZipFile(BytesIO(written)) as source, zipfile.ZipFile(stripped, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</f><v>0</v>", b"</f><v/>"))
    assert "no stored result" in read(stripped.getvalue(), "a.xlsx")["text"]
    assert "no stored result" not in read(written, "a.xlsx")["text"]


def test_markdown_loses_its_markup_and_wrapping():
    source = (
        "---\ntitle: Notes\ndate: 2024-02-01\n---\nA **bold**\n[link](https://example.org/) "
        "to List<String>.\n"
    )
    found = read(source, "a.md")
    assert found["text"].startswith("A bold link to List<String>.")
    assert (found["title"], found["published"]) == ("Notes", "2024-02-01")
    assert found["links"] == [{"url": "https://example.org/", "text": "link"}]


def test_plain_text_is_unwrapped_but_lists_are_not():
    source = (
        "Notes\r\n=====\r\n\r\nThe lock was opened in spring by the mayor "
        "of\r\nBremen, who also made a speech "
        "that was not\r\nshort.\r\n- one\r\n- two\r\n"
    )
    assert read(source, "a.txt")["text"] == (
        "# Notes\n\nThe lock was opened in spring by the mayor of Bremen, who also "
        "made a speech that was not "
        "short.\n- one\n- two"
    )


def test_json_and_feeds():
    source = '{"unit": "EUR", "rows": [{"a": 1.50, "b": {"c": null}}, {"a": 2, "d": [true]}]}'
    table = "| a | b.c | d |\n| --- | --- | --- |\n| 1.50 |  |  |\n| 2 |  | true |"
    assert read(source, "a.json")["text"] == f"unit: EUR\n\n## rows\n\n{table}"
    feed = (
        "<rss><channel><item><title>Lock</title><description>&lt;b>Open&lt;/b> "
        "now</description></item></channel></rss>"
    )
    assert read(feed, "feed")["text"] == "## Lock\n\nOpen now"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Новый шлюз открыли весной после шести лет строительства.", "cp1251"),
        ("新しい水門は六年間の工事を経て、今年の春に開通しました。", "shift_jis"),
        ("新船闸经过六年的建设，于今年春天正式通航。", "gb18030"),
        ("Die Schleuse wurde im Frühjahr eröffnet – für 5 €.", "cp1252"),
        ("Шлюз 船闸", "utf-16"),
    ],
)
def test_encodings(text, encoding):
    assert read(text.encode(encoding), "a.txt")["text"] == text
    assert read(page(text).encode(encoding), "a.html")["text"] == text
