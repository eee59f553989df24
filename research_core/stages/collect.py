"""One round of collection. Each angle flows from search to claims without waiting for the others."""

import json

from research_core.errors import NeedsLogin, NothingFound, OverBudget, Unreadable
from research_core.finder import Finder
from research_core.job import Job, dropped, number_of, unit_key
from research_core.notes import notes
from research_core.passages import Span
from research_core.requester import Question
from research_core.stages.choose import start_choosing
from research_core.stages.extract import extract, reading_room
from research_core.stages.pick import Candidates, Chosen, pick
from research_core.stages.steer import approve_paid
from research_core.state import Angle
from research_core.together import together

# Reading stops this far short of the writing reserve, so that its claims can still be verified.
KEPT_FOR_VERIFYING = 0.25


async def collect_round(job: Job, finder: Finder) -> None:
    state, course = job.state, job.state.course
    await job.enter("collecting")
    supplied = await take_materials(job, finder)
    angles = course.pending
    begun = len(state.rounds) > state.edition.first_round and state.rounds[-1] == angles
    if angles and not begun:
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
    last_round = state.rounds[-1] if state.rounds else []
    lookups = {lookup.source for angle in last_round for lookup in angle.lookups}
    all_failed = bool(lookups) and lookups <= finder.failures.keys() and state.course.rounds <= 1
    may_do_without = state.materials and state.edition.kind != "refreshed"
    if job.ledger.sources and (may_do_without or not all_failed):
        return
    cut_short = state.edition.capped or state.edition.wrap_up
    state.edition.capped = state.edition.wrap_up = False
    state.course.planned = bool(state.rounds)
    if state.rounds:
        state.course.pending, state.course.rounds = state.rounds[-1], 0
    state.edition.failed = {}
    if not finder.failures:
        state.refreshes += 1
    await job.commit()
    for failure in finder.failures.values():
        raise failure
    if cut_short:
        raise NothingFound(job.say("nothing_in_time"))
    if declined := [name for name, allowed in state.paid.items() if not allowed]:
        state.paid = {}  # so that `retry` asks again
        await job.commit()
        raise NothingFound(f"{job.say('paid_unused', name=declined[0])} {job.say('nothing_in_time')}")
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
    if angle.sources:
        await read(job, finder, angle, {" ".join([job.state.question, *job.state.criteria]): angle.sources})
        return
    if angle.held_first:
        queries = [lookup.query for lookup in angle.lookups] or [angle.title]
        if await read(job, finder, angle, dict.fromkeys(queries, finder.holdings.current())):
            return
        angle = angle.model_copy(update={"held_first": False})
    watching = job.state.edition.kind == "refreshed"  # a watch reads only what is new or changed
    choosing = start_choosing(job, finder, angle.title, angle.lookups)
    found = await finder.gather(angle.lookups, angle.pages)
    candidates = {query or angle.title: names for query, names in found.items()}
    supplied = job.supplied
    for query, names in candidates.items():
        if watching:
            candidates[query] = [name for name in names if number_of(name) > job.state.edition.known_sources]
        else:
            names += [name for name, _ in finder.holdings.index.rank(query, supplied) if name not in names]
    await read(job, finder, angle, candidates, await choosing)


async def read(job: Job, finder: Finder, angle: Angle, candidates: Candidates, first: Chosen = ()) -> int:
    """Read the best passages of the best candidates, and count the claims that they gave."""
    if job.model is None:
        return 0
    key = unit_key("picks", angle.model_dump_json(), job.state.refreshes)
    if key not in job.units:
        room = await reading_room(job)
        if not (picks := pick(job, finder.holdings, angle, candidates, first, room)):
            return 0
        await job.finish({key: json.dumps(picks)})

    async def read_one(name: str, pairs: list[list[int]]) -> int:
        spans = [Span(*pair) for pair in pairs]
        try:
            with finder.holdings.reading(name, spans):
                return await extract(job, angle, name, spans)
        except OverBudget:
            job.state.edition.capped = True
            return 0

    return sum(await together(read_one(*each) for each in json.loads(job.units[key]).items()))
