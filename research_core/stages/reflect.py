"""Reflecting between rounds: what is missing, what conflicts, and whether to go on."""

from contextlib import suppress
from datetime import date

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.job import Job, Steered, dropped
from research_core.ledger import Claim
from research_core.passages import terms_of
from research_core.prompting import prompt
from research_core.sources.base import Link
from research_core.stages.angles import Searches, source_guides, start_as_written, to_angle
from research_core.stages.steer import Decision, decide
from research_core.state import Angle, Notebook, Page
from research_core.together import together
from research_core.writing.uncited import harmless

MOST_NEW_ANGLES, MOST_LINKS, MOST_UNREAD = 3, 12, 30
CLAIM_TOKENS, ANSWER_TOKENS = 9000, 900


class NextAngle(Searches):
    held: bool = False
    pages: list[str] = []


class Reflection(BaseModel):
    """Searches start as they are written, so whatever would make them useless comes first."""

    right_question: str | None = None
    ask: Decision | None = None
    open_criteria: list[int] = []
    angles: list[NextAngle] = []
    conclusions: list[str] = []
    dead_ends: list[str] = []
    doubts: list[str] = []
    retract: list[str] = []


def may_go_on(job: Job) -> bool:
    edition = job.state.edition
    within_rounds = job.state.course.rounds < (job.budget.limits.rounds or job.preset.rounds)
    return bool(job.model) and within_rounds and not (edition.capped or edition.wrap_up)


async def reflect(job: Job, finder: Finder) -> None:
    """Leave the next round's angles in `course.pending`, or none when a stop rule holds."""
    state = job.state
    if state.course.reflected == state.course.rounds:
        return
    if _saturated(job) and not state.course.gaps:
        return
    await job.enter("reflecting")
    claims = job.ledger.citable()
    has_public_sources = any(source.kind != "team" for source in finder.sources.values())
    secretive = has_public_sources and not job.brief.allow_private_queries
    views_taken = [True, False] if secretive and any(claim.private for claim in claims) else [True]
    results = await together(
        _reflect_on(job, finder, public=public, hide_private=public and secretive) for public in views_taken
    )
    answer = results[0][0]
    if not state.edition.reframed and (right := harmless(job, answer.right_question or "")):
        state.edition.reframed, state.notebook = right, Notebook()
        state.correct(
            f"The job was answering the wrong question. The right one: {right}", rounds=state.course.rounds
        )
        await job.commit()
        raise Steered

    fullest = results[-1][0]
    retracted = [claim for claim in claims if claim.id in fullest.retract[:5]]
    for claim in retracted:
        claim.borne_out = False
    state.notebook = Notebook.model_validate(fullest.model_dump())
    state.course.pending = [angle for _, angles in results for angle in angles]
    notes = (
        dropped("claim", claim.text, "Retracted: other evidence shows it to be wrong.") for claim in retracted
    )
    state.course.reflected = state.course.rounds
    await job.commit(*retracted, *notes)
    await decide(job, answer.ask)


def _saturated(job: Job) -> bool:
    """A first round that found nothing earns another try; after that, barren rounds end the search."""
    barren_rounds = 2 if job.brief.preset == "deep" else 1
    if job.state.edition.kind == "refreshed":
        barren_rounds = 1
    elif job.state.course.rounds <= barren_rounds:
        return False
    since = len(job.state.rounds) - barren_rounds
    return not any(claim.importance == "central" and claim.round > since for claim in job.ledger.citable())


async def _reflect_on(
    job: Job, finder: Finder, *, public: bool, hide_private: bool
) -> tuple[Reflection, list[Angle]]:
    """A call that writes public queries is shown nothing private."""
    ledger, state = job.ledger, job.state
    claims = [claim for claim in ledger.citable() if not (hide_private and claim.private)]
    hidden = hide_private and ledger.holds_private
    held = [
        name
        for name in finder.holdings.current()
        if not (hide_private and ledger.sources[name].document.private)
    ]
    unread = [
        name for name, _ in finder.holdings.index.rank(state.question, held) if name not in ledger.appraisals
    ]
    links = _links(job, claims) if public else {}
    sources = source_guides(finder, public=public)
    room = await job.room("main", ANSWER_TOKENS) - 2200
    request = prompt(
        "reflect",
        brief=views.brief(job),
        guidance=job.guidance("reflect"),
        done=[angle for angle in state.angles if not (hide_private and angle.private)],
        claims=views.claim_list(claims, ledger, min(CLAIM_TOKENS, room)),
        unread=[ledger.sources[name].document.title[:60] for name in unread[:MOST_UNREAD]],
        links={name: link.text[:60] for name, link in links.items()},
        sources=sources,
        notebook=None if hidden else state.notebook,
        gaps=[] if hidden else state.course.gaps,
        hidden=hidden,
    )

    def angles_of(answer: Reflection) -> list[Angle]:
        angles = []
        for asked in answer.angles[:MOST_NEW_ANGLES]:
            angle = to_angle(asked, finder, public=public)
            angle.pages = [page for name in asked.pages[:4] if public and (page := _page(job, name, links))]
            angle.confidential = ledger.holds_private and not hide_private
            angle.held_first = (asked.held or not angle.lookups) and not angle.pages
            if angle.title and angle.title not in {done.title for done in state.angles}:
                angles.append(angle)
        return angles

    def under_way(so_far: object) -> list[Angle]:
        answer = Reflection.model_validate(so_far)
        return [] if answer.right_question or answer.ask else angles_of(answer)

    on_text, omit = start_as_written(finder, under_way), [] if sources else ["lookups"]
    try:
        answer = await job.consult(request, Reflection, max_tokens=ANSWER_TOKENS, on_text=on_text, omit=omit)
    except (BadAnswer, OverBudget) as error:
        state.edition.capped |= isinstance(error, OverBudget)
        return Reflection(), []
    return answer, angles_of(answer)


def _links(job: Job, claims: list[Claim]) -> dict[str, Link]:
    """Links on the public pages that gave central claims, those closest to the question first."""
    sources = job.ledger.sources
    held = {source.document.url for source in sources.values()}
    fruitful = dict.fromkeys(claim.evidence[0].source for claim in claims if claim.importance == "central")
    documents = [sources[name].document for name in fruitful if not sources[name].document.private]
    links = {link.url: link for document in documents for link in document.links if link.url not in held}
    wanted = _words(
        " ".join([job.state.question, *(angle.title for angle in job.state.angles if not angle.private)])
    )
    ranked = sorted(links.values(), key=lambda link: -len(wanted & _words(link.text)))
    return {f"l{n}": link for n, link in enumerate(ranked[:MOST_LINKS], 1) if wanted & _words(link.text)}


def _words(text: str) -> set[str]:
    return set(terms_of(text))


def _page(job: Job, pointer: str, links: dict[str, Link]) -> Page | None:
    """`l3` follows a link; `s4@2020-01-31` reads a held page as it stood that day."""
    name, _, day = pointer.partition("@")
    if name in links:
        return Page(url=links[name].url)
    if (source := job.ledger.sources.get(name)) and not source.document.private:
        with suppress(ValueError):
            return Page(
                url=source.document.url, as_of=min(date.fromisoformat(day), job.state.cutoff or date.max)
            )
    return None
