"""The process's one connection to the model server, and all that it has learnt about it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Self, get_args

from research_core.errors import Outage
from research_core.model import prices
from research_core.model.breaker import Breaker
from research_core.model.discovery import discover
from research_core.model.failures import Failure
from research_core.model.gate import Gate
from research_core.model.prices import Tokens
from research_core.model.profile import REASONING_MODELS, Profile
from research_core.model.reply import Reply
from research_core.model.settings import ModelSettings, Role
from research_core.model.tries import SERVICE, Tries
from research_core.pacing import Pacer

if TYPE_CHECKING:
    from research_core.model.wire import Wire

DEFAULT_CONTEXT = 32_768
_DEFAULT_CONCURRENCY = 256


class ModelServer:
    def __init__(self, settings: ModelSettings, pacer: Pacer) -> None:
        self.settings = settings
        self.gate = Gate(
            settings.footnote_model_concurrency or _DEFAULT_CONCURRENCY, settings.footnote_model_timeout
        )
        self.pacer = pacer
        self._breaker = Breaker()
        self._profiles: dict[str | None, Profile] = {}
        self._discovering = asyncio.Lock()
        self._self_hosted = False

    async def __aenter__(self) -> Self:
        # The libraries take over a second to load, which searching or start-up can use.
        self._wire = asyncio.create_task(asyncio.to_thread(self._connect))
        self._prices = asyncio.create_task(asyncio.to_thread(self.usd, 0, 0))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._prices
        await (await self._wire).close()

    def _connect(self) -> "Wire":
        from research_core.model.wire import Wire

        return Wire(self.settings)

    async def describe(self) -> str:
        """Make one cheap real call to each model, and say what was found."""
        from research_core.model.client import try_out

        found: dict[str, str] = {}
        for role in get_args(Role):
            profile = await self.profile(role, patient=False)
            if profile.name not in found:
                await try_out(self, role)
                read, written = self.usd(1000, 0, role), self.usd(0, 1000, role)
                cost = "price unknown, so the token cap governs"
                if read is not None and written is not None:
                    cost = f"${read * 1000:.3g} in and ${written * 1000:.3g} out per million tokens"
                found[profile.name] = f"{profile.name} (context {profile.context:,} tokens; {cost})"
        return f"{', '.join(found.values())} at {self.settings.host}"

    def usd(self, tokens_in: int, tokens_out: int, role: Role = "main") -> float | None:
        name = self.settings.model(role)
        served = self._profiles[name].name if name in self._profiles else name
        return self.price(served, Tokens(tokens_in, tokens_out))

    def price(self, model: str | None, tokens: Tokens) -> float | None:
        return prices.price(self.settings, model or "", tokens, self_hosted=self._self_hosted or not model)

    async def profile(self, role: Role, *, patient: bool = True) -> Profile:
        name = self.settings.model(role)
        tries = Tries(self.settings, self.pacer, name or "asked for", patient=patient)
        while name not in self._profiles:
            try:
                async with self._discovering:
                    if name not in self._profiles:
                        await self.pacer.turn(SERVICE)
                        self._profiles[name] = await self._discover(name)
            except Failure as failure:
                await tries.failed(failure)
        return self._profiles[name]

    async def _discover(self, name: str | None) -> Profile:
        settings = self.settings
        served = await discover(await asyncio.shield(self._wire), settings, name)
        self._self_hosted |= served.self_hosted
        if served.slots and not settings.footnote_model_concurrency:
            self.gate.limit_to(served.slots)
        listed = (
            None if served.self_hosted else await asyncio.to_thread(prices.listed, settings.url, served.name)
        )
        published = listed[1].context_window if listed else None
        return Profile(
            served.name,
            settings.footnote_model_context or served.context or published or DEFAULT_CONTEXT,
            reasons=bool(REASONING_MODELS.search(served.name) or settings.footnote_reasoning_effort),
            ignores_schemas=settings.host == "api.anthropic.com",
            rejected={"max_tokens"} if settings.is_openai else set(),
        )

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self.gate.slot():
            self._breaker.check()
            began = time.monotonic()
            await self.pacer.turn(SERVICE)
            try:
                yield
            except Failure as failure:
                failure.crowded = failure.status in (429, 503) and self.gate.crowded
                if failure.crowded or (failure.status is None and failure.paid):
                    self.gate.narrow()
                if isinstance(error := failure.explain(self.settings, ""), Outage):
                    self._breaker.failed(error, began)
                raise
            self._breaker.answered()

    async def send(self, body: dict[str, Any], room: int, on_text: Callable[[str], None] | None) -> Reply:
        wire = await asyncio.shield(self._wire)
        async with self.gate.watch() as timer:

            def heard(text: str) -> None:
                self.gate.extend(timer)
                if on_text:
                    on_text(text)

            return await wire.complete(body, room, heard)
