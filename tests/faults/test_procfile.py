import asyncio

from tests.faults.deployment import deploy
from tests.faults.people import PURPOSE, REGION, REPLY, Person
from tests.faults.storm import Storm
from tests.faults.world import JOB_QUESTION
from tests.standins.interviewer import QUESTIONS


async def converses(site, platform):
    person = Person(site, platform)
    await person.order()
    asked = await person.hears(JOB_QUESTION)
    assert (await site.job_of(person)).state == "waiting_on_user"
    await person.chat.say(REPLY, reply_to=asked)
    report = await person.report()

    first, second, brief, progress, question, thanks, summary, file = person.chat.messages
    assert [QUESTIONS[0]["text"] in first.text, QUESTIONS[1]["text"] in second.text] == [True, True]
    assert all(said in brief.text for said in (person.request, PURPOSE, REGION, "capped at"))
    assert question is asked and REPLY in thanks.text and file.file is report
    assert f"In {person.topic} storage".encode() in report.content
    assert summary.links and all(f"/{person.topic}/" in link for link in summary.links)
    assert await person.chat.wait_for("· done", timeout=60) is progress and progress.edits
    job = await site.job_of(person)
    assert (job.state, list(job.answers.values())) == ("succeeded", [REPLY])
    assert not (platform.rejections or platform.mentions or platform.unfurls)


async def test_from_mention_to_report_in_one_thread_on_both_platforms():
    async with deploy(embedded=False) as site:
        await asyncio.gather(*(converses(site, platform) for platform in site.platforms))
        assert [event for event in site.events if event["level"] != "info"] == []


async def test_the_procfile_loses_nothing_to_kills_and_restarts():
    async with deploy(embedded=False, webhooks=True, FOOTNOTE_LEASE_SECONDS=3) as site:
        plan = ["kill_worker", "restart_database", "kill_bot", "restart_redis", "model_429", "platform_down"]
        figures = await Storm(site, seed=1, outage=0.5).run(12, plan, gap=0.6)
    assert (figures["problems"], figures["reports_in_chat"]) == ([], 12)
