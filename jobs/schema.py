"""Bringing a database up to date, while other processes may be doing the same."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from jobs.database import Database
from jobs.tables import REVISION
from research_core.errors import FootnoteError


async def migrate(db: Database) -> None:
    async with db.transaction() as connection:
        await db.lock("migration")
        found = await connection.run_sync(_revision)
        if found > REVISION:
            raise FootnoteError(f"The database {db.place} was written by a newer Footnote; upgrade this one.")
        if found < REVISION:
            await connection.run_sync(_upgrade)


def _revision(connection: Connection) -> str:
    if not inspect(connection).has_table("footnote_version"):
        return ""
    return str(connection.scalar(text("SELECT version_num FROM footnote_version")) or "")


def _upgrade(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '1min'")

    from alembic import command  # Slow to import, and seldom needed.
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, REVISION)
