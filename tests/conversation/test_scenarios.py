"""One person and their jobs, on every platform."""

import io
import zipfile
from datetime import timedelta

from jobs import tables
from jobs.columns import now
from research_core.errors import Outage, Refused
from tests.conversation.rig import QUOTE, REQUEST, WHICH
from tests.research.conftest import PAGES, QUESTION
from tests.standins.chat import until
from tests.standins.interviewer import QUESTIONS
from tests.standins.researcher import Researcher
from tests.standins.web import Web


def a_file(suffix):
    return lambda message: message.file and message.file.name.endswith(suffix)


async def test_from_a_mention_to_the_report(rig):
    rig.interviewer.questions, rig.research.question = QUESTIONS, WHICH
    chat = await rig.start()
    await chat.say(REQUEST, mention=True)
    first = await chat.wait_for("What decision")
    assert "stop asking" in first.text
    await chat.tap("Choosing one")
    second = await chat.wait_for("Which region")
    assert "stop asking" not in second.text
    await chat.say("Norway", reply_to=second)
    brief = await chat.wait_for("capped at")
    assert "Choosing one; Norway" in brief.text and "price is unknown" in brief.text
    assert not await rig.store.jobs.count()

    await chat.say("go")
    progress = await chat.wait_for("Pages read: 3 · Claims: 7")
    assert "running costs" in progress.text and "$0.05 of $2.00 · 12 s" in progress.text
    asked = await chat.wait_for("Air or ground")
    await until(lambda: "waiting for an answer" in progress.text)
    await rig.restart()
    rig.research.may_finish.set()
    await chat.say("Whichever suits a flat", reply_to=asked)
    summary = await chat.wait_for("Heard: Whichever suits a flat")
    assert "Took 12 s and $0.05" in summary.text and list(summary.buttons) == ["PDF", "Web page"]
    assert b"Bills fall by 30%" in (await chat.wait_for(a_file(".md"))).file.content
    await until(lambda: "done" in progress.text and not progress.buttons)
    assert sum("Pages read" in message.text for message in chat.messages) == 1


async def test_the_real_research_from_a_mention_to_the_report(rig):
    rig.interviewer.questions, rig.interviewer.otherwise = QUESTIONS, Researcher(ask="Which version?")
    with Web(PAGES) as web:
        chat = await rig.start(real_research=True, **web.env)
        await chat.say(QUESTION, mention=True)
        await chat.tap("Choosing one")
        await chat.tap("Europe")
        await chat.tap("Go")
        await chat.say("The 2026 one", reply_to=await chat.wait_for("Which version?"))
        assert b"last 14 hours" in (await chat.wait_for(a_file(".md"), timeout=60)).file.content
        assert any("requester answered" in r.user and "The 2026 one" in r.user for r in rig.model.requests)
        await chat.say("source 1", mention=True)
        await chat.wait_for(lambda message: message is chat.messages[-1] and "Kestrel" in message.text)
        fetched = len(web.paths)
        await chat.say("What does a spare Kestrel battery cost?", mention=True)
        assert "$65" in (await chat.wait_for(lambda message: "Go deeper" in message.buttons)).text
        assert len(web.paths) == fetched
        assert sum("Angles" in message.text for message in chat.messages) == 2  # The brief, and one progress.


async def test_steering_a_running_job(rig):
    rig.interviewer.routes = {"How long": {"kind": "command", "command": "status"}}
    chat = await rig.start()
    job = await rig.running_job()
    await chat.say("stop using blogs", mention=True)
    await chat.wait_for("work that in")
    await chat.say(file=("notes.txt", b"Our boiler is 20 years old."), mention=True)
    await chat.wait_for("read that too")
    await chat.say("How long will it take?", mention=True)
    await chat.wait_for(lambda message: "Claims: 7" in message.text and not message.edits)
    await chat.say("wrap up", mention=True)
    await chat.wait_for("Heard: stop using blogs")
    instructions = await rig.store.jobs.instructions(job.id)
    assert [each.kind for each in instructions] == ["correction", "material", "wrap_up"]
    assert (
        await rig.store.workspace(job.id).file(instructions[1].materials[0].file)
        == b"Our boiler is 20 years old."
    )


async def test_stop_offers_the_digest_and_retry_resumes(rig):
    chat = await rig.start()
    job = await rig.running_job()
    await chat.say("stop", mention=True)
    stopped = await chat.wait_for("Stopped.")
    await until(lambda: not rig.research.running)
    await chat.tap("Show what you found", on=stopped)
    await chat.wait_for(QUOTE)
    rig.research.may_finish.set()
    await chat.say("retry", mention=True)
    await chat.wait_for("Bills fall")
    assert await rig.state(job) == "succeeded"


async def test_an_outage_pauses_and_a_refusal_fails_with_its_cause(rig):
    rig.research.failures = [Outage("Search is down.", retry_after=0.1), Refused("The key is wrong.")]
    rig.research.may_finish.set()
    chat = await rig.start()
    await rig.running_job()
    await chat.wait_for("Paused: Search is down.")
    failure = await chat.wait_for("The key is wrong.")
    assert "retry" in failure.text
    await chat.tap("Resume", on=failure)
    await chat.wait_for("Bills fall")


async def test_progress_says_when_the_job_is_paused(rig):
    rig.research.failures = [Outage("Search is down.", retry_after=600)]
    chat = await rig.start()
    job = await rig.running_job()
    await until(lambda: any(f"{job.name} · paused" in message.text for message in chat.messages))


async def test_a_command_in_other_words_is_obeyed_but_confirms_nothing(terminal):
    heard = {"eye on": "watch weekly", "Sure thing": "go", "Enough": "wrap up"}
    terminal.interviewer.routes = {said: {"kind": "command", "command": heard[said]} for said in heard}
    chat = await terminal.start()
    await terminal.running_job()
    await chat.say("Keep an eye on this")
    await chat.wait_for("research this again weekly")
    await chat.say("Sure thing, whatever it costs")
    await chat.wait_for("What should I do with that")
    assert not await terminal.store.watches.find()
    await chat.say("Enough, write it up")
    await chat.wait_for("Bills fall")


async def test_as_pdf_means_the_report_and_not_a_later_quick_answer(terminal):
    chat = await terminal.start()
    await terminal.finished_job()
    await chat.say("/research What is a heat pump?")
    await chat.wait_for(lambda message: "Go deeper" in message.buttons)
    await chat.say("as a web page")
    assert (await chat.wait_for(a_file(".html"))).file.name.startswith("compare-heat-pumps")


async def test_a_doubled_or_stale_tap_is_harmless(rig):
    rig.research.question = WHICH
    chat = await rig.start()
    job = await rig.running_job()
    asked = await chat.wait_for("Air or ground")
    await chat.tap("Ground source", on=asked)
    await chat.tap("Air source", on=asked)
    await chat.wait_for("already been dealt with")
    await chat.tap("Go", on=chat.messages[0])
    await chat.wait_for("already been dealt with")
    assert await rig.store.jobs.count() == 1
    assert (await rig.store.jobs.require(job.id)).answers == {"which": "Ground source"}


async def test_silence_gets_one_reminder_and_then_the_safe_option(terminal):
    terminal.research.question = WHICH
    terminal.research.may_finish.set()
    chat = await terminal.start(FOOTNOTE_ANSWER_HOURS=1.5 / 3600, FOOTNOTE_LEASE_SECONDS=1)
    await terminal.running_job()
    await chat.wait_for("still waiting")
    await chat.wait_for("so I went on with: Air source")
    await chat.wait_for("Heard: Air source")


async def test_after_the_report(rig):
    chat = await rig.start()
    job = await rig.finished_job()
    await chat.say("source 1", mention=True)
    source = await chat.wait_for(QUOTE)
    assert "primary" in source.text.lower() and "2026" in source.text
    await chat.tap("Web page")
    await chat.wait_for(a_file(".html"))

    await chat.say("Is that true for flats?", mention=True)
    await chat.wait_for("Looking through the evidence, for at most 30k tokens")
    await chat.wait_for("Heard: Is that true for flats?")

    await chat.say("as a web page", mention=True)
    await chat.wait_for("will come as HTML")
    assert b"flats" not in (await chat.wait_for(a_file(".html"))).file.content

    await chat.say("go deeper on noise", mention=True)
    offer = await chat.wait_for("at most 300k tokens more")
    assert len(await rig.told(job)) == 1
    await chat.tap("Go", on=offer)
    assert b"noise" in (await chat.wait_for(a_file("-v3.html"))).file.content
    assert (await rig.store.jobs.instructions(job.id))[-1].allowance.tokens == 300_000

    await chat.say("export", mention=True)
    archive = zipfile.ZipFile(io.BytesIO((await chat.wait_for(a_file(".zip"))).file.content))
    assert {"report.md", "ledger.json"} <= set(archive.namelist())
    await chat.say("delete", mention=True)
    await chat.tap("Delete", on=await chat.wait_for("cannot be undone"))
    await chat.wait_for("Deleted.")
    assert not await rig.store.workspace(job.id).load()


async def test_a_correction_just_after_the_end_makes_a_new_version(terminal):
    chat = await terminal.start()
    await terminal.finished_job()
    await chat.say("Only Norway")
    await chat.wait_for("Heard: Only Norway")


async def test_a_watch_posts_only_changes(rig):
    chat = await rig.start()
    job = await rig.finished_job()
    await chat.say("Watch this weekly", mention=True)
    await chat.wait_for("300k tokens each time")
    await chat.say("yes", mention=True)
    await chat.wait_for("Watching weekly")

    async def a_week_passes(runs):
        await rig.store.db.write(tables.watches.update().values(due_at=now() - timedelta(weeks=3)))
        await rig.restart()
        await rig.eventually(
            lambda: rig.store.jobs.require(job.id), lambda job: job.run == runs and job.finished
        )
        await rig.quiet()

    before = len(chat.messages)
    await a_week_passes(runs=2)
    assert len(chat.messages) == before
    rig.research.changes = True
    await a_week_passes(runs=3)
    await chat.wait_for("Something has changed")
    await chat.say("watches", mention=True)
    await chat.tap("Stop watching", on=await chat.wait_for("weekly, next on"))
    await chat.wait_for("No longer watching")
    assert not await rig.store.watches.find()


async def test_an_old_forecast_is_reviewed_in_a_new_job(rig):
    rig.research.forecast = "prediction: Sales double by 2027"
    chat = await rig.start()
    old = await rig.finished_job()
    await chat.say("jobs", mention=True)
    await chat.tap("Review")
    await chat.tap("Go", on=await chat.wait_for("Method: forecast review"))
    await chat.wait_for(a_file(".md"))
    new, _ = await rig.store.jobs.find()
    assert new.brief.playbooks == ["forecast-review"] and "Sales double" in new.brief.question
    assert "Bills fall" in new.brief.materials[0].text and new.brief.materials[1].name == "forecast.yaml"
    assert not await rig.told(old)


async def test_a_quick_question_gets_an_answer_and_an_offer(rig):
    rig.research.may_finish.set()
    chat = await rig.start()
    await chat.say("What is the saving from a heat pump?", mention=True)
    answer = await chat.wait_for("Bills fall")
    assert chat.messages == [answer]
    assert (await rig.store.jobs.find())[0].brief.mode == "answer"
    await chat.tap("Go deeper")
    assert "saving from a heat pump" in (await chat.wait_for("capped at")).text


async def test_with_several_jobs_it_asks_which(rig):
    rig.interviewer.routes = {"solar": "new"}
    chat = await rig.start()
    pumps = await rig.running_job()
    solar = await rig.running_job("Compare solar panels")
    await chat.say("Only Norway", mention=True)
    await chat.tap(f"Change {pumps.name}")
    await chat.wait_for("work that in")
    assert (await rig.told(pumps), await rig.told(solar)) == ([("correction", "Only Norway")], [])
    await chat.say("stop", mention=True)
    await chat.tap(solar.name, on=await chat.wait_for("Which job"))
    await chat.wait_for("Stopped.")
    assert (await rig.state(pumps), await rig.state(solar)) == ("running", "cancelled")
    await chat.say(f"wrap up {pumps.name}", mention=True)
    await chat.wait_for("Heard: Only Norway")


async def test_a_queued_job_shows_its_place(terminal):
    chat = await terminal.start(FOOTNOTE_USER_JOBS=1)
    await terminal.running_job()
    await chat.say("/research Compare solar panels")
    await chat.tap("Go", on=await chat.wait_for("Brief: Compare solar"))
    await chat.wait_for("number 1 in the queue")


async def test_chinese_and_russian_with_no_model(rig):
    chat = await rig.start(model=False)
    await chat.say("比较热泵和燃气锅炉", mention=True)
    assert "证据摘要" in (await chat.wait_for("研究简报")).text
    await chat.say("开始")
    assert list((await chat.wait_for("已读页面")).buttons) == ["收尾", "停止"]
    await chat.say("стоп", mention=True)
    await chat.wait_for("Остановлено.")
    await chat.say("помощь", mention=True)
    await chat.wait_for("источник 3")
    assert not rig.model.requests
