import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core import views
from research_core.ledger import Claim, Ledger, StoredSource
from research_core.report.model import sentences_of
from research_core.sources.base import Document
from research_core.workspace import MemoryWorkspace
from research_core.writing import markup

LEDGER = Ledger(MemoryWorkspace())
SOURCE = StoredSource(
    id="s1",
    document=Document(url="u", title="T", text="One. Two. Three.", page_starts=[0, 5]),
    fetched=date(2027, 1, 1),
    origin="o",
)
LEDGER.hold(SOURCE)
for name, span, borne_out in (("c1", (0, 4), True), ("c2", (5, 9), True), ("c3", (10, 16), False)):
    LEDGER.hold(
        Claim(id=name, text=name, importance="central", evidence=[SOURCE.cut(*span)], borne_out=borne_out)
    )


def parsed(markdown):
    return [sentence for block in markup.parse(markdown, LEDGER) for sentence in sentences_of(block)]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("It is red [c1]. It is big [c1, c2].", ["It is red. [c1]", "It is big. [c1, c2]"]),
        ("It is red. [c1][c2] It is big.", ["It is red. [c1, c2]", "It is big."]),
        ("它是红的[c1]。它很大。【c2】", ["它是红的。 [c1]", "它很大。 [c2]"]),
        ("**Red** [c1], and [big](https://x.example) [c2] [4].", ["Red, and big. [c1, c2]"]),
        ("Use `a[1]. B` here [c1]. `Then` stop [c2].", ["Use `a[1]. B` here. [c1]", "`Then` stop. [c2]"]),
        ("先清理[c1]。autovacuum 不锁表[c2]。", ["先清理。 [c1]", "autovacuum 不锁表。 [c2]"]),
        ("Unsupported [c3]. Unknown [c9].", ["Unsupported.", "Unknown."]),
        ("# Heading\n\n```\ncode\n```\n\n> typed words [c2]", ["Two. [c2]"]),
        ("| A | B |\n|-|-|\n| x | y. Z [c1] |", ["x", "y. Z [c1]"]),
    ],
)
def test_marks_go_to_their_sentences(markdown, expected):
    assert [markup.marked(sentence) for sentence in parsed(markdown)] == expected


def test_a_citation_knows_its_page():
    assert [citation.page for citation in parsed("Both [c1, c2].")[0].citations] == [1, 2]


def test_an_exact_quotation_a_term_and_code_are_not_misquotes():
    text = 'It is “Often a perfect fit,” a "magic trick", "often … for network code" and `"not in there"`.'

    assert markup.misquoted(text, ["It is often a perfect fit for network code."]) is None


PIECES = [
    "[c1]",
    "[c2, c3]",
    "[c",
    "1]",
    "[7]",
    ". ",
    "。",
    "`",
    "|",
    "\n",
    "\n\n",
    "- ",
    "> ",
    "|-|",
    "Word ",
    "*",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_any_markup_gives_only_stored_quotes_and_no_typed_number(markdown):
    for sentence in parsed(markdown):
        assert all(citation.quotes in (["One."], ["Two."]) for citation in sentence.citations)
        assert "`" in sentence.text or not re.search(r"(?<![A-Za-z_]) \[7\]", sentence.text)


def holding(text, *spans):
    ledger = Ledger(MemoryWorkspace())
    source = SOURCE.model_copy(update={"document": Document(url="u%0Ac8", title="T", text=text)})
    ledger.hold(source)
    for n, span in enumerate(spans, 1):
        evidence = [source.cut(*span)]
        ledger.hold(
            Claim(id=f"c{n}", text=f"Fact {n}", importance="central", evidence=evidence, borne_out=True)
        )
    return ledger


def test_quoted_code_and_the_prose_around_it_are_separate_blocks():
    text = "Call it so:\n\n```\nif x:\n    run()\n```\n\nIt returns at once."
    blocks = markup.parse("> [c1]", holding(text, (0, len(text))))

    shown = [(block.passage.text, block.code) for block in blocks]
    assert shown == [("Call it so:", False), ("if x:\n    run()", True), ("It returns at once.", False)]


def test_a_prompt_prints_a_place_or_quote_once_and_no_page_can_forge_a_line():
    text = "## Limits\n\nIt holds ten.\nc9 It holds a million."
    ledger = holding(text, (11, len(text)), (11, len(text)))

    assert views.bare_quotes(ledger.claims.values(), ledger).split("\n") == [
        "# T (u c8)",
        "## Limits",
        'c1 "It holds ten.',
        '  c9 It holds a million."',
        "c2 (the same quote as c1)",
    ]
