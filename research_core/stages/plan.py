"""Planning: choose playbooks, scout if need be, and write the first angles."""

import re
from contextlib import suppress

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, FootnoteError, OverBudget
from research_core.finder import Finder
from research_core.job import Job
from research_core.prompting import prompt
from research_core.stages.angles import Searches, source_guides, start_as_written, to_angle
from research_core.stages.steer import Decision, decide
from research_core.stages.watch import angles_again
from research_core.state import Angle
from research_core.together import together
from research_core.topics import own_topics
from research_core.writing.markup import plain
from research_core.writing.uncited import harmless

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-\w{2,8})*")


class Bet(BaseModel):
    expect: str
    unless: str


class Plan(BaseModel):
    """The searches come first, so that they can start while the rest is being written."""

    scout: list[str] = []
    ask: Decision | None = None
    angles: list[Searches] = []
    hypotheses: list[Bet] = []
    criteria: list[str] = []
    playbooks: list[str] = []
    question: str | None = None
    language: str = ""


def require_playbooks(job: Job) -> None:
    for name in job.brief.playbooks:
        if name not in job.playbooks:
            raise FootnoteError(f"There is no playbook named {name}; there are {', '.join(job.playbooks)}.")


async def plan(job: Job, finder: Finder) -> None:
    await job.enter("planning")
    state = job.state
    if state.course.pending or state.course.artefacts or state.edition.wrap_up:
        return
    angles: list[Angle] = []
    if state.edition.kind == "refreshed" and state.rounds:
        angles = await angles_again(job)
    elif job.model:
        with suppress(BadAnswer, OverBudget):
            angles = await _plan_with_model(job, finder)
    if not angles:
        topics = own_topics(job).items()
        angles = [Angle(title=title, lookups=finder.general_lookups(queries)) for title, queries in topics]
    state.course.pending = angles
    await job.commit()


async def _plan_with_model(job: Job, finder: Finder) -> list[Angle]:
    state = job.state
    answer = await _ask(job, finder, scouted=None)
    await decide(job, answer.ask)
    chosen = [name for name in answer.playbooks if name in job.playbooks and name not in state.playbooks]
    state.playbooks = state.playbooks + (chosen[:2] if not job.brief.playbooks else [])
    unread = any(job.playbooks[name].sections.get("") for name in chosen)
    if unread or (answer.scout and not answer.angles):
        answer = await _ask(job, finder, scouted=await _scout(finder, answer.scout))
        await decide(job, answer.ask)

    if state.corrections and answer.question:
        state.question = harmless(job, answer.question) or state.question
    if state.corrections or not state.criteria:
        state.criteria = [*filter(None, map(plain, answer.criteria[:8]))] or state.criteria
    if (state.corrections or not job.brief.language) and _LANGUAGE_TAG.fullmatch(answer.language):
        state.language = answer.language
    return _angles(answer, finder)


def _angles(answer: Plan, finder: Finder) -> list[Angle]:
    angles = [to_angle(searches, finder) for searches in answer.angles[: finder.job.preset.angles[1]]]
    for angle, bet in zip(angles, answer.hypotheses, strict=False):
        angle.hypothesis, angle.disproof = bet.expect, bet.unless
    return [angle for angle in angles if angle.title and (angle.lookups or not finder.sources)]


async def _ask(job: Job, finder: Finder, scouted: str | None) -> Plan:
    state = job.state
    unchosen = [playbook for playbook in job.playbooks.values() if playbook.name not in state.playbooks]
    fruitful = {claim.angle for claim in job.ledger.claims.values()}
    sources, playbooks = source_guides(finder), [] if job.brief.playbooks else unchosen
    wanted = {
        "scout": scouted is None,
        "lookups": sources,
        "criteria": state.corrections or not state.criteria,
        "playbooks": playbooks,
        "question": state.corrections,
        "language": state.corrections or not job.brief.language,
    }
    request = prompt(
        "plan",
        wanted=wanted,
        brief=views.brief(job),
        least=job.preset.angles[0],
        most=job.preset.angles[1],
        agreed_angles=job.brief.angles if not state.rounds else [],
        covered=[angle.title for angle in state.angles if not angle.private and angle.title in fruitful],
        sources=sources,
        materials=len(state.materials),
        playbooks=playbooks,
        guidance=job.guidance("plan"),
        scouted=scouted,
    )
    omit = [name for name, needed in wanted.items() if not needed]
    on_text = start_as_written(finder, lambda so_far: _angles(Plan.model_validate(so_far), finder))
    return await job.consult(request, Plan, max_tokens=1000, on_text=on_text, omit=omit)


async def _scout(finder: Finder, queries: list[str]) -> str:
    """Public results only, since the plan writes public queries."""
    lookups = [
        each for each in finder.general_lookups(queries[:3]) if finder.sources[each.source].kind != "team"
    ]
    results = await together(map(finder.search, lookups))
    return "\n".join(f"- {hit['title']}: {hit['snippet']}" for hits in results for hit in hits[:6])
