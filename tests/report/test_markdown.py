import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core.report import model as m
from research_core.report.layout import Composer
from research_core.report.markdown import chat_summary, describe_source, escape, to_markdown
from research_core.report.render import render
from research_core.report.text import one_line, passage_link, shorten, web_link
from tests.report.files import markdown_page, squeezed
from tests.report.samples import ENGLISH, in_words, sample

PIECES = [
    *"\\`*_[]()<>!#&|~-+=.:@ \n\ta1字“",
    *["```", "&amp;", "&#35;", "<b>", "1. ", "---", "http://", "www.", "x.com", "[1]", "<!channel>", "\x00"],
]
markup = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(markup)
def test_escaped_text_reads_back_as_itself(text):
    for template, tags in (("{}", {"p"}), ("- {}", {"ul", "li"}), ("## {}", {"h2"})):
        page = markdown_page(template.format(escape(text)))
        assert page.text_content().strip() == one_line(text)
        assert {node.tag for node in page.iterdescendants()} <= tags | {"code"}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(markup, st.sampled_from(["en", "zh"]))
def test_no_text_changes_the_shape_of_the_report(text, language):
    def shape(words):
        page = markdown_page(to_markdown(sample(language, in_words(words))))
        return [(node.tag, node.get("href")) for node in page.iter() if node.tag not in ("code", "strong")]

    text = text if one_line(text).strip("` ") else text + "a"
    assert shape(text) == shape("plain")


@pytest.mark.parametrize(
    "text", ["max_power_kw is 5 < 6 & costs $3 (-2%), in C# or Node.js!", "-5% in 2.5 years"]
)
def test_ordinary_text_is_left_alone(text):
    assert escape(text) == text


@pytest.mark.parametrize(
    "linkable", ["https://a.example/x?y=1", "www.a.example", "@channel", "me@a.example", "a.com/b", "tg://x"]
)
def test_addresses_and_mentions_become_code(linkable):
    assert escape(f"See {linkable}.") == f"See `{linkable}`."


def test_sources_keep_their_numbers_and_only_web_addresses_are_linked():
    report = sample()
    del report.references[0]
    text = to_markdown(report)
    assert f"{ENGLISH['cost']} [1][2]" in text
    assert "configuration. [3] (unverified)" in text
    assert "\n[2] [Eastmere" in text
    assert markdown_page(text).xpath("//a/@href") == ["https://institute.example/winter_%282025%29.pdf"]


def test_the_chat_summary_is_short_and_in_order():
    report = sample(repeat=9)
    report.changes = [m.Sentence(text=f"Change {n}.") for n in range(5)]
    report.summary += [m.Sentence(text="More detail follows here. " * 20)]
    report.findings = [m.Finding(sentence=report.summary[0], confidence="high"), *report.findings * 3]
    page = markdown_page(chat_summary(report))
    text = page.text_content()
    order = [ENGLISH["notice"], ENGLISH["answer"], "(3/5)", "Change 2.", ENGLISH["cost"], ENGLISH["gap"]]
    assert sorted(order, key=text.index) == order
    assert text.count(ENGLISH["answer"]) == 1
    assert len(text.split()) < 140
    assert page.xpath("//a[text()='[1]']/@href")[0] == "https://transit.example/trial"


def test_an_answer_is_posted_whole():
    report = sample().model_copy(update={"kind": "answer"})
    text = squeezed(markdown_page(chat_summary(report)).text_content())
    assert all(squeezed(sentence.text.replace("`", "")) in text for sentence in report.sentences())


def test_a_digest_shows_its_first_passages():
    report = sample().model_copy(update={"kind": "digest", "summary": [], "findings": []})
    assert f"> {ENGLISH['quote']} [\\[1\\]](https://" in chat_summary(report)


def test_a_source_lists_each_quote_once():
    text = describe_source(sample(), 2)
    assert text.count(ENGLISH["quote"]) == 1
    assert all(
        part in text for part in ("secondary source", "2026-06-30", "corroborated · page 14", "#page=14")
    )
    assert "no source" in describe_source(sample(), 9)


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "file:///etc/x", "data:text/html,x", "http://[", "https:x", ""]
)
def test_other_addresses_are_not_links(url):
    assert web_link(url) == ""


@pytest.mark.parametrize(
    ("passage", "fragment"),
    [
        ("- A well-known, R&D count(*)", "A%20well%2Dknown%2C%20R%26D%20count%28%2A%29"),
        ("a b c d e f g h i j k", "a%20b%20c%20d%20e,g%20h%20i%20j%20k"),
        ("电，" + "车" * 2000, "%E7%94%B5"),
        ("| 12 | the longest cell | x |", "the%20longest%20cell"),
    ],
)
def test_passage_links(passage, fragment):
    assert passage_link("https://a.example/p#old", passage, None) == f"https://a.example/p#:~:text={fragment}"


def test_shortening_never_cuts_a_figure():
    assert shorten("It cost 1,250,000 euros", 13) == "It cost…"


def test_the_signs_of_a_matrix_read_well_as_plain_text():
    text = to_markdown(sample())
    assert "| + |" in text and ", + Compatible" in text and "\\+" not in text


def test_a_quoted_row_is_shown_with_its_header_and_linked_by_its_own_words():
    report = sample()
    quotes = ["| Name of the plan | Price |", "| Team plan | 12 |"]
    citation = m.Citation(n=1, claim="c1", label="single-source", quotes=quotes)
    (excerpt,) = Composer(report).excerpts([citation], 1)
    assert excerpt.text.splitlines() == quotes and excerpt.link.endswith("text=Team%20plan")


@pytest.mark.parametrize(
    ("url", "place"), [("ops/run book.md", "ops/run book.md"), ("mcp:handbook/find/0a1b", "handbook/find")]
)
def test_a_private_source_says_where_it_is_kept(url, place):
    report = sample()
    report.references[2].url = url
    assert f"— {place} · private" in to_markdown(report)


def test_a_long_name_gets_a_wide_column():
    report = sample()
    cells = [m.Sentence(text=text) for text in ("`autovacuum_vacuum_scale_factor`", "`vacuum_cost_limit`")]
    report.sections = [m.Section(heading="Settings", blocks=[m.Table(header=["A", "B"], rows=[cells])])]
    (grid,) = next(part.elements for part in Composer(report).layout().parts if part.role == "section")
    assert grid.widths[0] > 1.5 * grid.widths[1]


def test_a_file_name_ends_with_a_whole_word():
    report = sample()
    report.title = "SQLite corruption: inherited connections narrowly lead NFS"
    assert render(report, "md").name.startswith("sqlite-corruption-inherited-connections-narrowly")
    assert "-l" not in render(report, "md").name
