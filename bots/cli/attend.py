"""Running one durable job on a worker in this process, for `ask`, `jobs retry` and `mcp`."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import Field, ValidationError

from jobs.job import Job
from jobs.loops import background
from jobs.store import Store
from jobs.worker import Worker
from research_core.brief import Brief
from research_core.errors import FootnoteError, first_fault
from research_core.ledger import load_reports
from research_core.report.model import Report
from research_core.requester import Question
from research_core.settings import Settings
from research_core.toolkit import Toolkit

OnChange = Callable[[Job], Awaitable[None]]
OnQuestion = Callable[[Question], Awaitable[str]]


class AttendSettings(Settings):
    footnote_wait_seconds: float = Field(60, ge=0)
    """How long a command waits through an outage in which its job gets no further."""


def make_brief(**fields: Any) -> Brief:
    try:
        return Brief(**fields)
    except ValidationError as error:
        path, reason = first_fault(error)
        if path != ["question"]:
            reason = f"{path[-1]} is not valid: {reason.lower()}"
        raise FootnoteError(f"{reason[0].upper()}{reason[1:]}.") from None


def check_playbooks(brief: Brief, toolkit: Toolkit) -> None:
    for name in brief.playbooks:
        if name not in toolkit.playbooks:
            raise FootnoteError(f"There is no playbook {name!r}; choose from {', '.join(toolkit.playbooks)}.")


async def attend(
    store: Store, toolkit: Toolkit, job: Job, on_change: OnChange, on_question: OnQuestion | None = None
) -> Report:
    """The job's report, or an error that says why there is none. Cancelling leaves the job resumable."""
    patience = AttendSettings.load().footnote_wait_seconds
    await store.describe_redis()  # A worker would wait for it in silence.
    worker = Worker(store, toolkit, runner=job.runner, attended=True)
    changes = store.jobs.follow(job.id)
    async with background(worker.run()):
        async for job in changes:
            if job.state == "paused" and _outage_seconds(job) > patience:
                raise FootnoteError(f"{job.error} The work is saved, and asking the same again resumes it.")
            await on_change(job)
            if job.state == "waiting_on_user" and (question := job.question):
                reply = await on_question(question) if on_question else question.on_silence
                await store.jobs.answer(job.id, question.id, reply)
    if job.state != "succeeded":
        raise FootnoteError(job.error or f"The job {job.name} was cancelled.")
    return (await load_reports(store.workspace(job.id)))[-1]


def _outage_seconds(job: Job) -> float:
    """How long a paused job will have got no further by its next try."""
    return (job.due_at - job.paused_at).total_seconds() if job.due_at and job.paused_at else 0
