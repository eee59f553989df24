"""An exported workspace, read as untrusted files."""

from collections import Counter
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from research_core.citations import Backing, Page
from research_core.errors import first_fault
from research_core.exported import ExportedLedger, fingerprint

T = TypeVar("T", bound=BaseModel)
MAX_FILE_BYTES = 64 * 2**20


class Malformed(Exception):
    """A file cannot be checked at all."""


class Folder:
    """A `citations.Record`, with the `problems` met in reading it."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self.ledger = self.parsed("ledger.json", ExportedLedger)
        self.sources = {source.id: source for source in self.ledger.sources}
        self.claims = {claim.id: claim for claim in self.ledger.claims}
        self.numbered = {source.n: source.id for source in self.ledger.sources if source.n is not None}
        names = Counter(f"source {source.id}" for source in self.ledger.sources)
        names.update(f"claim {claim.id}" for claim in self.ledger.claims)
        names.update(f"number [{source.n}]" for source in self.ledger.sources if source.n is not None)
        self.problems = [f"ledger.json has the {name} twice." for name, uses in names.items() if uses > 1]
        self._pages: dict[str, Page] = {}
        for source in self.ledger.sources:
            try:
                text = self.text(source.raw)
            except Malformed as error:
                self.problems.append(str(error))
                continue
            self._pages[source.id] = Page(source.title, source.published, text)
            if fingerprint(text) != source.sha256:
                self.problems.append(f"{source.raw} was altered after it was exported.")

    def claim(self, id: str) -> Backing | None:
        claim = self.claims.get(id)
        return Backing(claim.label, claim.evidence) if claim else None

    def page(self, id: str) -> Page | None:
        return self._pages.get(id)

    def has(self, name: str) -> bool:
        return (self._path / name).exists()

    def text(self, name: str) -> str:
        try:
            path = (self._path / name).resolve()
            if not path.is_relative_to(self._path):
                raise Malformed(f"{name} is outside the folder.")
            if not path.is_file():
                raise Malformed(f"{name} is missing.")
            if path.stat().st_size > MAX_FILE_BYTES:
                raise Malformed(f"{name} is over {MAX_FILE_BYTES // 2**20} MiB.")
            # As bytes, because translating line ends would move every offset.
            return path.read_bytes().decode()
        except UnicodeDecodeError:
            raise Malformed(f"{name} is not UTF-8 text.") from None
        except (OSError, ValueError, RuntimeError) as error:
            raise Malformed(f"{name!r} cannot be read ({type(error).__name__}).") from None

    def parsed(self, name: str, kind: type[T]) -> T:
        try:
            return kind.model_validate_json(self.text(name))
        except ValidationError as error:
            path, reason = first_fault(error)
            where = f" at {'.'.join(path)}" if path else ""
            raise Malformed(f"{name} is malformed{where}: {reason}.") from None
