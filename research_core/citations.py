"""What stands behind a cited sentence, in a running job's ledger or in an exported workspace."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple, Protocol

from research_core.figures import missing_figures
from research_core.ledger import Evidence, Ledger
from research_core.report.model import Citation, Label, Sentence

_HEADING_OR_FENCE = re.compile(r"\n(?:(#{1,6}) +(.+)|(`{3,}|~{3,}).*)")  # Far quicker to seek than `^`.


class Page(NamedTuple):
    title: str
    published: date | None
    text: str


class Backing(NamedTuple):
    label: Label
    evidence: Sequence[Evidence]


class Record(Protocol):
    """The claims and sources that citations point to, by id."""

    def claim(self, id: str) -> Backing | None: ...

    def page(self, id: str) -> Page | None: ...


class LedgerRecord(NamedTuple):
    ledger: Ledger

    def claim(self, id: str) -> Backing | None:
        claim = self.ledger.claims.get(id)
        return Backing(self.ledger.label(claim), claim.evidence) if claim else None

    def page(self, id: str) -> Page | None:
        if not (source := self.ledger.sources.get(id)):
            return None
        return Page(source.document.title, source.document.published, source.document.text)


def evidence_texts(evidence: Sequence[Evidence], ledger: Ledger) -> list[str]:
    """Where a figure may come from: the quotes, the headings above them, and each source's title and date."""
    return texts_of(evidence, LedgerRecord(ledger))


def faults(sentence: Sentence, record: Record, numbered: Mapping[int, str] | None = None) -> list[str]:
    """What is wrong with a sentence's citations; nothing when it has none. `numbered` gives source ids."""
    found: list[str] = []
    cited: list[Evidence] = []
    for citation in sentence.citations:
        evidence, fault = _resolve(citation, record, numbered)
        cited += evidence
        found += [fault] if fault else []
    if cited and (figures := missing_figures(sentence.text, texts_of(cited, record))):
        found.append(f"its evidence does not have {'; '.join(figures)}")
    return list(dict.fromkeys(found))


def _resolve(
    citation: Citation, record: Record, numbered: Mapping[int, str] | None
) -> tuple[list[Evidence], str | None]:
    if numbered is not None and citation.n not in numbered:
        return [], f"it cites [{citation.n}], which is no source"
    if not (claim := record.claim(citation.claim)):
        return [], f"it cites the claim {citation.claim}, which does not exist"
    if claim.label == "unsupported":
        return [], f"it cites the claim {citation.claim}, which is unsupported"
    evidence = [
        entry
        for entry in claim.evidence
        if entry.quote in citation.quotes and (numbered is None or entry.source == numbered[citation.n])
    ]
    if not evidence or {entry.quote for entry in evidence} != set(citation.quotes):
        return [], f"its quote is not one that the claim {citation.claim} has from that source"
    if not all(is_verbatim(entry, record) for entry in evidence):
        return [], f"a quote of the claim {citation.claim} is not the source's text"
    return evidence, None


def is_verbatim(evidence: Evidence, record: Record) -> bool:
    page = record.page(evidence.source)
    if page is None or not 0 <= evidence.start < evidence.end <= len(page.text):
        return False
    return page.text[evidence.start : evidence.end] == evidence.quote


def texts_of(evidence: Sequence[Evidence], record: Record) -> list[str]:
    texts = []
    for entry in evidence:
        texts.append(entry.quote)
        if page := record.page(entry.source):
            texts += [heading_above(page.text, entry.start), page.title, str(page.published or "")]
    return [text for text in dict.fromkeys(texts) if text]


def heading_above(text: str, offset: int) -> str:
    """The path of `#` headings that the offset falls under, such as "Limits > Size"."""
    starts, paths = _outline(text)
    return paths[bisect_right(starts, offset) - 1] if offset >= 0 else ""


@lru_cache(maxsize=256)
def _outline(text: str) -> tuple[list[int], list[str]]:
    starts, paths = [0], [""]
    path: dict[int, str] = {}
    fence = ""
    for line in _HEADING_OR_FENCE.finditer(f"\n{text}"):
        if line[3] and (not fence or line[3].startswith(fence)):
            fence = "" if fence else line[3]
        elif line[1] and not fence:
            level = len(line[1])
            path = {above: title for above, title in path.items() if above < level} | {level: line[2].strip()}
            starts.append(line.start())
            paths.append(" > ".join(path.values()))
    return starts, paths
