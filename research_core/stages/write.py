"""From claims to a checked report: outline, write, check, review, revise."""

import asyncio

from research_core.artefacts import reopen
from research_core.finder import Finder
from research_core.job import Job
from research_core.ledger import last_written_report
from research_core.report.model import Report
from research_core.stages.check import check_parts, unfit_headings
from research_core.stages.matrix import matrix_parts
from research_core.stages.outline import Analyst, Outline, reportable
from research_core.stages.reflect import may_go_on
from research_core.stages.review import Audit, review
from research_core.stages.revise import apply_revision, propose_revision
from research_core.stages.sections import MOST_ANSWER_TOKENS, Assignment, Writers
from research_core.stages.translate import translate
from research_core.together import alongside, together
from research_core.writing.assemble import assemble
from research_core.writing.draft import Draft, Part
from research_core.writing.length import MOST_SECTIONS, affordable_words, words_to_write
from research_core.writing.uncited import harmless, title_of

FEWEST_TOKENS = 6000


class GapsRemain(Exception):
    """The draft leaves out something that the purpose needs, and the job may still collect."""


async def write_report(job: Job, finder: Finder, analyst: Analyst) -> Report | None:
    """None when there is nothing to write from, no budget to write with, or no sentence survives."""
    if not job.model or not reportable(job) or not await _fit_to_budget(job):
        return None
    previous = await last_written_report(job.ledger.workspace)
    writers = Writers(job, previous, await job.room("main", MOST_ANSWER_TOKENS))
    await translate(job)
    async with writers.calls:
        if not (plan := await analyst.outline(writers.start_early)):
            return None
        draft = await _draft(job, finder, plan, writers)
    return assemble(job, draft) if any(sentence.citations for sentence in draft.sentences()) else None


async def _draft(job: Job, finder: Finder, plan: Outline, writers: Writers) -> Draft:
    """Parts are checked as they end, two to a call, since they share instructions and many quotes.

    Meanwhile the reviewers read the whole as it was written.
    """
    await job.enter("writing")
    assignments, matrices = writers.assign(plan), matrix_parts(job)
    draft = Draft(
        title=harmless(job, plan.title) or title_of(job.brief.question),
        parts=[each.part for each in assignments] + matrices,
        gaps=[gap for each in plan.gaps[:5] if (gap := harmless(job, each))],
    )
    headings = asyncio.create_task(unfit_headings(job, draft.title, plan.headings[:MOST_SECTIONS]))
    checks: list[asyncio.Task[object]] = [headings]

    def start_checking(parts: list[Part]) -> None:
        for part in parts:
            part.remember_as_written()
        checks.append(asyncio.create_task(check_parts(job, draft, parts)))

    async def write(pair: list[Assignment]) -> None:
        await together(writers.write(plan, assignment) for assignment in pair)
        start_checking([assignment.part for assignment in pair])

    async with alongside(checks):
        start_checking(matrices)
        await together(write(assignments[n : n + 2]) for n in range(0, len(assignments), 2))
        await job.enter("checking")
        lost = [part for part in draft.parts if not part.first_text and part.place != "changes"]
        draft.gaps += [job.say("not_written", heading=part.heading) for part in lost]
        objections, audit = await review(job, finder, draft)
        await _collect_more_if_needed(job, audit)
        revision = await propose_revision(job, draft, objections, audit)
    await apply_revision(job, draft, objections, revision)
    if draft.title in headings.result():
        draft.title = title_of(job.brief.question)
    for part in draft.parts:
        part.heading = job.say("details") if part.heading in headings.result() else part.heading
    return draft


async def _fit_to_budget(job: Job) -> bool:
    course = job.state.course
    if course.words is None:
        left = job.budget.tokens_left
        if left < FEWEST_TOKENS or affordable_words(left) < 0.8 * job.words:
            job.state.edition.capped = True
        if left < FEWEST_TOKENS:
            return False
        course.words = words_to_write(job, len(reportable(job)), left)
        await job.commit()
    return True


async def _collect_more_if_needed(job: Job, audit: Audit) -> None:
    course = job.state.course
    lacks = dict(enumerate(job.state.criteria, 1))
    lacks |= {gap.criterion: gap.consequence for gap in audit.unmet if gap.consequence}
    fatal = [lacks[number] for number in audit.fatal if number in lacks]
    affordable = job.budget.tokens_left > 2.5 * job.kept * (job.budget.limits.tokens or 0)
    if fatal and not course.gaps and may_go_on(job) and affordable:
        course.gaps, course.reflected = fatal, None
        reopen(job)
        await job.commit()
        raise GapsRemain
