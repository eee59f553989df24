"""A parser's result, and the pieces of light Markdown that every parser writes."""

import re
from collections.abc import Iterable, Sequence
from typing import Required, TypedDict


class Parsed(TypedDict, total=False):
    """The fields of a `Document`, as JSON: helper processes stay small by not loading pydantic."""

    text: Required[str]
    title: str
    author: str | None
    published: str | None
    work_id: str | None
    page_starts: list[int]
    links: list[dict[str, str]]
    abstract_only: bool


def one_line(text: str) -> str:
    return " ".join(text.split())


def fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}\n{code}\n{fence}"


def table(rows: Iterable[Sequence[str]], *, header: bool = True) -> str:
    """Rows of cells as lines; with `header`, the first row is marked as naming the columns."""
    lines: list[str] = []
    for row in rows:
        lines.append("| " + " | ".join([one_line(cell).replace("|", r"\|") for cell in row]) + " |")
        if header and len(lines) == 1:
            lines.append("|" + " --- |" * len(row))
    return "\n".join(lines)
