"""A job's progress on stderr: redrawn in place on a terminal, and otherwise a line for each stage."""

import sys
import time
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from bots.conversation.words import Words, is_paid
from bots.output import inert, read_line, tell
from jobs.job import Job
from research_core.requester import Question


def headline(job: Job) -> str:
    """It changes only with the stage."""
    words = Words(job.language)
    if job.state == "paused":
        return words.plain("pausing", cause=job.error)
    if job.state != "running" or job.progress is None:
        return words.plain(job.state)
    stage = words.plain(job.progress.stage)
    return words.plain("round", stage=stage, n=job.progress.round) if job.progress.round > 1 else stage


def tally(job: Job) -> str:
    if (progress := job.progress) is None:
        return ""
    words = Words(job.language)
    parts = []
    if progress.pages_read:
        parts.append(words.plain("counts", pages=progress.pages_read, claims=progress.claims))
    if is_paid(progress.usage):
        parts.append(words.cost(progress.usage, progress.limits))
    return " · ".join(parts)


class ProgressDisplay:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._began = time.monotonic()
        self._said = ""
        self._spinner = Spinner("dots", style="cyan")

    def __enter__(self) -> Self:
        # New each time: one that is restarted first erases as many lines as it last drew.
        self._live = Live(
            console=Console(stderr=True), get_renderable=self._picture, transient=True, redirect_stdout=False
        )
        if self._live.console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    async def show(self, job: Job) -> None:
        self._job = job
        worth_a_line = job.state == "paused" or (job.state == "running" and job.progress)
        if worth_a_line and not self._live.is_started and self._said != headline(job):
            self._said = headline(job)
            tell(" · ".join(filter(None, (job.name, self._said, tally(job)))))

    async def put(self, question: Question) -> str:
        """Enter takes the recommendation; with nobody at a keyboard, the job takes its own safe option."""
        words = Words(self._job.language)
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            tell(words.plain("assumed", question=question.text, option=question.on_silence))
            return question.on_silence
        self._live.stop()
        options = {str(n): option for n, option in enumerate(question.options, 1)}
        tell("\n".join([question.text, *(f"  {n}. {option}" for n, option in options.items())]))
        tell(words.plain("recommend", option=question.recommended), end="\n› ")
        line = await read_line()
        self.__enter__()
        return (
            options.get(line.strip(), line.strip() or question.recommended) if line else question.on_silence
        )

    def summary(self) -> str:
        usage = self._job.usage
        words = Words(self._job.language)
        took = words.time(time.monotonic() - self._began)
        told = words.plain("took" if is_paid(usage) else "took_time", time=took, cost=words.cost(usage))
        return f"{self._job.name} · {told}"

    def _picture(self) -> Group:
        job = self._job
        elapsed = Words(job.language).time(time.monotonic() - self._began)
        self._spinner.update(text=Text.assemble((job.name, "bold"), f" · {inert(headline(job))} · {elapsed}"))
        angles = job.progress.angles if job.progress else []
        details = [line for line in ("; ".join(angles), tally(job)) if line]
        return Group(
            self._spinner,
            *(Text(f"  {inert(line)}", "dim", no_wrap=True, overflow="ellipsis") for line in details),
        )
