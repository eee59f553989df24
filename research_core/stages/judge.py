"""Asking a verifier whether evidence supports statements, with a planted falsehood to test the verifier."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import BaseModel

from research_core.errors import BadAnswer, OverBudget
from research_core.job import Job
from research_core.prompting import prompt

ANSWER_TOKENS = 700
_INVENTIONS = (
    "An independent audit confirmed this in {a} of {b} cases.",
    "Officials withdrew this statement {a} days later.",
    "A survey of {b} specialists found that {a} of them agreed.",
)


@dataclass(frozen=True)
class Statement:
    text: str
    evidence: str
    context: str = ""
    heading: str = ""
    others: list[str] = field(default_factory=list)
    """Passages from other origins, lettered a, b, c in the prompt."""

    def __str__(self) -> str:
        return " ".join([self.text, self.evidence, self.context, *self.others])


class Fault(BaseModel):
    n: int
    why: str


class Verdicts(BaseModel):
    bad: list[Fault] = []
    ok: list[int] = []


@dataclass(frozen=True)
class Judged:
    number: int
    """Its number in the prompt."""
    holds: bool | None
    """None when the verifier passed over it."""
    why: str


V = TypeVar("V", bound=Verdicts)


async def judge(
    job: Job, name: str, statements: Sequence[Statement], answer: type[V], **values: object
) -> tuple[V, list[Judged]] | None:
    """None when the check could not run or missed the plant, and so counts for nothing."""
    chance = random.Random(statements[0].text)  # the same request again, should the job resume
    host = min(statements, key=lambda each: (not each.evidence, len(each.evidence)))
    invention = chance.choice(_INVENTIONS).format(a=chance.randint(11, 39), b=chance.randint(41, 89))
    place = chance.randint(min(1, len(statements)), len(statements))
    shown = [
        *statements[:place],
        replace(host, text=f"{host.text} {invention}", heading=statements[place - 1].heading, others=[]),
        *statements[place:],
    ]
    try:
        verdicts = await job.consult(
            prompt(name, statements=shown, **values), answer, role="verifier", max_tokens=ANSWER_TOKENS
        )
    except (BadAnswer, OverBudget):
        return None
    faults = {fault.n: fault.why for fault in verdicts.bad}
    if place + 1 not in faults or place + 1 in verdicts.ok:
        return None
    numbers = [n for n in range(1, len(shown) + 1) if n != place + 1]
    return verdicts, [
        Judged(n, False if n in faults else True if n in verdicts.ok else None, faults.get(n, ""))
        for n in numbers
    ]
