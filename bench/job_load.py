"""The job layer under load, with the research replaced by timed saves.

    python -m bench.job_load [--servers] [--waiting 10000] [--running 100]

`--servers` starts real PostgreSQL and Redis. The bot loops and the worker share one process.
"""

import argparse
import asyncio
import json
import logging
import random
import resource
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import select

from jobs import tables
from jobs.columns import now
from jobs.loops import background
from jobs.messages import Address, Incoming, Post
from jobs.settings import JobSettings
from jobs.store import open_store
from jobs.worker import Worker
from research_core.brief import Brief
from research_core.requester import Progress
from research_core.usage import Spend, Usage
from tests.jobs.helpers import QUESTION, until, write_report
from tests.standins.servers import PostgresServer, RedisServer

CALLS, LANES, CALL_SECONDS, PAGE_CHARS = 40, 4, 2.0, 10_000


def usage(calls, model="model"):
    return Usage(
        lines=[Spend(stage="read", model=model, calls=calls, tokens_in=calls * 2000, usd=calls / 1000)]
    )


async def seed(store, count):
    """Jobs that wait on 200 users, and a month of those users' spend."""
    job = await store.jobs.create(
        Brief(question="How do heat pumps fare in the cold? " * 8), requester="seed"
    )
    (row,) = await store.db.rows(select(tables.jobs))
    await store.jobs.delete(job.id)
    later = now() + timedelta(days=1)
    waiting = {"state": "waiting_on_user", "question": QUESTION, "due_at": later, "answer_by": later}
    waiting |= {"platform": "chat", "thread": "", "usage": usage(9), "progress": Progress(stage="collecting")}
    rows = [
        {**row._mapping, **waiting, "id": f"{n:012}", "name": f"job-{n}", "chat": f"w{n}"}
        | {"requester": f"user{n % 200}", "created_at": now() - timedelta(minutes=n)}
        for n in range(count)
    ]
    await store.db.write(tables.jobs.insert(), rows)
    spend = [
        {"day": now().date() - timedelta(days=day), "payer": f"user{user}", "model": model}
        | {"calls": 9, "tokens": 9000, "usd": 0.1}
        for day in range(30)
        for user in range(200)
        for model in ("main", "fast")
    ]
    await store.db.write(tables.spend.insert(), spend)


def spread(seconds):
    ordered = sorted(seconds)
    at = {"p50_ms": len(ordered) // 2, "p99_ms": len(ordered) * 99 // 100}
    return {name: round(ordered[index] * 1000, 1) for name, index in at.items()} | {"n": len(ordered)}


async def timed(step, times=15):
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        await step()
        seconds.append(time.perf_counter() - began)
    return spread(seconds)


async def measure(store, waiting, running):
    await seed(store, waiting)
    figures = {
        "list": await timed(store.jobs.find),
        "last_page": await timed(partial(store.jobs.find, offset=waiting - 50)),
        "search_miss": await timed(partial(store.jobs.find, search="absent")),
        "counts": await timed(store.jobs.count_by_state),
        "spend_by_user": await timed(partial(store.spending.by, "user")),
    }
    dice, events, replies, ids = random.Random(1), asyncio.Queue(), asyncio.Queue(), iter(range(10**9))

    async def research(brief, toolkit, *, workspace, requester):
        if brief.question != "load":
            events.put_nowait("started")
            try:
                await asyncio.Event().wait()
            finally:
                events.put_nowait("stopped")
        done = []

        async def lane(calls):
            for call in calls:
                await requester.instructions()
                await workspace.save({f"charge/{call}": "reserved"})
                await asyncio.sleep(dice.uniform(0.5, 1.5) * CALL_SECONDS)
                await workspace.save({f"charge/{call}": "settled", f"source/{call}": "x" * PAGE_CHARS})
                done.append(call)
                requester.show(Progress(stage="collecting", pages_read=len(done), usage=usage(len(done))))

        await asyncio.gather(*(lane(range(first, CALLS, LANES)) for first in range(LANES)))
        return await write_report(workspace)

    async def handle(received):
        address = received.message.address
        found = await store.jobs.find(address=address)
        async with store.inbox.finishing(received):
            await store.outbox.post(address, Post(text=found[0].state))

    async def deliver(delivery):
        if isinstance(delivery.message, Post):
            replies.put_nowait(None)
        if not delivery.progress_id:
            await store.outbox.sent(delivery, str(next(ids)))

    async def status():
        address = Address(platform="chat", chat=f"w{dice.randrange(waiting)}")
        await store.inbox.put(Incoming(address=address, id=str(next(ids)), user="u"), urgent=True)
        await replies.get()

    async def change(step):
        await step
        await events.get()

    async def all_done():
        return await store.jobs.count(states=["succeeded"]) == running

    async def keep_asking(seconds):
        while True:
            began = time.perf_counter()
            await status()
            seconds.append(time.perf_counter() - began)
            await asyncio.sleep(0.1)

    worker = Worker(store, None, research=research)
    async with background(
        worker.run(), store.inbox.serve(["chat"], handle), store.outbox.serve(["chat"], deliver)
    ):
        figures["status_idle"] = await timed(status)
        starts, stops = [], []
        for id in (f"{n:012}" for n in range(15)):
            starts.append(await timed(lambda id=id: change(store.jobs.answer(id, QUESTION.id, "yes")), 1))
            stops.append(await timed(lambda id=id: change(store.jobs.cancel(id)), 1))
        figures["answer_to_running"] = spread([each["p50_ms"] / 1000 for each in starts])
        figures["stop"] = spread([each["p50_ms"] / 1000 for each in stops])

        cpu = time.process_time()
        await asyncio.sleep(5)
        figures["idle_cpu_percent"] = round((time.process_time() - cpu) / 5 * 100, 1)

        began, cpu, seconds = time.perf_counter(), time.process_time(), []
        async with background(keep_asking(seconds)):
            for n in range(running):
                address = Address(platform="chat", chat=f"r{n}")
                await store.jobs.create(Brief(question="load"), requester=f"busy{n}", address=address)
            await asyncio.sleep(CALLS / LANES * CALL_SECONDS)
            await until(all_done, 300)
        figures |= {
            "status_under_load": spread(seconds),
            "load_seconds": round(time.perf_counter() - began, 1),
            "load_cpu_seconds": round(time.process_time() - cpu, 1),
        }
    return figures | {"peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", action="store_true")
    parser.add_argument("--waiting", type=int, default=10_000)
    parser.add_argument("--running", type=int, default=100)
    args = parser.parse_args()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))

    async def run(settings):
        async with open_store(settings) as store:
            return await measure(store, args.waiting, args.running)

    with ExitStack() as stack:
        settings = JobSettings(
            _env_file=None,
            footnote_home=stack.enter_context(tempfile.TemporaryDirectory()),
            database_url=stack.enter_context(PostgresServer()).new_database() if args.servers else None,
            redis_url=stack.enter_context(RedisServer()).url if args.servers else None,
        )
        print(json.dumps(asyncio.run(run(settings))))


if __name__ == "__main__":
    main()
