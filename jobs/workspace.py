"""A job's workspace, and the files that people attach, in the database."""

import secrets
from collections.abc import Mapping

from sqlalchemy import ColumnElement, func, select

from jobs.columns import now
from jobs.database import Database
from jobs.tables import files, job_files
from jobs.tables import records as stored
from research_core.errors import Unreadable

MAX_FILE_BYTES = 50 * 2**20


class Files:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def put(self, content: bytes) -> str:
        """Returns the key for `Material.file`. It joins the job whose brief or instruction names it."""
        if len(content) > MAX_FILE_BYTES:
            raise Unreadable(f"The file is over the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        key = secrets.token_hex(16)
        await self._db.write(files.insert().values(key=key, content=content, created_at=now()))
        return key

    async def get(self, key: str) -> bytes:
        return await _content(self._db, files.c.key == key)


class SqlWorkspace:
    """Unfenced: for reading any job, and for adding a digest to one that is not running."""

    def __init__(self, db: Database, job: str) -> None:
        self._db = db
        self.job = job

    async def load(self, prefix: str = "") -> dict[str, str]:
        query = select(stored.c.key, stored.c.value).where(self._under(prefix))
        return {row.key: row.value for row in await self._db.rows(query)}

    async def count(self, *prefixes: str) -> int:
        counts = [
            await self._db.value(select(func.count()).where(self._under(prefix))) for prefix in prefixes
        ]
        return int(sum(counts))

    async def milestone(self) -> int:
        """A number that rises as the research gets further, and not when a call is merely tried again."""
        return await self.count("source/", "appraisal/", "claim/", "dropped/", "note/", "report/")

    async def save(self, records: Mapping[str, str]) -> None:
        if records:
            await self._db.put(stored, [{"job": self.job, "key": k, "value": v} for k, v in records.items()])

    async def file(self, key: str) -> bytes:
        own = select(job_files.c.file).where(job_files.c.job == self.job, job_files.c.file == key)
        return await _content(self._db, files.c.key.in_(own))

    def _under(self, prefix: str) -> ColumnElement[bool]:
        return (stored.c.job == self.job) & (func.substr(stored.c.key, 1, len(prefix)) == prefix)


async def _content(db: Database, which: ColumnElement[bool]) -> bytes:
    content: bytes | None = await db.value(select(files.c.content).where(which))
    if content is None:
        raise Unreadable("The attached file is no longer stored.")
    return content
