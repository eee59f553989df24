"""What a format draws: clean text in reading order, with every fixed word and link already chosen."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Excerpt:
    """One stored quote, with how its claim fared and where to find it."""

    text: str
    tone: str
    label: str
    page: str
    link: str


@dataclass(frozen=True)
class Source:
    n: int
    title: str
    link: str
    details: str
    """Site, grade and dates."""

    @property
    def mark(self) -> str:
        return f"[{self.n}]"


@dataclass(frozen=True)
class Run:
    text: str
    style: Literal["plain", "code", "cite", "caution", "aside", "label"] = "plain"
    source: Source | None = None
    excerpts: tuple[Excerpt, ...] = ()

    @property
    def link(self) -> str:
        return self.excerpts[0].link if self.excerpts else self.source.link if self.source else ""


Line = list[Run]


@dataclass
class Prose:
    line: Line
    kind: Literal["prose"] = "prose"


@dataclass
class Items:
    lines: list[Line]
    ordered: bool = False
    kind: Literal["items"] = "items"


@dataclass
class Rated:
    line: Line
    tone: str
    confidence: str


@dataclass
class Findings:
    findings: list[Rated]
    kind: Literal["findings"] = "findings"


@dataclass
class Cell:
    line: Line
    tone: str = ""
    """Set in a matrix, where it names the cell's colour."""


@dataclass
class Grid:
    """A table or a matrix. Every row is as long as the header."""

    header: list[str]
    rows: list[list[Cell]]
    widths: list[float]
    """Each column's share of the whole."""
    hypotheses: list[tuple[str, str]] = field(default_factory=list)
    legend: list[Cell] = field(default_factory=list)
    passage: "Quote | None" = None
    """The source's own text, when the table is quoted."""
    kind: Literal["grid"] = "grid"

    def panels(self, most_columns: int) -> list["Grid"]:
        """For pages, which cannot scroll sideways: narrower tables, each led by the first column."""
        others = len(self.header) - 1
        if self.hypotheses:
            most_columns *= 2
        if others < most_columns:
            return [self]
        step = math.ceil(others / math.ceil(others / (most_columns - 1)))
        panels = []
        for start in range(1, others + 1, step):
            kept = [0, *range(start, min(start + step, others + 1))]
            total = sum(self.widths[i] for i in kept)
            panel = replace(
                self,
                header=[self.header[i] for i in kept],
                rows=[[row[i] for i in kept] for row in self.rows],
                widths=[self.widths[i] / total for i in kept],
                hypotheses=self.hypotheses[start - 1 : start - 1 + step],
            )
            panels.append(panel)
        return panels


@dataclass
class Events:
    events: list[tuple[str, Line]]
    kind: Literal["events"] = "events"


@dataclass
class Bar:
    label: str
    value: float
    line: Line
    start: float
    length: float
    """Like `start`, a share of an axis that includes zero."""


@dataclass
class Bars:
    title: str
    bars: list[Bar]
    kind: Literal["bars"] = "bars"


@dataclass
class Quote:
    text: str
    marks: Line
    code: bool
    kind: Literal["quote"] = "quote"

    @property
    def line(self) -> Line:
        return [Run(self.text, "code" if self.code else "plain"), *self.marks]


@dataclass
class Sources:
    sources: list[Source]
    kind: Literal["sources"] = "sources"


Element = Prose | Items | Findings | Grid | Events | Bars | Quote | Sources


@dataclass
class Part:
    role: Literal["summary", "changes", "findings", "section", "gaps", "method", "sources"]
    heading: str
    elements: list[Element]


@dataclass
class Layout:
    title: str
    byline: str
    language: str
    right_to_left: bool
    notices: list[str]
    parts: list[Part]
    words: dict[str, str]
    """Fixed words that only some formats show."""


def plain(line: Line) -> str:
    return "".join(run.text for run in line)
