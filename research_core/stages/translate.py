"""Footnote's own words in a report, for a language that the catalogue lacks."""

import re
from contextlib import suppress

from pydantic import BaseModel

from research_core.catalogue import LANGUAGES, base_language, topic
from research_core.errors import BadAnswer, OverBudget
from research_core.job import Job
from research_core.prompting import prompt
from research_core.together import together
from research_core.writing.markup import plain


class Line(BaseModel):
    n: int
    text: str


class Translation(BaseModel):
    lines: list[Line] = []


async def translate(job: Job) -> None:
    """What cannot be translated stays in English."""
    if job.model and base_language(job.state.language) not in LANGUAGES:
        await together(_translate(job, name) for name in ("report", "research"))


async def _translate(job: Job, name: str) -> None:
    english = topic("en", name)
    request = prompt("translate", language=job.state.language, lines=english.values())
    with suppress(BadAnswer, OverBudget):
        answer = await job.consult(request, Translation, role="fast", max_tokens=2000)
        texts = {line.n: plain(line.text) for line in answer.lines}
        for n, (key, original) in enumerate(english.items(), 1):
            if (text := texts.get(n)) and _blanks(text) == _blanks(original):
                job.translations[f"{name}.{key}"] = text


def _blanks(text: str) -> set[str]:
    return set(re.findall(r"\{\w+\}|\d+", text))
