"""The last look at a rendered file: did every section and citation arrive?"""

import re
from collections import Counter
from typing import NamedTuple

from research_core.report.elements import Layout
from research_core.report.model import Report

_MARK = re.compile(r"\[(\d{1,9})\]")


class Unfit(Exception):
    """The format cannot show this report. `notice` names the label that tells the reader why."""

    def __init__(self, notice: str) -> None:
        super().__init__(notice)
        self.notice = notice


class Arrived(NamedTuple):
    """What a format reads back from its own file."""

    headings: list[str]
    text: str


def missing(report: Report, layout: Layout, arrived: Arrived) -> list[str]:
    """The headings and citation marks that the file lacks."""
    headings = Counter(_squeeze(part.heading) for part in layout.parts if part.heading)
    marks = Counter(n for sentence in report.sentences() for n in sentence.numbers)
    marks.update({reference.n for reference in report.references})
    headings -= Counter(map(_squeeze, arrived.headings))
    marks -= Counter(map(int, _MARK.findall(arrived.text)))
    return [*headings, *(f"[{n}]" for n in marks)]


def _squeeze(text: str) -> str:
    return "".join(text.split())
