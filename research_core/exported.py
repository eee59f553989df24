"""The format of an exported workspace's `ledger.json`, which export writes and audit reads."""

import hashlib
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel

from research_core.ledger import Evidence, Importance
from research_core.report.model import Confidence, Grade, Label


class ExportedSource(BaseModel):
    id: str
    n: int | None
    url: str
    title: str
    raw: str
    sha256: str
    note: str
    origin: str
    grade: Grade
    fetched: date
    author: str | None = None
    published: date | None = None
    archived: date | None = None
    private: bool = False


class ExportedClaim(BaseModel):
    id: str
    text: str
    label: Label
    importance: Importance
    confidence: Confidence
    evidence: list[Evidence]


class ExportedLedger(BaseModel):
    format: Literal[1]
    sources: list[ExportedSource]
    claims: list[ExportedClaim]
    usage: dict[str, Any]


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
