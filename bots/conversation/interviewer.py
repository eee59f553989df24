"""The model's part in the interview: one move for each message, held to the rules by code."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, model_validator

from bots.conversation.commands import fold
from bots.conversation.state import Draft
from bots.conversation.words import clip
from research_core.brief import MAX_QUESTION_CHARS, Brief, Format, Limits, PresetName
from research_core.model.client import Model
from research_core.prompting import Prompt, prompt
from research_core.tokens import count_tokens
from research_core.toolkit import Toolkit

PROMPTS = Path(__file__).parent / "prompts"
MOST_QUESTIONS = 5
_ANSWER_TOKENS = 1200
_LINK = re.compile(r"(?:https?://|www\.)[!-~]+", re.IGNORECASE)


class Wishes(BaseModel):
    mode: Literal["report", "brief"] = "report"
    words: int | None = None
    format: Format | None = None
    style: str = ""
    cutoff: date | None = None
    max_usd: float | None = None
    due_in_minutes: int | None = None
    allow: list[Literal["paid_sources", "wider_scope", "private_queries"]] = []


class Proposal(BaseModel):
    question: str
    purpose: str = ""
    criteria: list[str] = []
    angles: list[str] = []
    scope: str = ""
    preset: PresetName = "standard"
    playbooks: list[str] = []
    wishes: Wishes | None = None


class Move(BaseModel):
    """A strict server makes the model write every field, so what is seldom needed sits under one null."""

    kind: Literal["chat", "quick", "ask", "brief"]
    language: str
    text: str = ""
    options: list[str] = []
    brief: Proposal | None = None

    @model_validator(mode="after")
    def _has_its_part(self) -> "Move":
        if self.kind == "ask" and not self.text.strip():
            raise ValueError("kind `ask` needs `text`")
        if self.kind == "brief" and not (self.brief and self.brief.question.strip()):
            raise ValueError("kind `brief` needs `brief.question`")
        return self


class LastMove(Move):
    kind: Literal["brief"]


async def next_move(
    model: Model, toolkit: Toolkit, draft: Draft, *, final: bool, overheard: bool = False
) -> Move:
    final = final or draft.asked >= MOST_QUESTIONS
    asking = _fitted(toolkit, draft, final, overheard and not final, await model.room("main", _ANSWER_TOKENS))
    move = await model.json(asking, LastMove if final else Move, stage="interview", max_tokens=_ANSWER_TOKENS)
    if move.kind == "quick":
        move.brief = Proposal(question=move.text.strip() or "\n".join(draft.said), angles=move.options[:1])
    move.text = _tidy(move.text, 500)
    if move.kind == "ask":
        move.text = re.split("(?<=[?？])", move.text)[0]
        move.options = _items([re.sub("[?？]", "", option) for option in move.options], 4, 120)
        if any(fold(line.text) == fold(move.text) for line in draft.lines if line.speaker == "Footnote"):
            return await next_move(model, toolkit, draft, final=True)
    if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", move.language):
        move.language = draft.language
    return move


def to_brief(proposal: Proposal, draft: Draft, toolkit: Toolkit, usual_format: Format) -> Brief:
    """Only what exists and is in range. Links come from the person's own messages, never from the model."""
    said, wishes = " ".join(draft.said), proposal.wishes or Wishes()
    question = _LINK.sub(lambda link: link[0] if link[0].rstrip(".,;:?)") in said else "", proposal.question)
    return Brief(
        question=question.strip()[:MAX_QUESTION_CHARS] or draft.said[0],
        purpose=_tidy(proposal.purpose, 500),
        criteria=_items(proposal.criteria, 10, 400),
        angles=_items(proposal.angles, 6, 80),
        scope=_tidy(proposal.scope, 1500),
        cutoff=wishes.cutoff if wishes.cutoff and wishes.cutoff < date.today() else None,
        language=draft.language,
        preset=proposal.preset,
        mode=wishes.mode,
        words=min(max(wishes.words, 50), 20_000) if wishes.words else None,
        format=wishes.format or usual_format,
        style=_tidy(wishes.style, 200),
        playbooks=[name for name in dict.fromkeys(proposal.playbooks) if name in toolkit.playbooks],
        materials=draft.materials,
        limits=Limits(usd=wishes.max_usd if wishes.max_usd and wishes.max_usd > 0 else None),
        allow_paid_sources="paid_sources" in wishes.allow,
        allow_wider_scope="wider_scope" in wishes.allow,
        allow_private_queries="private_queries" in wishes.allow,
    )


def _fitted(toolkit: Toolkit, draft: Draft, final: bool, overheard: bool, room: int) -> Prompt:
    """Long lines are shortened until a small context holds the prompt."""
    for most in (MAX_QUESTION_CHARS, 6000, 2000, 600, 200):
        asking = prompt(
            "interview",
            PROMPTS,
            playbooks=toolkit.playbooks.values(),
            now=f"{datetime.now().astimezone():%A %Y-%m-%d, %H:%M %Z}",
            sources=[source.name for source in toolkit.sources],
            background=[clip(line, most // 4) for line in draft.background],
            lines=[f"{line.speaker}: {clip(line.text, most)}" for line in draft.lines],
            shown=_shown(draft),
            asked=draft.asked,
            final=final,
            overheard=overheard,
        )
        if count_tokens(asking.system + asking.user) < room:
            break
    return asking


def _shown(draft: Draft) -> str:
    if draft.brief is None:
        return ""
    fields = draft.brief.model_dump(exclude_defaults=True)
    if draft.brief.mode == "answer":
        del fields["mode"]
    wishes = fields | {
        "max_usd": draft.brief.limits.usd,
        "due_in_minutes": draft.due_in_minutes,
        "allow": [name.removeprefix("allow_") for name in fields if name.startswith("allow_")],
    }
    return Proposal.model_validate(fields | {"wishes": wishes}).model_dump_json(exclude_defaults=True)


def _items(items: list[str], most: int, longest: int) -> list[str]:
    return [item for item in dict.fromkeys(_tidy(item, longest) for item in items) if item][:most]


def _tidy(text: str, longest: int) -> str:
    return clip(_LINK.sub("", text), longest)
