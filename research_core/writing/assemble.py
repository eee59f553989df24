"""From a checked draft to the report: drop what was removed, number the citations, list the sources."""

from typing import get_args

from research_core.figures import sole_value
from research_core.job import Job
from research_core.ledger import Ledger
from research_core.report.model import (
    Block,
    Bullets,
    Chart,
    Confidence,
    Finding,
    Matrix,
    Paragraph,
    Point,
    Reference,
    Report,
    Section,
    Sentence,
    Table,
    Timeline,
    sentences_of,
)
from research_core.writing.draft import Draft, Form, Place
from research_core.writing.markup import cite


def assemble(job: Job, draft: Draft) -> Report:
    def placed(place: Place, kind: type = object) -> list[Sentence]:
        blocks = [block for part in draft.parts if part.place == place for block in part.blocks]
        return [
            each for block in blocks if isinstance(block, kind) for each in sentences_of(block) if each.text
        ]

    sections = [
        Section(
            heading=part.heading, blocks=[kept for block in part.blocks if (kept := _tidy(block, part.form))]
        )
        for part in draft.parts
        if part.place == "body"
    ]
    findings = [
        _finding(sentence, job.ledger) for sentence in placed("opening", Bullets) if sentence.citations
    ]
    return Report(
        title=draft.title,
        language=job.state.language,
        written=job.state.edition.today,
        summary=placed("opening", Paragraph) + placed("answer"),
        changes=[sentence for sentence in placed("changes") if sentence.citations],
        findings=findings,
        sections=[section for section in sections if section.blocks],
        gaps=list(dict.fromkeys(draft.gaps)),
        notices=_notices(job, draft),
        method=_checks_made(job, draft),
    )


def number_citations(report: Report, ledger: Ledger, earlier: list[Reference]) -> None:
    """In order of first use. A source keeps the number that an earlier message of the job gave it."""
    references = {reference.source: reference for reference in earlier}
    used = {}
    for sentence in report.sentences():
        for citation in sentence.citations:
            source = ledger.sources[f"s{citation.n}"]
            document = source.document
            citation.n = references[source.id].n if source.id in references else len(references) + 1
            used[citation.n] = references[source.id] = Reference(
                n=citation.n,
                source=source.id,
                title=document.title,
                url=document.url,
                grade=ledger.grade(source.id),
                fetched=source.fetched,
                published=document.published,
                archived=document.archived,
                private=document.private,
            )
    report.references = [used[n] for n in sorted(used)]


def _finding(sentence: Sentence, ledger: Ledger) -> Finding:
    """It is as sure as its weakest claim, and also cites the sources that corroborate them."""
    claims = [ledger.claims[citation.claim] for citation in sentence.citations]
    for claim in claims:
        others = [piece.source for piece in claim.support if piece.source != claim.evidence[0].source]
        sentence.citations += [cite(claim, ledger, source) for source in others[:1]]
    weakest = max(map(ledger.confidence, claims), key=get_args(Confidence).index)
    return Finding(sentence=sentence, confidence=weakest)


def _tidy(block: Block, form: Form) -> Block | None:
    match block:
        case Paragraph():
            block.sentences = [sentence for sentence in block.sentences if sentence.text]
            return block if block.sentences else None
        case Bullets():
            block.items = [kept for item in block.items if (kept := [each for each in item if each.text])]
            return block if block.items else None
        case Matrix():
            block.rows = [row for row in block.rows if row.proposition.text]
            return block if block.rows else None
        case Table():
            block.rows = [row for row in block.rows if row[0].text and any(cell.citations for cell in row)]
            for cell in (cell for row in block.rows for cell in row):
                cell.text = cell.text or "—"
            return _drawn(block, form) if block.rows else None
    return block


def _drawn(table: Table, form: Form) -> Block:
    if len(table.header) != 2 or not all(cell.citations for _, cell in table.rows):
        return table
    if form == "timeline":
        return Timeline(events=[(when.text, what) for when, what in table.rows])
    points = [
        Point(label=label.text, value=value, shown=cell)
        for label, cell in table.rows
        if (value := sole_value(cell.text)) is not None
    ]
    units = {"".join(filter(str.isalpha, cell.text)) for _, cell in table.rows}
    if form == "chart" and len(points) == len(table.rows) > 2 and len(units) == 1:
        return Chart(title=table.header[1], points=points)
    return table


def _notices(job: Job, draft: Draft) -> list[str]:
    due = {
        "not_checked": draft.unchecked > 0,
        "not_reviewed": draft.reviewed is False,
        "not_audited": draft.audited is False,
    }
    return [job.say(key, count=draft.unchecked) for key, is_due in due.items() if is_due]


def _checks_made(job: Job, draft: Draft) -> list[str]:
    counts = job.say("method_checks", checked=draft.checked, rewritten=draft.rewritten, removed=draft.removed)
    return [counts, job.say("method_reviewed")] if draft.reviewed else [counts]
