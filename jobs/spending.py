"""Spend by UTC day, user and model. It outlives the jobs, so deleting one frees no daily allowance."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import func, select

from jobs.columns import now
from jobs.database import Database
from jobs.tables import spend
from research_core.usage import Usage

_AMOUNTS = ("calls", "tokens", "usd")


@dataclass(frozen=True)
class Total:
    key: str
    calls: int
    tokens: int
    usd: float


class Spending:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def record(self, user: str, usage: Usage, *, since: Usage | None = None) -> None:
        """Add `usage`, less an earlier reading of it. The worker records jobs; call this for interviews."""
        amounts: defaultdict[str, dict[str, float]] = defaultdict(lambda: dict.fromkeys(_AMOUNTS, 0))
        for sign, lines in ((1, usage.lines), (-1, since.lines if since else [])):
            for line in lines:
                amounts[line.model]["calls"] += sign * (line.calls + line.tool_calls)
                amounts[line.model]["tokens"] += sign * (line.tokens_in + line.tokens_out)
                amounts[line.model]["usd"] += sign * line.usd
        key = {"day": now().date(), "payer": user}
        changed = [model for model in sorted(amounts) if any(abs(n) > 1e-12 for n in amounts[model].values())]
        if changed:
            insert = self._db.insert(spend)
            added = {name: spend.c[name] + insert.excluded[name] for name in _AMOUNTS}
            await self._db.write(
                insert.on_conflict_do_update(index_elements=spend.primary_key, set_=added),
                [{**key, "model": model, **amounts[model]} for model in changed],
            )

    async def today(self, user: str | None = None) -> Total:
        """One user's spend today, or the whole deployment's."""
        totals = await self.by("day", days=1, user=user)
        return totals[0] if totals else Total(str(now().date()), 0, 0, 0.0)

    async def by(
        self, what: Literal["day", "user", "model"], *, days: int = 30, user: str | None = None
    ) -> list[Total]:
        """Days come newest first; users and models dearest first."""
        key = spend.c["payer" if what == "user" else what]
        calls, tokens, usd = (func.sum(spend.c[name]).label(name) for name in _AMOUNTS)
        query = select(key.label("key"), calls, tokens, usd).where(
            spend.c.day > now().date() - timedelta(days=days)
        )
        if user is not None:
            query = query.where(spend.c.payer == user)
        order = [key.desc()] if what == "day" else [usd.desc(), tokens.desc()]
        rows = await self._db.rows(query.group_by(key).order_by(*order))
        return [Total(str(row.key), int(row.calls), int(row.tokens), row.usd) for row in rows]
