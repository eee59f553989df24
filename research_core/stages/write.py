"""Writing the report: every part at once from one outline, each checked as it ends."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from research_core import views
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.job import WRITING_TOKENS, WRITING_TOKENS_PER_WORD, Job, number_of
from research_core.ledger import Claim, load_reports
from research_core.prompting import prompt
from research_core.report.model import Bullets, Report, Sentence
from research_core.stages.check import check
from research_core.stages.matrix import matrix_parts
from research_core.stages.outline import Outline, numbered, opening_words, outline, reportable
from research_core.stages.reflect import may_go_on
from research_core.stages.review import Audit, review, revise
from research_core.stages.translate import translate
from research_core.together import together
from research_core.writing import markup
from research_core.writing.assemble import assemble
from research_core.writing.draft import Draft, Part
from research_core.writing.uncited import harmless

FEWEST_WORDS, FEWEST_TOKENS = 150, 6000
KEPT_FOR_CHECKING = 0.35
"""Of the share kept for writing."""


class GapsRemain(Exception):
    """The draft leaves out something that the purpose needs, and the job may still collect."""


@dataclass
class Assignment:
    part: Part
    task: str
    words: int
    point: str = ""


async def write_report(job: Job, finder: Finder) -> Report | None:
    """None when there is nothing to write from, no budget to write with, or no sentence survives."""
    if not job.model or not reportable(job) or not await _fit_to_budget(job):
        return None
    reports = await load_reports(job.ledger.workspace)
    previous = next((report for report in reversed(reports) if report.kind == "report"), None)
    translating = asyncio.ensure_future(translate(job))
    try:
        plan = await outline(job, previous)
    except (BadAnswer, OverBudget):
        return None
    finally:
        await translating

    await job.enter("writing")
    assignments = _assign(job, plan, previous)
    title = harmless(job, plan.title) or job.state.question[:120]
    gaps = [gap for each in plan.gaps[:5] if (gap := harmless(job, each))]
    draft = Draft(title, [each.part for each in assignments], gaps)
    objections, audit = await _write_and_check(job, finder, plan, draft, assignments, previous)
    if not any(sentence.citations for sentence in draft.sentences()):
        return None
    await _collect_more_if_needed(job, audit)
    await revise(job, draft, objections, audit)
    return assemble(job, draft)


async def _write_and_check(
    job: Job,
    finder: Finder,
    plan: Outline,
    draft: Draft,
    assignments: list[Assignment],
    previous: Report | None,
) -> tuple[list[str], Audit]:
    """The reviewers read the draft as it was written, while its sentences are being checked."""
    matrices = matrix_parts(job)
    draft.parts += matrices
    written = {id(part): Draft("", [part]).text() for part in matrices}
    checks = [asyncio.ensure_future(check(job, draft, part)) for part in matrices]

    async def write(assignment: Assignment) -> None:
        with job.budget.keeping(job.kept * KEPT_FOR_CHECKING), suppress(BadAnswer, OverBudget):
            await _write(job, plan, assignment, previous)
        written[id(assignment.part)] = Draft("", [assignment.part]).text()
        checks.append(asyncio.ensure_future(check(job, draft, assignment.part)))

    try:
        await together(map(write, assignments))
        await job.enter("checking")
        lost = [each.part.heading for each in assignments if not each.part.blocks and each.task != "changes"]
        draft.gaps += [job.say("not_written", heading=heading) for heading in lost]
        text = "\n".join(written[id(part)].removeprefix("# \n") for part in draft.parts)
        return await review(job, finder, draft, f"# {draft.title}\n{text}")
    except asyncio.CancelledError:
        for task in checks:
            task.cancel()
        raise
    finally:
        await together(checks)


async def _fit_to_budget(job: Job) -> bool:
    course = job.state.course
    if course.words is None:
        left = job.budget.tokens_left
        affordable = max(FEWEST_WORDS, (left - WRITING_TOKENS) // WRITING_TOKENS_PER_WORD)
        if left < FEWEST_TOKENS or affordable < 0.8 * job.words:
            job.state.edition.capped = True
        if left < FEWEST_TOKENS:
            return False
        course.words = min(job.words, affordable)
        await job.commit()
    return True


async def _collect_more_if_needed(job: Job, audit: Audit) -> None:
    course = job.state.course
    fatal = [gap.consequence for gap in audit.unmet if gap.defeats_purpose]
    affordable = job.budget.tokens_left > 2.5 * job.kept * (job.budget.limits.tokens or 0)
    if fatal and not course.gaps and may_go_on(job) and affordable:
        course.gaps, course.collected = fatal, False
        course.artefacts = {}
        await job.commit()
        raise GapsRemain


def _assign(job: Job, plan: Outline, previous: Report | None) -> list[Assignment]:
    ledger = job.ledger
    in_body = numbered(job, [number for section in plan.sections for number in section.claims])
    key = numbered(job, plan.key)[:14] or views.by_importance(in_body or reportable(job))[:10]
    summary_words, findings_words = opening_words(job)
    assignments = [
        Assignment(Part("summary", job.say("summary"), key), "summary", summary_words),
        Assignment(Part("findings", job.say("findings"), key), "findings", findings_words),
    ]
    new = [claim for claim in reportable(job) if number_of(claim.id) > job.state.edition.known_claims]
    if previous and new:
        fresh = views.by_importance(new)[:12]
        outdated = [claim for claim in reportable(job) if ledger.is_outdated(claim)][:8]
        claims = _with_rivals(job, fresh) + outdated
        assignments.append(Assignment(Part("changes", job.say("changes"), claims), "changes", 90))
    for section in plan.sections:
        claims = numbered(job, section.claims)[: 8 + section.words // 12]
        part = Part("body", harmless(job, section.heading) or claims[0].angle, claims, form=section.form)
        assignments.append(Assignment(part, section.form, section.words, section.point))
    used = {claim.id for claim in key + in_body}
    disputed = [c for c in reportable(job) if c.rivals and (c.id in used or c.importance == "central")]
    if disputed:
        part = Part("body", job.say("disagreements"), _with_rivals(job, disputed[:5]))
        assignments.append(Assignment(part, "disagreements", 45 * len(disputed[:5])))
    return assignments


def _with_rivals(job: Job, claims: list[Claim]) -> list[Claim]:
    both = (each for claim in claims for each in (claim, *job.ledger.rivals(claim)))
    return list({claim.id: claim for claim in both}.values())


async def _write(job: Job, plan: Outline, assignment: Assignment, previous: Report | None) -> None:
    part, ledger = assignment.part, job.ledger
    max_tokens = 300 + 4 * assignment.words
    room = await job.room("main", max_tokens) - 1600
    request = prompt(
        "write",
        brief=views.brief(job),
        language=job.state.language,
        style=job.brief.style,
        guidance=job.guidance("write"),
        outline=plan,
        assignment=assignment,
        previous=previous and [each.text for each in previous.sentences()][:25],
        claims=views.fitting((views.claim_with_quotes(claim, ledger) for claim in part.claims), str, room),
    )
    part.blocks = markup.parse(await job.compose(request, max_tokens=max_tokens), ledger)
    if part.place in ("findings", "changes"):
        items = [item for block in part.blocks if isinstance(block, Bullets) for item in block.items]
        items = items or [[sentence] for sentence in part.sentences()]
        part.blocks = [Bullets(items=[[_joined(item)] for item in items[:8] if item])]


def _joined(sentences: list[Sentence]) -> Sentence:
    citations = {citation.claim: citation for sentence in sentences for citation in sentence.citations}
    return Sentence(
        text=" ".join(sentence.text for sentence in sentences), citations=list(citations.values())
    )
