"""Bringing a database up to date, while other processes may be doing the same."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select, text

from jobs.database import Database
from jobs.tables import REVISION, metadata
from research_core.errors import FootnoteError

_version = Table("footnote_version", MetaData(), Column("version_num", String(32), primary_key=True))
"""Alembic's own record of the revision."""


async def migrate(db: Database) -> None:
    async with db.transaction() as connection:
        await db.lock("migration")
        found = await connection.run_sync(_revision)
        if found > REVISION:
            raise FootnoteError(f"The database {db.place} was written by a newer Footnote; upgrade this one.")
        if found < REVISION:
            if not db.file:
                await db.write(text("SET LOCAL idle_in_transaction_session_timeout = '1min'"))
            await connection.run_sync(upgrade if found else _create)


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table(_version.name):
        return ""
    return str(connection.scalar(select(_version)) or "")


def _create(connection: Connection) -> None:
    """A new database has no past to replay."""
    metadata.create_all(connection, checkfirst=False)
    _version.create(connection, checkfirst=True)
    connection.execute(_version.insert().values(version_num=REVISION))


def upgrade(connection: Connection) -> None:
    from alembic import command  # Slow to import, and seldom needed.
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, REVISION)
