import asyncio
import multiprocessing
import os
import signal
from datetime import timedelta

import pytest

from jobs import tables
from jobs.columns import now
from jobs.leases import MAX_CRASHES, Leases
from jobs.loops import background, patiently
from jobs.store import open_store
from jobs.worker import Worker
from research_core.ledger import load_reports
from tests.jobs import processes
from tests.jobs.helpers import QUESTION, create, incoming, posted, reaches, until, write_report


@pytest.fixture
def spawn():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([processes.__name__, "fakeredis", "asyncpg"])
    started = []

    def start(role=processes.worker):
        started.append(context.Process(target=processes.main, args=(role, dict(os.environ))))
        started[-1].start()
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.join()


async def begins(store, job, process):
    await until(lambda: store.workspace(job.id).load(f"began/{process.pid}"))


async def ends(process):
    await until(lambda: not process.is_alive())
    return process.exitcode


async def test_processes_that_start_together_make_the_tables_once_without_alembic(backend, spawn):
    assert [await ends(process) for process in [spawn(processes.starter) for _ in range(4)]] == [0] * 4
    async with open_store() as store:
        assert list((await store.values.under("migrated/")).values()) == [False] * 4


async def test_a_job_outlives_sigterm_and_kill_without_repeating_its_work(store, spawn, monkeypatch):
    if store.db.file:  # Here a dead process is known at once, whatever its lease.
        monkeypatch.setenv("FOOTNOTE_LEASE_SECONDS", "600")
    job, first = await create(store), spawn()
    await begins(store, job, first)
    first.terminate()
    assert await ends(first) == 0
    second = spawn()
    await begins(store, job, second)
    assert (await store.jobs.require(job.id)).crashes == 0
    second.kill()
    await ends(second)
    await begins(store, job, spawn())
    assert (await store.jobs.require(job.id)).crashes == 1
    await store.workspace(job.id).save({"go": "1"})
    await reaches(store, job, "succeeded")
    assert list(await store.workspace(job.id).load("source/")) == [f"source/{first.pid}"]
    assert len(await posted(store, job, "delivered")) == 1


async def test_a_frozen_worker_is_replaced_and_writes_no_second_report(store, spawn):
    job, frozen = await create(store), spawn()
    await begins(store, job, frozen)
    async with store.transaction():  # SQLite cannot take its one write lock back from a frozen process.
        os.kill(frozen.pid, signal.SIGSTOP)
    heir = spawn()
    await begins(store, job, heir)
    await store.workspace(job.id).save({"go": "1"})
    await reaches(store, job, "succeeded")
    heir.terminate()
    await ends(heir)
    os.kill(frozen.pid, signal.SIGCONT)
    await begins(store, await create(store), frozen)
    assert [report.title for report in await load_reports(store.workspace(job.id))] == [str(heir.pid)]
    assert len(await posted(store, job, "delivered")) == 1


async def test_leases_that_lapse_while_sqlite_is_locked_are_not_taken_for_crashes():
    async with open_store() as store, open_store() as frozen:
        store.db.lease = timedelta(seconds=2)
        leases = Leases(store, "service")
        job = await leases.claim((await create(store)).id, 1)
        await store.db.write(tables.jobs.update().values(lease_until=now()))
        async with frozen.transaction():
            recovery = asyncio.create_task(leases.recover([]))
            await asyncio.sleep(0.8)
        await recovery
        assert (await store.jobs.require(job.id)).state == "running"
        await until(lambda: store.db.steady)
        await leases.recover([])
        assert (await store.jobs.require(job.id)).state == "queued"


async def test_a_job_that_keeps_killing_its_worker_fails_and_its_neighbours_finish(spawn):
    async with open_store() as store:
        neighbours = [await create(store, "idle", requester=user) for user in ("bob", "cat")]
        poison = await create(store, "poison")

        async def supervise():
            while True:
                await ends(spawn())

        async def suspected():
            return (await store.jobs.require(poison.id)).crashes >= MAX_CRASHES - 1

        async with background(supervise()):
            await until(suspected, 120)
            for job in neighbours:
                await store.workspace(job.id).save({"go": "1"})
            assert "died 5 times" in (await reaches(store, poison, "failed")).error
            for job in neighbours:
                await reaches(store, job, "succeeded")
        assert len(await posted(store, poison, "failed")) == 1


async def test_a_message_outlives_its_bot_and_starts_one_job(store, spawn):
    async def handle(received):
        async with store.inbox.finishing(received):
            await create(store)

    await store.inbox.put(incoming(1))
    assert await ends(spawn(processes.dying_bot)) == -signal.SIGKILL
    async with background(store.inbox.serve(["chat"], handle)):
        await until(store.jobs.count)
    assert (await store.jobs.count(), (await store.backlog())["inbox"]) == (1, 0)


async def test_every_loop_outlives_restarts_of_redis_and_the_database(
    servers, redis_server, postgres_server, monkeypatch
):
    monkeypatch.setenv("FOOTNOTE_LEASE_SECONDS", "1")
    down, starts, delivered = asyncio.Event(), [], []

    async def research(brief, toolkit, *, workspace, requester):
        starts.append(brief.question)
        if brief.question == "ask":
            await requester.ask(QUESTION)
        await down.wait()
        return await write_report(workspace)

    async def handle(received):
        async with store.inbox.finishing(received):
            await store.jobs.answer(waiting.id, "q1", "yes")

    async def deliver(delivery):
        if delivery.message.kind == "delivered":
            delivered.append(delivery.job)

    async with (
        open_store() as store,
        background(
            Worker(store, None, research=research).run(),
            store.inbox.serve(["chat"], handle),
            store.outbox.serve(["chat"], deliver),
        ),
    ):
        running, waiting = await create(store, "run"), await create(store, "ask")
        await reaches(store, waiting, "waiting_on_user")
        await reaches(store, running, "running")
        await asyncio.to_thread(redis_server.stop)
        queued = await create(store, "queue")
        await asyncio.to_thread(postgres_server.stop)
        down.set()
        await asyncio.sleep(1.2)  # Longer than a lease.
        await asyncio.gather(postgres_server.restart(), redis_server.restart())
        await patiently(lambda: store.inbox.put(incoming(1)))
        await until(lambda: len(delivered) == 3)
    assert sorted(delivered) == sorted([running.id, waiting.id, queued.id])
    assert starts.count("run") == 1
