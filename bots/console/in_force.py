"""Which models, sources, playbooks and caps a process works with."""

import re
from collections.abc import Sequence

from bots.console.site import InForce
from bots.conversation.platform import Platform
from bots.conversation.words import dollars
from research_core.model.settings import ModelSettings, Role
from research_core.sources.base import Source
from research_core.sources.health import singly
from research_core.toolkit import Toolkit

ROLES: dict[Role, str] = {"main": "Planner and writer", "fast": "Reader", "verifier": "Verifier"}


def in_force(toolkit: Toolkit, platforms: Sequence[Platform]) -> InForce:
    limits = toolkit.limits
    no_model = [("None", "Jobs deliver an evidence digest: the best passages, word for word.")]
    return {
        "Models": _models(toolkit.model.settings) if toolkit.model else no_model,
        "Sources": [(source.name, _described(source)) for source in toolkit.sources],
        "Playbooks": [(playbook.name, playbook.description) for playbook in toolkit.playbooks.values()],
        "Chat platforms": [(platform.name.title(), "Connected") for platform in platforms],
        "The most that one job may use": [
            ("Money", dollars(limits.footnote_max_usd)),
            ("Tokens", f"{limits.footnote_max_tokens:,}"),
            ("Tool calls", f"{limits.footnote_max_tool_calls:,}"),
            ("Rounds", str(limits.footnote_max_rounds)),
            ("Running time", f"{limits.footnote_max_minutes:g} min"),
        ],
    }


def _models(settings: ModelSettings) -> list[tuple[str, str]]:
    models = [(name, settings.model(role) or "The server's own") for role, name in ROLES.items()]
    return [("Server", settings.host), *models]


def _described(source: Source) -> str:
    parts = [re.split(r"(?<=\.)\s|\n", source.guide)[0]]  # The rest of a guide is advice to the planner.
    if (services := singly([source])) != [source]:
        parts.append(f"Through {', then '.join(service.name for service in services)}.")
    if source.kind == "team":
        parts.append("Private.")
    if source.paid:
        parts.append("Paid, so a job asks first.")
    return " ".join(parts)
