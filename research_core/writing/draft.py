"""A report while it is being written and checked. A sentence is removed by emptying its text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from research_core.ledger import Claim
from research_core.report.model import (
    Block,
    Bullets,
    Matrix,
    Paragraph,
    Sentence,
    Table,
    Verbatim,
    sentences_of,
)
from research_core.writing.markup import marked

Form = Literal["prose", "table", "timeline", "chart"]
Place = Literal["opening", "answer", "changes", "body"]
"""In the opening, prose is the summary and a list is the key findings."""


@dataclass(eq=False)
class Slot:
    """A sentence to check. A table's cell is read with its row and column."""

    part: "Part"
    sentence: Sentence
    context: str = ""
    row_label: str = ""
    must_cite: bool = False
    as_written: str = field(init=False)

    def __post_init__(self) -> None:
        self.as_written = marked(self.sentence)


@dataclass(eq=False)
class Part:
    place: Place
    heading: str
    claims: list[Claim]
    blocks: list[Block] = field(default_factory=list)
    form: Form = "prose"
    first_text: str = ""
    first_slots: list[Slot] = field(default_factory=list)

    def remember_as_written(self) -> None:
        """For the reviewers, who read while the checks change it."""
        self.first_text, self.first_slots = "\n\n".join(map(_text, self.blocks)), list(self.slots())

    def slots(self) -> Iterator[Slot]:
        for block in self.blocks:
            if isinstance(block, Table):
                yield from _cells(self, block)
            elif not isinstance(block, Verbatim):
                listed = isinstance(block, Bullets) and self.place in ("opening", "changes")
                yield from (Slot(self, each, must_cite=listed) for each in sentences_of(block) if each.text)

    def sentences(self) -> list[Sentence]:
        return [sentence for block in self.blocks for sentence in sentences_of(block) if sentence.text]


@dataclass
class Draft:
    title: str
    parts: list[Part]
    gaps: list[str] = field(default_factory=list)
    checked: int = 0
    rewritten: int = 0
    removed: int = 0
    unchecked: int = 0
    """Sentences on which no trusted verifier gave a verdict."""
    reviewed: bool | None = None
    audited: bool | None = None
    """None where this kind of report has no such check."""

    def sentences(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.sentences()]

    def as_written(self) -> str:
        return "\n\n".join(
            [f"# {self.title}", *(f"## {part.heading}\n{part.first_text}" for part in self.parts)]
        )


def _cells(part: Part, table: Table) -> Iterator[Slot]:
    for label, *cells in table.rows:
        if label.citations:
            yield Slot(part, label)
        for column, cell in zip(table.header[1:], cells, strict=False):
            if cell.text:
                yield Slot(part, cell, f"cell: {label.text} / {column}", label.text)


def _text(block: Block) -> str:
    match block:
        case Table():
            rows = [block.header, *([marked(cell) for cell in row] for row in block.rows)]
            return "\n".join(" | ".join(row) for row in rows)
        case Bullets():
            return "\n".join("- " + _text(Paragraph(sentences=item)) for item in block.items)
        case Matrix():
            lines = [f"H{n}: {hypothesis}" for n, hypothesis in enumerate(block.hypotheses, 1)]
            return "\n".join(
                lines + [" | ".join([marked(row.proposition), *row.cells]) for row in block.rows]
            )
    return " ".join(marked(sentence) for sentence in sentences_of(block) if sentence.text)
