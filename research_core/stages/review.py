"""The checks on the report as a whole: independent review, coverage and criteria."""

import asyncio

from pydantic import BaseModel

from research_core import views
from research_core.artefacts import result_of
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.fitting import fitting
from research_core.job import Job, number_of
from research_core.prompting import prompt
from research_core.stages.outline import reportable
from research_core.stages.steps import run_steps
from research_core.together import together
from research_core.tokens import count_tokens
from research_core.writing import markup
from research_core.writing.draft import Draft
from research_core.writing.uncited import harmless

MOST_OBJECTIONS, ANSWER_TOKENS = 3, 500


class Review(BaseModel):
    objections: list[str] = []


class Unmet(BaseModel):
    criterion: int
    consequence: str


class Audit(BaseModel):
    add: list[int] = []
    unmet: list[Unmet] = []
    fatal: list[int] = []
    """The unmet criteria that defeat the purpose."""


async def review(job: Job, finder: Finder, draft: Draft) -> tuple[list[str], Audit]:
    """The serious objections to the report, and what it leaves out."""
    text = draft.as_written()
    objections = asyncio.ensure_future(_objections(job, finder, draft, text))
    audit = asyncio.ensure_future(_audit(job, draft, text))
    await together([objections, audit])
    return objections.result()[:MOST_OBJECTIONS], audit.result()


async def _objections(job: Job, finder: Finder, draft: Draft, text: str) -> list[str]:
    await run_steps(job, finder, "after_writing", text)
    declared = [
        result_of(job, playbook, step.name) for playbook, step in job.steps if step.reviews == "report"
    ]
    draft.reviewed = True
    if done := [result for result in declared if result]:
        return [objection for result in done for objection in result["objections"]]
    request = prompt("review", purpose=views.purpose(job), report=text, gaps=draft.gaps)
    try:
        return (await job.consult(request, Review, role="verifier", max_tokens=ANSWER_TOKENS)).objections
    except (BadAnswer, OverBudget):
        draft.reviewed = False
        return []


async def _audit(job: Job, draft: Draft, text: str) -> Audit:
    used = set(markup.claim_ids(text))
    unused = [c for c in reportable(job) if c.importance == "central" and c.id not in used]
    room = min(2500, await job.room("main", ANSWER_TOKENS) - count_tokens(text) - 900)
    lines = fitting((f"{number_of(claim.id)}. {' '.join(claim.text.split())}" for claim in unused), str, room)
    request = prompt(
        "audit",
        brief=views.brief(job),
        language=job.state.language,
        report=text,
        unused=lines,
        gaps=draft.gaps,
    )
    try:
        audit = await job.consult(request, Audit, max_tokens=ANSWER_TOKENS)
    except (BadAnswer, OverBudget):
        draft.audited = False
        return Audit()
    draft.audited = True
    unmet = sorted(audit.unmet, key=lambda gap: gap.criterion not in audit.fatal)[:4]
    draft.gaps = [gap for each in unmet if (gap := harmless(job, each.consequence))] + draft.gaps
    return audit
