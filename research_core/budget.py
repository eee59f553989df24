"""A job's limits and what it has spent. Every paid call reserves its worst case here before it starts."""

import asyncio
import math
import secrets
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel, Field

from research_core.brief import Brief, Limits
from research_core.errors import OverBudget, Refused
from research_core.presets import PRESETS
from research_core.settings import Settings
from research_core.usage import Spend, Usage
from research_core.workspace import Workspace

_CHARGES, _CLOCK, _ALLOWANCE = "budget/charge/", "budget/clock", "budget/allowance"
_METERED = ("tokens", "usd", "tool_calls", "minutes")
_kept_share: ContextVar[float] = ContextVar("kept_share", default=0.0)


class LimitSettings(Settings):
    """The most that any one job may use, whatever its brief says."""

    footnote_max_usd: float = Field(2.0, gt=0, allow_inf_nan=False)
    footnote_max_tokens: int = Field(2_000_000, gt=0)
    footnote_max_tool_calls: int = Field(1_000, gt=0)
    footnote_max_rounds: int = Field(4, ge=1, le=4)
    footnote_max_concurrency: int = Field(64, ge=1)
    footnote_max_minutes: float = Field(90, gt=0, allow_inf_nan=False)


def limits_for(brief: Brief, settings: LimitSettings) -> Limits:
    preset = PRESETS[brief.preset]
    asked = {"tokens": preset.tokens, "rounds": preset.rounds} | brief.limits.model_dump(exclude_none=True)
    caps = {name.removeprefix("footnote_max_"): cap for name, cap in settings.model_dump().items()}
    return Limits(**asked | {name: min(asked.get(name, cap), cap) for name, cap in caps.items()})


class Charge(Spend):
    """One call: its worst case until it is settled, then its real cost."""

    priced: bool = True

    @property
    def amounts(self) -> dict[str, float]:
        return {"tokens": self.tokens_in + self.tokens_out, "usd": self.usd, "tool_calls": self.tool_calls}


class _Allowance(BaseModel):
    """The limits in force, as totals, and how much of each was already used when it was granted."""

    limits: Limits
    floors: dict[str, float] = {}
    keys: list[str] = []


class Reservation:
    """Room held for one call. It costs nothing until `commit`, and all of it from then until `settle`."""

    def __init__(self, budget: "Budget", worst: Charge, timer: asyncio.Timeout) -> None:
        self._budget, self._worst, self._timer = budget, worst, timer
        self._key = _CHARGES + secrets.token_hex(8)
        self.charged: Charge | None = None

    async def commit(self) -> None:
        await self._record(self._worst, {})

    async def settle(self, cost: Charge, along: Mapping[str, str] | None = None) -> None:
        if not self._timer.expired():
            self._timer.reschedule(None)  # What has been paid for is saved even at the deadline.
        await self._record(cost, along or {})

    async def refund(self) -> None:
        await self.settle(Charge(stage=self._worst.stage, model=self._worst.model))

    async def _record(self, charge: Charge, along: Mapping[str, str]) -> None:
        self.charged = charge
        await self._budget.save({self._key: charge.model_dump_json(exclude_defaults=True), **along})


class Budget:
    def __init__(self, allowance: _Allowance, spent: Usage, workspace: Workspace) -> None:
        self.workspace = workspace
        self._allowance = allowance
        self._spent = spent
        self._held: dict[object, Charge] = {}
        self._released = asyncio.Event()
        self._opened = time.monotonic()
        self._granted = datetime.now(UTC)

    @classmethod
    async def open(cls, limits: Limits, workspace: Workspace) -> Self:
        """The job's budget as it was left. An allowance from `renew` outranks `limits`."""
        records = await workspace.load("budget/")
        renewed = records.get(_ALLOWANCE)
        allowance = _Allowance.model_validate_json(renewed) if renewed else _Allowance(limits=limits)
        return cls(allowance, _usage_of(records), workspace)

    @property
    def limits(self) -> Limits:
        """Totals for the whole job, to compare with `usage`."""
        return self._allowance.limits

    @property
    def usage(self) -> Usage:
        return self._spent.model_copy(update={"seconds": self._seconds})

    @property
    def tokens_left(self) -> int:
        """What a call begun here could still use; fewer if money, at the rate so far, runs out first."""
        tokens, usd = (self._left(name) - self._holding(name) for name in ("tokens", "usd"))
        if model_usd := sum(line.usd for line in self._spent.lines if line.calls):
            tokens = min(tokens, usd / model_usd * self._spent.tokens)
        return int(max(0, min(tokens, 2**62)))

    @property
    def seconds_left(self) -> float:
        left = self._left("minutes") * 60
        if deadline := self.limits.deadline:
            end = deadline - (deadline - self._granted) * _kept_share.get()
            left = min(left, (end - datetime.now(UTC)).total_seconds())
        return left

    def affords(self, charge: Charge) -> bool:
        """Whether it fits beside what is spent. It may still have to wait for calls in flight."""
        return self._shortfall(charge, beside_others=False) is None

    @contextmanager
    def keeping(self, share: float) -> Iterator[None]:
        """Calls begun inside, and in tasks made inside, leave this share of tokens, money and time."""
        token = _kept_share.set(share)
        try:
            yield
        finally:
            _kept_share.reset(token)

    @asynccontextmanager
    async def reserve(self, worst: Charge) -> AsyncIterator[Reservation]:
        """Hold room for a call, waiting if only other calls are in the way, and end it when time is up."""
        if (seconds := self.seconds_left) <= 0:
            raise OverBudget("The job has used its time.")
        timer = asyncio.timeout(None if math.isinf(seconds) else seconds)
        reservation = Reservation(self, worst, timer)
        try:
            async with timer:
                await self._wait_for_room(worst)
                self._held[reservation] = worst
                yield reservation
        except TimeoutError:
            if timer.expired():
                raise OverBudget("The job has used its time.") from None
            raise
        finally:
            if reservation.charged:
                self._spent = _total([reservation.charged], self._spent)
            if self._held.pop(reservation, None):
                self._wake()

    @asynccontextmanager
    async def tool_call(self, stage: str, source_name: str, fee_usd: float = 0.0) -> AsyncIterator[None]:
        charge = Charge(stage=stage, model=source_name, tool_calls=1, usd=fee_usd)
        async with self.reserve(charge) as reservation:
            await reservation.commit()
            try:
                yield
            except Refused:
                await reservation.settle(charge.model_copy(update={"usd": 0.0}))
                raise

    async def renew(self, key: str, allowance: Limits) -> None:
        """Replace what is left of each limit that `allowance` sets. A deadline that has passed is lifted."""
        old = self._allowance
        if key in old.keys:
            return
        granted = allowance.model_dump(exclude_none=True)
        floors = {name: self._used(name) for name in _METERED if name in granted}
        granted |= {name: floor + granted[name] for name, floor in floors.items()}
        self._granted = datetime.now(UTC)
        if old.limits.deadline and old.limits.deadline <= self._granted:
            granted.setdefault("deadline", None)
        limits = old.limits.model_copy(update=granted)
        self._allowance = _Allowance(limits=limits, floors=old.floors | floors, keys=[*old.keys, key])
        await self.save({_ALLOWANCE: self._allowance.model_dump_json()})
        self._wake()

    async def save(self, records: Mapping[str, str] | None = None) -> None:
        """Commit the running time, with any records."""
        await self.workspace.save({**(records or {}), _CLOCK: f"{self._seconds:.3f}"})

    @property
    def _seconds(self) -> float:
        return self._spent.seconds + time.monotonic() - self._opened

    def _used(self, name: str) -> float:
        return self._seconds / 60 if name == "minutes" else getattr(self._spent, name)

    def _holding(self, name: str) -> float:
        return sum(charge.amounts[name] for charge in self._held.values())

    def _left(self, name: str) -> float:
        limit: float | None = getattr(self.limits, name)
        if limit is None:
            return math.inf
        share = 0.0 if name == "tool_calls" else _kept_share.get()
        return limit - (limit - self._allowance.floors.get(name, 0)) * share - self._used(name)

    def _shortfall(self, charge: Charge, *, beside_others: bool) -> str | None:
        for name, amount in charge.amounts.items():
            if amount and amount + (self._holding(name) if beside_others else 0) > self._left(name):
                return name
        return None

    async def _wait_for_room(self, worst: Charge) -> None:
        while True:
            if name := self._shortfall(worst, beside_others=False):
                limit = getattr(self.limits, name)
                cap = f"${limit:,.4g}" if name == "usd" else f"{limit:,} {name.replace('_', ' ')}"
                raise OverBudget(f"The job's cap of {cap} leaves no room for another call.")
            crowded = len(self._held) >= (self.limits.concurrency or math.inf)
            if not crowded and not self._shortfall(worst, beside_others=True):
                return
            await self._released.wait()

    def _wake(self) -> None:
        self._released.set()
        self._released = asyncio.Event()


async def load_usage(workspace: Workspace) -> Usage:
    """Calls in flight count at their worst case."""
    return _usage_of(await workspace.load("budget/"))


def _usage_of(records: Mapping[str, str]) -> Usage:
    charges = (Charge.model_validate_json(text) for key, text in records.items() if key.startswith(_CHARGES))
    return _total(charges, Usage(seconds=float(records.get(_CLOCK, 0))))


def _total(charges: Iterable[Charge], before: Usage) -> Usage:
    lines = {(line.stage, line.model): line for line in before.lines}
    priced = before.priced
    for charge in charges:
        if charge.calls or charge.tool_calls:
            key = charge.stage, charge.model
            line = lines.get(key) or Spend(stage=charge.stage, model=charge.model)
            counts = ("calls", "tool_calls", "tokens_in", "tokens_out", "usd")
            lines[key] = line.model_copy(update={n: getattr(line, n) + getattr(charge, n) for n in counts})
            priced &= charge.priced
    return Usage(lines=list(lines.values()), seconds=before.seconds, priced=priced)
