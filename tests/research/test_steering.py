from datetime import date

import pytest

from research_core.brief import Limits, Material
from research_core.requester import Instruction
from tests.research.conftest import FILLER, LASTS, PAGES, text_of
from tests.standins.model import example
from tests.standins.researcher import Researcher
from tests.standins.web import Page, article

WEIGHS = "Its weight is 900 grams without the case."
WEIGHT_PAGE = article("Weight", WEIGHS, *FILLER, *FILLER)


class Suspended(Exception):
    pass


def saying(lab, stage, instruction):
    """A script in which the requester speaks while the model answers that stage for the first time."""

    def respond(request):
        if not lab.person.said:
            lab.person.said.append(instruction)
        return getattr(Researcher(), stage)(request) if stage != "review" else example(request.schema)

    lab.script(**{stage: respond})


async def test_a_question_suspends_the_job_and_its_answer_changes_the_plan(lab):
    def suspend(question):
        raise Suspended

    lab.script(ask="Which model year?")
    lab.person.reply = suspend
    with pytest.raises(Suspended):
        await lab.run()
    lab.person.reply = lambda question: "the blue one"
    await lab.run()

    first, again = lab.person.asked
    assert first == again and first.recommended == "The newest"
    assert ["the blue one" in request.user for request in lab.requests("plan")] == [False, True]


async def test_silence_never_widens_the_scope(lab):
    ask = {"about": "scope", "text": "Cover rivals too?", "options": ["Cover them", "No"]}
    lab.script(reflect=lambda request: example(request.schema) | {"ask": ask})
    await lab.run()

    assert len(lab.person.asked) == 2  # however often the model asks
    assert "answered: Keep the agreed scope" in lab.requests("plan")[-1].user


@pytest.mark.parametrize("stage", ["plan", "read", "outline", "review"])
async def test_a_correction_at_any_stage_changes_the_report(lab, stage):
    lab.web.pages["/weight"] = WEIGHT_PAGE
    saying(lab, stage, Instruction(kind="correction", text="weight grams"))
    report = await lab.run(words=1500)

    assert WEIGHS in text_of(report) and (report.heard, report.version) == (1, 1)


@pytest.mark.parametrize("stage", ["plan", "read", "outline"])
async def test_material_sent_in_mid_job_is_read(lab, stage):
    pasted = Material(text="The Kestrel battery will last less when it is wet.")
    saying(lab, stage, Instruction(kind="material", materials=[pasted]))
    report = await lab.run(words=1500)

    assert pasted.text in text_of(report) and LASTS in text_of(report)


async def test_a_link_behind_a_login_gets_a_request_for_the_file(lab):
    lab.web.pages["/secret"] = Page("Sign in", 401)
    report = await lab.run(materials=[{"url": lab.web.url("/secret")}])

    assert "attach it here as a file" in lab.person.asked[0].text
    assert "could not be read" in report.notices[0]


async def test_wrap_up_writes_from_what_is_held(lab):
    saying(lab, "read", Instruction(kind="wrap_up"))
    report = await lab.run()

    assert report.kind == "report" and "Written early" in report.notices[-1] and not lab.requests("reflect")


async def test_a_follow_up_is_answered_from_the_ledger_with_the_reports_numbers(lab):
    report = await lab.run()
    fetched = len(lab.web.requests)
    lab.person.said.append(Instruction(kind="follow_up", text="What does a spare cost from the maker?"))
    answer = await lab.run()

    assert (answer.kind, answer.heard) == ("answer", 1) and "$65" in text_of(answer)
    assert all(reference in report.references for reference in answer.references)
    assert len(lab.web.requests) == fetched


async def test_going_deeper_makes_a_new_version_without_fetching_again(lab):
    first = await lab.run(limits={"tokens": 40_000})
    lab.web.pages["/weight"] = WEIGHT_PAGE
    lab.person.said.append(Instruction(kind="deeper", text="weight grams", allowance=Limits(tokens=60_000)))
    second = await lab.run()

    assert second.version == 2 and WEIGHS in [sentence.text for sentence in second.changes]
    assert lab.web.paths.count("/battery") == 1
    assert lab.person.progress[-1].limits.tokens == first.usage.tokens + 60_000


async def test_a_watch_reports_only_change(lab):
    await lab.run()
    written = len(lab.requests("write"))
    lab.person.said.append(Instruction(kind="refresh", cutoff=date.today()))
    quiet = await lab.run()
    assert (quiet.changes, quiet.version, quiet.heard) == ([], 1, 1) and len(lab.requests("write")) == written

    lab.web.pages["/price"] = PAGES["/price"].replace("$480", "$450")
    lab.person.said.append(Instruction(kind="refresh", cutoff=date.today()))
    changed = await lab.run()
    assert changed.version == 2 and "$450" in changed.changes[0].text
    assert (
        "OUTDATED: the page no longer says this) The Kestrel will cost $480"
        in lab.requests("outline")[-1].user
    )
