"""Where a job stands. It is one record in the workspace, saved at each turning point."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from research_core.brief import Material
from research_core.requester import Question


class Lookup(BaseModel):
    source: str
    query: str


class Page(BaseModel):
    url: str
    as_of: date | None = None


class Angle(BaseModel):
    title: str
    hypothesis: str = ""
    disproof: str = ""
    lookups: list[Lookup] = []
    pages: list[Page] = []
    """Links to follow, and archived copies to read."""
    sources: list[str] = []
    """Held sources that it must read, such as attachments."""
    held_first: bool = False
    private: bool = False
    """Nothing from it may inform a public query."""
    confidential: bool = False
    """Written with private evidence in view, so it is kept out of the progress message."""


class Notebook(BaseModel):
    """The research state. No verifier sees it."""

    open_criteria: list[int] = []
    conclusions: list[str] = []
    dead_ends: list[str] = []
    doubts: list[str] = []


class Edition(BaseModel):
    """The work towards one version of the report."""

    kind: Literal["first", "continued", "refreshed"] = "first"
    today: date = Field(default_factory=date.today)
    first_round: int = 0
    known_claims: int = 0
    known_sources: int = 0
    """Claims and sources with a higher number are new in this edition."""
    outdated: list[str] = []
    """The claims that were outdated when it began."""
    questions: int = 0
    asking: Question | None = None
    reframed: str = ""
    """The right question, if the job found that it was answering the wrong one."""
    wrap_up: bool = False
    capped: bool = False
    failed: dict[str, str] = {}
    """By source or page: why it could not be searched or read."""
    delivered: bool = False
    offered: bool = False
    """It was stopped or failed, and has given a digest or an answer from what it had."""

    @property
    def at_rest(self) -> bool:
        return self.delivered or self.offered


class Course(BaseModel):
    """The work since the last plan. A correction starts a new course over the same ledger."""

    id: int = 0
    planned: bool = False
    rounds: int = 0
    reflected: int | None = None
    """After how many rounds it last reflected."""
    pending: list[Angle] = []
    """The round under way."""
    collected: bool = False
    outlined_early: bool = False
    """The outline was asked for while the last round's claims were being verified."""
    artefacts: dict[str, Any] = {}
    gaps: list[str] = []
    """Gaps that defeat the report's purpose, for one more round to fill."""
    words: int | None = None


class State(BaseModel):
    heard: int = 0
    reports: int = 0
    version: int = 1
    refreshes: int = 0
    question: str
    language: str
    criteria: list[str]
    cutoff: date | None
    playbooks: list[str]
    materials: list[Material]
    corrections: list[str] = []
    said: list[str] = []
    """The requester's own words among the corrections."""
    answered_from: list[str] = []
    """The claims that short answers cited."""
    paid: dict[str, bool] = {}
    rounds: list[list[Angle]] = []
    """Those that have begun."""
    notebook: Notebook = Notebook()
    edition: Edition = Field(default_factory=Edition)
    course: Course = Course()

    @property
    def angles(self) -> list[Angle]:
        return [angle for angles in self.rounds for angle in angles]

    @property
    def past_cutoff(self) -> date | None:
        """The cutoff, if it is before today."""
        return self.cutoff if self.cutoff and self.cutoff < self.edition.today else None

    def too_late(self, published: date | None) -> bool:
        return bool(published and self.cutoff and published > self.cutoff)

    def correct(self, text: str, said: str = "", rounds: int = 0) -> None:
        """`rounds` is how many already count against the limit."""
        self.corrections.append(text)
        self.said.append(said)
        self.course = Course(id=self.course.id + 1, rounds=rounds)
