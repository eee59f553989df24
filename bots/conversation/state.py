"""What a conversation remembers between messages."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from research_core.brief import Brief, Limits, Material
from research_core.requester import Instruction

_FRESH = timedelta(minutes=30)


def new_id() -> str:
    return secrets.token_hex(4)


def now() -> datetime:
    return datetime.now(UTC)


class Line(BaseModel):
    speaker: Literal["Person", "Footnote"]
    text: str


class Draft(BaseModel):
    """One person's request, from its first words until the brief is confirmed."""

    id: str = Field(default_factory=new_id)
    user: str
    language: str
    touched: datetime = Field(default_factory=now)
    lines: list[Line] = []
    background: list[str] = []
    materials: list[Material] = []
    asked: int = 0
    options: list[str] = []
    """Of the open question; the first is recommended."""
    revision: int = 0
    """Counts what was shown, so that a button of an earlier question or brief does nothing."""
    brief: Brief | None = None
    due_in_minutes: int | None = None
    unread: bool = False
    """The model failed before it took in the last line."""
    cap: Limits | None = None
    """What the brief that was shown promised."""
    passed: bool = False
    """Its person has spoken of something else since."""

    @property
    def is_fresh(self) -> bool:
        return bool(self.lines or self.materials) and now() - self.touched < _FRESH

    @property
    def said(self) -> list[str]:
        return [line.text for line in self.lines if line.speaker == "Person"]


class Offer(BaseModel):
    """Something that waits for a yes or a choice. Taking it removes it, so a second tap is harmless."""

    id: str = Field(default_factory=new_id)
    kind: Literal["instruct", "watch", "delete", "sort"]
    user: str
    """Who is expected to reply."""
    made: datetime = Field(default_factory=now)
    job: str = ""
    instruction: Instruction | None = None
    """For `instruct`; for `sort` and `watch`, it carries the message and the allowance."""
    period: str = ""
    passed: bool = False
    """Its person has spoken of something else since."""

    @property
    def is_fresh(self) -> bool:
        return now() - self.made < _FRESH

    @property
    def is_open_to_words(self) -> bool:
        """Later on, an "ok" is probably about something else; the buttons still work."""
        return self.is_fresh and not self.passed


class Conversation(BaseModel):
    language: str = ""
    drafts: dict[str, Draft] = {}
    """By user."""
    offers: list[Offer] = []

    def awaiting(self, user: str) -> list[Draft | Offer]:
        """What a bare yes from them could still confirm."""
        asked: list[Draft | Offer] = [*self.drafts.values(), *self.offers]
        return [each for each in asked if each.user == user and not each.passed]
