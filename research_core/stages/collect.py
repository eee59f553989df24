"""One round of collection. Each angle flows from search to claims without waiting for the others."""

import json
from itertools import islice

from research_core.errors import NeedsLogin, NothingFound, OverBudget, Unreadable
from research_core.finder import Finder
from research_core.job import Job, dropped, unit_key
from research_core.notes import notes
from research_core.passages import Span, split_sentences
from research_core.requester import Question
from research_core.stages.extract import extract, reading_room
from research_core.stages.steer import approve_paid
from research_core.state import Angle
from research_core.together import together
from research_core.tokens import count_tokens

# Reading stops this far short of the writing reserve, so that its claims can still be verified.
KEPT_FOR_VERIFYING = 0.25


async def collect_round(job: Job, finder: Finder) -> None:
    state, course = job.state, job.state.course
    await job.enter("collecting")
    supplied = await take_materials(job, finder)
    angles = course.pending
    if angles and (
        not state.rounds or state.rounds[-1] != angles or len(state.rounds) <= state.edition.first_round
    ):
        state.rounds.append(angles)
        await job.commit(*notes(job))
    if not state.edition.wrap_up:
        for name in {lookup.source for angle in angles for lookup in angle.lookups}:
            if name in finder.sources and finder.sources[name].paid:
                await approve_paid(job, name)
        await collect(job, finder, angles + supplied)
    course.rounds += bool(angles)
    course.pending = []
    await job.commit()


async def collect(job: Job, finder: Finder, angles: list[Angle]) -> None:
    with job.budget.keeping(job.kept + KEPT_FOR_VERIFYING * (1 - job.kept)):
        await together(_explore(job, finder, angle) for angle in angles)


async def require_sources(job: Job, finder: Finder) -> None:
    """With nothing to read, say whether search failed or found nothing; a later `retry` searches afresh."""
    state = job.state
    lookups = (
        {lookup.source for angle in state.rounds[-1] for lookup in angle.lookups} if state.rounds else set()
    )
    all_failed = bool(lookups) and lookups <= finder.failures.keys() and state.course.rounds <= 1
    if job.ledger.sources and not (all_failed and not state.materials):
        return
    if state.rounds:
        state.course.pending, state.course.rounds = state.rounds[-1], 0
    state.edition.failed = {}
    if not finder.failures:
        state.refreshes += 1
    await job.commit()
    for failure in finder.failures.values():
        raise failure
    if state.edition.capped or state.edition.wrap_up:
        raise NothingFound(job.say("nothing_in_time"))
    unusable = [entry for entry in job.ledger.dropped.values() if entry.kind == "source"]
    if unusable:
        raise NothingFound(job.say("nothing_usable", count=len(unusable), reason=unusable[0].reason))
    raise NothingFound(job.say("nothing_found"))


async def take_materials(job: Job, finder: Finder) -> list[Angle]:
    """An angle for each of the user's links and files, which are always read."""
    angles = []
    for material in job.state.materials:
        name = material.name or material.url or ""
        try:
            source = await finder.take(material)
        except Unreadable as error:
            if isinstance(error, NeedsLogin):
                skip = job.say("go_without")
                text, key = job.say("ask_for_file", name=name), unit_key("login", name)[-8:]
                await job.requester.ask(
                    Question(id=key, text=text, options=[skip], recommended=skip, on_silence=skip)
                )
                await job.heed()
            await job.finish({}, dropped("source", name, str(error)))
        else:
            document = job.ledger.sources[source].document
            angles.append(Angle(title=document.title, sources=[source], private=document.private))
    return angles


async def _explore(job: Job, finder: Finder, angle: Angle) -> None:
    holdings = finder.holdings
    if angle.held_first and await read(job, finder, angle, holdings.current(), "held"):
        return
    found = await finder.gather(angle.lookups, angle.pages)
    if job.state.edition.kind == "refreshed":
        found = [
            name
            for name in found
            if name not in job.ledger.appraisals or name in _picked(job, angle, "found")
        ]
    supplied = [name for key, name in job.units.items() if key.startswith("unit/material/")]
    await read(job, finder, angle, angle.sources or found + supplied, "found")


async def read(job: Job, finder: Finder, angle: Angle, candidates: list[str], attempt: str) -> int:
    """Read the best passages of the best candidates, and count the claims that they gave."""
    if job.model is None:
        return 0
    key = _picks_key(job, angle, attempt)
    if key not in job.units:
        picks = _pick(job, finder, angle, candidates, await reading_room(job))
        if not picks:
            return 0
        await job.finish({key: json.dumps(picks)})

    async def read_one(name: str, spans: list[list[int]]) -> int:
        try:
            return await extract(job, angle, name, [Span(*span) for span in spans])
        except OverBudget:
            job.state.edition.capped = True
            return 0

    return sum(await together(read_one(*pick) for pick in _picked(job, angle, attempt).items()))


def _picks_key(job: Job, angle: Angle, attempt: str) -> str:
    return unit_key("picks", angle.model_dump_json(), attempt, job.state.refreshes)


def _picked(job: Job, angle: Angle, attempt: str) -> dict[str, list[list[int]]]:
    picks: dict[str, list[list[int]]] = json.loads(job.units.get(_picks_key(job, angle, attempt), "{}"))
    return picks


def _pick(
    job: Job, finder: Finder, angle: Angle, candidates: list[str], tokens: int
) -> dict[str, list[Span]]:
    """By source, the unread sentences that best fit the angle. The team's own sources go first."""
    holdings, sources = finder.holdings, job.ledger.sources
    queries = dict.fromkeys(lookup.query for lookup in angle.lookups)
    query = (
        " ".join([angle.title, *queries])
        if not angle.sources
        else f"{job.state.question} {job.state.criteria}"
    )
    ranked = [name for name, _ in holdings.index.rank(query, candidates)]
    ranked += [name for name in candidates if name not in ranked and (angle.sources or angle.pages)]
    most = job.preset.sources_per_angle
    own = [name for name in ranked if sources[name].document.private][: (most + 1) // 2]

    def unread(name: str) -> tuple[str, list[Span]]:
        text = sources[name].document.text
        if count_tokens(text[: tokens * 8]) <= tokens:
            return name, [span for span in split_sentences(text) if span not in holdings.read[name]]
        passages = holdings.index.select(query, tokens, [name], holdings.read)
        spans = {span for passage in passages for span in (passage.header, *passage.sentences) if span}
        if not spans and angle.sources:  # no word in common, as with a file in another language
            spans = set(split_sentences(text[:tokens])) - holdings.read[name]
        return name, sorted(spans)

    picks = dict(islice((pick for pick in map(unread, dict.fromkeys(own + ranked)) if pick[1]), most))
    for name, spans in picks.items():
        holdings.read[name].update(spans)
    return picks
