"""One job at work: what every stage is handed."""

import hashlib
import re
from collections.abc import Callable, Iterable, Reversible
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self, TypeVar

from pydantic import BaseModel

from research_core.brief import Brief
from research_core.budget import Budget
from research_core.catalogue import guess_language, say
from research_core.errors import FootnoteError
from research_core.ledger import Dropped, Entry, Ledger, Moment
from research_core.model.client import Model, Role
from research_core.playbook import Playbook, Step
from research_core.presets import PRESETS, WRITING_TOKENS, WRITING_TOKENS_PER_WORD, Preset
from research_core.prompting import Prompt
from research_core.requester import Progress, Requester, Stage
from research_core.state import State
from research_core.workspace import Workspace

T = TypeVar("T", bound=BaseModel)


class Steered(Exception):
    """A new instruction arrived, so no more work starts under the old ones."""


@dataclass
class Job:
    brief: Brief
    state: State
    ledger: Ledger
    budget: Budget
    requester: Requester
    units: dict[str, str]
    """The results of finished units of work, by `unit_key`."""
    model: Model | None = None
    playbooks: dict[str, Playbook] = field(default_factory=dict)
    translations: dict[str, str] = field(default_factory=dict)
    stage: Stage = "planning"

    @classmethod
    async def open(cls, brief: Brief, budget: Budget, workspace: Workspace, requester: Requester) -> Self:
        units = await workspace.load("unit/")
        if saved := units.get("unit/state"):
            state = State.model_validate_json(saved)
        else:
            state = State(
                question=brief.question,
                language=brief.language or guess_language(brief.question),
                criteria=brief.criteria,
                cutoff=brief.cutoff,
                playbooks=brief.playbooks,
                materials=list(brief.materials),
            )
        return cls(brief, state, await Ledger.open(workspace), budget, requester, units)

    @property
    def preset(self) -> Preset:
        return PRESETS[self.brief.preset]

    @property
    def words(self) -> int:
        return self.state.course.words or self.brief.words or self.preset.words

    @property
    def kept(self) -> float:
        """The share of the budget that is kept for writing and checking."""
        needed = (WRITING_TOKENS + WRITING_TOKENS_PER_WORD * self.words) / (self.budget.limits.tokens or 1)
        return min(0.55, max(0.25, needed))

    @property
    def supplied(self) -> list[str]:
        """The source ids of the user's links and files."""
        return [name for key, name in self.units.items() if key.startswith("unit/material/")]

    @property
    def chosen_playbooks(self) -> list[Playbook]:
        return [self.playbooks[name] for name in self.state.playbooks if name in self.playbooks]

    @property
    def steps(self) -> list[tuple[Playbook, Step]]:
        return [(playbook, step) for playbook in self.chosen_playbooks for step in playbook.steps]

    def guidance(self, stage: str) -> str:
        return "\n\n".join(filter(None, (playbook.guidance(stage) for playbook in self.chosen_playbooks)))

    def say(self, key: str, **values: object) -> str:
        if (translated := self.translations.get(f"research.{key}")) is None:
            return say(self.state.language, f"research.{key}", **values)
        return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], "")), translated)

    async def commit(self, *entries: Entry, units: dict[str, str] | None = None) -> None:
        """Save the entries and finished units, with the state as it now stands."""
        await self.finish({"unit/state": self.state.model_dump_json()} | (units or {}), *entries)

    async def finish(self, units: dict[str, str], *entries: Entry) -> None:
        self.units |= units
        await self.ledger.save(*entries, along=units)
        self.show()

    async def heed(self) -> None:
        """Instructions on a delivered report wait their turn."""
        if not self.state.edition.at_rest and len(await self.requester.instructions()) > self.state.heard:
            raise Steered

    async def consult(
        self,
        request: Prompt,
        answer: type[T],
        *,
        max_tokens: int,
        role: Role = "main",
        on_text: Callable[[str], None] | None = None,
        omit: Iterable[str] = (),
    ) -> T:
        await self.heed()
        return await self._model.json(
            request, answer, stage=request.name, role=role, max_tokens=max_tokens, on_text=on_text, omit=omit
        )

    async def compose(self, request: Prompt, *, max_tokens: int) -> str:
        await self.heed()
        return await self._model.text(request, stage=request.name, max_tokens=max_tokens)

    async def room(self, role: Role, max_tokens: int) -> int:
        return await self._model.room(role, max_tokens)

    @property
    def _model(self) -> Model:
        if self.model is None:
            raise FootnoteError("This needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL.")
        return self.model

    async def enter(self, stage: Stage) -> None:
        if stage != self.stage or not self.ledger.moments:
            self.stage = stage
            moment = Moment(id=str(len(self.ledger.moments) + 1), stage=stage, at=datetime.now(UTC))
            await self.finish({}, moment)

    def show(self) -> None:
        rounds = self.state.rounds[self.state.edition.first_round :]
        self.requester.show(
            Progress(
                stage=self.stage,
                round=max(1, len(rounds)),
                angles=[angle.title for angles in rounds for angle in angles if not angle.confidential],
                pages_fetched=len(self.ledger.sources),
                pages_read=len(self.ledger.appraisals),
                claims=sum(bool(claim.round) for claim in self.ledger.claims.values()),
                usage=self.budget.usage,
                limits=self.budget.limits,
            )
        )


def unit_key(kind: str, *parts: object) -> str:
    return f"unit/{kind}/{_digest(parts)}"


def dropped(kind: str, what: str, reason: str) -> Dropped:
    """Its id follows from its content, so that work done again does not list it twice."""
    return Dropped.model_validate({"id": _digest((kind, what)), "kind": kind, "what": what, "reason": reason})


def number_of(identifier: str) -> int:
    return int(identifier[1:])


def next_number(identifiers: Reversible[str]) -> int:
    """A ledger holds its sources and claims in the order of their numbers."""
    return number_of(next(reversed(identifiers))) + 1 if identifiers else 1


def _digest(parts: tuple[object, ...]) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
