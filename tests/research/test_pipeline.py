import asyncio
import re
from datetime import UTC, date, datetime, timedelta

import pytest

from research_core.digest import digest_so_far
from research_core.errors import FootnoteError, NothingFound, Outage, Refused
from research_core.report.markdown import to_markdown
from research_core.topics import topics_of
from research_core.workspace import MemoryWorkspace
from tests.research.conftest import FILLER, LASTS, PAGES, UNQUOTED, Shelf, text_of
from tests.standins.model import error, example
from tests.standins.researcher import Researcher, line, name_of, statements_in
from tests.standins.web import Page, Web, article, as_json

WALL = "<title>Before you continue</title><p>We and our partners use cookies. Accept all. Reject all.</p>"


def angle(title, query=None, **more):
    return {"title": title, "queries": [query or title], "lookups": [], "held": False, "pages": []} | more


def reflecting(**answer):
    return lambda request: example(request.schema) | answer


async def test_a_question_becomes_a_checked_report(lab):
    report = await lab.run()

    assert (report.kind, report.notices) == ("report", [])
    assert LASTS in text_of(report)
    assert {reference.url for reference in report.references} == {lab.web.url(path) for path in PAGES}
    assert lab.web.paths.count("/battery") == 1
    assert report.usage.tokens == lab.model.billed_tokens
    assert {"plan", "read", "verify", "write", "check", "review"} <= {
        each.stage for each in report.usage.lines
    }
    assert lab.person.progress[-1].claims == 8


async def test_a_finished_job_costs_nothing_to_run_again(lab):
    first = await lab.run()
    calls = len(lab.model.requests), len(lab.web.requests)

    assert await lab.run() == first
    assert (len(lab.model.requests), len(lab.web.requests)) == calls


@pytest.mark.parametrize(
    ("preset", "stage"),
    [("standard", stage) for stage in ("read", "verify", "reflect", "outline", "write", "check", "audit")]
    + [("quick", stage) for stage in ("verify", "write")],
)
async def test_a_job_that_dies_repeats_no_finished_call(lab, preset, stage):
    lab.brief.preset = preset
    researcher, reached, answered = Researcher(), asyncio.Event(), []

    async def hang_once(request):
        if name_of(request) == stage and not reached.is_set():
            reached.set()
            await asyncio.sleep(60)
        answered.append(request.text)
        return researcher(request)

    lab.model.respond = hang_once
    running = asyncio.ensure_future(lab.run())
    await reached.wait()
    await asyncio.sleep(0.3)  # the other calls finish
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)

    assert LASTS in text_of(await lab.run())
    assert len(answered) == len(set(answered))
    assert len(lab.requests("outline")) == 1 + (stage == "outline")
    assert len(lab.web.queries) == len(set(lab.web.queries))


async def test_a_bad_key_stops_the_job_and_it_resumes(lab):
    lab.script(outline=lambda request: error(429, "No credit", code="insufficient_quota"))
    with pytest.raises(Refused):
        await lab.run()
    offered = await digest_so_far(lab.brief, lab.workspace)
    lab.script()

    assert offered.kind == "digest" and LASTS in text_of(offered)
    assert (await lab.run()).kind == "report"
    assert len(lab.requests("read")) == 2


async def test_verifiers_and_writers_see_only_what_they_should(lab):
    lab.script(reflect=reflecting(doubts=["PRIVATE-DOUBT"], conclusions=["PRIVATE-HUNCH"]))
    await lab.run(scope="SAID-IN-THE-THREAD")

    verifiers = lab.requests("verify", "check", "review")
    assert {name_of(request) for request in verifiers} == {"verify", "check", "review"}
    assert any("PRIVATE-DOUBT" in request.text for request in lab.requests("outline"))
    assert not any("PRIVATE-" in each.text or "SAID-IN-THE-THREAD" in each.text for each in verifiers)
    assert any(UNQUOTED in request.text for request in lab.requests("read"))
    assert not any(UNQUOTED in request.text for request in lab.requests("outline", "write"))


async def test_private_text_never_informs_a_public_query(lab):
    shelf = Shelf("The Kestrel battery will last longer under project Nightjar.")
    lab.extra_sources = [shelf]
    lab.script(
        reflect=lambda request: (
            example(request.schema)
            | {"angles": [angle("Nightjar" if "Nightjar" in request.user else "charger")]}
        )
    )
    report = await lab.run()

    assert "Nightjar" in shelf.queries and "charger" in lab.web.queries
    assert not any("Nightjar" in query for query in lab.web.queries)
    assert "Nightjar" in text_of(report) and any(reference.private for reference in report.references)


@pytest.mark.parametrize(("reply", "used"), [(None, False), ("yes", True), ("not sure", False)])
async def test_a_paid_source_needs_a_yes(lab, reply, used):
    shelf = Shelf("The Kestrel will cost less next spring.", paid=True)
    lab.extra_sources, lab.person.reply = [shelf], reply and (lambda question: reply)
    wanted = angle("Kestrel cost", lookups=[{"source": "shelf", "query": "Kestrel"}])
    lab.script(plan=reflecting(angles=[wanted]))
    report = await lab.run()

    assert [question.approval for question in lab.person.asked] == [True]
    assert bool(shelf.queries) == used
    assert any("not approved" in gap for gap in report.gaps) != used


async def test_rounds_stop_at_the_limit_and_look_in_held_pages_first(lab):
    lab.web.pages["/battery"] = article(
        "Kestrel battery",
        LASTS,
        *(f"Kestrel battery note {n} is about the cost of nothing much." for n in range(400)),
    ).replace("</article>", "<h2>Recycling</h2><p>Recycling depots accept worn cells free.</p></article>")
    lab.script(reflect=reflecting(angles=[angle("Recycling depots", held=True)]))
    await lab.run()

    assert len(lab.requests("reflect")) == 1
    assert any("Recycling depots accept" in claim.text for claim in (await lab.ledger()).claims.values())
    assert "Recycling depots" not in lab.web.queries


async def test_a_round_with_no_central_claim_ends_the_search(lab):
    lab.script(reflect=lambda request: example(request.schema) | {"angles": [angle(f"x{len(request.user)}")]})
    await lab.run(limits={"rounds": 4})

    assert len(lab.requests("reflect")) == 1


async def test_a_wrong_frame_keeps_the_sources(lab):
    lab.script(reflect=reflecting(right_question="How heavy is the Kestrel battery"))
    report = await lab.run()

    assert len(lab.requests("plan")) == 2 and lab.web.paths.count("/battery") == 1
    assert any("How heavy" in notice for notice in report.notices)


async def test_labels_follow_from_other_origins(lab):
    rival = "The Kestrel will cost $530 in the basic version."
    review = article(
        "Kestrel review",
        LASTS,
        rival,
        *(f"Photograph {n} shows the box from yet another side." for n in range(5)),
    )

    def verify(request):
        conflict = [
            f"{n}{letter}"
            for n, said, _, others in statements_in(request.user)
            for letter, other in zip("abc", others, strict=False)
            if "$480" in said and "$530" in other
        ]
        return Researcher().verify(request) | {"conflict": conflict}

    with Web({"/review": review}, host="127.0.0.2") as other:
        urls = [*map(lab.web.url, PAGES), other.url("/review")]
        lab.web.pages["/search"] = as_json({"results": [{"url": url, "title": ""} for url in urls]})
        lab.script(verify=verify)
        report = await lab.run(preset="deep")

    ledger = await lab.ledger()
    labels = {claim.text: ledger.label(claim) for claim in ledger.claims.values()}
    assert labels[LASTS] == "corroborated"
    assert labels["The Kestrel will cost $480 in the basic version."] == "contradicted"
    assert labels["A spare Kestrel battery will cost $65 from the maker."] == "single-source"
    assert "Where sources disagree" in [section.heading for section in report.sections]


async def test_material_past_the_cutoff_is_kept_out(lab):
    report = await lab.run(cutoff=date(2026, 1, 1))

    assert "$480" not in text_of(report) and LASTS in text_of(report)
    assert any("No date is stated" in notice for notice in report.notices)


async def test_a_figure_from_a_table_comes_from_a_stored_script(lab):
    lab.workspace = MemoryWorkspace({"f": b"shop;units\nNorth;120\nSouth;305\nEast;75\nWest;11\n"})
    code = 'print("The shops sold", sum(row["units"] for row in tables["%s"]), "Kestrel units in all.")'
    lab.script(
        calculate=lambda request: {
            "scripts": [
                {"title": "Units sold", "code": code % request.user.split('Table "')[1].split('"')[0]}
            ]
        }
    )
    report = await lab.run(materials=[{"name": "sales.csv", "file": "f"}], words=1500)

    sentence = next(each for each in report.sentences() if "511" in each.text)
    source = next(each.source for each in report.references if each.n in sentence.numbers)
    assert 'row["units"]' in (await lab.ledger()).sources[source].document.text


@pytest.mark.parametrize("tokens", [1500, 5000, 12_000, 20_000])
async def test_a_job_at_its_cap_still_delivers_and_says_so(lab, tokens):
    report = await lab.run(limits={"tokens": tokens}, words=1500)

    assert lab.model.billed_tokens <= tokens
    assert "Kestrel" in text_of(report)
    assert any("cap" in notice for notice in report.notices)


async def test_a_job_delivers_by_its_deadline(lab):
    async def slow(request):
        await asyncio.sleep(60)

    lab.script(outline=slow)
    await lab.run(mode="answer")  # warms the toolkit, so that the deadline is not spent on start-up
    lab.workspace = MemoryWorkspace()
    report = await lab.run(mode="report", limits={"deadline": datetime.now(UTC) + timedelta(seconds=4)})

    assert report.kind == "digest" and "Kestrel" in text_of(report)


@pytest.mark.parametrize("preset", ["quick", "standard"])
async def test_it_fits_a_small_context_one_call_at_a_time(lab, preset):
    lab.model.kind, lab.model.context = "llamacpp", 4096
    report = await lab.run(preset=preset, limits={"concurrency": 1})

    assert (report.kind, report.notices, lab.model.most_in_flight) == ("report", [], 1)


async def test_with_no_model_it_delivers_a_digest(lab, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    report = await lab.run()

    assert report.kind == "digest" and LASTS in text_of(report) and not lab.model.requests


async def test_with_no_sources_it_reasons_and_says_so(lab, monkeypatch):
    monkeypatch.setenv("FOOTNOTE_SEARCH", "none")
    essay = {
        "sections": [],
        "summary": "Probably a day [1], see https://x.example/a",
        "to_verify": [],
        "title": "K",
    }
    lab.script(reason=lambda request: essay, criticise=lambda request: {"objections": ["Too sure."]})
    report = await lab.run()

    assert report.kind == "reasoned" and "No external sources" in report.notices[0]
    assert text_of(report) == "Probably a day, see" and "Too sure." in lab.requests("reason")[-1].user


async def test_walls_emptiness_and_outage_are_three_outcomes_and_none_is_final(lab):
    lab.web.pages = {"/kestrel": WALL}
    with pytest.raises(NothingFound, match="No page or file"):
        await lab.run()
    lab.workspace, lab.web.pages = MemoryWorkspace(), {}
    with pytest.raises(NothingFound, match="found nothing"):
        await lab.run()
    lab.web.pages = {"/search": Page("Down", 503)}
    with pytest.raises(Outage):
        await lab.run()
    lab.web.pages, lab.toolkit = dict(PAGES), None

    assert LASTS in text_of(await lab.run())


async def test_an_unknown_playbook_is_named(lab):
    with pytest.raises(FootnoteError, match="no playbook named swot"):
        await lab.run(playbooks=["swot"])


async def test_a_language_outside_the_catalogue_is_translated(lab):
    def translate(request):
        lines = request.user.partition("\n\n")[2].splitlines()
        return {
            "lines": [{"n": n, "text": "DE " + text.partition(". ")[2]} for n, text in enumerate(lines, 1)]
        }

    lab.script(translate=translate)
    markdown = to_markdown(await lab.run(language="de"))

    assert "## DE Key findings" in markdown and "DE Sources: 2 fetched" in markdown
    assert all(line(request, "Length").endswith("Language: de.") for request in lab.requests("write"))


async def test_a_quick_answer_takes_one_search_and_two_calls(lab):
    report = await lab.run(mode="answer")

    assert report.kind == "answer" and report.references
    assert [name_of(request) for request in lab.model.requests] == ["answer", "check"]
    assert len(lab.web.queries) == 1


async def test_brief_mode_stops_after_the_findings(lab):
    report = await lab.run(mode="brief")

    assert report.findings and not report.sections


def test_with_no_model_a_list_of_things_asked_about_gives_a_topic_each():
    assert topics_of("How do Oslo and Bergen do on rent, schools and rain?") == {
        "How do Oslo and Bergen do on rent": ["Oslo How do and do on rent", "Bergen How do and do on rent"],
        "Schools": ["Oslo schools", "Bergen schools"],
        "Rain": ["Oslo rain", "Bergen rain"],
    }
    assert topics_of("Is 1,200 a lot, really?") == {"Is 1,200 a lot, really?": ["Is 1,200 a lot, really?"]}


async def test_a_job_whose_only_source_was_declined_says_so(lab, monkeypatch):
    monkeypatch.setenv("FOOTNOTE_SEARCH", "none")
    lab.extra_sources = [Shelf(LASTS, paid=True)]
    lab.script(plan=reflecting(angles=[angle("Kestrel", lookups=[{"source": "shelf", "query": "Kestrel"}])]))

    with pytest.raises(NothingFound, match="shelf was not approved"):
        await lab.run()


async def test_the_model_can_choose_a_result_that_ranks_low(lab):
    for n in range(7):
        text = f"How long does Kestrel battery {n} last and what does it cost, asks reader {n}."
        lab.web.pages[f"/{n}"] = article(f"Kestrel battery cost {n}", *[text] * 4)
    lab.web.pages["/deep"] = article("Field test", "One Kestrel ran for 9 hours in snow.", *FILLER, *FILLER)
    lab.script(choose=lambda request: {"read": [999, int(re.search(r"(\d+)\. Field test", request.user)[1])]})
    await lab.run()

    assert len(lab.requests("choose")) == 1 and len(lab.requests("read")) == 4
    assert any("9 hours in snow" in request.user for request in lab.requests("read"))


async def test_at_quick_a_lesser_fact_is_the_sources_own_words_and_every_restated_one_is_verified(lab):
    await lab.run(preset="quick")
    claims = (await lab.ledger()).claims.values()
    verified = {said for request in lab.requests("verify") for _, said, *_ in statements_in(request.user)}

    lesser = [claim for claim in claims if claim.importance == "supporting"]
    assert len(lesser) == 4 and all(claim.text == claim.evidence[0].quote for claim in lesser)
    assert {claim.text for claim in claims if claim.text in verified} == {
        claim.text for claim in claims if claim.importance == "central"
    }


async def test_a_plan_is_asked_only_for_what_the_brief_lacks(lab):
    await lab.run(criteria=["Gives the price"], language="en")
    (request,) = lab.requests("plan")

    assert list(request.schema["properties"]) == ["scout", "ask", "angles", "hypotheses", "playbooks"]
    assert "criteria:" not in request.system and "lookups" not in request.text
