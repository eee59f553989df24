"""Planning: choose playbooks, scout if need be, and write the first angles."""

import re
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel
from pydantic_core import from_json

from research_core import views
from research_core.errors import BadAnswer, FootnoteError, OverBudget
from research_core.finder import Finder
from research_core.job import Job
from research_core.prompting import prompt
from research_core.stages.choose import start_choosing
from research_core.stages.steer import Decision, decide
from research_core.stages.watch import angles_again
from research_core.state import Angle, Lookup
from research_core.together import together
from research_core.topics import own_topics
from research_core.writing.markup import plain
from research_core.writing.uncited import harmless

MOST_QUERIES = 3
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-\w{2,8})*")
_ANGLE_END = re.compile(r"\]\s*\}")


class Searches(BaseModel):
    title: str
    queries: list[str]
    lookups: list[Lookup] = []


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


def to_angle(searches: Searches, finder: Finder, *, public: bool = True) -> Angle:
    named = [
        lookup
        for lookup in searches.lookups
        if lookup.source in finder.sources and (public or finder.sources[lookup.source].kind == "team")
    ]
    general = finder.general_lookups(searches.queries[:MOST_QUERIES], public=public)
    return Angle(
        title=plain(searches.title)[:120], lookups=named[:MOST_QUERIES] + general, private=not public
    )


def source_guides(finder: Finder, *, public: bool = True) -> dict[str, str]:
    """The sources that a plan may call by name."""
    return {
        name: f"{source.guide}{' (paid: use only if it is really needed)' if source.paid else ''}"
        for name, source in finder.sources.items()
        if source.kind == "team" or (public and source.kind != "web")
        if finder.job.state.paid.get(name, True)
    }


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
    angles = [to_angle(searches, finder) for searches in answer.angles[: job.preset.angles[1]]]
    for angle, bet in zip(angles, answer.hypotheses, strict=False):
        angle.hypothesis, angle.disproof = bet.expect, bet.unless
    return [angle for angle in angles if angle.title and (angle.lookups or not finder.sources)]


async def _ask(job: Job, finder: Finder, scouted: str | None) -> Plan:
    state = job.state
    unchosen = [playbook for playbook in job.playbooks.values() if playbook.name not in state.playbooks]
    fruitful = {claim.angle for claim in job.ledger.claims.values()}
    request = prompt(
        "plan",
        brief=views.brief(job),
        least=job.preset.angles[0],
        most=job.preset.angles[1],
        agreed_angles=job.brief.angles if not state.rounds else [],
        covered=[angle.title for angle in state.angles if not angle.private and angle.title in fruitful],
        needs_criteria=not state.criteria,
        corrected=bool(state.corrections),
        sources=source_guides(finder),
        materials=len(state.materials),
        playbooks=[] if job.brief.playbooks else unchosen,
        guidance=job.guidance("plan"),
        scouted=scouted,
    )
    return await job.consult(request, Plan, max_tokens=1000, on_text=search_as_written(job, finder))


def search_as_written(job: Job, finder: Finder) -> Callable[[str], None]:
    started: set[str] = set()
    closed = 0

    def on_text(text: str) -> None:
        nonlocal closed
        if closed == (closed := len(_ANGLE_END.findall(text))):
            return
        with suppress(ValueError, TypeError, AttributeError):
            written = from_json(text, allow_partial=True).get("angles", [])
            for each in written[: min(closed, job.preset.angles[1])]:
                angle = to_angle(Searches.model_validate(each), finder)
                if angle.title not in started and all(finder.may_use(one.source) for one in angle.lookups):
                    started.add(angle.title)
                    finder.start_early(angle.lookups)
                    start_choosing(job, finder, angle.title, angle.lookups)

    return on_text


async def _scout(finder: Finder, queries: list[str]) -> str:
    """Public results only, since the plan writes public queries."""
    lookups = [
        each for each in finder.general_lookups(queries[:3]) if finder.sources[each.source].kind != "team"
    ]
    results = await together(map(finder.search, lookups))
    return "\n".join(f"- {hit['title']}: {hit['snippet']}" for hits in results for hit in hits[:6])
