import asyncio
import json

import pytest
from aiohttp import web

from research_core.brief import Limits
from research_core.budget import Budget, load_usage
from research_core.errors import BadAnswer, FootnoteError, Outage, Refused
from research_core.model import breaker
from research_core.model.client import ATTEMPTS, Model
from research_core.model.server import ModelServer
from research_core.model.settings import ModelSettings
from research_core.pacing import Pacer
from research_core.prompting import Prompt
from research_core.tokens import count_tokens
from tests.model.conftest import GOOD, ask, in_turn
from tests.standins.model import Completion, ModelStandin, error, tokens

GOOD_TEXT = json.dumps(GOOD)


async def test_a_local_server_alone_is_a_complete_set_up(connect):
    model, standin = await connect(models=("nomic-embed-text", "chat"))
    assert (await ask(model)).model_dump() == GOOD
    (request,) = standin.requests
    assert (request.model, request.name, request.body["max_tokens"]) == ("chat", "facts", 200)
    assert "docstring" not in json.dumps(request.body)
    usage = model.budget.usage
    assert (usage.tokens, usage.priced, usage.lines[0].stage) == (standin.billed_tokens, False, "reading")


async def test_an_openai_key_alone_has_a_priced_model():
    async with ModelServer(ModelSettings(openai_api_key="sk-test"), Pacer()) as server:
        assert server.usd(1000, 1000) > 0
        assert (await server.profile("fast")).context > 100_000
        body = (await server.profile("main")).request(Prompt("p", "s", "u"), None, 9, None, stream=False)
    assert body["max_completion_tokens"] == 9


async def test_roles_have_their_own_models_and_prices(connect):
    settings = {
        "footnote_model": "big",
        "footnote_fast_model": "small",
        "footnote_model_prices": "3/15,small=1/1",
    }
    model, standin = await connect(models=("big", "small"), settings=settings)
    await ask(model, role="fast")
    assert model.budget.usage.usd == pytest.approx(standin.billed_tokens / 1e6)
    await ask(model, role="verifier")
    assert [request.model for request in standin.requests] == ["small", "big"]
    assert model.server.usd(10**6, 10**6) == 18
    assert model.budget.usage.priced


async def test_a_resumed_job_is_answered_from_the_workspace(connect):
    model, standin = await connect(in_turn("Prose.", GOOD))
    await ask(model)
    resumed = Model(model.server, await Budget.open(Limits(tokens=1), model.budget.workspace))
    assert (await ask(resumed, max_tokens=999)).model_dump() == GOOD
    assert len(standin.requests) == 2
    assert resumed.budget.usage.tokens == standin.billed_tokens


async def test_a_call_is_on_record_before_the_server_hears_it(connect):
    seen = []

    async def respond(request):
        seen.append((await load_usage(model.budget.workspace)).tokens)
        return GOOD

    model, standin = await connect(respond)
    await ask(model)
    assert seen[0] > 200 > standin.billed_tokens == (await load_usage(model.budget.workspace)).tokens


async def test_a_server_that_ignores_schemas_is_told_the_shape_from_then_on(connect):
    model, standin = await connect(lambda request: GOOD if '"facts"' in request.system else {"notes": "x"})
    assert (await ask(model)).facts and (await ask(model, "More.")).facts
    assert len(standin.requests) == 3


async def test_rejected_parameters_are_learnt_once_and_cost_nothing(connect):
    rejects = ("response_format", "max_tokens", "reasoning_effort", "stream_options")
    model, standin = await connect(models=("o3",), rejects=rejects)
    await ask(model, role="fast", on_text=lambda _: None)
    await ask(model, "More.", role="fast", on_text=lambda _: None)
    assert len(standin.requests) == len(rejects) + 2
    assert '"facts"' in standin.requests[-1].system
    assert standin.requests[-1].body["max_completion_tokens"]
    assert model.budget.usage.lines[0].calls == 2


async def test_a_model_without_a_system_role_or_long_answers(connect):
    def respond(request):
        if request.system:
            return error(400, "System role not supported")
        if request.max_tokens > 150:
            return error(
                400, "max_tokens is too large: 200. This model supports at most 150 completion tokens"
            )
        return GOOD

    model, standin = await connect(respond)
    assert (await ask(model)).facts
    assert standin.requests[-1].user == "List facts.\n\nTell me."


async def test_streaming_shows_the_answer_without_the_thinking(connect):
    model, standin = await connect(lambda _: f"<think>{'Hm. ' * 30}</think>{GOOD_TEXT}")
    shown = []
    await ask(model, on_text=shown.append)
    assert len(set(shown)) > 1 and all(GOOD_TEXT.startswith(text) for text in shown)
    assert model.budget.usage.tokens == standin.billed_tokens


async def test_whole_items_of_a_cut_off_list_are_kept(connect):
    many = {"facts": [{"text": f"Fact {n}.", "lines": [11, 22, 33]} for n in range(50)]}
    model, standin = await connect(lambda _: many)
    facts = (await ask(model)).model_dump()["facts"]
    assert 5 < len(facts) < 50 and facts == many["facts"][: len(facts)]
    assert len(standin.requests) == 1


async def test_a_model_found_to_think_gets_headroom_and_low_effort_for_reading(connect):
    model, standin = await connect(lambda _: Completion(GOOD_TEXT, thinking_tokens=900))
    await ask(model, role="fast")
    await ask(model, "More.", role="fast")
    assert [request.body.get("reasoning_effort") for request in standin.requests] == [None, "low", "low"]


async def test_headroom_gives_way_near_the_cap(connect):
    model, standin = await connect(models=("o3",), limits=Limits(tokens=1000))
    assert (await ask(model)).facts
    assert 200 <= standin.requests[0].max_tokens < 1000


async def test_retries_are_bounded(connect):
    model, standin = await connect(lambda _: "I love JSON.")
    with pytest.raises(BadAnswer, match="no usable answer"):
        await ask(model)
    assert len(standin.requests) == ATTEMPTS


@pytest.mark.parametrize(
    "answer", [Completion(message={"refusal": "No."}), Completion(finish="content_filter")]
)
async def test_a_refusal_is_not_asked_again(connect, answer):
    model, standin = await connect(lambda _: answer)
    with pytest.raises(BadAnswer, match="declined"):
        await ask(model)
    assert len(standin.requests) == 1


async def test_text_ends_at_a_whole_sentence_and_missing_usage_is_estimated(connect):
    model, _ = await connect(lambda _: Completion("One more thing. " * 99, usage=False))
    text = await model.text(Prompt("p", "Talk.", "Go \ud800."), stage="s", max_tokens=10)
    assert text == "One more thing. One more thing."
    assert model.budget.usage.tokens > 10


@pytest.mark.parametrize("stream", [None, lambda _: None])
@pytest.mark.parametrize(
    "failure",
    [
        lambda: error(429),
        lambda: error(500),
        lambda: error(200, "Provider returned error", code=502),
        lambda: web.Response(text="<html>Bad gateway</html>", content_type="text/html"),
        lambda: web.json_response({"choices": None}),
    ],
)
async def test_passing_failures_are_retried_then_an_outage_and_are_free(connect, failure, stream):
    model, standin = await connect(in_turn(failure, GOOD, failure))
    await ask(model, on_text=stream)
    with pytest.raises(Outage) as raised:
        await ask(model, "More.", on_text=stream)
    assert raised.value.retry_after
    assert len(standin.requests) == 6
    assert (await load_usage(model.budget.workspace)).tokens == standin.billed_tokens


async def test_a_long_retry_after_pauses_at_once_and_is_shared(connect):
    model, standin = await connect(lambda _: error(429, retry_after=300))
    with pytest.raises(Outage) as raised:
        await ask(model)
    assert (raised.value.retry_after, len(standin.requests)) == (300, 1)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(ask(model, "More."), 0.2)
    assert (len(standin.requests), model.budget.usage.tokens) == (1, 0)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (lambda: error(429, code="insufficient_quota"), "no credit"),
        (lambda: error(429, code="project_spend_limit_exceeded"), "no credit"),
        (lambda: error(402), "no credit"),
        (lambda: error(200, code=402), "no credit"),
        (lambda: error(401, "Bad key sk-secret"), "OPENAI_API_KEY"),
        (lambda: error(403, "sk-secret may not be used here"), "may not be used here"),
        (lambda: error(404, "model 'standin' not found"), "FOOTNOTE_MODEL"),
        (lambda: web.Response(status=404, text="Not found"), "OPENAI_BASE_URL"),
    ],
)
async def test_permanent_failures_are_refused_at_once(connect, failure, cause):
    model, standin = await connect(in_turn(failure), settings={"openai_api_key": "sk-secret"})
    with pytest.raises(Refused, match=cause) as raised:
        await ask(model)
    assert "sk-secret" not in str(raised.value)
    assert (len(standin.requests), model.budget.usage.lines) == (1, [])


async def test_a_hang_is_an_outage_and_counts_as_spent(connect):
    model, _ = await connect(lambda _: asyncio.Event().wait(), settings={"footnote_model_timeout": 0.1})
    with pytest.raises(Outage, match="did not answer"):
        await ask(model)
    assert model.budget.usage.lines[0].tokens_out == 2 * 200


async def test_waiting_in_the_servers_own_queue_is_not_a_hang(connect):
    one = asyncio.Lock()

    async def respond(request):
        async with one:
            return await asyncio.sleep(0.1, GOOD)

    model, standin = await connect(respond, settings={"footnote_model_timeout": 1.5})
    await asyncio.gather(*(ask(model, str(n)) for n in range(20)))
    assert len(standin.requests) == 20


async def test_a_server_that_turns_away_a_second_request_gets_one_at_a_time(connect):
    async def respond(request):
        return error(503, "busy") if standin.in_flight > 1 else await asyncio.sleep(0.03, GOOD)

    model, standin = await connect(respond)
    assert all(answer.facts for answer in await asyncio.gather(*(ask(model, str(n)) for n in range(20))))


@pytest.mark.parametrize("kind", ["ollama", "llamacpp", "vllm"])
async def test_prompts_are_fitted_to_the_real_context(connect, kind):
    model, standin = await connect(kind=kind, context=6000, models=("mistral-small",))
    assert (await model.server.profile("main")).context == 6000
    assert model.server.usd(1, 1) is None
    sentence = "The quick brown fox jumps over the lazy dog. "
    await ask(model, sentence * (await model.room("main", 500) // count_tokens(sentence)), 500)
    with pytest.raises(BadAnswer, match="6,000-token context"):
        await ask(model, sentence * 700)
    (request,) = standin.requests
    assert 3000 < tokens(request.text) + request.max_tokens <= 6000


async def test_a_setting_overrides_the_context_and_an_overflow_corrects_it(connect):
    model, _ = await connect(kind="vllm", context=2000, settings={"footnote_model_context": 9000})
    assert (await model.server.profile("main")).context == 9000
    with pytest.raises(BadAnswer, match="does not fit"):
        await ask(model, "word " * 3000)
    assert await model.room("main", 200) < 2000
    assert model.budget.usage.tokens == 0


async def test_describe_names_the_model_or_the_mend(connect):
    model, _ = await connect(models=("gpt-5-mini",))
    assert "gpt-5-mini (context 400,000 tokens; $0.25 in and $2 out" in await model.server.describe()
    model, _ = await connect(key="right", settings={"openai_api_key": "wrong"})
    with pytest.raises(Refused, match="OPENAI_API_KEY"):
        await model.server.describe()
    async with ModelStandin() as gone:
        settings = ModelSettings(openai_base_url=gone.url.replace("//", "//me:hunter2@"))
    async with ModelServer(settings, Pacer()) as server:
        with pytest.raises(Outage, match=r"at 127\.0\.0\.1:\d+ cannot be reached"):
            await server.describe()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_BASE_URL", "localhost:11434"),
        ("OPENAI_API_KEY", "ключ"),
        ("FOOTNOTE_MODEL_PRICES", "cheap"),
        ("FOOTNOTE_MODEL_PRICES", "-1/2"),
        ("FOOTNOTE_MODEL_TIMEOUT", "0"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(FootnoteError, match=name):
        ModelSettings.load()


async def test_calls_queued_for_a_server_that_is_down_give_up_untried(connect, monkeypatch):
    async def down(_):
        await asyncio.sleep(0.05)
        return error(500)

    monkeypatch.setattr(breaker, "_DOWN_AFTER_SECONDS", 0.3)
    model, standin = await connect(down, settings={"footnote_model_concurrency": 1})
    ends = await asyncio.gather(*(ask(model, f"Call {n}.") for n in range(40)), return_exceptions=True)
    assert all(isinstance(end, Outage) and "500" in str(end) for end in ends)
    assert len(standin.requests) < 40 and model.budget.usage.tokens == 0
    monkeypatch.setattr(breaker, "_OPEN_SECONDS", 0)
    standin.respond = lambda _: GOOD
    assert (await ask(model)).facts
