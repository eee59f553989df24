import json
from contextlib import suppress
from datetime import date
from typing import Literal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from research_core.model.reply import Misshapen, parse, without_thinking
from research_core.model.schema import shape_of
from research_core.report.model import Section
from tests.model.conftest import GOOD, Facts
from tests.standins.model import example, strict_fault

TEXT = json.dumps(GOOD)


class Node(BaseModel):
    title: str = Field(description="Short")
    grade: Literal["good", "bad"] = "good"
    tags: list[str] = Field([], max_length=2)
    on: date | None = None
    children: list["Node"] = []


class Free(BaseModel):
    cells: dict[str, int]


@pytest.mark.parametrize(
    "text",
    [
        f"Sure [1], here {{it}} is:\n```json\n{TEXT}\n```\nAnything {{else}}?",
        f'<think>Maybe {{"facts": []}}</think>\n{TEXT}',
        f'Maybe {{"facts": []}}\n</think>\n\n{TEXT}',
        json.dumps(GOOD["facts"]),
        json.dumps({"answer": GOOD}),
        "{'facts': [{'text': 'Water is wet.', 'lines': [1,],},]}",
        '{"facts": {"text": "Water is wet.", "lines": "1"}}',
        '{"facts": [{"lines": [9]}, {"text": "Water is wet.", "lines": [1], "extra": 0}]}',
        TEXT[:-1],
    ],
)
def test_harmless_slips_are_forgiven(text):
    assert parse(without_thinking(text), Facts, cut=False).model_dump() == GOOD


def test_values_are_respelt_only_when_their_meaning_is_plain():
    node = parse('{"title": 5, "grade": "BAD", "tags": ["a", "b", "c"], "children": null}', Node, cut=False)
    assert node == Node(title="5", grade="bad", tags=["a", "b"])
    with pytest.raises(Misshapen, match="grade"):
        parse('{"title": "x", "grade": "fine"}', Node, cut=False)


@pytest.mark.parametrize(
    "text", ["", "No.", "{}", '{"other": 1}', '{"facts": [{}]}', "[" * 9999, f"<think>{TEXT}"]
)
def test_what_is_no_answer_is_not_an_empty_one(text):
    with pytest.raises(Misshapen):
        parse(without_thinking(text), Facts, cut=False)


def test_an_answer_may_mention_thinking_tags():
    text = '{"facts": [{"text": "It ends with </think> always."}]}'
    assert without_thinking(text) == text


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.builds(dict, text=st.text('a"\\{}[], '), lines=st.lists(st.integers())), max_size=5),
    st.data(),
)
def test_a_cut_anywhere_yields_only_whole_items(facts, data):
    text = json.dumps({"facts": facts})
    end = data.draw(st.integers(0, len(text)))
    whole = sum(len(json.dumps({"facts": facts[:n]})) - 2 <= end for n in range(1, len(facts) + 1))
    try:
        kept = parse(text[:end], Facts, cut=True).model_dump()["facts"]
    except Misshapen:
        kept = []
    assert kept == facts[:whole]


PIECES = [
    *'{}[]",:\\ 1',
    '"title"',
    '"tags"',
    '"children"',
    '"grade"',
    "null",
    '"x"',
    "```",
    "1e999",
    "{}",
    "'",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_any_text_is_an_answer_or_misshapen(text, cut):
    for start in ("", '{"title":"t","children":['):
        with suppress(Misshapen):
            assert isinstance(parse(start + text, Node, cut=cut), Node)


@pytest.mark.parametrize("kind", [Facts, Node, Section])
def test_schemas_are_strict_and_small(kind):
    shape = shape_of(kind)
    assert shape.strict and strict_fault(shape.schema) is None
    jsonschema.validate(example(shape.schema), shape.schema)
    kind.model_validate(example(shape.schema))
    assert '"default"' not in shape.text and '"title":"' not in shape.text


def test_field_descriptions_stay_and_free_keys_are_not_strict():
    assert shape_of(Node).schema["properties"]["title"] == {"type": "string", "description": "Short"}
    assert not shape_of(Free).strict
