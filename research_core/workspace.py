"""Where a job saves its work. Resuming means loading it and doing what is missing."""

from collections.abc import Mapping
from typing import Protocol


class Workspace(Protocol):
    """JSON texts by key, such as `source/s3`, and the files that users attached."""

    async def load(self, prefix: str = "") -> dict[str, str]:
        """Every record whose key starts with `prefix`."""

    async def save(self, records: Mapping[str, str]) -> None:
        """Add or replace the records, all or none, durably."""

    async def file(self, key: str) -> bytes:
        """The content of the attachment that a `Material.file` names."""


class MemoryWorkspace:
    def __init__(self, files: Mapping[str, bytes] | None = None) -> None:
        self.records: dict[str, str] = {}
        self.files = dict(files or {})

    async def load(self, prefix: str = "") -> dict[str, str]:
        return {key: value for key, value in self.records.items() if key.startswith(prefix)}

    async def save(self, records: Mapping[str, str]) -> None:
        self.records.update(records)

    async def file(self, key: str) -> bytes:
        return self.files[key]
