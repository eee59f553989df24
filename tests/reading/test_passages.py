from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_core.origins import Origins
from research_core.passages import PassageIndex, split_sentences
from research_core.passages.page import Page
from research_core.sources.base import Document
from research_core.tokens import count_tokens
from tests.reading.conftest import quick

FILLER = " ".join(f"Crane {n} stands on quay {n * 7}." for n in range(80))
PIECES = [
    "Lock",
    " opens",
    ". ",
    "。",
    "船闸",
    "\n",
    "\n\n",
    "# ",
    "| a |",
    "| --- |",
    "```",
    "1. ",
    " ",
    "😀",
    "x" * 900,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def quotes(text, spans):
    return [text[start:end] for start, end in spans]


def select(text, query, tokens=60, **options):
    index = PassageIndex()
    index.add("s1", "Port", text)
    return index.select(query, tokens, **options)


def test_units():
    text = "# A. B\nDr. Li came. It was 3.5 m.\n1. One. Two\n- Item\n| a. B | c |\n| --- | --- |\n| 1 | 2 |\n"
    text += "```\nx. Y\n\n# z\n```\n你好。再见！"
    assert quotes(text, split_sentences(text)) == [
        *("# A. B", "Dr. Li came.", "It was 3.5 m.", "1. One.", "Two", "- Item", "| a. B | c |", "| 1 | 2 |"),
        *("```\nx. Y\n\n# z\n```", "你好。", "再见！"),
    ]


@quick
@given(TEXTS | st.text())
def test_sentences_are_in_order_and_lose_no_word(text):
    spans = split_sentences(text)
    assert all(one.end <= other.start for one, other in pairwise(spans))
    assert all(quote and quote == quote.strip() for quote in quotes(text, spans))
    assert sum(map(str.isalnum, "".join(quotes(text, spans)))) == sum(map(str.isalnum, text))


@quick
@given(TEXTS, st.integers(0, 300))
def test_selection_keeps_to_its_budget_and_repeats_nothing(text, tokens):
    passages = select(text, "lock 船闸 a", tokens)
    spans = [span for passage in passages for span in passage.sentences]
    assert len(spans) == len(set(spans))
    shown = [*quotes(text, spans), *(passage.heading for passage in passages)]
    assert sum(map(count_tokens, shown)) <= tokens


def test_a_sentence_comes_with_its_heading_and_qualifier():
    text = f"# Port\n{FILLER}\n## Fees\nMooring is free for yachts. However, that ends in winter. {FILLER}"
    best = select(text, "free moorings", 35)[0]
    assert best.heading == "Fees"
    assert quotes(text, best.sentences)[:2] == [
        "Mooring is free for yachts.",
        "However, that ends in winter.",
    ]


def test_a_row_comes_with_its_header():
    rows = "".join(f"| Boat{n} | {n} |\n" for n in range(200))
    text = f"| Name | Length |\n| --- | --- |\n{rows}"
    best = select(text, "length of boat150", 35)[0]
    assert quotes(text, [best.header]) == ["| Name | Length |"]
    assert "| Boat150 | 150 |" in quotes(text, best.sentences)


def test_code_is_a_passage_by_itself_and_dotted_names_stay_whole():
    text = "Call it so:\n```\ntask.cancel()\n```\nIt raises asyncio.CancelledError in the task. Then it ends."
    assert [
        quotes(text, passage.sentences)
        for passage in sorted(select(text, "task", 200), key=lambda p: p.sentences)
    ] == [
        ["Call it so:"],
        ["```\ntask.cancel()\n```"],
        ["It raises asyncio.CancelledError in the task.", "Then it ends."],
    ]


@pytest.mark.parametrize(
    ("filler", "fact", "query"),
    [
        ("港口的起重机今天正常工作。", "新船闸的造价为三亿元。", "船闸造价是多少"),
        ("港のクレーンは今日も動いている。", "水門の建設費は三億円だった。", "水門の建設費"),
        ("Краны в порту работают весь день. ", "Строительство шлюза стоило дорого.", "сколько стоил шлюз"),
    ],
)
def test_other_scripts(filler, fact, query):
    text = f"{filler * 60}{fact} {filler * 60}"
    assert fact in quotes(text, select(text, query)[0].sentences)


def test_within_skip_and_rank():
    index = PassageIndex()
    for name, text in {"a": "The lock is wide.", "b": "The lock gate is red.", "c": FILLER}.items():
        index.add(name, "", text)
    assert [name for name, _ in index.rank("lock gate")] == ["b", "a"]
    (only,) = index.select("lock gate", 100, within=["a"])
    assert only.source == "a"
    assert [each.source for each in index.select("lock", 100, skip={"a": only.sentences})] == ["b"]
    assert index.select("submarine", 100) == index.select("lock", 100, within=[]) == []


def test_origins():
    chinese = "".join(f"第{n}号起重机位于码头{n * 7}。" for n in range(300))
    cases = [
        ("https://news.example.co.uk/a", FILLER * 3, None, "example.co.uk"),
        ("https://www.example.co.uk/b", "Other words.", None, "example.co.uk"),
        ("https://copy.example.org/", f"Reprinted. {FILLER}", None, "example.co.uk"),
        ("https://one.github.io/", "A third text.", None, "one.github.io"),
        ("https://journal.example/1", "A paper.", "doi:10.1/a", "doi:10.1/a"),
        ("https://journal.example/2", "Another.", "doi:10.1/b", "doi:10.1/b"),
        ("https://mirror.example/", "Its abstract.", "doi:10.1/A", "doi:10.1/a"),
        ("http://127.0.0.1:80/", chinese, None, "127.0.0.1"),
        ("https://example.cn/", f"转载：{chinese}", None, "127.0.0.1"),
        ("notes/plan.md", "Our plan.", None, "notes/plan.md"),
    ]
    origins = Origins()
    for url, text, work_id, expected in cases:
        assert origins.assign(Document(url=url, title="", text=text, work_id=work_id)) == expected


def test_a_short_list_is_shown_whole():
    listed = "A lock is made of one of these:\n\n- oak\n- steel\n- concrete\n- brick"
    text = f"{FILLER}\n\n{listed}\n\n{FILLER}"
    index = PassageIndex()
    index.add("s1", "Notes", text)

    (best, *_) = index.select("brick", 50)
    assert listed in text[best.sentences[0].start : best.sentences[-1].end]


def test_a_short_list_comes_with_the_sentence_that_limits_it():
    limit = "However, oak needs a permit."
    text = f"{FILLER}\n\nA lock is made of one of these:\n\n- oak\n- steel\n- brick\n\n{limit} {FILLER}"
    page = Page("s1", "Notes", text)
    item = next(n for n, sentence in enumerate(page.sentences) if page.quote(sentence.span) == "- brick")

    assert page.quote(page.sentences[page.with_context(item)[-1]].span) == limit
