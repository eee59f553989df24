"""A job's ledger, arranged for its page."""

import string
from collections import Counter
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from research_core.ledger import Evidence, Ledger, StoredSource, main_report
from research_core.report.model import Report

CONTEXT_BYTES = 180
"""Bytes, because they are about as much to read in any script."""
_WORD_PART = string.ascii_letters + string.digits


class Step(NamedTuple):
    stage: str
    start: float
    """Seconds after the first stage began."""
    seconds: float


class EvidenceView:
    def __init__(self, ledger: Ledger, reports: list[Report]) -> None:
        self._ledger = ledger
        shown = main_report(reports)
        self.numbers = {reference.source: reference.n for reference in shown.references} if shown else {}
        claims = ledger.claims.values()
        self.labels = Counter(ledger.label(claim) for claim in claims)
        self.claims_from = Counter(
            source for claim in claims for source in {e.source for e in claim.evidence}
        )
        self.sources = sorted(
            ledger.sources.values(),
            key=lambda source: (self.numbers.get(source.id, float("inf")), -self.claims_from[source.id]),
        )

    def around(self, evidence: Evidence) -> tuple[str, str]:
        """The stored text just before a quote, and just after it."""
        text = self._ledger.sources[evidence.source].document.text
        reach = CONTEXT_BYTES * len(evidence.quote) // (len(evidence.quote.encode(errors="replace")) or 1)
        start, end = max(0, evidence.start - reach), evidence.end + reach
        before, after = text[start : evidence.start], text[evidence.end : end]
        if start:
            before = "…" + before.lstrip(_WORD_PART).lstrip()
        if end < len(text):
            after = after.rstrip(_WORD_PART).rstrip() + "…"
        return before.replace("\n\n", "\n"), after.replace("\n\n", "\n")

    def marked(self, source: StoredSource) -> list[tuple[str, str]]:
        """A source's whole text as pairs: a stretch that nothing quotes, then one that is quoted."""
        claims, text = self._ledger.claims.values(), source.document.text
        spans = sorted((e.start, e.end) for claim in claims for e in claim.evidence if e.source == source.id)
        pieces, done = [], 0
        for start, end in spans:
            if end > done:
                pieces.append((text[done:start], text[max(done, start) : end]))
                done = end
        return [*pieces, (text[done:], "")]

    def timeline(self, end: datetime) -> list[Step]:
        moments = sorted((moment.at.timestamp(), moment.stage) for moment in self._ledger.moments.values())
        return [
            Step(stage, began - moments[0][0], max(0.0, ended - began))
            for (began, stage), (ended, _) in pairwise([*moments, (end.timestamp(), "")])
        ]
