"""One job in one worker's hands: the research's requester, and the record of how it ended."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import structlog

from jobs import outcomes
from jobs.errors import DiskFull, LeaseLost, NoSuchJob
from jobs.fenced import FencedWorkspace, Saver, surely
from jobs.job import Job
from jobs.store import Store
from jobs.wakeups import Bell
from research_core.errors import FootnoteError, Outage, Refused
from research_core.ledger import load_reports
from research_core.report.model import Report
from research_core.requester import Instruction, Progress, Question, Requester

log = structlog.get_logger()
T = TypeVar("T")
_FULL_DISK_SECONDS = 5


class _Suspended(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class Attempt(Requester):
    def __init__(self, store: Store, job: Job, saver: Saver, progress_bell: Bell, attended: bool) -> None:
        self.job = job
        self.unsaved: Progress | None = None
        self.instructed = job.instructed
        """How many instructions there are, as last seen. The worker keeps it current."""
        self._store = store
        self._attended = attended
        self._workspace = FencedWorkspace(store.workspace(job.id), job, saver)
        self._progress_bell = progress_bell
        self._instructions: list[Instruction] = []

    def show(self, progress: Progress) -> None:
        self.unsaved = progress
        self._progress_bell.ring()

    async def ask(self, question: Question) -> str:
        job = await self._look()
        if question.id in job.answers:
            return job.answers[question.id]
        hurried = any(later.kind == "wrap_up" for later in (await self._said_so_far())[job.heard :])
        if (job.address or self._attended) and not job.quiet and not hurried:
            raise _Suspended(question)
        return question.on_silence

    async def instructions(self) -> Sequence[Instruction]:
        self._instructions = max(await self._said_so_far(), self._instructions, key=len)
        return tuple(self._instructions)

    async def carry_out(self, research: Callable[..., Awaitable[Report]]) -> None:
        with structlog.contextvars.bound_contextvars(job=self.job.id):
            log.info("job started", run=self.job.run)
            while True:
                try:
                    if await self._turn(research):
                        return
                except (LeaseLost, NoSuchJob):
                    log.info("job taken from this worker")
                    return
                except DiskFull as error:
                    log.error("job cannot be saved", cause=str(error))
                    await asyncio.sleep(_FULL_DISK_SECONDS)

    async def save_progress(self) -> None:
        await self._holding(self._store.jobs.show_progress)

    async def _look(self) -> Job:
        job = await surely(lambda: self._store.jobs.require(self.job.id))
        self.instructed = job.instructed
        return job

    async def _said_so_far(self) -> list[Instruction]:
        known = self._instructions
        if len(known) >= self.instructed:
            return known
        return [*known, *await surely(lambda: self._store.jobs.instructions(self.job.id, len(known)))]

    async def _turn(self, research: Callable[..., Awaitable[Report]]) -> bool:
        """Call the research once. False when something was said meanwhile, and it must be called again."""
        await self._look()
        given = len(await self.instructions())
        try:
            report = await research(self.job.brief, workspace=self._workspace, requester=self)
            saved = await load_reports(self._workspace)
        except (LeaseLost, NoSuchJob):
            raise
        except Exception as error:
            failure = error
            if not isinstance(error, FootnoteError | _Suspended):
                log.exception("job met a fault")
            return await surely(lambda: self._holding(lambda job: self._interrupt(job, failure, given)))

        async def deliver(job: Job) -> bool:
            stuck = not saved or (len(saved) <= job.delivered and report.heard < given)
            if stuck:  # Calling it again would loop for ever.
                await outcomes.fail(
                    self._store, job, "The research ended without the report that was asked for."
                )
            # The returned copy may have heard more than the saved one, such as a late `wrap_up`.
            return stuck or await outcomes.deliver(self._store, job, [*saved[:-1], report])

        return await surely(lambda: self._holding(deliver))

    async def _interrupt(self, job: Job, error: Exception, given: int) -> bool:
        match error:
            case Outage():
                await outcomes.pause(self._store, job, error)
            case _Suspended(question=question):
                if job.instructed > len(self._instructions) or question.id in job.answers:
                    return False
                await outcomes.wait(self._store, job, question)
            case Refused() | DiskFull():
                await outcomes.fail(self._store, job, str(error), refused=True)
            case _ if job.instructed > given:
                return False
            case FootnoteError():
                await outcomes.fail(self._store, job, str(error))
            case _:
                cause = (
                    f"Footnote met a fault of its own ({type(error).__name__}); the worker's log has more."
                )
                await outcomes.fail(self._store, job, cause, refused=True)
        return True

    async def _holding(self, act: Callable[[Job], Awaitable[T]]) -> T:
        """Act on the job, with its newest progress, if the lease is still ours."""
        async with self._store.db.unhurried(), self._store.jobs.holding(self.job.id) as job:
            progress = self.unsaved
            if job.fence != self.job.fence:
                raise LeaseLost
            if progress:
                usage = await self._store.jobs.account(job, progress.usage)
                job = await self._store.jobs.change(job, progress=progress, usage=usage)
            result = await act(job)
        if self.unsaved is progress:
            self.unsaved = None
        return result
