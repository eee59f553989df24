"""Verifying claims. Verifiers record evidence; the ledger derives the labels."""

import asyncio
from string import ascii_lowercase

from research_core import views
from research_core.citations import evidence_texts
from research_core.figures import missing_figures
from research_core.finder import Finder
from research_core.fitting import batches
from research_core.job import Job, dropped, number_of, unit_key
from research_core.ledger import Claim, Entry
from research_core.passages import Passage
from research_core.stages.judge import ANSWER_TOKENS, Statement, Verdicts, judge
from research_core.together import together

CORROBORATED_PER_CALL, QUOTE_CHECKED_PER_CALL = 8, 20
TOKENS_PER_LOOK = 170
MOST_SEARCHES = 3


class Corroboration(Verdicts):
    confirm: list[str] = []
    conflict: list[str] = []


async def verify_claims(job: Job, finder: Finder) -> None:
    ledger, preset = job.ledger, job.preset
    unchecked = views.by_importance(claim for claim in ledger.claims.values() if claim.borne_out is None)
    if not unchecked:
        return
    await job.enter("verifying")
    corroborated = [claim for claim in unchecked if claim.importance in preset.corroborated]
    corroborated = corroborated[: preset.most_corroborated]
    await _search_for_other_origins(job, finder, corroborated)
    looks = {}
    for claim in corroborated:
        looks[claim.id] = _looks(job, finder, claim)
        await asyncio.sleep(0)  # Each is milliseconds of work, and together they would hold up other calls.
    room = await job.room("verifier", ANSWER_TOKENS) - 900

    def size(claim: Claim) -> str:
        return str(_statement(job, finder, claim, looks.get(claim.id, [[]])[0]))

    def in_order(claims: list[Claim]) -> list[Claim]:
        return sorted(claims, key=lambda claim: number_of(claim.id))

    others = [claim for claim in unchecked if claim.id not in looks]
    groups = [
        *batches(in_order(corroborated), size, CORROBORATED_PER_CALL, room),
        *batches(in_order(others), size, QUOTE_CHECKED_PER_CALL, room),
    ]
    await together(_verify(job, finder, group, looks) for group in groups)


def _elsewhere(job: Job, finder: Finder, claim: Claim) -> list[str]:
    sources = job.ledger.sources
    origin = sources[claim.evidence[0].source].origin
    return [name for name in finder.holdings.current() if sources[name].origin != origin]


async def _search_for_other_origins(job: Job, finder: Finder, claims: list[Claim]) -> None:
    """Held pages come first: search only for central claims that no other origin's page touches."""
    key = unit_key("corroborate", job.state.course.id, len(job.state.rounds))
    if key in job.units or job.state.edition.wrap_up:
        return
    central = [claim for claim in claims if claim.importance == "central" and not claim.private]
    alone = [
        claim
        for claim in central
        if not finder.holdings.index.touches(claim.text, _elsewhere(job, finder, claim))
    ]
    await finder.gather(finder.general_lookups([claim.text for claim in alone[:MOST_SEARCHES]]))
    await job.finish({key: ""})


def _looks(job: Job, finder: Finder, claim: Claim) -> list[list[Passage]]:
    """For each independent look, passages of other origins that no other look sees."""
    count = job.preset.looks
    passages = finder.holdings.best(claim.text, TOKENS_PER_LOOK * count, _elsewhere(job, finder, claim))
    return [passages[n::count][:3] for n in range(count)]


def _statement(job: Job, finder: Finder, claim: Claim, passages: list[Passage]) -> Statement:
    others = [views.quoted(finder.holdings.evidence(passage), job.ledger) for passage in passages]
    return Statement(claim.text, views.quoted(claim.own_evidence, job.ledger), others=others)


async def _verify(
    job: Job, finder: Finder, claims: list[Claim], looks: dict[str, list[list[Passage]]]
) -> None:
    first = [(claim, looks.get(claim.id, [[]])[0]) for claim in claims]
    later = [
        [(claim, looks[claim.id][n]) for claim in claims if claim.id in looks and looks[claim.id][n]]
        for n in range(1, job.preset.looks)
    ]
    rounds = [look for look in (first, *later) if look]
    results = await together(
        judge(job, "verify", [_statement(job, finder, *each) for each in look], Corroboration)
        for look in rounds
    )
    changed: list[Entry] = []
    for look, result in zip(rounds, results, strict=True):
        if result is None:
            continue
        answer, verdicts = result
        for (claim, passages), verdict in zip(look, verdicts, strict=True):
            if verdict.holds is None or claim.borne_out is False:
                continue
            claim.borne_out = verdict.holds
            changed.append(claim)
            if not verdict.holds:
                changed.append(dropped("claim", claim.text, f"Its quote does not bear it out: {verdict.why}"))
                continue
            for letter, passage in zip(ascii_lowercase, passages, strict=False):
                if f"{verdict.number}{letter}" in answer.conflict:
                    changed.append(_record_conflict(finder, claim, passage))
                elif f"{verdict.number}{letter}" in answer.confirm:
                    evidence = finder.holdings.evidence(passage)
                    if not missing_figures(claim.text, evidence_texts(evidence, job.ledger)):
                        claim.evidence += evidence
    await job.finish({}, *changed)


def _record_conflict(finder: Finder, claim: Claim, passage: Passage) -> Claim:
    """The other side becomes a claim too, so that a report can cite both."""
    (rival,) = finder.holdings.as_claims([passage])
    for one, other in ((claim, rival), (rival, claim)):
        one.evidence += [each.model_copy(update={"stance": "contradicts"}) for each in other.own_evidence]
        one.rivals = [*one.rivals, other.id]
    return rival
