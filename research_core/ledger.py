"""A job's evidence and products, held in memory and written through to its workspace."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal, Self

from pydantic import BaseModel

from research_core.report.model import Confidence, Grade, Label, Report
from research_core.sources.base import Document
from research_core.workspace import Workspace

Importance = Literal["central", "supporting", "tangential"]


class StoredSource(BaseModel):
    id: str
    document: Document
    fetched: date
    origin: str
    """Sources with one origin do not corroborate each other."""
    replaced_by: str | None = None
    """A later reading of the same page, whose text had changed."""

    def cut(self, start: int, end: int) -> "Evidence":
        return Evidence(source=self.id, start=start, end=end, quote=self.document.text[start:end])


class Appraisal(BaseModel):
    """What a reader made of a source; kept apart so that the text is saved only once."""

    id: str
    grade: Grade = "ungraded"
    note: str = ""


class Evidence(BaseModel):
    """`quote` is always the source's `text[start:end]`."""

    source: str
    start: int
    end: int
    quote: str
    stance: Literal["supports", "contradicts"] = "supports"


class Claim(BaseModel):
    id: str
    text: str
    importance: Importance
    evidence: list[Evidence]
    """The first entry is from the source that the claim was taken from."""
    angle: str = ""
    round: int = 1
    borne_out: bool | None = None
    """Whether its own quote supports it; None until checked."""
    rivals: list[str] = []
    """Claims that conflict with it."""
    private: bool = False

    @property
    def own_evidence(self) -> list[Evidence]:
        return [piece for piece in self.support if piece.source == self.evidence[0].source]

    @property
    def verbatim(self) -> bool:
        """Whether it is the source's own words, which no check could find unfaithful to their quote."""
        quotes = [piece.quote for piece in self.own_evidence]
        return self.text in (quotes[0], quotes[-1], " … ".join(quotes))

    @property
    def support(self) -> list[Evidence]:
        return [piece for piece in self.evidence if piece.stance == "supports"]


class Dropped(BaseModel):
    id: str
    kind: Literal["source", "claim", "sentence"]
    what: str
    reason: str


class Note(BaseModel):
    """A named document for people, such as `research-state.md` or a playbook's artefact."""

    id: str
    text: str


class Moment(BaseModel):
    """When a stage began."""

    id: str
    stage: str
    at: datetime


Entry = StoredSource | Appraisal | Claim | Dropped | Note | Moment
_PREFIXES: dict[type[Entry], str] = {
    StoredSource: "source",
    Appraisal: "appraisal",
    Claim: "claim",
    Dropped: "dropped",
    Note: "note",
    Moment: "moment",
}


class Ledger:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.sources: dict[str, StoredSource] = {}
        self.appraisals: dict[str, Appraisal] = {}
        self.claims: dict[str, Claim] = {}
        self.dropped: dict[str, Dropped] = {}
        self.notes: dict[str, Note] = {}
        self.moments: dict[str, Moment] = {}

    @classmethod
    async def open(cls, workspace: Workspace) -> Self:
        ledger = cls(workspace)
        for kind, prefix in _PREFIXES.items():
            records = await workspace.load(f"{prefix}/")
            for key in sorted(records, key=lambda key: (len(key), key)):
                ledger.hold(kind.model_validate_json(records[key]))
        return ledger

    def hold(self, entry: Entry) -> None:
        match entry:
            case StoredSource():
                self.sources[entry.id] = entry
            case Appraisal():
                self.appraisals[entry.id] = entry
            case Claim():
                self.claims[entry.id] = entry
            case Dropped():
                self.dropped[entry.id] = entry
            case Note():
                self.notes[entry.id] = entry
            case Moment():
                self.moments[entry.id] = entry

    async def save(self, *entries: Entry, along: dict[str, str] | None = None) -> None:
        """Commit the entries, and `along` with them any records of the caller's own."""
        for entry in entries:
            self.hold(entry)
        records = {f"{_PREFIXES[type(entry)]}/{entry.id}": entry.model_dump_json() for entry in entries}
        await self.workspace.save(records | (along or {}))

    def grade(self, source: str) -> Grade:
        return self.appraisals[source].grade if source in self.appraisals else "ungraded"

    def note_on(self, source: str) -> str:
        return self.appraisals[source].note if source in self.appraisals else ""

    @property
    def holds_private(self) -> bool:
        return any(source.document.private for source in self.sources.values())

    def citable(self) -> list[Claim]:
        return [claim for claim in self.claims.values() if claim.borne_out is not False]

    def rivals(self, claim: Claim) -> list[Claim]:
        return [self.claims[name] for name in claim.rivals]

    def is_outdated(self, claim: Claim) -> bool:
        first = source = self.sources[claim.evidence[0].source]
        while source.replaced_by:
            source = self.sources[source.replaced_by]
        return source is not first and any(
            each.quote not in source.document.text for each in claim.own_evidence
        )

    def label(self, claim: Claim) -> Label:
        if claim.borne_out is False:
            return "unsupported"
        if any(evidence.stance == "contradicts" for evidence in claim.evidence):
            return "contradicted"
        if claim.borne_out is None:
            return "unverified"
        origins = {self.sources[evidence.source].origin for evidence in claim.evidence}
        return "corroborated" if len(origins) > 1 else "single-source"

    def confidence(self, claim: Claim) -> Confidence:
        label = self.label(claim)
        grades = {self.grade(evidence.source) for evidence in claim.evidence}
        reputable = bool(grades & {"primary", "secondary"})
        if label == "corroborated":
            return "high" if reputable else "medium"
        if label != "single-source" or not reputable:
            return "low"
        # A note on a source records a study's design or a bias; one study, however primary, settles little.
        first_hand = "primary" in grades and not self.note_on(claim.evidence[0].source)
        return "high" if first_hand else "medium"


async def load_reports(workspace: Workspace) -> list[Report]:
    """Everything the job has delivered, oldest first, answers to follow-up questions included."""
    records = await workspace.load("report/")
    return [Report.model_validate_json(records[key]) for key in sorted(records)]


async def last_written_report(workspace: Workspace) -> Report | None:
    """The newest full report: not a digest, and not a short answer."""
    reports = await load_reports(workspace)
    return next((report for report in reversed(reports) if report.kind == "report"), None)


def main_report(reports: Sequence[Report]) -> Report | None:
    """The newest, leaving out answers to follow-up questions. A quick answer is its job's first report."""
    first = reports[0] if reports else None
    return next((report for report in reversed(reports) if report.kind != "answer"), first)
