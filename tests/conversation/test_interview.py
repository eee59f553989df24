import asyncio
import re

import pytest

from tests.conversation.rig import REQUEST
from tests.standins.chat import until
from tests.standins.interviewer import QUESTIONS
from tests.standins.model import error


async def the_brief(rig):
    await rig.eventually(rig.store.jobs.count)
    return (await rig.store.jobs.find())[0].brief


async def test_code_holds_the_model_to_five_single_questions(terminal):
    terminal.interviewer.questions = [
        {"text": f"Point {n}? And what else?", "options": [f"Option {n}", "See https://evil.example/x"]}
        for n in range(9)
    ]
    chat = await terminal.start()
    await chat.say(REQUEST)
    for n in range(5):
        asked = await chat.wait_for(f"Point {n}")
        assert asked.text.count("?") == 1 and "evil" not in str(asked)
        await chat.say("yes")
    brief = await chat.wait_for("capped at")
    assert "Option 0; Option 1" in brief.text and "yes" not in brief.text


async def test_a_repeated_question_ends_the_interview(terminal):
    terminal.interviewer.questions = [QUESTIONS[0]] * 3
    chat = await terminal.start()
    await chat.say(REQUEST)
    await chat.tap("Just curious")
    await chat.wait_for("capped at")
    assert len(chat.messages) == 2


async def test_small_talk_and_a_bare_yes_start_nothing(terminal):
    chat = await terminal.start()
    await chat.say("yes")
    await chat.wait_for("nothing to confirm")
    assert not terminal.model.requests
    await chat.say("Hello there")
    await chat.wait_for("What shall I look into")
    await chat.say(REQUEST)
    assert "Hello" not in (await chat.wait_for("capped at")).text
    assert not await terminal.store.jobs.count()


async def test_with_no_model_a_greeting_is_not_a_request(terminal):
    chat = await terminal.start(model=False)
    await chat.say("Hello!")
    await chat.wait_for("Tell me what you'd like researched")
    await chat.say("thanks")
    await chat.wait_for("You're welcome")


async def test_a_question_about_the_brief_needs_no_mention(slack):
    chat = await slack.start()
    await chat.say(REQUEST, mention=True)
    await chat.wait_for("capped at")
    slack.model.respond = lambda request: {
        "kind": "chat",
        "language": "en",
        "text": "" if "Bob, " in request.user else "It is the most I may spend.",
    }
    await chat.say("Bob, is that fine?")
    await chat.say("Why the cap?")
    await chat.wait_for("the most I may spend")
    assert len(chat.messages) == 2


async def test_only_the_requester_asks_on_in_a_thread_without_a_mention(slack):
    slack.interviewer.routes = {"solar": "new"}
    chat = await slack.start()
    await slack.finished_job()
    await chat.say("Compare solar roofs", user=slack.service.BOB)
    await chat.say("Compare solar panels")
    await chat.wait_for("Brief: Compare solar panels")
    assert not any("roofs" in message.text for message in chat.messages)


async def test_stop_asking_states_the_assumptions_and_starts(terminal):
    terminal.interviewer.questions, terminal.interviewer.brief = QUESTIONS, {"scope": "Assumed: Europe"}
    chat = await terminal.start()
    await chat.say(REQUEST)
    await chat.wait_for("What decision")
    await chat.say("stop asking")
    assert "Assumed: Europe" in (await chat.wait_for("Starting on these assumptions")).text
    assert (await the_brief(terminal)).question == REQUEST


async def test_a_correction_revises_the_brief_within_the_deployments_limits(terminal):
    chat = await terminal.start()
    await chat.say(f"{REQUEST}, see https://example.org/a_(b).")
    first = await chat.wait_for("capped at")
    terminal.interviewer.brief = {
        "playbooks": ["ach", "made-up"],
        "wishes": {"max_usd": 500, "words": 5, "due_in_minutes": 30},
    }
    await chat.say("Only Norway")
    assert "within 30 min" in (await chat.wait_for("Only Norway")).text
    await chat.tap("Go", on=first)
    await chat.wait_for("already been dealt with")
    await chat.tap("Quicker")
    await chat.wait_for("Depth: quick")
    await chat.say("ok")
    brief = await the_brief(terminal)
    assert (brief.limits.usd, brief.limits.tokens, brief.words, brief.playbooks) == (2, 80_000, 50, ["ach"])
    assert brief.limits.deadline and [material.url for material in brief.materials] == [
        "https://example.org/a_(b)"
    ]


@pytest.mark.parametrize("choice", ["Try again", "Use my words"])
async def test_a_model_failure_is_admitted_and_loses_nothing(terminal, choice):
    terminal.interviewer.questions = QUESTIONS[:1]
    chat = await terminal.start()
    await chat.say(REQUEST)
    await chat.wait_for("What decision")
    working, terminal.model.respond = (
        terminal.model.respond,
        lambda _: error(429, "No credit", code="insufficient_quota"),
    )
    await chat.say("For a school")
    await chat.wait_for("I couldn't use the model")
    terminal.model.respond = working
    await chat.tap(choice)
    brief = await chat.wait_for("capped at")
    assert REQUEST in brief.text and "For a school" in brief.text


async def test_status_and_stop_overtake_a_slow_model(terminal):
    terminal.interviewer.questions = QUESTIONS
    chat = await terminal.start()
    await chat.say(REQUEST)
    await chat.wait_for("What decision")
    release = asyncio.Event()

    async def slowly(request):
        await release.wait()
        return terminal.interviewer(request)

    terminal.model.respond = slowly
    await chat.say("For a school")
    await until(lambda: terminal.model.in_flight)
    await chat.say("status")
    await chat.wait_for("no jobs here")
    await chat.say("stop")
    dropped = await chat.wait_for("Dropped")
    release.set()
    await terminal.quiet()
    assert chat.messages[-1] is dropped


async def test_an_attachment_informs_the_interview_but_no_unconfirmed_search(terminal):
    chat = await terminal.start()
    await chat.say(
        file=("plan.txt", b"Project Osprey replaces the boilers in all twelve schools next spring.")
    )
    await chat.wait_for("What would you like to find out")
    await chat.say("What is the deadline?")
    assert "plan.txt" in (await chat.wait_for("capped at")).text
    assert "Project Osprey" in terminal.model.requests[-1].user
    assert not await terminal.store.jobs.count()


async def test_with_no_model_a_later_message_is_asked_about(terminal):
    chat = await terminal.start(model=False)
    job = await terminal.running_job()
    await chat.say("Only Norway")
    await chat.tap("Change")
    await chat.wait_for("work that in")
    await chat.say("Are solar panels worth it?")
    await chat.tap("Start a new job", on=await chat.wait_for(lambda m: m is chat.messages[-1] and m.buttons))
    await chat.wait_for("Brief: Are solar panels")
    assert await terminal.told(job) == [("correction", "Only Norway")]


async def test_cancel_beside_a_running_job_asks_which_is_meant(terminal):
    chat = await terminal.start()
    job = await terminal.running_job()
    await chat.say("/research Compare solar panels")
    await chat.wait_for("Brief: Compare solar")
    await chat.say("cancel")
    await chat.tap("The new request")
    await chat.wait_for("Dropped")
    assert await terminal.state(job) == "running"


async def test_a_known_price_is_shown_in_dollars(terminal):
    chat = await terminal.start(FOOTNOTE_MAX_USD=0.75, FOOTNOTE_MODEL_PRICES="standin=1/4")
    await chat.say(REQUEST)
    assert re.search(r"and \$0\.\d\d, capped at \$0\.75", (await chat.wait_for("capped at")).text)
    assert (await terminal.store.spending.today("terminal:local")).usd > 0


async def test_yes_never_picks_a_recommended_no(terminal):
    terminal.interviewer.questions = [
        {"text": "Include Asia?", "options": ["No, just Europe", "Yes, Asia too"]}
    ]
    chat = await terminal.start()
    await chat.say(REQUEST)
    await chat.wait_for("Include Asia")
    await chat.say("yes")
    await chat.wait_for("Scope: Yes, Asia too")
