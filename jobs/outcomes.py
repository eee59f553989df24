"""The ways in which a job leaves its worker. Each runs inside the transaction that holds the job's row."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import structlog

from jobs.columns import now
from jobs.job import Job
from jobs.lifecycle import NO_QUESTION, NO_TROUBLE
from jobs.messages import Asked, Assumed, Delivered, Ended, Failed, Paused
from jobs.store import Store
from research_core.errors import Outage
from research_core.report.model import Report
from research_core.requester import Instruction, Question

log = structlog.get_logger()
FIRST_PAUSE = timedelta(seconds=5)
LONGEST_PAUSE = timedelta(minutes=5)
TIME_TO_WRITE = timedelta(minutes=5)


async def deliver(store: Store, job: Job, reports: Sequence[Report]) -> bool:
    """Post the reports that are new, and succeed unless an instruction is still unheard."""
    instructions = await store.jobs.instructions(job.id)
    heard = job.heard
    for index, report in list(enumerate(reports))[job.delivered :]:
        offered_on_stopping = report.kind == "digest" and index < len(reports) - 1
        if offered_on_stopping or _superseded(report, instructions):
            continue
        watched = {instruction.kind for instruction in instructions[heard : report.heard]} == {"refresh"}
        watched = watched and _has_reported(job, report, reports[: job.delivered])
        if report.changes or not watched:
            await store.jobs.tell(job, Delivered(report=index, watched=watched))
        heard = max(heard, report.heard)
    if reports[-1].heard < len(instructions):
        await store.jobs.change(job, heard=heard, delivered=len(reports))
        return False
    changes = {"heard": len(instructions), "delivered": len(reports), **NO_QUESTION, **NO_TROUBLE}
    await store.jobs.change(job, state="succeeded", usage=await store.jobs.account(job), **changes)
    await store.jobs.show(job, Ended(state="succeeded", progress=job.progress))
    log.info("job succeeded", job=job.id)
    return True


def _has_reported(job: Job, report: Report, earlier: Sequence[Report]) -> bool:
    """A watch posts only changes, but a job that was stopped early still owes its first report."""
    kinds = {"report", "reasoned", "answer" if job.brief.mode == "answer" else report.kind}
    return any(each.kind in kinds for each in earlier)


def _superseded(report: Report, instructions: Sequence[Instruction]) -> bool:
    if report.kind == "answer" and report.heard and instructions[report.heard - 1].kind == "follow_up":
        return False
    return any(later.kind in ("correction", "material", "deeper") for later in instructions[report.heard :])


async def wait(store: Store, job: Job, question: Question) -> None:
    again = job.question is not None and job.question.id == question.id
    if again and job.answer_by:
        answer_by = due_at = job.answer_by  # An instruction woke it, and asking again is the one reminder.
    else:
        answer_by = now() + timedelta(hours=store.settings.footnote_answer_hours)
        if deadline := _deadline(job):
            answer_by = min(answer_by, deadline - min(TIME_TO_WRITE, (deadline - now()) / 2))
        due_at = now() + (answer_by - now()) / 2
    changes = {"question": question, "answer_by": answer_by, "due_at": due_at, **NO_TROUBLE}
    await store.jobs.change(job, state="waiting_on_user", usage=await store.jobs.account(job), **changes)
    await store.jobs.tell(job, Asked(question=question, reminder=again))
    await store.jobs.show_progress(job)
    log.info("job waits for an answer", job=job.id)


async def remind_or_go_on(store: Store, job: Job) -> None:
    assert job.question and job.answer_by
    if now() < job.answer_by:
        await store.jobs.change(job, due_at=job.answer_by)
        await store.jobs.tell(job, Asked(question=job.question, reminder=True))
    else:
        await store.jobs.answer(job.id, job.question.id, job.question.on_silence)
        await store.jobs.tell(job, Assumed(question=job.question))


async def pause(store: Store, job: Job, outage: Outage) -> None:
    """Each pause is as long as the outage has been so far, which doubles it."""
    milestone = await store.workspace(job.id).milestone()
    since = job.paused_at if job.paused_at and milestone <= job.milestone else now()
    give_up_at = since + timedelta(hours=store.settings.footnote_outage_hours)
    give_up_at = min(give_up_at, _deadline(job) or give_up_at)
    if now() >= give_up_at:
        await fail(store, job, str(outage), refused=True)
        return
    asked = timedelta(seconds=min(outage.retry_after, 3600)) if outage.retry_after else FIRST_PAUSE
    await store.jobs.change(
        job,
        state="paused",
        due_at=min(now() + max(asked, min(now() - since, LONGEST_PAUSE)), give_up_at),
        error=str(outage),
        usage=await store.jobs.account(job),
        pauses=job.pauses + 1,
        paused_at=since,
        milestone=milestone,
        crashes=0,
    )
    if not job.pauses and not job.quiet:
        await store.jobs.tell(job, Paused(cause=str(outage)))
    await store.jobs.show_progress(job)
    log.warning("job paused", job=job.id, cause=str(outage))


async def fail(store: Store, job: Job, cause: str, *, refused: bool = False) -> None:
    usage = await store.jobs.account(job)
    await store.jobs.change(job, state="failed", error=cause, refused=refused, usage=usage, **NO_QUESTION)
    has_evidence = await store.workspace(job.id).count("source/") > 0
    await store.jobs.tell(job, Failed(cause=cause, has_evidence=has_evidence))
    await store.jobs.show(job, Ended(state="failed", progress=job.progress))
    log.warning("job failed", job=job.id, cause=cause)


def _deadline(job: Job) -> datetime | None:
    """A deadline that passed before this run began no longer binds it."""
    deadline = job.brief.limits.deadline
    return deadline if deadline and (job.run == 1 or deadline > job.queued_at) else None
