"""From the searches that a model writes to angles, which begin while it is still writing."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json

from research_core.finder import Finder
from research_core.stages.choose import start_choosing
from research_core.state import Angle, Lookup
from research_core.writing.markup import plain

MOST_QUERIES = 3
_ANGLE_END = re.compile(r"\]\s*\}")


class Searches(BaseModel):
    title: str
    queries: list[str]
    lookups: list[Lookup] = []


def to_angle(searches: Searches, finder: Finder, *, public: bool = True) -> Angle:
    named = [
        lookup
        for lookup in searches.lookups
        if lookup.source in finder.sources and (public or finder.sources[lookup.source].kind == "team")
    ]
    general = finder.general_lookups(searches.queries[:MOST_QUERIES], public=public)
    return Angle(
        title=plain(searches.title)[:120], lookups=named[:MOST_QUERIES] + general, private=not public
    )


def source_guides(finder: Finder, *, public: bool = True) -> dict[str, str]:
    """The sources that a plan may call by name."""
    return {
        name: f"{source.guide}{' (paid: use only if it is really needed)' if source.paid else ''}"
        for name, source in finder.sources.items()
        if source.kind == "team" or (public and source.kind != "web")
        if finder.job.state.paid.get(name, True)
    }


def start_as_written(finder: Finder, angles_of: Callable[[Any], list[Angle]]) -> Callable[[str], None]:
    """For a streamed answer with `angles`. `angles_of` is given its JSON, up to the last whole one."""
    started: set[str] = set()
    parsed = 0

    def on_text(text: str) -> None:
        nonlocal parsed
        end = max((found.end() for found in _ANGLE_END.finditer(text)), default=0)
        if end == parsed:
            return
        parsed = end
        with suppress(ValueError):
            for angle in angles_of(from_json(text[:end], allow_partial=True)):
                free = all(finder.may_use(lookup.source) for lookup in angle.lookups)
                if free and angle.title not in started and not angle.held_first:
                    started.add(angle.title)
                    finder.start_early(angle.lookups, angle.pages)
                    start_choosing(finder.job, finder, angle.title, angle.lookups)

    return on_text
