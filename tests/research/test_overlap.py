"""Work that starts before the work ahead of it has ended must change no result."""

import asyncio
import json
import re
from contextlib import suppress

import pytest
from aiohttp import web

from research_core.together import Ahead
from tests.research.conftest import LASTS, text_of
from tests.standins.chat import until
from tests.standins.model import error, example
from tests.standins.researcher import Researcher, asked_for, statements_in


def verifying_slowly(lab, rejected):
    async def verify(request):
        await until(lambda: lab.requests("outline"))
        verdicts = Researcher().verify(request)
        fallen = [n for n, said, *_ in statements_in(request.user) if said == rejected]
        verdicts["bad"] += [{"n": n, "why": "Misread."} for n in fallen]
        return verdicts

    return verify


async def test_the_outline_begins_during_verification_and_is_paid_for_once(lab):
    lab.script(verify=verifying_slowly(lab, rejected=None))
    report = await lab.run(preset="quick")

    assert LASTS in text_of(report) and not report.notices
    assert len(lab.requests("outline")) == 1
    assert not any("unverified" in request.user for request in lab.requests("write"))


async def test_an_outline_that_saw_a_fallen_claim_reaches_no_writer(lab):
    def outline(request):
        return Researcher().outline(request) | {"answer": "Tainted." if LASTS in request.user else "Sound."}

    lab.script(verify=verifying_slowly(lab, rejected=LASTS), outline=outline)
    report = await lab.run(preset="quick", words=300)

    assert [LASTS in request.user for request in lab.requests("outline")] == [True, False]
    assert all("Sound." in request.user for request in lab.requests("write"))
    assert report.kind == "report" and LASTS not in text_of(report)
    assert report.usage.tokens == lab.model.billed_tokens


async def test_a_tight_budget_buys_no_outline_that_may_go_unused(lab):
    verified = []

    def verify(request):
        verified.append(bool(lab.requests("outline")))
        return Researcher().verify(request)

    lab.script(verify=verify)
    report = await lab.run(preset="quick", limits={"tokens": 20_000})

    assert report.kind == "report" and verified == [False]


@pytest.mark.parametrize("right_question", [None, "How heavy is the Kestrel"])
async def test_reflection_searches_as_it_is_written_unless_it_reframes(lab, right_question):
    searched_meanwhile = []

    async def chunks(answer):
        opening, _, rest = json.dumps(answer).partition('"conclusions"')
        for text, finish in ((opening, None), (f'"conclusions"{rest}', "stop")):
            if finish:
                with suppress(AssertionError):
                    await until(lambda: "Kestrel warranty" in lab.web.queries, 1 if right_question else 20)
                searched_meanwhile.append("Kestrel warranty" in lab.web.queries)
            chunk = {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}
            yield f"data: {json.dumps(chunk)}\n\n".encode()

    def reflect(request):
        angle = {"title": "Warranty", "queries": ["Kestrel warranty"], "held": False, "pages": []}
        answer = example(request.schema) | {"right_question": right_question, "angles": [angle]}
        return web.Response(body=chunks(asked_for(answer, request.schema)), content_type="text/event-stream")

    lab.script(reflect=reflect)
    await lab.run()

    assert searched_meanwhile[0] == (right_question is None)


async def test_the_failure_of_an_unused_outline_costs_no_report(lab):
    def outline(request):
        return error(400, "Not today.") if LASTS in request.user else Researcher().outline(request)

    lab.script(verify=verifying_slowly(lab, rejected=LASTS), outline=outline)
    assert (await lab.run(preset="quick", words=300)).kind == "report"


async def test_fallen_claims_shorten_a_report_that_was_outlined_early(lab):
    lab.script(verify=verifying_slowly(lab, rejected=LASTS))
    await lab.run(preset="quick", words=460)

    early, final = (int(re.search(r"(\d+) words in all", each.user)[1]) for each in lab.requests("outline"))
    assert final < early


async def test_work_begun_ahead_is_finished_when_its_job_stops_to_ask():
    ahead = Ahead()
    with pytest.raises(KeyError):
        async with ahead:
            paid = ahead.once("call", lambda: asyncio.sleep(0.01, "answer"))
            raise KeyError
    assert paid.result() == "answer"
