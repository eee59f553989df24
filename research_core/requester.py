"""How a running job talks to whoever asked for it."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from pydantic import BaseModel

from research_core.brief import Limits, Material
from research_core.usage import Usage

Stage = Literal["planning", "collecting", "reflecting", "verifying", "analysing", "writing", "checking"]


class Progress(BaseModel):
    stage: Stage
    round: int = 1
    angles: list[str] = []
    pages_fetched: int = 0
    pages_read: int = 0
    claims: int = 0
    usage: Usage = Usage()
    limits: Limits = Limits()


class Question(BaseModel):
    id: str
    """The same each time a resumed job comes to the same question."""
    text: str
    options: list[str]
    recommended: str
    on_silence: str
    """The option taken when nobody replies. It never approves more money, scope or paid data."""
    approval: bool = False
    """Whether an option approves one of those, so that not everyone may answer."""


class Instruction(BaseModel):
    """Something said after the brief was confirmed.

    - `correction`, `material` and `deeper` change the report, or make a new version of a finished one.
    - `wrap_up` writes the report from what is held.
    - `follow_up` is answered from the ledger, as a report of kind `answer`; a report under way takes it in.
    - `refresh` researches the brief again up to `cutoff`, for a watch.
    """

    kind: Literal["correction", "material", "deeper", "wrap_up", "follow_up", "refresh"]
    text: str = ""
    materials: list[Material] = []
    cutoff: date | None = None
    allowance: Limits | None = None
    """Replaces what is left of the job's limits, counted from now."""


class Requester:
    """This default is nobody: it ignores progress, stays silent and gives no instructions."""

    def show(self, progress: Progress) -> None:
        """Called often, so it must not block. The newest state wins."""

    async def ask(self, question: Question) -> str:
        """An option or free text. It may raise to suspend the job, which asks again on resuming."""
        return question.on_silence

    async def instructions(self) -> Sequence[Instruction]:
        """Every instruction so far, oldest first. The list only grows."""
        return ()
