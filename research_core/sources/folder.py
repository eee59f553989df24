"""A folder of the team's documents, or one file: read once, and again only where it has changed."""

import asyncio
import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from research_core.errors import Refused, Unreadable
from research_core.reading.limits import MAX_BYTES, MAX_FILES, SUFFIXES
from research_core.reading.reader import Reader
from research_core.sources.base import Document, Hit, Query, Source
from research_core.sources.folder_index import FolderIndex

INDEX_FORMAT = 2
"""Raise it when parsers or terms change, and every folder is read again."""
BATCH_FILES = 100
BATCH_BYTES = 8 << 20


class File(NamedTuple):
    name: str
    path: str
    size: int
    stamp: str


class Folder(Source):
    name = "docs"
    kind = "team"
    guide = "The team's own documents. Search with a few keywords that would occur in their text."

    def __init__(self, path: Path, reader: Reader, cache_dir: Path) -> None:
        self._given = path
        self._root = path.expanduser().resolve()
        self._reader = reader
        self._check_exists()
        key = sha256(os.fsencode(self._root)).hexdigest()[:16]
        self._index = FolderIndex(cache_dir / f"{key}-{INDEX_FORMAT}.db")
        self._refreshing = asyncio.Lock()
        self._scanned = float("-inf")
        self.unreadable: dict[str, str] = {}
        """By file name: why it could not be read. Filled by the first search."""

    async def search(self, query: Query) -> list[Hit]:
        await self.refresh()
        documents = await asyncio.to_thread(self._index.search, query)
        return [Hit(each.url, each.title, each.text[:200], each.published, each) for each in documents]

    async def refresh(self) -> None:
        """Each batch is saved as it is read, so an interrupted first indexing carries on where it stopped."""
        asked = monotonic()
        async with self._refreshing:
            if self._scanned > asked:
                return
            began = monotonic()
            files = await asyncio.to_thread(self._scan)
            held = await asyncio.to_thread(self._index.contents)
            changed = [file for file in files if held.get(file.name, ("",))[0] != file.stamp]
            if gone := held.keys() - {file.name for file in files}:
                await asyncio.to_thread(self._index.update, [], gone)
            for batch in _batches(changed):
                read = await asyncio.gather(*map(self._read, batch))
                await asyncio.to_thread(self._index.update, read)
            if changed or gone:
                held = await asyncio.to_thread(self._index.contents)
            self.unreadable = {name: error for name, (_, error) in held.items() if error}
            self._scanned = began

    async def _read(self, file: File) -> tuple[str, str, Document | str]:
        try:
            document = await self._reader.read(await asyncio.to_thread(_load, file), url=file.name)
        except Unreadable as error:
            return file.name, file.stamp, str(error)
        return file.name, file.stamp, document.model_copy(update={"private": True})

    def _check_exists(self) -> None:
        if not os.access(self._root, os.R_OK):
            raise Refused(f"The documents at {self._given} do not exist, or may not be read.")

    def _scan(self) -> list[File]:
        self._check_exists()
        if self._root.is_file():
            return [_file(self._root.name, str(self._root), self._root.stat())]
        files: list[File] = []
        for file in _walk(str(self._root), ""):
            files.append(file)
            if len(files) > MAX_FILES:
                raise Refused(
                    f"The folder {self._root.name} holds more than the limit of {MAX_FILES:,} documents."
                )
        return sorted(files)


def holds_documents(path: Path) -> bool:
    return not path.is_dir() or any(_walk(str(path), ""))


def _walk(folder: str, prefix: str) -> Iterator[File]:
    """No link is followed: what it leads to is either found under its own name or not ours to read."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        # Reading it fails in turn, and so it is listed with the cause.
        yield File(prefix, folder, 0, "closed")
        return
    for entry in entries:
        if entry.name.startswith((".", "~$")):
            continue
        _, dot, suffix = entry.name.rpartition(".")
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False) and (not dot or f".{suffix.lower()}" in SUFFIXES):
            try:
                yield _file(prefix + entry.name, entry.path, entry.stat())
            except FileNotFoundError:
                continue


def _file(name: str, path: str, status: os.stat_result) -> File:
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return File(os.fsencode(name).decode(errors="backslashreplace"), path, status.st_size, stamp)


def _load(file: File) -> bytes:
    try:
        with open(file.path, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW)) as stream:
            return stream.read(min(file.size, MAX_BYTES) + 1)
    except OSError as error:
        raise Unreadable(f"The file cannot be opened: {error.strerror}.") from None


def _batches(files: list[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.size
        if len(batch) == BATCH_FILES or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
