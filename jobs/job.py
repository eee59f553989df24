"""A job, as it stood when it was read."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal, Self

from sqlalchemy import Row

from jobs.addresses import address_of
from jobs.messages import Address
from research_core.brief import Brief
from research_core.catalogue import guess_language
from research_core.requester import Progress, Question
from research_core.usage import Usage

State = Literal["queued", "running", "waiting_on_user", "paused", "succeeded", "failed", "cancelled"]
ACTIVE: tuple[State, ...] = ("queued", "running", "waiting_on_user", "paused")
FINISHED: tuple[State, ...] = ("succeeded", "failed", "cancelled")
RESUMABLE: tuple[State, ...] = ("failed", "cancelled", "paused")
SERVICE = "service"
"""The runner tag of jobs that any `footnote run` or `footnote worker` may take."""


@dataclass(frozen=True)
class Job:
    id: str
    name: str
    """Short, memorable and unique, such as `amber-otter`."""
    state: State
    brief: Brief
    requester: str
    requester_name: str
    payer: str
    """Whose daily spend the current run counts against."""
    address: Address | None
    runner: str
    created_at: datetime
    updated_at: datetime
    queued_at: datetime
    """When the current run was asked for."""
    usage: Usage
    progress: Progress | None
    place: int | None
    """Its place in the queue, once it has had to wait."""
    error: str | None
    """Why it failed or is paused."""
    refused: bool
    """It failed for a cause outside the brief, such as a bad key, so `retry` will do once that is mended."""
    due_at: datetime | None
    """When a paused job tries again, or a waiting one reminds or goes on."""
    question: Question | None
    """Asked and not yet answered. It stays while an instruction has the job running again."""
    answer_by: datetime | None
    answers: dict[str, str]
    run: int
    """Counts from 1, and rises each time that a finished job starts again."""
    quiet: bool
    """A watch started this run, which shows no progress and asks nothing."""
    instructed: int
    heard: int
    """How many of the instructions the reports so far have taken in."""
    delivered: int
    """How many of the reports the worker has dealt with."""
    fence: int
    crashes: int
    milestone: int
    """How much the workspace held at the last crash or pause."""
    pauses: int
    paused_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.state in FINISHED

    @property
    def language(self) -> str:
        return self.brief.language or guess_language(self.brief.question)

    @property
    def usd(self) -> float:
        return self.usage.usd

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        columns = {**row._mapping, "address": None if row.platform is None else address_of(row)}
        return cls(**{field.name: columns[field.name] for field in fields(cls)})
