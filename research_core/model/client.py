"""A job's calls to the model: each is reserved, paid for once, and checked."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel

from research_core.brief import Limits
from research_core.budget import Budget, Charge
from research_core.errors import BadAnswer
from research_core.model.failures import Failure
from research_core.model.prices import Tokens
from research_core.model.profile import Profile, count_request
from research_core.model.reply import Misshapen, Reply, parse, without_thinking
from research_core.model.schema import Shape, shape_of
from research_core.model.server import ModelServer
from research_core.model.settings import Role as Role
from research_core.model.tries import Tries
from research_core.prompting import Prompt
from research_core.tokens import count_tokens
from research_core.workspace import MemoryWorkspace

T = TypeVar("T", bound=BaseModel)
R = TypeVar("R")
ATTEMPTS = 3
_MOST_ADAPTATIONS = 6
_THINKING_TOKENS: dict[Role, int] = {"main": 4_000, "verifier": 3_000, "fast": 1_500}
_SHAPE_TOKENS = 400
"""Left by `room` for a schema, and for a complaint on a second attempt."""
_PROMPT_MARGIN = 1.1


@dataclass(frozen=True)
class _Call:
    prompt: Prompt
    shape: Shape | None
    stage: str
    role: Role
    max_tokens: int
    on_text: Callable[[str], None] | None = None
    stretch: int = 1
    """How many times the usual room to give, after an answer was cut off."""
    patient: bool = True


class Model:
    def __init__(self, server: ModelServer, budget: Budget) -> None:
        self.server = server
        self.budget = budget
        self._answers: dict[str, str] | None = None
        self._loading = asyncio.Lock()

    async def json(
        self,
        prompt: Prompt,
        answer: type[T],
        *,
        stage: str,
        role: Role = "main",
        max_tokens: int,
        on_text: Callable[[str], None] | None = None,
        omit: Iterable[str] = (),
    ) -> T:
        """A list may lack items that were cut off or malformed, so match items by id and not by place."""
        call = _Call(prompt, shape_of(answer, frozenset(omit)), stage, role, max_tokens, on_text)
        return await self._ask(call, lambda reply: parse(reply.text, answer, cut=reply.cut))

    async def text(self, prompt: Prompt, *, stage: str, role: Role = "main", max_tokens: int) -> str:
        return await self._ask(_Call(prompt, None, stage, role, max_tokens), _whole_text)

    async def room(self, role: Role, max_tokens: int) -> int:
        """How long a prompt, by `count_tokens`, fits beside an answer of that size."""
        profile = await self.server.profile(role)
        answer = min(max_tokens + _thinking(profile, role), profile.context // 2)
        free = (profile.context - answer - profile.prompt_tokens(0)) / profile.density
        return max(0, int(free / _PROMPT_MARGIN) - _SHAPE_TOKENS)

    async def _ask(self, first: _Call, read: Callable[[Reply], R]) -> R:
        profile = await self.server.profile(first.role)
        schema = first.shape and first.shape.text
        request = [profile.name, first.stage, first.prompt.system, first.prompt.user, schema]
        key = f"answer/{hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]}/"
        saved = await self._saved()
        call, problem = first, ""
        for attempt in range(ATTEMPTS):
            if record := saved.get(f"{key}{attempt}"):
                reply = Reply(**json.loads(record))
            else:
                reply = await self._reply(call, profile, f"{key}{attempt}")
            if reply.declined:
                raise BadAnswer(f"The model {profile.name} declined to answer.")
            try:
                return read(reply)
            except Misshapen as error:
                problem = "it was cut off, so be briefer" if reply.cut else str(error)
            if call.shape and reply.text and not (reply.cut and "{" in reply.text):
                profile.ignores_schemas = True
            complaint = f"{first.prompt.user}\n\nYour last reply could not be used: {problem}."
            stretch = call.stretch * (2 if reply.cut else 1)
            call = replace(call, prompt=replace(first.prompt, user=complaint), stretch=stretch)
        cause = "it was cut off" if reply.cut else "it did not have the form asked for"
        raise BadAnswer(f"The model {profile.name} gave no usable answer in {ATTEMPTS} tries: {cause}.")

    async def _saved(self) -> dict[str, str]:
        """The answers paid for so far. They are read once, and kept up to date here."""
        async with self._loading:
            if self._answers is None:
                self._answers = await self.budget.workspace.load("answer/")
        return self._answers

    async def _reply(self, call: _Call, profile: Profile, key: str) -> Reply:
        tries = Tries(self.server.settings, self.server.pacer, profile.name, patient=call.patient)
        adaptations = 0
        while True:
            try:
                return await self._request(call, profile, key)
            except Failure as failure:
                adaptations += failure.adapted
                if not failure.adapted or adaptations > _MOST_ADAPTATIONS:
                    await tries.failed(failure)

    async def _request(self, call: _Call, profile: Profile, key: str) -> Reply:
        effort = self.server.settings.footnote_reasoning_effort
        if call.role == "fast" and profile.reasons and effort not in ("none", "minimal"):
            effort = "low"
        counted = count_request(profile.request(call.prompt, call.shape, 0, None, stream=False))
        room, worst = self._room_for(call, profile, profile.prompt_tokens(counted))
        body = profile.request(call.prompt, call.shape, room, effort, stream=call.on_text is not None)

        def show(text: str) -> None:
            if call.on_text and (shown := without_thinking(text)):
                call.on_text(shown)

        async with self.budget.reserve(worst) as reservation:
            try:
                async with self.server.turn():
                    await reservation.commit()
                    reply = await self.server.send(body, room, show)
            except Failure as failure:
                failure.adapted = profile.learn_from_failure(failure, body, room)
                if not failure.paid:
                    await reservation.refund()
                raise
            profile.learn_from_reply(reply, counted)
            written = (
                room if reply.cut else min(room, count_tokens(reply.text) + _thinking(profile, call.role))
            )
            cost = self._charge(call, profile, reply.tokens or Tokens(counted, written))
            kept = {"text": without_thinking(reply.text), "finish": reply.finish, "declined": reply.declined}
            record = {key: json.dumps(kept, ensure_ascii=False)}
            await reservation.settle(cost, record)
        (await self._saved()).update(record)
        return replace(reply, text=str(kept["text"]))

    def _room_for(self, call: _Call, profile: Profile, read: int) -> tuple[int, Charge]:
        """How many tokens the model may write, and the most that the call can then cost."""
        fits = int(min(profile.context - read, profile.max_output))
        if fits < min(call.max_tokens // 2 + 1, profile.context // 8, profile.max_output):
            raise BadAnswer(
                f"The prompt does not fit the {profile.context:,}-token context of {profile.name}."
            )
        read = int(read * _PROMPT_MARGIN)
        extra = (call.max_tokens + _thinking(profile, call.role)) * call.stretch - call.max_tokens
        while True:
            room = min(call.max_tokens + extra, fits)
            worst = self._charge(call, profile, Tokens(read, room, cache_written=read))
            if not extra or self.budget.affords(worst):
                return room, worst
            extra //= 2

    def _charge(self, call: _Call, profile: Profile, tokens: Tokens) -> Charge:
        usd = self.server.price(profile.name, tokens)
        return Charge(
            stage=call.stage,
            model=profile.name,
            calls=1,
            tokens_in=tokens.read,
            tokens_out=tokens.written,
            usd=usd or 0.0,
            priced=usd is not None,
        )


async def try_out(server: ModelServer, role: Role) -> None:
    """One short call, not retried. Any answer will do."""
    model = Model(server, await Budget.open(Limits(), MemoryWorkspace()))
    call = _Call(Prompt("try", "Reply with the word OK.", ""), None, "doctor", role, 16, patient=False)
    with suppress(BadAnswer):
        await model._ask(call, lambda reply: reply)


def _thinking(profile: Profile, role: Role) -> int:
    return _THINKING_TOKENS[role] if profile.reasons else 0


def _whole_text(reply: Reply) -> str:
    """Of cut-off text, the whole lines or sentences."""
    text = reply.text
    if reply.cut:
        text = text[: max(text.rfind(end) for end in ("\n", ". ", "。")) + 1].strip()
    if not text:
        raise Misshapen("it was empty")
    return text
