"""What a job was asked to do, and within which limits."""

from datetime import date
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, field_validator

PresetName = Literal["quick", "standard", "deep"]
Format = Literal["md", "html", "pdf", "docx", "pptx"]
MAX_QUESTION_CHARS = 20_000


class Limits(BaseModel):
    """Unset limits come from the preset and the deployment."""

    tokens: int | None = Field(None, gt=0)
    usd: float | None = Field(None, gt=0)
    tool_calls: int | None = Field(None, gt=0)
    rounds: int | None = Field(None, ge=1, le=4)
    concurrency: int | None = Field(None, ge=1)
    minutes: float | None = Field(None, gt=0)
    deadline: AwareDatetime | None = None


class Material(BaseModel):
    """Something the user supplied: exactly one of a link, pasted text, or a file kept under `file`."""

    name: str = ""
    url: str | None = None
    text: str | None = None
    file: str | None = None


class Brief(BaseModel):
    question: str
    purpose: str = ""
    criteria: list[str] = []
    angles: list[str] = []
    scope: str = ""
    """Period, region, acceptable evidence and anything assumed, in the user's terms."""
    cutoff: date | None = None
    language: str = ""
    """A BCP 47 tag; empty for the question's own language."""
    preset: PresetName = "standard"
    mode: Literal["report", "brief", "answer"] = "report"
    """`brief` stops after the key findings; `answer` is a quick answer from one search."""
    words: int | None = Field(None, ge=50, le=20_000)
    format: Format = "md"
    style: str = ""
    playbooks: list[str] = []
    docs: list[str] = []
    """Folders or files on this machine. Only the operator's own commands may set it, never a chat."""
    materials: list[Material] = []
    limits: Limits = Limits()
    allow_paid_sources: bool = False
    allow_wider_scope: bool = False
    allow_private_queries: bool = False
    """Whether text from private sources may inform queries to public search."""

    @field_validator("question")
    @classmethod
    def _is_a_question(cls, question: str) -> str:
        if not question.strip():
            raise ValueError("the question is empty")
        if len(question) > MAX_QUESTION_CHARS:
            raise ValueError(
                f"the question is over {MAX_QUESTION_CHARS:,} characters; attach the rest as a file"
            )
        return question.strip()
