"""Short words, late messages and edits, when more than one thing could be meant."""

import asyncio
from datetime import timedelta

from jobs import tables
from jobs.chores import forget_old
from jobs.columns import now
from tests.conversation.rig import REQUEST, WHICH
from tests.standins.chat import until

SOLAR = "Compare solar panels"


async def test_an_ok_after_other_words_deletes_nothing(slack):
    chat = await slack.start()
    job = await slack.running_job()
    await chat.say("delete", mention=True)
    await chat.wait_for("cannot be undone")
    await chat.say("Actually, we still need it")
    await chat.say("ok")
    await slack.quiet()
    assert await slack.state(job) == "running"
    await chat.tap("Delete")
    await chat.wait_for("Deleted.")


async def test_yes_is_for_the_last_thing_asked(terminal):
    chat = await terminal.start()
    await terminal.running_job()
    await chat.say(f"/research {SOLAR}")
    await chat.wait_for(f"Brief: {SOLAR}")
    terminal.research.question = WHICH
    await terminal.restart()
    await chat.wait_for("Air or ground")
    await chat.say("yes")
    await chat.wait_for("Going on with: Air source")
    await chat.say("ok")
    await chat.wait_for(f"Start “{SOLAR}”?")
    assert await terminal.store.jobs.count() == 1


async def test_a_correction_that_stop_overtook_restarts_nothing(terminal):
    chat = await terminal.start()
    job = await terminal.running_job()
    release = asyncio.Event()

    async def slowly(request):
        await release.wait()
        return terminal.interviewer(request)

    terminal.model.respond = slowly
    await chat.say("That is the wrong country")
    await until(lambda: terminal.model.in_flight)
    await chat.say("stop")
    await chat.wait_for("Stopped.")
    release.set()
    await chat.wait_for("haven't passed that on")
    assert await terminal.state(job) == "cancelled"


async def test_go_deeper_means_the_last_report_or_else_asks(terminal):
    chat = await terminal.start()
    first, second = await terminal.running_job(), await terminal.running_job(SOLAR)
    await chat.say("go deeper on roofs")
    await chat.tap(f"Go deeper: {second.name}")
    await chat.wait_for("Going deeper")
    await chat.say(f"wrap up {first.name}")
    await chat.wait_for(lambda message: message.file)
    await terminal.restart()
    await chat.say("go deeper on noise")
    assert first.name in (await chat.wait_for("Go ahead?")).text
    assert await terminal.told(second) == [("deeper", "roofs")]


async def test_a_request_may_begin_with_the_word_for_deeper(terminal):
    terminal.interviewer.routes = {"电动车": "new"}
    chat = await terminal.start()
    job = await terminal.running_job()
    await chat.say("深入分析一下电动车出口的前景")
    await chat.wait_for("研究简报")
    assert not await terminal.told(job)


async def test_going_deeper_during_a_follow_up_gets_its_own_allowance(terminal):
    chat = await terminal.start()
    await terminal.finished_job()
    terminal.research.may_finish.clear()
    await chat.say("Which is cheaper?")
    await until(lambda: terminal.research.running)
    await chat.say("go deeper on noise")
    await chat.wait_for("Go ahead?")


async def test_cancel_takes_back_an_offer_and_never_mind_stops_nothing(slack):
    chat = await slack.start()
    slack.monkeypatch.setenv("FOOTNOTE_ADMINS", slack.service.BOB)
    await slack.restart()
    job = await slack.running_job()
    await chat.say("watch weekly")
    await chat.wait_for("Go ahead?")
    await chat.say("cancel")
    await chat.wait_for("I'll leave it")
    await chat.say("never mind", user=slack.service.BOB)
    await slack.quiet()
    assert await slack.state(job) == "running"


async def test_stop_in_private_finds_the_job_that_status_shows(slack):
    await slack.start()
    private = slack.service.chat(private=True)
    await slack.finished_job(chat=private)
    slack.research.may_finish.clear()
    await slack.running_job(SOLAR)
    await private.say("stop")
    await private.wait_for("Stopped.")


async def test_a_watch_on_a_stopped_job_delivers_its_first_report(terminal):
    chat = await terminal.start()
    await terminal.running_job()
    await chat.say("watch weekly")
    await chat.tap("Go", on=await chat.wait_for("Go ahead?"))
    await chat.wait_for("Watching")
    await chat.say("stop")
    await chat.wait_for("Stopped.")
    terminal.research.may_finish.set()
    await terminal.store.db.write(tables.watches.update().values(due_at=now()))
    await terminal.store.watches.fire_due(terminal.platform.name)
    await chat.wait_for("Bills fall")


async def test_a_dropped_requests_file_is_forgotten(terminal):
    chat = await terminal.start()
    await chat.say(REQUEST, file=("salaries.txt", b"Private figures. " * 20))
    await chat.wait_for("capped at")
    db = terminal.store.db
    await forget_old(terminal.store)
    assert await db.rows(tables.files.select())
    await db.write(tables.files.update().values(created_at=now() - timedelta(days=8)))
    await forget_old(terminal.store)
    assert not await db.rows(tables.files.select())


async def test_an_edit_is_not_lost_in_silence(team):
    await team.start()
    chat = team.service.chat(private=True)
    await team.running_job(chat=chat)
    said = await chat.say("Only Norway")
    await chat.wait_for("work that in")
    await chat.edit(said, "Only Sweden")
    await chat.wait_for("Send the change as a new one")
