import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bots.chat.spans import Span, parse, plain
from bots.chat.splitting import WORD_JOINER, messages_of, split_post
from bots.slack import blocks
from bots.telegram import entities
from jobs.messages import Button, Post
from tests.standins import slack_blocks, telegram_entities

PIECES = [
    *("# ", "\n", "\n\n", "- ", "1. ", "> ", "    ", "```", "`", "**", "*", "~~", "|", "\\", " ", "---"),
    *(
        "[",
        "]",
        "](https://example.org/a)",
        "](tg://user?id=1)",
        "](http://localhost)",
        "![",
        "&#64;",
        "&#10;",
    ),
    *(
        "<",
        "!channel>",
        "<!here>",
        "<@U123>",
        "@",
        "everyone",
        "@someone",
        "a@b.org",
        "&",
        "https://a.org/@me",
    ),
    *("😀", "研究。", "word", "\x00", "\ud800", "\xa0", "\n\n|a|b|\n|-|-|\n|", "\n> ```\n> x\n> ```\n"),
]
fragments = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join)
documents = st.builds(lambda text, times: text * times, fragments, st.sampled_from([1, 1, 1, 3, 120]))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def visible(text):
    return "".join(text.replace(WORD_JOINER, "").split())


def through_slack(markdown, mentions):
    messages = messages_of(Post.model_construct(text=markdown), blocks.MAX_TEXT)
    return [slack_blocks.read(blocks.message(spans, []), mentions)[0] for spans in messages]


def through_telegram(markdown, mentions):
    texts = []
    for spans in messages_of(Post.model_construct(text=markdown), entities.MAX_TEXT):
        text, marks = entities.render(spans)
        args = {"text": text, "entities": json.dumps([mark.to_dict() for mark in marks])}
        texts.append(telegram_entities.read(args, mentions)[0])
    return texts


@pytest.mark.parametrize("through", [through_slack, through_telegram])
@seeded
@given(markdown=documents)
@example(markdown="@" * 5000)
@example(markdown="<!" * 5000)
@example(markdown="x" * 4095 + "@someone")
@example(markdown="@**someone** <**!channel>** `a`@someone")
@example(markdown="a`@b`@someone a**@**someone")
@example(markdown="[" + "😀 " * 3000 + "](https://example.org)")
def test_any_markdown_is_accepted_whole_and_mentions_nobody(through, markdown):
    mentions = []
    shown = through(markdown, mentions)
    assert visible("".join(shown)) == (visible(plain(parse(markdown))) or "…")
    assert not mentions


@seeded
@given(documents, st.integers(2, 200))
def test_cutting_keeps_each_characters_look(markdown, limit):
    def looks(spans):
        return [(char, span[1:]) for span in spans for char in span.text if not char.isspace()]

    messages = messages_of(Post.model_construct(text=markdown), limit)
    assert all(0 < len(plain(spans)) <= limit for spans in messages)
    assert looks(span for spans in messages for span in spans) == looks(
        parse(markdown) if plain(parse(markdown)).strip() else [Span("…")]
    )


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("# Title\n\n- a\n  - b\n\n3. c\n4. d", "Title\n\n• a\n    ◦ b\n\n3. c\n4. d"),
        ("a <x> &amp; \\*b\\*", "a <x> & *b*"),
        ("[1]: https://example.org/a", "[1]: https://example.org/a"),
        ("[me](tg://user?id=1) [top](#top)", "me (tg://user?id=1) top"),
        ("|Year|销量|\n|-|-|\n|2024|5|", "Year  销量\n----  ----\n2024  5"),
        (
            "|Model|Price|\n|-|-|\n|A|[9](https://a.org)|\n|B||",
            "Model: A\n• Price: 9\n\nModel: B\n• Price: –",
        ),
    ],
)
def test_how_blocks_read(markdown, shown):
    assert plain(parse(markdown)) == shown


@pytest.mark.parametrize(
    "markdown", [">" * 200 + " deep", "*a " * 600 + "b* " * 600], ids=["quotes", "emphasis"]
)
def test_absurd_nesting_is_shown_as_typed(markdown):
    assert plain(parse(markdown)) == markdown


def test_styles_and_links_are_placed_in_utf16_units():
    text, marks = entities.render(parse("😀 **bold** [1](https://a.org)\n\n> quote"))
    assert text == "😀 bold 1\n\nquote"
    assert [(m.type, m.offset, m.length) for m in marks] == [
        ("bold", 3, 4),
        ("text_link", 8, 1),
        ("blockquote", 11, 5),
    ]


def test_a_cut_falls_between_paragraphs_and_a_short_post_is_untouched():
    post = Post(text="One two. Three.\n\nFour five. Six seven.", expects_reply=True)
    assert split_post(post, 100) == [post]
    parts = [(plain(parse(part.text)), part.expects_reply) for part in split_post(post, 28)]
    assert parts == [("One two. Three.", False), ("Four five. Six seven.", True)]


def test_long_labels_and_many_buttons_fit():
    buttons = [Button(label=f"{n} " + "long " * 30, action=str(n)) for n in range(30)]
    _, _, shown = slack_blocks.read(blocks.message([Span("Pick")], buttons), [])
    assert list(shown.values()) == [button.action for button in buttons]
    short = [Button(label=label, action=label) for label in ("Go", "Stop", "Change the whole brief")]
    assert [len(row) for row in entities.keyboard(short).inline_keyboard] == [2, 1]
