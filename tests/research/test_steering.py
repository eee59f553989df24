from datetime import date

import pytest

from research_core.brief import Limits, Material
from research_core.digest import digest_so_far
from research_core.errors import NothingFound, Outage, Refused
from research_core.requester import Instruction
from tests.research.conftest import FILLER, LASTS, PAGES, Shelf, text_of
from tests.standins.model import error, example
from tests.standins.researcher import Researcher
from tests.standins.web import Page, article

WEIGHS = "Its weight is 900 grams without the case."
WET = "The Kestrel battery will last less when it is wet."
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

    assert len(lab.person.asked) == len(lab.requests("plan")) == 1
    assert "answered: Keep the agreed scope" in lab.requests("outline")[-1].user


@pytest.mark.parametrize("stage", ["plan", "read", "outline", "review"])
async def test_a_correction_at_any_stage_changes_the_report(lab, stage):
    lab.web.pages["/weight"] = WEIGHT_PAGE
    saying(lab, stage, Instruction(kind="correction", text="weight grams"))
    report = await lab.run(words=1500)

    assert WEIGHS in text_of(report) and (report.heard, report.version) == (1, 1)


@pytest.mark.parametrize("stage", ["plan", "read", "outline"])
async def test_material_sent_in_mid_job_is_read(lab, stage):
    pasted = Material(text=WET)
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
        'OUTDATED: the page no longer says this) "The Kestrel will cost $480'
        in lab.requests("outline")[-1].user
    )


def refresh(lab):
    lab.person.said.append(Instruction(kind="refresh", cutoff=date.today()))
    return lab.run()


async def test_a_watch_does_not_take_a_page_left_unread_for_news(lab):
    for n, colour in enumerate(["red", "blue", "green", "pink"]):
        price = f"The {colour} Kestrel battery will cost ${70 + n} in shops."
        lab.web.pages[f"/{colour}"] = article(
            colour, price, *(text.replace(" ", f" {colour} ") for text in FILLER)
        )
    await lab.run()

    assert not (await refresh(lab)).changes


async def test_a_watch_notices_a_return_to_an_earlier_value(lab):
    await lab.run()
    for price in ("$450", "$480"):
        lab.web.pages["/price"] = PAGES["/price"].replace("$480", price)
        assert price in (await refresh(lab)).changes[0].text


async def test_a_watch_never_passes_an_outage_off_as_no_change(lab):
    await lab.run(materials=[{"text": WET}])
    lab.web.pages["/price"] = Page("Kestrel", 503)
    assert "the check was incomplete" in (await refresh(lab)).changes[0].text
    assert not (await refresh(lab)).changes  # said once

    lab.web.pages["/search"] = Page("Down", 503)
    with pytest.raises(Outage):
        await refresh(lab)


async def test_pages_that_the_cap_left_unread_are_read_on_going_deeper(lab):
    assert (await lab.run(limits={"tokens": 3500})).kind == "digest"
    lab.person.said.append(Instruction(kind="deeper", allowance=Limits(tokens=100_000)))
    report = await lab.run()

    assert report.kind == "report" and LASTS in text_of(report)


async def test_material_does_not_undo_a_correction(lab):
    lab.web.pages["/weight"] = WEIGHT_PAGE
    await lab.run(words=1500)
    lab.person.said += [
        Instruction(kind="correction", text="weight grams"),
        Instruction(kind="material", materials=[Material(text=WET)]),
    ]
    text = text_of(await lab.run())

    assert WEIGHS in text and WET in text


async def test_a_job_wrapped_up_before_it_began_can_be_tried_again(lab):
    lab.person.said.append(Instruction(kind="wrap_up"))
    with pytest.raises(NothingFound):
        await lab.run()

    assert LASTS in text_of(await lab.run())


@pytest.mark.parametrize("allowance", [None, Limits(tokens=30_000)])
async def test_a_follow_up_on_an_unfinished_job_starts_no_research(lab, allowance):
    lab.script(outline=lambda request: error(401, "Bad key"))
    with pytest.raises(Refused):
        await lab.run()
    if not allowance:
        await digest_so_far(lab.brief, lab.workspace)
    lab.person.said.append(Instruction(kind="follow_up", text="What does a spare cost?", allowance=allowance))

    assert (await lab.run()).kind == "answer" and len(lab.requests("plan")) == 1


async def test_a_link_to_an_intranet_is_private(lab):
    lab.web.pages["/memo"] = article("Memo", "Nightjar buys the Kestrel on Friday.", *FILLER, *FILLER)
    lab.web.unlisted.add("/memo")
    await lab.run(materials=[{"url": lab.web.url("/memo")}])

    assert any("Nightjar" in request.user for request in lab.requests("read"))
    assert not any("Nightjar" in query for query in lab.web.queries)


async def test_a_watch_with_no_model_shows_changed_passages(lab, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    await lab.run()
    assert not (await refresh(lab)).changes
    lab.web.pages["/price"] = PAGES["/price"].replace("$480", "$450")

    assert "$450" in (await refresh(lab)).changes[0].text


async def test_a_file_sent_with_a_follow_up_is_read(lab):
    await lab.run()
    lab.person.said.append(
        Instruction(kind="follow_up", text="And when wet?", materials=[Material(text=WET)])
    )

    assert (await lab.run()).kind == "answer" and WET in lab.requests("answer")[0].user


async def test_progress_shows_no_angle_drawn_from_private_text(lab, monkeypatch):
    monkeypatch.setenv("FOOTNOTE_SEARCH", "none")
    lab.extra_sources = [Shelf("The Kestrel will cost less under project Nightjar.")]
    angle = {"title": "Nightjar", "queries": ["Nightjar"], "lookups": [], "held": False, "pages": []}
    lab.script(reflect=lambda request: example(request.schema) | {"angles": [angle]})
    await lab.run()

    assert lab.person.progress[-1].round == 2 and "Nightjar" not in lab.person.progress[-1].angles
