"""Faults that need a job of their own. Each takes a running deployment, asserts, and returns its figures."""

import asyncio
import errno
import os
import time
from pathlib import Path
from signal import SIGKILL, SIGTERM

from research_core.ledger import Ledger, load_reports
from tests.faults import audit
from tests.faults.deployment import until
from tests.faults.people import REPLY, Person
from tests.faults.world import JOB_QUESTION, MODEL_KEY, bomb, drip, failing, hanging, huge_table
from tests.standins.researcher import name_of


async def whole(site, *people):
    jobs, problems = await audit.jobs_of(site, people)
    assert not problems, problems
    return [usage for _, usage in jobs.values()]


async def held_at(site, person, prompt):
    """Takes a job as far as that prompt, where it stays until the returned event is set."""
    reached, released = asyncio.Event(), asyncio.Event()

    async def hold(request, answer):
        if name_of(request) == prompt:
            reached.set()
            await released.wait()
        return answer

    site.model.meddlers[person.topic] = hold
    await person.order()
    await person.answer()
    await until(reached.is_set)
    return released


async def refusals(site):
    """No credit, then a bad key: the job stops with the cause, and `retry` resumes it."""
    person = Person(site)
    causes = {
        "no credit": failing(429, "You exceeded your current quota", code="insufficient_quota"),
        "OPENAI_API_KEY": failing(401, f"Incorrect API key provided: {MODEL_KEY}", code="invalid_api_key"),
    }
    released = await held_at(site, person, "outline")
    for cause, trouble in causes.items():
        site.model.trouble = trouble
        await person.chat.say("retry", mention=True) if released.is_set() else released.set()
        await person.hears(cause)
    site.model.trouble = None
    await person.chat.say("retry", mention=True)
    await person.report()
    await whole(site, person)
    assert not [
        call for call in audit.repeated_calls(site) if (call.topic, call.name) == (person.topic, "read")
    ]
    assert not any("Paused" in message.text for message in person.chat.messages)


async def dead_chats(site):
    """A deleted thread and a removed bot block nobody, and their reports stay in the console."""
    lost = [Person(site, platform) for platform in site.platforms for _ in range(2)]
    releases = await asyncio.gather(*(held_at(site, person, "outline") for person in lost))
    for n, (person, released) in enumerate(zip(lost, releases, strict=True)):
        person.chat.remove_bot() if n % 2 else person.chat.delete()
        released.set()
    await asyncio.gather(*(Person(site, platform).research() for platform in site.platforms))
    async with site.store() as store, asyncio.timeout(120):
        for person in lost:
            job = await site.job_of(person)
            assert [each async for each in store.jobs.follow(job.id)][-1].state == "succeeded"
            assert person.topic.encode() in await site.console(f"/jobs/{job.id}/reports/0/md")
            while (await store.backlog(person.chat.address))["outbox"]:
                await asyncio.sleep(0.1)


async def twenty_deploys(site):
    """Each SIGTERM comes as the model takes a request. The job has twenty only if they go one at a time."""
    person, left = Person(site), list(range(20))
    await person.order()
    asked = await person.hears(JOB_QUESTION)
    id = (await site.job_of(person)).id

    async def deploy(request, answer):
        worker = next((each for each in site.workers if each.ready and id in each.jobs), None)
        if left and worker:
            left.pop()
            worker.send(SIGTERM)
        return answer

    site.model.meddlers[person.topic] = deploy
    await person.chat.say(REPLY, reply_to=asked)
    person.patience = 600
    await person.report()
    await site.started()
    (usage,) = await whole(site, person)
    async with site.store() as store:
        (report,) = await load_reports(store.workspace(id))
    lost = [
        e for e in site.events if e.get("job") == id and e["event"] in ("job lost its worker", "job failed")
    ]
    assert not (left or lost) and report.kind == "report", (left, lost, report.kind, usage.tokens)
    assert not audit.repeated_calls(site)
    return {
        "tokens": usage.tokens,
        "billed": site.model.bills()[person.topic],
        "sources": len(report.references),
    }


async def poison(site):
    """A job that kills its worker whenever it plans fails visibly, and those beside it finish."""
    guilty, neighbours, kills = Person(site), [Person(site) for _ in range(4)], []
    releases = await asyncio.gather(*(held_at(site, person, "outline") for person in neighbours))

    async def crash(request, answer):
        if name_of(request) == "plan":
            id = (await site.job_of(guilty)).id
            (await until(lambda: [each for each in site.workers if each.ready and id in each.jobs]))[0].send(
                SIGKILL
            )
            kills.append(id)
            if len(kills) == 3:
                for released in releases:
                    released.set()
            await hanging()
        return answer

    site.model.meddlers[guilty.topic] = crash
    await guilty.order()
    await guilty.hears("worker died")
    await asyncio.gather(*(person.report() for person in neighbours))
    await site.started()
    await whole(site, *neighbours)
    return {"crashes": len(kills)}


async def model_outage(site, seconds=60):
    """429s, then 5xx, then silence, for `seconds` each. Jobs pause, say so once, and go on by themselves."""
    people, asked = [Person(site) for _ in range(6)], []
    releases = await asyncio.gather(*(held_at(site, person, "read") for person in people))
    for trouble in (failing(429, retry_after=5), failing(503), hanging):

        async def counted(trouble=trouble):
            asked.append(time.monotonic())
            return await trouble()

        site.model.trouble = counted
        for released in releases:
            released.set()
        await asyncio.sleep(seconds)
    paused = {event["job"] for event in site.events if event["event"] == "job paused"}
    site.model.trouble, back = None, time.monotonic()
    for person in people:
        person.patience = 600
        await person.report()
        assert (await site.job_of(person)).id in paused and not person.retries
        assert sum("Paused:" in message.text for message in person.chat.messages) == 1
    await whole(site, *people)
    return {"requests_in_outage": len(asked), "seconds_to_last_report": round(time.monotonic() - back)}


async def hostile_pages(site):
    """Each is dropped with its reason, or cut down, and the job goes on."""
    person = Person(site)
    site.internet.special[person.topic] = pages = {"drip": drip, "bomb": bomb, "table": huge_table}
    released = await held_at(site, person, "outline")
    id = (await site.job_of(person)).id
    async with site.store() as store, asyncio.timeout(120):
        while True:
            dropped = (await Ledger.open(store.workspace(id))).dropped.values()
            reasons = {each.what.rpartition("/")[2]: each.reason for each in dropped if each.kind == "source"}
            for worker in site.workers:
                worker.note_memory()
            if reasons.keys() >= pages.keys():
                break
            await asyncio.sleep(1)
    released.set()
    await person.report()
    await whole(site, person)
    peak = max(worker.peak_mib for worker in site.workers)
    assert peak < 1024
    return {"reasons": reasons, "worker_peak_mib": peak}


async def full_disk(site):
    """It fills the file system of FOOTNOTE_HOME, which must be a small one of its own."""
    done, caught, filler = Person(site), Person(site), Path(site.env["FOOTNOTE_HOME"], "filler")
    assert (room := os.statvfs(filler.parent)).f_blocks * room.f_frsize <= 2**28
    await done.research()
    stored, released = await site.job_of(done), await held_at(site, caught, "read")
    try:
        with filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
    except OSError as error:
        assert error.errno == errno.ENOSPC
    released.set()
    late = [Person(site) for _ in range(6)]  # Enough work to outgrow the room inside the files.
    waiting = asyncio.gather(caught.report(), *(person.research() for person in late))
    for person in (caught, *late):
        person.may_retry = lambda: not filler.exists()
    await until(lambda: "is full; free some space" in site.log)
    await asyncio.sleep(8)
    assert done.topic.encode() in await site.console(f"/jobs/{stored.id}/reports/0/md")
    filler.unlink()
    await waiting
    await whole(site, done, caught, *late)
