"""One document, laid out for selection."""

import re
from dataclasses import dataclass
from itertools import pairwise

from research_core.passages.sentences import Kind, Span, split_units
from research_core.passages.terms import terms_of

CHUNK_CHARACTERS = 700
LONGEST_HEADING = 120
LONGEST_LIST = 12

_LEANS_BACK = re.compile(
    r"(?:This|These|That|Those|It|They|He|She|Such|Both|However|But|Otherwise|Instead|Therefore|Thus"
    r"|Это|Эт[аи]|Этот|Он[аио]?|Однако|Но|Иначе|Поэтому)\b|这|该|它|其|此|但|然而|否则|因此|これ|この|しかし"
)
_SHORT_ITEM = re.compile(r"(?:- |\d+\. ).{1,80}")
_QUALIFIES = re.compile(
    r"(?:However|But|Yet|Unless|Except|Only|Otherwise|Note|Nevertheless|Warning|Caution|Exception"
    r"|This (?:only|does not|is not|applies|excludes)|Changed in|Deprecated"
    r"|Однако|Но|Кроме|Только|Примечание)\b"
    r"|但|然而|不过|除非|注意|仅|ただし|しかし|なお"
)


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    """The nearest heading, after its parent when both are short."""
    terms: frozenset[str]
    """Of the title and every heading above."""


@dataclass(slots=True)
class Sentence:
    span: Span
    kind: Kind
    section: Section
    header: Span | None
    terms: list[str] | None = None
    """Worked out when the sentence is first a candidate."""


class Page:
    def __init__(self, source: str, title: str, text: str) -> None:
        self.source = source
        self.title = title
        self.text = text
        self.sentences: list[Sentence] = []
        above: dict[int, str] = {}
        section = self._section([])
        header = None
        for span, kind in split_units(text):
            if kind == "heading":
                marks, _, words = self.quote(span).partition(" ")
                above = {level: name for level, name in above.items() if level < len(marks)}
                above[len(marks)] = words
                section = self._section(list(above.values()))
            elif kind != "header":
                self.sentences.append(Sentence(span, kind, section, header if kind == "row" else None))
            if kind != "row":
                header = span if kind == "header" else None

    def _section(self, headings: list[str]) -> Section:
        shown = [heading for heading in headings if heading not in self.title][-2:]
        if sum(map(len, shown)) > LONGEST_HEADING / 2:
            shown = shown[-1:]
        return Section(
            " > ".join(shown)[:LONGEST_HEADING], frozenset(terms_of(" ".join([self.title, *headings])))
        )

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def chunks(self) -> list[range]:
        """Runs of sentences under one heading: what the first, coarse ranking compares."""
        starts = [0]
        for number, sentence in enumerate(self.sentences):
            first = self.sentences[starts[-1]]
            if (
                sentence.section is not first.section
                or sentence.span.start - first.span.start > CHUNK_CHARACTERS
            ):
                starts.append(number)
        return [range(*ends) for ends in pairwise([*starts, len(self.sentences)]) if ends[0] < ends[1]]

    def terms(self, number: int) -> list[str]:
        """A row's terms include those of its table's header."""
        sentence = self.sentences[number]
        if sentence.terms is None:
            sentence.terms = terms_of(self.quote(sentence.span))
            sentence.terms += terms_of(self.quote(sentence.header)) if sentence.header else []
        return sentence.terms

    def with_context(self, number: int) -> range:
        """The sentence, with the one it leans on and those that limit or complete it."""
        sentence = self.sentences[number]
        if sentence.kind == "row":
            return range(number, number + 1)
        core = self._short_list(number) or range(number, number + 1)
        first, last = (self.quote(self.sentences[n].span) for n in (core[0], core[-1]))
        before, after = self._beside(core[0], -1), self._beside(core[-1], 1)
        back = before and (_LEANS_BACK.match(first) or before.endswith((":", "：")))
        forward = after and (_QUALIFIES.match(after) or last.endswith((":", "：", "?", "？")))
        return range(core.start - bool(back), core.stop + bool(forward))

    def _short_list(self, number: int) -> range:
        """The list that the sentence opens or is in, whole: a part of one passes for all of it."""
        opener = number
        while number - opener < LONGEST_LIST and _SHORT_ITEM.fullmatch(self._beside(number, opener - number)):
            opener -= 1
        if not self._beside(number, opener - number).endswith((":", "：")):
            return range(0)
        end = opener + 1
        while end - opener <= LONGEST_LIST and _SHORT_ITEM.fullmatch(self._beside(number, end - number)):
            end += 1
        return range(opener, end) if end - opener > 2 else range(0)

    def _beside(self, number: int, step: int) -> str:
        if not 0 <= number + step < len(self.sentences):
            return ""
        other = self.sentences[number + step]
        return self.quote(other.span) if other.section is self.sentences[number].section else ""
