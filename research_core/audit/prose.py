"""Holding `report.md`, which is what people read and may edit, to the checked `report.json`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from research_core.audit.folder import Folder
from research_core.citations import faults
from research_core.report.markdown import to_markdown
from research_core.report.model import Report, Sentence
from research_core.report.text import one_line

_MARKS = re.compile(r"((?: ?\[\d{1,9}\])+)")
_SHOWN_CHARACTERS = 90


class _Cited(NamedTuple):
    """The words since the last citation or the start of the block, and the numbers that follow them."""

    text: str
    numbers: tuple[int, ...]


@dataclass
class _Prose:
    cited: list[_Cited] = field(default_factory=list)
    links: set[str] = field(default_factory=set)
    uncited_findings: list[str] = field(default_factory=list)


def shortened(text: str) -> str:
    return f'"{text}"' if len(text) <= _SHOWN_CHARACTERS else f'"…{text[-_SHOWN_CHARACTERS:]}"'


def prose_problems(markdown: str, report: Report, files: Folder) -> list[str]:
    written, checked = _read(markdown, report), _read(to_markdown(report), report)
    problems = [f"The key finding {shortened(text)} has no citation." for text in written.uncited_findings]
    problems += [
        f"report.md has a link that the checked report lacks: {x}" for x in written.links - checked.links
    ]
    backed = {n for sentence in report.sentences() for n in sentence.numbers}
    known = set(checked.cited)
    for cited in written.cited:
        for n in cited.numbers:
            if n not in files.numbered:
                problems.append(f"report.md cites [{n}], which is no source.")
            elif cited.text and n not in backed:
                problems.append(f"report.md cites [{n}], from which the report has no claim.")
        if cited not in known and cited.text:
            problems.append(_edited(cited, report, files))
    if not problems:
        lost = known - set(written.cited)
        problems += [
            f"report.md has lost the citation [{cited.numbers[0]}] or its words {shortened(cited.text)}."
            for cited in checked.cited
            if cited in lost
        ]
    return problems


def _edited(cited: _Cited, report: Report, files: Folder) -> str:
    text, citations = cited.text, []
    for sentence in report.sentences():
        citations += [citation for citation in sentence.citations if citation.n in cited.numbers]
        if not sentence.citations and " " in sentence.text:
            text = text.replace(one_line(sentence.text).replace("`", ""), "")
    found = faults(Sentence(text=text, citations=citations), files, files.numbered)
    return (
        ": ".join([f"In report.md, {shortened(cited.text)} was changed after it was checked", *found]) + "."
    )


def _read(markdown: str, report: Report) -> _Prose:
    # Without text_join, an escaped bracket stays a token of its own and is not taken for a citation.
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("text_join").parse(markdown)
    prose = _Prose()
    heading = code = ""
    for opener, token in pairwise(tokens):
        if token.type == "fence":
            code = token.content
        if token.type != "inline":
            continue
        children = token.children or []
        plain = "".join(child.content for child in children)
        cited = list(_cited(children, code))
        code = ""
        if opener.type == "heading_open":
            heading = plain
        elif (
            heading == one_line(report.label("findings"))
            and opener.hidden
            and not cited
            and report.references
        ):
            prose.uncited_findings.append(plain)
        prose.cited += cited
        prose.links |= {str(child.attrs["href"]) for child in children if child.type == "link_open"}
    return prose


def _cited(children: list[Token], text: str) -> Iterator[_Cited]:
    for child in children:
        pieces = (
            _MARKS.split(child.content)
            if child.type == "text"
            else [child.content or " " * ("break" in child.type)]
        )
        for words, marks in zip(pieces[::2], pieces[1::2], strict=False):
            yield _Cited(" ".join((text + words).split()), tuple(map(int, re.findall(r"\d+", marks))))
            text = ""
        text += pieces[-1]
