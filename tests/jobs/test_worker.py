import asyncio
from datetime import timedelta

import pytest
import structlog

from jobs import tables
from jobs.columns import now
from jobs.errors import LeaseLost
from jobs.fenced import FencedWorkspace, Saver
from jobs.leases import Leases
from jobs.loops import background
from jobs.worker import Worker
from research_core.brief import Brief, Limits, Material
from research_core.budget import Budget
from research_core.errors import NothingFound, Outage, Refused
from research_core.ledger import load_reports
from research_core.report.model import Sentence
from research_core.requester import Instruction, Progress
from tests.jobs.helpers import QUESTION, asking, create, posted, reaches, simple, until, write_report


async def titles(store, job):
    return [report.title for report in await load_reports(store.workspace(job.id))]


async def test_a_job_runs_shows_progress_and_is_billed(store, work):
    async def research(brief, toolkit, *, workspace, requester):
        budget = await Budget.open(Limits(), workspace)
        async with budget.tool_call("collecting", "web", 0.25):
            requester.show(Progress(stage="collecting", usage=budget.usage))
            await until(lambda: posted(store, job, "progressed"))
        context = structlog.contextvars.get_contextvars()
        return await write_report(
            workspace, title=f"{context['job']} {await workspace.file(brief.materials[0].file)}"
        )

    job = await create(store, materials=[Material(file=await store.files.put(b"data"))])
    await work(research)
    done = await reaches(store, job, "succeeded")
    assert [message.kind for message in await posted(store, job)] == ["ended", "delivered"]
    assert await titles(store, job) == [f"{job.id} b'data'"]
    assert done.usd == (await store.spending.today("ann")).usd == 0.25


async def test_waiting_holds_no_worker_and_only_the_first_answer_counts(store, work):
    store.settings.footnote_worker_jobs = 1
    first, second = await create(store), await create(store)
    await work(asking)
    assert (await reaches(store, first, "waiting_on_user")).question == QUESTION
    await reaches(store, second, "waiting_on_user")
    assert not await store.jobs.answer(first.id, "older", "stale")
    taken = await asyncio.gather(*(store.jobs.answer(first.id, "q1", text) for text in "ab"))
    assert sorted(taken) == [False, True]
    await reaches(store, first, "succeeded")
    assert await titles(store, first) == ["ab"[taken.index(True)]]
    await store.jobs.instruct(second.id, Instruction(kind="wrap_up"))
    await reaches(store, second, "succeeded")
    assert await titles(store, second) == ["no"]


async def test_silence_is_reminded_once_and_then_taken_as_no(store, work):
    job = await create(store)
    await work(asking)
    waiting = await reaches(store, job, "waiting_on_user")
    assert timedelta(hours=35) < waiting.due_at - now() < timedelta(hours=37)
    await store.db.write(tables.jobs.update().values(due_at=now()))
    await until(lambda: _count(store, job, "asked", 2))
    assert (await store.jobs.require(job.id)).due_at == waiting.answer_by
    await store.db.write(tables.jobs.update().values(due_at=now(), answer_by=now()))
    await reaches(store, job, "succeeded")
    asked, reminded, _assumed = await posted(store, job, "asked", "assumed")
    assert (asked.reminder, reminded.reminder) == (False, True)
    assert await titles(store, job) == ["no"]


async def _count(store, job, kind, count):
    return len(await posted(store, job, kind)) == count


async def test_a_question_leaves_time_to_meet_the_deadline(store, work):
    deadline = now() + timedelta(hours=1)
    job = await create(store, limits=Limits(deadline=deadline))
    await work(asking)
    assert (await reaches(store, job, "waiting_on_user")).answer_by == deadline - timedelta(minutes=5)


@pytest.mark.parametrize(
    ("late", "delivered"), [("correction", [1]), ("follow_up", [0, 1]), ("wrap_up", [0])]
)
async def test_what_is_said_as_the_job_finishes_is_not_dropped(store, work, late, delivered):
    async def research(brief, toolkit, *, workspace, requester):
        if late == "wrap_up" and await requester.instructions():
            return (await load_reports(workspace))[-1].model_copy(update={"heard": 1})
        report = await simple(brief, toolkit, workspace=workspace, requester=requester)
        if not report.heard:
            await store.jobs.instruct(job.id, Instruction(kind=late))
        return report

    job = await create(store)
    await work(research)
    assert (await reaches(store, job, "succeeded")).run == 1
    assert [message.report for message in await posted(store, job, "delivered")] == delivered


@pytest.mark.parametrize("ending", ["ask", "fail"])
async def test_a_job_neither_waits_nor_fails_with_unread_input(store, work, ending):
    async def research(brief, toolkit, *, workspace, requester):
        if not await requester.instructions():
            await store.jobs.instruct(job.id, Instruction(kind="correction"))
            if ending == "fail":
                raise NothingFound("Nothing.")
            await requester.ask(QUESTION)
        return await write_report(workspace, 1)

    job = await create(store)
    await work(research)
    await reaches(store, job, "succeeded")
    assert not await posted(store, job, "asked", "failed")


async def test_a_running_job_hears_an_instruction(store, work):
    listening = asyncio.Event()

    async def research(brief, toolkit, *, workspace, requester):
        listening.set()
        (said,) = await until(requester.instructions)
        return await write_report(workspace, 1, title=said.text)

    job = await create(store)
    await work(research)
    await until(listening.is_set)
    await store.jobs.instruct(job.id, Instruction(kind="correction", text="Only Europe"))
    await reaches(store, job, "succeeded")
    assert await titles(store, job) == ["Only Europe"]


async def test_an_instruction_runs_a_finished_job_again_with_its_own_progress_message(store, work):
    job = await create(store)
    await work(simple)
    await reaches(store, job, "succeeded")
    again = await store.jobs.instruct(job.id, Instruction(kind="deeper"), user="bob")
    assert (again.run, again.payer) == (2, "bob")
    await reaches(store, job, "succeeded")
    assert [message.kind for message in await posted(store, job)] == ["delivered", "ended"] * 2


async def test_stop_ends_the_research_and_bills_the_call_in_flight(store, work):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def research(brief, toolkit, *, workspace, requester):
        async with (await Budget.open(Limits(), workspace)).tool_call("collecting", "web", 0.5):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

    job = await create(store)
    await work(research)
    await until(started.is_set)
    assert await store.jobs.cancel(job.id)
    assert not await store.jobs.cancel(job.id)
    await until(stopped.is_set)
    assert [message.state for message in await posted(store, job)] == ["cancelled"]
    assert await store.jobs.delete(job.id)
    assert (await store.spending.today()).usd == 0.5


async def test_an_outage_pauses_says_so_once_and_resumes(store, work):
    failures = [Outage("The model is down.", 0.01)] * 2

    async def research(brief, toolkit, *, workspace, requester):
        if failures:
            raise failures.pop()
        return await write_report(workspace)

    job = await create(store)
    await work(research)
    assert (await reaches(store, job, "succeeded")).error is None
    assert [message.cause for message in await posted(store, job, "paused")] == ["The model is down."]


async def test_failures_name_their_cause_and_can_be_retried(store, work):
    errors = {"key": Refused("The key is wrong."), "bug": KeyError("secret"), "late": Outage("It is down.")}

    async def research(brief, toolkit, *, workspace, requester):
        if brief.question in errors:
            await workspace.save({"source/s1": "{}"})
            raise errors.pop(brief.question)
        return None if brief.question == "nothing" else await write_report(workspace)

    key, bug, nothing = [await create(store, question) for question in ("key", "bug", "nothing")]
    late = await create(store, "late", limits=Limits(deadline=now()))
    await work(research)
    assert (await reaches(store, key, "failed")).error == "The key is wrong."
    assert (await posted(store, key, "failed"))[0].has_evidence
    assert "secret" not in (await reaches(store, bug, "failed")).error
    assert "without the report" in (await reaches(store, nothing, "failed")).error
    assert (await reaches(store, late, "failed")).error == "It is down."
    assert await store.jobs.retry(key.id)
    await reaches(store, key, "succeeded")
    assert not await store.jobs.retry(key.id)


async def test_the_queue_is_fair_and_shows_places(store, work):
    store.settings.footnote_worker_jobs, store.settings.footnote_user_jobs = 3, 2
    go = asyncio.Event()

    async def research(brief, toolkit, *, workspace, requester):
        await go.wait()
        return await write_report(workspace)

    jobs = [await create(store, requester=user) for user in ("ann", "ann", "ann", "ann", "bob", "cat")]
    await work(research)
    await until(lambda: posted(store, jobs[3], "queued"))
    assert [(await store.jobs.require(job.id)).place for job in jobs] == [None, 1, 2, 3, None, None]
    for job in jobs[4:]:
        await store.jobs.cancel(job.id)
    await reaches(store, jobs[1], "running")
    assert await Leases(store, "service").claim(jobs[2].id, 1) is None
    go.set()
    for job in jobs[:4]:
        await reaches(store, job, "succeeded")


async def test_offers_do_not_pile_up_behind_a_slow_claim(store, work, monkeypatch):
    monkeypatch.setattr("jobs.queue._OFFER_AGAIN_MS", 1)
    claim, claims = Leases.claim, []

    async def slow(self, id, room):
        claims.append(id)
        for _ in range(10):
            store.db.wakeups.ring_here(["jobs"])
            await asyncio.sleep(0.02)
        return await claim(self, id, room)

    monkeypatch.setattr(Leases, "claim", slow)
    job = await create(store)
    await work(simple)
    await reaches(store, job, "succeeded")
    assert len(claims) <= 2


async def test_twenty_deploys_count_for_nothing(store):
    job = await create(store)
    for _ in range(20):
        async with background(Worker(store, None, research=lambda *_, **__: asyncio.Event().wait()).run()):
            await reaches(store, job, "running")
    handed_back = await store.jobs.require(job.id)
    assert (handed_back.state, handed_back.crashes) == ("queued", 0)


async def test_a_replaced_workers_saves_are_refused_and_its_neighbours_are_not(store):
    leases, saver = Leases(store, "service"), Saver(store.db)
    stale, other = [await leases.claim((await create(store)).id, 1) for _ in range(2)]
    await leases.release([stale])
    fresh = await leases.claim(stale.id, 1)
    saves = [
        FencedWorkspace(store.workspace(job.id), job, saver).save({name: "1"})
        for name, job in {"stale": stale, "fresh": fresh, "other": other}.items()
    ]
    refused, *accepted = await asyncio.gather(*saves, return_exceptions=True)
    assert isinstance(refused, LeaseLost) and accepted == [None, None]
    assert await store.workspace(stale.id).load() == {"fresh": "1"}


async def test_only_its_own_runner_takes_a_job_and_nobody_is_asked(store, work):
    own = await store.jobs.resume_or_create(Brief(question="Why?"), requester="cli")
    await work(simple)
    await reaches(store, await create(store), "succeeded")
    assert (await store.jobs.resume_or_create(Brief(question="Why?"), requester="cli")) == own
    await work(asking, runner=own.runner)
    assert [job.state async for job in store.jobs.follow(own.id)][-1] == "succeeded"
    assert await titles(store, own) == ["no"]
    assert not await posted(store, own)
    assert (await store.jobs.resume_or_create(Brief(question="Why?"), requester="cli")).id != own.id


async def test_an_attended_job_waits_although_it_has_no_address(store, work):
    job = await create(store, address=None)
    await work(asking, attended=True)
    await reaches(store, job, "waiting_on_user")


async def test_a_watch_runs_once_after_downtime_and_posts_only_changes(store, work):
    changes, allowed = [], [True]

    async def research(brief, toolkit, *, workspace, requester):
        requester.show(Progress(stage="collecting"))
        return await write_report(workspace, len(await requester.instructions()), changes=changes)

    async def may_spend(user, allowance):
        return allowed[0]

    async def weeks_pass():
        await store.db.write(tables.watches.update().values(due_at=now() - timedelta(days=30)))
        await asyncio.gather(*(store.watches.fire_due("service", may_spend) for _ in range(2)))
        return await reaches(store, job, "succeeded")

    job = await create(store)
    await work(research, may_spend=may_spend)
    await reaches(store, job, "succeeded")
    before = await posted(store, job)
    await store.watches.start(job.id, timedelta(weeks=1), Limits(usd=0.5), user="bob")
    assert (await weeks_pass()).payer == "bob"
    refresh = Instruction(kind="refresh", cutoff=now().date(), allowance=Limits(usd=0.5))
    assert await store.jobs.instructions(job.id) == [refresh]
    assert await posted(store, job) == before
    (watch,) = await store.watches.find(address=job.address)
    assert now() < watch.due_at < now() + timedelta(weeks=1)

    changes.append(Sentence(text="It changed."))
    await weeks_pass()
    (news,) = (await posted(store, job))[len(before) :]
    assert (news.report, news.watched) == (2, True)

    allowed[0] = False
    assert (await weeks_pass()).run == 3
    assert await store.watches.stop(job.id)
    assert await store.watches.find() == []
