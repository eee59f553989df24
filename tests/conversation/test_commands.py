import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.conversation.commands import Command, from_action, parse
from research_core.catalogue import LANGUAGES, topic

NAMES = [name for name, words in topic("en", "commands").items() if isinstance(words, list)]
WORDS = [word for language in LANGUAGES for name in NAMES for word in topic(language, "commands")[name]]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Go!", Command("go")),
        ("Looks good, go for it", Command("go")),
        ("ok go", Command("go")),
        ("好的，开始", Command("go")),
        ("yes ok", Command("yes")),
        ("  STATUS? ", Command("status")),
        ("/status@footnote_bot", Command("status")),
        ("/wrap_up", Command("wrap_up")),
        ("/wrapup", Command("wrap_up")),
        ("wrap  up", Command("wrap_up")),
        ("stop asking", Command("skip")),
        ("stop watching", Command("unwatch")),
        ("/stop Heat Pumps", Command("stop", job="heat pumps")),
        ("stop heat pumps", Command("stop", job="heat pumps", tentative=True)),
        ("source 3", Command("source", "3")),
        ("source [12]", Command("source", "12")),
        ("/source", Command("source")),
        ("as PDF", Command("format", "pdf")),
        ("as a web page", Command("format", "html")),
        ("export as slides", Command("format", "pptx")),
        ("Watch this weekly.", Command("watch", "weekly")),
        ("go deeper on WAL mode", Command("deeper", "WAL mode", tentative=True)),
        ("/research Is X safe?", Command("research", "Is X safe?")),
        ("/pair ABCDE-FGHJK", Command("pair", "abcde-fghjk")),
        ("/start ABCDEFGHJK", Command("pair", "abcdefghjk")),
        ("/start", Command("help")),
        ("/unknown", Command("help")),
        ("来源３", Command("source", "3")),
        ("停止。", Command("stop")),
        ("每周关注", Command("watch", "weekly")),
        ("转成PDF", Command("format", "pdf")),
        ("Стоп", Command("stop")),
        ("источник 2", Command("source", "2")),
        ("в PDF", Command("format", "pdf")),
        ("следить еженедельно", Command("watch", "weekly")),
    ],
)
def test_commands(text, command):
    assert parse(text) == command


@pytest.mark.parametrize(
    "text",
    [
        "Go or Rust for a proxy?",
        "research shows that coffee helps, is it so?",
        "source code licences compared",
        "as far as I know it is 16",
        "help me choose a database",
        "yes, but only Europe",
        "watch prices in Geneva",
        "stopwatch accuracy",
        "/tmp is full, why?",
        "pair programming",
        "研究一下电池回收",
        "в Европе",
        "",
    ],
)
def test_ordinary_messages(text):
    assert parse(text) is None


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.one_of(st.sampled_from([*WORDS, "/", " ", "@", "\n", "3"]), st.text()), max_size=5))
def test_any_text_is_a_known_command_or_none(parts):
    command = parse("".join(parts))
    if command is not None:
        assert command.name in NAMES
        assert command.name != "source" or not command.argument or int(command.argument) >= 0


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["status", "stop", "jobs", "go", "retry", "wrap_up"]),
    st.sampled_from(LANGUAGES),
    st.data(),
)
def test_case_and_punctuation_do_not_matter(name, language, data):
    word = data.draw(st.sampled_from(topic(language, "commands")[name]))
    text = data.draw(st.sampled_from([word, word.upper(), word.title()])) + data.draw(
        st.text(" .!?。", max_size=3)
    )
    assert parse(text) == Command(name)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(NAMES), st.text(), st.text(string.hexdigits))
def test_a_button_carries_its_command(name, argument, job):
    assert from_action(Command(name, argument, job).action) == Command(name, argument, job)


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_language_has_every_sentence_with_the_same_blanks(language):
    def blanks(entries):
        return {key: {p[1] for p in string.Formatter().parse(text) if p[1]} for key, text in entries.items()}

    assert blanks(topic(language, "chat")) == blanks(topic("en", "chat"))
    assert topic(language, "commands").keys() == topic("en", "commands").keys()
