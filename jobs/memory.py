"""What the bots remember, as JSON that this package never looks into."""

from typing import Any

from sqlalchemy import select

from jobs.addresses import at
from jobs.columns import now
from jobs.database import Database
from jobs.messages import Address
from jobs.tables import conversations, values


class Conversations:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, address: Address) -> Any:
        """None when nothing is stored."""
        return await self._db.value(select(conversations.c.state).where(at(conversations, address)))

    async def set(self, address: Address, state: Any) -> None:
        await self._db.put(conversations, [address.model_dump() | {"state": state, "updated_at": now()}])


class Values:
    """Small values by key: pairing codes, admins, preferences."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, key: str) -> Any:
        return await self._db.value(select(values.c.value).where(values.c.key == key))

    async def under(self, prefix: str) -> dict[str, Any]:
        rows = await self._db.rows(select(values).where(values.c.key.startswith(prefix, autoescape=True)))
        # SQLite's LIKE ignores case.
        return {row.key: row.value for row in rows if row.key.startswith(prefix)}

    async def set(self, key: str, value: Any) -> None:
        await self._db.put(values, [{"key": key, "value": value}])

    async def setdefault(self, key: str, value: Any) -> Any:
        """The stored value; of several processes that race to set it, all get the winner's."""
        insert = self._db.insert(values).values(key=key, value=value)
        keep = insert.on_conflict_do_update(index_elements=values.primary_key, set_={"key": key})
        return (await self._db.write(keep.returning(values.c.value)))[0].value

    async def pop(self, key: str) -> Any:
        """Remove and return it. Of several callers only one gets it, as a one-time code needs."""
        rows = await self._db.write(values.delete().where(values.c.key == key).returning(values.c.value))
        return rows[0].value if rows else None
