"""The one interface to every kind of source."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import BaseModel


class Link(BaseModel):
    url: str
    text: str


class Document(BaseModel):
    """Text as research sees it: light Markdown, with `#` headings, `-` lists and `|` tables."""

    url: str
    """Canonical. A team's own document has a relative path or a name here, never an absolute path."""
    title: str
    text: str
    author: str | None = None
    published: date | None = None
    """Only when the document states it."""
    work_id: str | None = None
    """Such as `doi:10.1000/x`, `arxiv:2401.00001`, `pmid:1` or `rfc:9309`."""
    page_starts: list[int] = []
    """The offset in `text` at which each page of a PDF begins."""
    links: list[Link] = []
    archived: date | None = None
    """The snapshot's date, when this is an archived copy."""
    abstract_only: bool = False
    private: bool = False


@dataclass(frozen=True)
class Query:
    text: str
    count: int = 10
    after: date | None = None
    before: date | None = None


@dataclass(frozen=True)
class Hit:
    """A pointer. Its snippet helps to choose it and is never quoted."""

    url: str
    title: str = ""
    snippet: str = ""
    published: date | None = None
    document: Document | None = None
    """Set by a source that already holds the full text; otherwise `url` is fetched from the web."""


class Source(ABC):
    name: str
    kind: Literal["team", "web", "reference", "scholarly"] = "web"
    """`team` sources are private, and are tried first."""
    guide: str = ""
    """For the planner: what the source holds and how to write a query for it."""
    paid: bool = False
    """Whether a job must ask before using it."""
    fee_usd: float = 0.0
    """The most that one search costs."""

    @abstractmethod
    async def search(self, query: Query) -> list[Hit]:
        """Best first. Empty only when the search worked; otherwise raises `Outage` or `Refused`."""
