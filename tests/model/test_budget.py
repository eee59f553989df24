import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

from research_core.brief import Brief, Limits
from research_core.budget import Budget, Charge, LimitSettings, limits_for, load_usage
from research_core.errors import FootnoteError, OverBudget
from research_core.estimate import estimate
from research_core.model.server import ModelServer
from research_core.model.settings import ModelSettings
from research_core.pacing import Pacer
from research_core.tokens import count_tokens, count_words
from research_core.workspace import MemoryWorkspace
from tests.model.conftest import GOOD, ask
from tests.standins.model import Completion, error


def charge(tokens, usd=0.0):
    return Charge(stage="s", model="m", calls=1, tokens_in=tokens, usd=usd)


async def opened(**limits):
    return await Budget.open(Limits(**limits), MemoryWorkspace())


async def spend(budget, worst, real=None, usd=0.0):
    async with budget.reserve(charge(worst, usd)) as reservation:
        await reservation.commit()
        await asyncio.sleep(0.001)
        await reservation.settle(charge(real or worst, usd))


def test_a_brief_sets_limits_within_the_deployments():
    limits = limits_for(
        Brief(question="?", preset="quick", limits=Limits(usd=50, minutes=5)), LimitSettings()
    )
    assert (limits.tokens, limits.rounds, limits.usd, limits.minutes) == (80_000, 1, 2, 5)
    assert [name for name, value in limits if value is None] == ["deadline"]


async def test_a_call_waits_for_reservations_in_flight_but_not_for_what_is_spent():
    budget = await opened(tokens=100)
    await asyncio.gather(*(spend(budget, 60, 10) for _ in range(5)))
    assert (budget.usage.tokens, budget.tokens_left) == (50, 50)
    with pytest.raises(OverBudget, match="100 tokens"):
        await spend(budget, 60)


async def test_a_dead_call_counts_in_full_and_time_carries_over():
    budget = await opened(tokens=100)
    async with budget.reserve(charge(70)) as reservation:
        await asyncio.sleep(0.05)
        await reservation.commit()
        resumed = await Budget.open(Limits(tokens=100, minutes=0.0005), budget.workspace)
    assert resumed.tokens_left == 30
    with pytest.raises(OverBudget, match="time"):
        await spend(resumed, 1)


async def test_a_share_is_kept_from_tasks_made_inside():
    budget = await opened(tokens=100, usd=1, minutes=10)
    with budget.keeping(0.3):
        assert budget.tokens_left == 70 and budget.seconds_left <= 420
        tasks = [asyncio.create_task(spend(budget, 80)), asyncio.create_task(spend(budget, 1, usd=0.8))]
    assert [type(each) for each in await asyncio.gather(*tasks, return_exceptions=True)] == [OverBudget] * 2
    await spend(budget, 10, usd=0.8)
    assert budget.tokens_left == 2, "money runs out first"


async def test_tool_calls_are_counted_charged_and_run_few_at_a_time():
    budget = await opened(tool_calls=5, concurrency=2)
    inside = []

    async def search():
        async with budget.tool_call("collecting", "web", 0.01):
            inside.append(1)
            await asyncio.sleep(0.001)
            crowd = len(inside)
            inside.pop()
            return crowd

    results = await asyncio.gather(*(search() for _ in range(6)), return_exceptions=True)
    assert max(each for each in results if isinstance(each, int)) == 2
    assert sum(isinstance(each, OverBudget) for each in results) == 1
    usage = await load_usage(budget.workspace)
    assert (usage.tool_calls, usage.usd) == (5, pytest.approx(0.05))


async def test_an_allowance_counts_from_now_once_and_survives_a_restart():
    budget = await opened(tokens=100, usd=3, deadline=datetime.now(UTC) + timedelta(hours=1))
    await spend(budget, 90)
    await budget.renew("more", Limits(tokens=50))
    with budget.keeping(0.2):
        assert budget.tokens_left == 40
    await spend(budget, 20)
    resumed = await Budget.open(Limits(tokens=100), budget.workspace)
    await resumed.renew("more", Limits(tokens=50))
    assert (resumed.tokens_left, resumed.limits) == (30, budget.limits)
    assert resumed.limits.usd == 3 and resumed.limits.deadline


async def test_a_call_in_flight_ends_at_the_deadline_which_an_allowance_lifts(connect):
    model, standin = await connect(lambda _: asyncio.Event().wait())
    await model.room("main", 1)
    await model.budget.renew("soon", Limits(deadline=datetime.now(UTC) + timedelta(seconds=0.2)))
    with pytest.raises(OverBudget, match="time"):
        await ask(model)
    standin.respond = lambda _: GOOD
    await model.budget.renew("later", Limits(tokens=9000))
    assert (await ask(model)).facts


@pytest.mark.parametrize("seed", range(12))
async def test_spend_stays_under_the_cap_whatever_the_model_returns(connect, seed):
    dice = random.Random(seed)
    answers = [
        lambda: GOOD,
        lambda: "loop " * 9000,
        lambda: {"facts": [{"text": "字" * 40}] * 200},
        lambda: "<think>" + "hm " * 9000,
        lambda: Completion("{}", thinking_tokens=10**6),
        lambda: Completion("x" * 10**5, usage=False),
        lambda: error(dice.choice([429, 500, 200])),
    ]

    async def respond(request):
        await asyncio.sleep(dice.random() / 200)
        return dice.choice(answers)()

    limits = Limits(
        tokens=dice.randint(3000, 40_000), usd=dice.uniform(0.02, 0.3), concurrency=dice.randint(1, 20)
    )
    model, standin = await connect(respond, limits=limits, settings={"footnote_model_prices": "3/15"})
    words = ["plain words ", "数据库", "данные ", "12,345 "]
    calls = [
        ask(model, f"{n} {dice.choice(words) * dice.randint(1, 300)}", dice.randint(20, 900))
        for n in range(40)
    ]
    results = await asyncio.gather(*calls, return_exceptions=True)
    assert all(isinstance(each, FootnoteError) for each in results if isinstance(each, BaseException))
    assert any(isinstance(each, OverBudget) for each in results)
    usage = await load_usage(model.budget.workspace)
    assert 0 < max(usage.tokens, standin.billed_tokens) <= limits.tokens
    assert usage.usd <= limits.usd
    assert usage.tokens == model.budget.usage.tokens


def test_the_estimate_follows_the_brief_and_stays_under_its_caps():
    def guess(model="gpt-5-mini", **fields):
        server = ModelServer(ModelSettings(openai_api_key="k", footnote_model=model), Pacer())
        return estimate(Brief(question="?", **fields), server, LimitSettings())

    assert 0 < guess(mode="answer").usd < guess(preset="quick").usd < guess().usd < guess(words=5000).usd
    assert guess(limits=Limits(usd=0.01)).usd == pytest.approx(0.01)
    assert guess(limits=Limits(tokens=900)).tokens == pytest.approx(900, abs=1)
    assert guess("unheard-of").usd is None
    assert estimate(Brief(question="?"), None, LimitSettings()).tokens == 0


def test_lengths_in_each_script():
    assert count_words("It's a well-known fact — 3.5 times. 这是八个汉字的话。") == 6 + 5
    assert (
        count_tokens("")
        == 0
        < count_tokens("word" * 25)
        < count_tokens("слов" * 25)
        < count_tokens("字" * 100)
    )
