"""One checked report, from which every format is rendered.

Every string is plain text, never markup, except that `backticks` in a sentence mark code.
"""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from research_core.catalogue import say
from research_core.usage import Usage

Grade = Literal["primary", "secondary", "blog", "forum", "unreliable", "ungraded"]
Label = Literal["unsupported", "contradicted", "corroborated", "single-source", "unverified"]
Confidence = Literal["high", "medium", "low"]
"""Surest first."""
Expectation = Literal["expected", "compatible", "tension", "contradicts", "unknown", "not_applicable"]


class Citation(BaseModel):
    """The stored words behind one sentence, from the source numbered `n`."""

    n: int
    claim: str
    label: Label
    quotes: list[str]
    page: int | None = None


class Sentence(BaseModel):
    text: str
    citations: list[Citation] = []
    """Several may share an `n`; `numbers` is what to print."""

    @property
    def numbers(self) -> list[int]:
        return sorted({citation.n for citation in self.citations})


class Paragraph(BaseModel):
    kind: Literal["paragraph"] = "paragraph"
    sentences: list[Sentence]


class Bullets(BaseModel):
    kind: Literal["bullets"] = "bullets"
    items: list[list[Sentence]]
    ordered: bool = False


class Table(BaseModel):
    kind: Literal["table"] = "table"
    header: list[str]
    rows: list[list[Sentence]]


class Timeline(BaseModel):
    kind: Literal["timeline"] = "timeline"
    events: list[tuple[str, Sentence]]
    """When, as written, and what happened."""


class Point(BaseModel):
    label: str
    value: float
    shown: Sentence
    """The value as written, with its citations."""


class Chart(BaseModel):
    kind: Literal["chart"] = "chart"
    title: str
    points: list[Point]


class MatrixRow(BaseModel):
    proposition: Sentence
    cells: list[Expectation]


class Matrix(BaseModel):
    """An ACH matrix: a cell per hypothesis in each row. Its columns are headed H1, H2 and so on."""

    kind: Literal["matrix"] = "matrix"
    hypotheses: list[str]
    rows: list[MatrixRow]


class Verbatim(BaseModel):
    """A source's own words: a digest's passage, or code."""

    kind: Literal["verbatim"] = "verbatim"
    passage: Sentence
    code: bool = False


Block = Annotated[
    Paragraph | Bullets | Table | Timeline | Chart | Matrix | Verbatim, Field(discriminator="kind")
]


class Section(BaseModel):
    heading: str
    blocks: list[Block]


class Finding(BaseModel):
    sentence: Sentence
    confidence: Confidence


class Reference(BaseModel):
    n: int
    source: str
    title: str
    url: str
    """Link to it only when it is http or https."""
    grade: Grade
    fetched: date
    published: date | None = None
    archived: date | None = None
    private: bool = False


class Report(BaseModel):
    """In reading order: title, notices, summary, changes, findings, sections, gaps, method, references."""

    kind: Literal["report", "answer", "digest", "reasoned"] = "report"
    """`answer` is short enough to post whole; `reasoned` had no sources."""
    title: str
    language: str
    written: date
    version: int = 1
    notices: list[str] = []
    """What the reader must know first, such as a check not made. The delivery message repeats them."""
    summary: list[Sentence] = []
    changes: list[Sentence] = []
    """What is new, changed or contradicted since the last version. A watch posts only when there is some."""
    findings: list[Finding] = []
    sections: list[Section] = []
    gaps: list[str] = []
    """Open questions and what could not be found, the most harmful first."""
    method: list[str] = []
    references: list[Reference] = []
    labels: dict[str, str] = {}
    """The catalogue's `report.*` texts, translated when it lacks the language. Read them with `label`."""
    usage: Usage = Usage()
    heard: int = 0
    """How many of the requester's instructions this report took in."""

    def label(self, key: str) -> str:
        return self.labels.get(key) or say(self.language, f"report.{key}")

    def sentences(self) -> Iterator[Sentence]:
        yield from self.summary
        yield from self.changes
        yield from (finding.sentence for finding in self.findings)
        for section in self.sections:
            for block in section.blocks:
                yield from sentences_of(block)


def sentences_of(block: Block) -> list[Sentence]:
    match block:
        case Paragraph():
            return block.sentences
        case Bullets():
            return [sentence for item in block.items for sentence in item]
        case Table():
            return [cell for row in block.rows for cell in row]
        case Timeline():
            return [sentence for _, sentence in block.events]
        case Chart():
            return [point.shown for point in block.points]
        case Matrix():
            return [row.proposition for row in block.rows]
        case Verbatim():
            return [block.passage]
