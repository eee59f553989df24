"""Reading one source for one angle. The model points at sentences; code copies the quotes."""

import json
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from research_core import views
from research_core.citations import evidence_texts, heading_above
from research_core.errors import BadAnswer
from research_core.figures import missing_figures
from research_core.job import Job, dropped, next_number, unit_key
from research_core.ledger import Appraisal, Claim, Entry, Evidence, Importance, StoredSource
from research_core.passages import Span
from research_core.prompting import prompt
from research_core.state import Angle
from research_core.tokens import count_tokens
from research_core.writing.markup import plain

PASSAGE_TOKENS = 1400
ANSWER_TOKENS = 900
MOST_CLAIMS, MOST_BLOCKS, MOST_SENTENCES = 8, 12, 8
MOST_CENTRAL_PER_SOURCE, MOST_CENTRAL_PER_ANGLE = 4, 16


class Fact(BaseModel):
    at: list[int]
    text: str


class Reading(BaseModel):
    grade: Literal["primary", "secondary", "blog", "forum", "unreliable"]
    note: str = ""
    central: list[Fact] = []
    supporting: list[Fact] = []
    tangential: list[Fact] = []
    others: list[list[int]] = []
    """Supporting facts that are only pointed at, and kept in the source's words."""

    def facts(self) -> Iterator[tuple[Importance, list[int], str | None]]:
        yield from (("central", fact.at, fact.text) for fact in self.central)
        yield from (("supporting", fact.at, fact.text) for fact in self.supporting)
        yield from (("supporting", at, None) for at in self.others)
        yield from (("tangential", fact.at, fact.text) for fact in self.tangential)


async def reading_room(job: Job) -> int:
    instructions = 900 + count_tokens(views.brief(job) + job.guidance("read"))
    return max(200, min(PASSAGE_TOKENS, await job.room("fast", ANSWER_TOKENS) - instructions))


async def extract(job: Job, angle: Angle, name: str, spans: list[Span]) -> int:
    """Record the claims in these sentences, and count them."""
    key = unit_key("read", angle.title, name, spans)
    if key in job.units:
        return int(json.loads(job.units[key])["claims"])
    source = job.ledger.sources[name]

    def done(count: int) -> dict[str, str]:
        return {key: json.dumps({"source": name, "spans": spans, "claims": count})}

    request = prompt(
        "read",
        brief=views.brief(job),
        guidance=job.guidance("read"),
        angle=angle,
        restates_all=job.preset.restates_all,
        source=views.source_line(source),
        sentences=_numbered(source.document.text, spans),
    )
    omit = ["others"] if job.preset.restates_all else ["supporting", "tangential"]
    try:
        reading = await job.consult(request, Reading, role="fast", max_tokens=ANSWER_TOKENS, omit=omit)
    except BadAnswer as error:
        if job.state.edition.kind == "refreshed":
            job.state.edition.failed[source.document.title] = str(error)
        await job.finish(done(0), dropped("source", source.document.url, str(error)))
        return 0
    entries = _entries(job, angle, source, spans, reading)
    count = sum(isinstance(entry, Claim) for entry in entries)
    await job.finish(done(count), Appraisal(id=name, grade=reading.grade, note=plain(reading.note)), *entries)
    return count


def _numbered(text: str, spans: list[Span]) -> str:
    lines, heading, end = [], "", 0
    for n, span in enumerate(spans, 1):
        if (above := heading_above(text, span.start)) != heading:
            heading = above
            lines.append(f"\n## {heading}")
        elif end and text[end : span.start].strip(" \n|-:"):
            lines.append("…")
        lines.append(f"[{n}] {text[span.start : span.end]}")
        end = span.end
    return "\n".join(lines).strip()


def _entries(
    job: Job, angle: Angle, source: StoredSource, spans: list[Span], reading: Reading
) -> list[Entry]:
    ledger = job.ledger
    of_angle = sum(
        claim.angle == angle.title and claim.importance == "central" for claim in ledger.claims.values()
    )
    central_left = min(MOST_CENTRAL_PER_SOURCE, MOST_CENTRAL_PER_ANGLE - of_angle)
    left = {False: MOST_CLAIMS, True: MOST_BLOCKS}
    known = {claim.text for claim in ledger.claims.values()}
    old_quotes: set[str] = set()
    if job.state.edition.kind == "refreshed":
        old_quotes = {each.quote for claim in ledger.claims.values() for each in claim.own_evidence}
    entries: list[Entry] = []
    for importance, at, restated in reading.facts():
        if not at or not all(1 <= n <= len(spans) for n in at):
            what = plain(restated or f"Sentences {at} of {source.id}")
            entries.append(dropped("claim", what, "It points at sentences that were not shown."))
            continue
        evidence = _evidence(source, spans, sorted(set(at))[:MOST_SENTENCES])
        text = " … ".join(each.quote for each in evidence) if restated is None else plain(restated)
        block = evidence[-1].quote.startswith(("|", "```"))
        repeated = text in known or all(each.quote in old_quotes for each in evidence)
        if not text or repeated or not left[block]:
            continue
        if restated and (missing := missing_figures(text, evidence_texts(evidence, ledger))):
            entries.append(dropped("claim", text, f"Its sentences do not hold {', '.join(missing)}."))
            continue
        left[block] -= 1
        rationed = importance == "central" and not block
        central_left -= rationed
        claim = Claim(
            id=f"c{next_number(ledger.claims)}",
            text=text,
            importance="supporting" if rationed and central_left < 0 else importance,
            evidence=evidence,
            angle=angle.title,
            round=max(1, len(job.state.rounds)),
            borne_out=True if restated is None else None,
            private=angle.private or source.document.private,
        )
        ledger.hold(claim)
        known.add(text)
        entries.append(claim)
    return entries


def _evidence(source: StoredSource, spans: list[Span], numbers: list[int]) -> list[Evidence]:
    """Neighbouring sentences make one quote, and a table row brings its header."""
    text = source.document.text
    chosen = {spans[n - 1] for n in numbers}
    chosen |= {_header_of(text, span) for span in chosen if text.startswith("|", span.start)}
    merged: list[Span] = []
    for span in sorted(chosen):
        if merged and not text[merged[-1].end : span.start].strip():
            merged[-1] = Span(merged[-1].start, max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return [source.cut(*span) for span in merged]


def _header_of(text: str, row: Span) -> Span:
    start = text.rfind("\n", 0, row.start) + 1
    while start and text.startswith("|", above := text.rfind("\n", 0, start - 1) + 1):
        start = above
    end = text.find("\n", start)
    return Span(start, end if end >= 0 else len(text))
