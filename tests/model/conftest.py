from contextlib import AsyncExitStack

import pytest
from pydantic import BaseModel

from research_core.brief import Limits
from research_core.budget import Budget
from research_core.model import tries
from research_core.model.client import Model
from research_core.model.server import ModelServer
from research_core.model.settings import ModelSettings
from research_core.pacing import Pacer
from research_core.prompting import Prompt
from research_core.workspace import MemoryWorkspace
from tests.standins.model import ModelStandin


class Fact(BaseModel):
    """A docstring that the model must not be sent."""

    text: str
    lines: list[int] = []


class Facts(BaseModel):
    facts: list[Fact] = []


GOOD = {"facts": [{"text": "Water is wet.", "lines": [1]}]}


def in_turn(*answers):
    """Gives each answer once, and the last from then on. A function is called for a fresh response."""
    left = list(answers)

    def respond(request):
        answer = left.pop(0) if len(left) > 1 else left[0]
        return answer() if callable(answer) else answer

    return respond


async def ask(model, user="Tell me.", max_tokens=200, **options):
    prompt = Prompt("facts", "List facts.", user)
    return await model.json(prompt, Facts, stage="reading", max_tokens=max_tokens, **options)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(tries, "WAITS", (0.01, 0.01, 0.01))


@pytest.fixture
async def connect():
    async with AsyncExitStack() as stack:

        async def connect(respond=lambda _: GOOD, *, limits=None, settings=None, **options):
            standin = await stack.enter_async_context(ModelStandin(respond, **options))
            chosen = ModelSettings(**{"openai_base_url": standin.url} | (settings or {}))
            server = await stack.enter_async_context(ModelServer(chosen, Pacer()))
            return Model(server, await Budget.open(limits or Limits(), MemoryWorkspace())), standin

        yield connect
