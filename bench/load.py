"""The whole product under load: 100 jobs at once, beside 10,000 that wait on their users.

    python -m bench.load [--workers 1 2] [--embedded] [--jobs 100] [--waiting 10000] [--pages FOLDER]

Each job is a standard one of four angles, with the real pipeline, a scripted model and the testbed's
latencies. All the while, people ask `status` in Slack and Telegram. `--pages` fills the pages with real HTML.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import statistics
import sys
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from sqlalchemy import select

from jobs import tables
from jobs.columns import now
from jobs.loops import background
from research_core.brief import Brief
from research_core.requester import Progress, Question
from tests.faults import audit
from tests.faults.deployment import deploy, until
from tests.faults.people import Person
from tests.faults.world import TESTBED, Internet, Provider, Thorough

STATUS_MS, WORKER_MIB = 500, 1024
ASKERS, ASK_EVERY = 40, 0.2
QUESTION = Question(
    id="q", text="Which one?", options=["This", "That"], recommended="This", on_silence="This"
)


def spread(seconds):
    ordered = sorted(seconds)
    at = {"p50_ms": len(ordered) // 2, "p99_ms": len(ordered) * 99 // 100, "max_ms": -1}
    return {name: round(ordered[index] * 1000) for name, index in at.items()} | {"n": len(ordered)}


def serve_world(pages, pipe):
    async def serve():
        files = sorted(pages.rglob("*.html")) if pages else []
        fillers = [file for file in files if 5_000 < file.stat().st_size < 300_000]
        async with Provider(TESTBED, Thorough(angles=4)) as model, Internet(TESTBED, fillers) as internet:
            pipe.send(model.env | internet.env)
            await asyncio.to_thread(pipe.recv)
            counts = {"model_calls": len(model.calls), "pages": len(internet.paths)}
            pipe.send(counts | {"most_calls_at_once": model.most_in_flight, "cpu": time.process_time()})

    asyncio.run(serve())


@contextmanager
def world_apart(pages):
    """The model and the web get a process of their own, so that they do not delay the stopwatch."""
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    process = context.Process(target=serve_world, args=(pages, far_end))
    process.start()
    try:
        yield pipe
    finally:
        process.kill()


def job_for(person):
    address = person.chat.address
    return {"requester": f"{address.platform}:{person.chat.user}", "address": address}


async def seed(store, count, askers):
    """Jobs that wait on 2,000 users; the first ones are in the askers' chats."""
    job = await store.jobs.create(Brief(question="How do heat pumps fare? " * 8), requester="", runner="seed")
    (row,) = await store.db.rows(select(tables.jobs))
    await store.jobs.delete(job.id)
    later = now() + timedelta(days=1)
    waiting = {"state": "waiting_on_user", "question": QUESTION, "due_at": later, "answer_by": later}
    waiting |= {"runner": "service", "progress": Progress(stage="collecting")}
    rows = []
    for n in range(count):
        place = {
            "platform": "slack",
            "chat": f"W{n % 500}",
            "thread": str(n),
            "requester": f"slack:W{n % 2000}",
        }
        if n < len(askers):
            own = job_for(askers[n])
            place = own["address"].model_dump() | {"requester": own["requester"]}
        rows.append({**row._mapping, **waiting, **place, "id": f"{n:012}", "name": f"job-{n}"})
    await store.db.write(tables.jobs.insert(), rows)


async def time_status(person, seconds):
    seen, asked = len(person.chat.messages), time.monotonic()
    await person.chat.say("status")
    answer, *_ = await until(lambda: person.chat.messages[seen:])
    seconds.append(answer.time - asked)


async def keep_asking(askers, seconds):
    """On a fixed beat, so that a slow answer does not thin out the sample."""
    async with asyncio.TaskGroup() as group:
        for turn in range(sys.maxsize):
            group.create_task(time_status(askers[turn % len(askers)], seconds))
            await asyncio.sleep(ASK_EVERY)


async def measure(args, workers):
    with world_apart(args.pages) as world:
        async with (
            deploy(
                embedded=not workers, workers=workers, world=world.recv(), chat_speed=args.chat_speed
            ) as site,
            site.store() as store,
        ):
            askers = [Person(site, private=True) for _ in range(ASKERS)]
            people = [Person(site, private=True) for _ in range(args.jobs)]
            await seed(store, args.waiting, askers)
            idle, busy, running = [], [], []
            for person in askers:
                await time_status(person, idle)

            async def watch():
                while True:
                    running.append(sum(len(worker.jobs) for worker in site.workers))
                    if len(running) % 20 == 0:
                        print(await store.jobs.count_by_state(), spread(busy), file=sys.stderr)
                    for process in site.processes:
                        process.note_memory()
                    await asyncio.sleep(1)

            cpu = {process: process.cpu_seconds() for process in site.processes}
            began = time.monotonic()
            async with background(keep_asking(askers, busy), watch()):
                for person in random.Random(1).sample(people, len(people)):
                    await store.jobs.create(Brief(question=person.request), **job_for(person))
                async with asyncio.timeout(60 + 6 * args.jobs):
                    while await store.jobs.count(states=["queued", "running", "paused"]):
                        await asyncio.sleep(1)
                for person in people:
                    await person.report()
            took = [person.chat.messages[-1].time - began for person in people]
            done = await store.jobs.find(states=["succeeded"], limit=args.jobs)
            world.send("stop")
            figures = {
                "reports": len(done),
                "most_running": max(running),
                "seconds": round(max(took)),
                "median_job_seconds": round(statistics.median(took)),
                "jobs_per_minute": round(args.jobs / max(took) * 60, 1),
                "tokens_per_job": sum(job.usage.tokens for job in done) // len(done),
                "status_idle": spread(idle),
                "status": spread(busy),
                "worker_peak_mib": max(worker.peak_mib for worker in site.workers),
                "cpu_seconds_own_and_parsers": {
                    process.name: [
                        round(b - a, 1) for a, b in zip(before, process.cpu_seconds(), strict=True)
                    ]
                    for process, before in cpu.items()
                },
                "world": world.recv(),
                "warnings": sorted({event["event"] for event in site.events if event["level"] != "info"}),
                "problems": audit.misconduct(site),
            }
    print(json.dumps(figures), file=sys.stderr)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--embedded", action="store_true", help="also measure `footnote run`")
    parser.add_argument("--jobs", type=int, default=100, choices=range(1, 951), metavar="1..950")
    parser.add_argument("--waiting", type=int, default=10_000)
    parser.add_argument("--pages", type=Path)
    parser.add_argument("--chat-speed", type=float, default=1, help="multiplies the platforms' rate limits")
    args = parser.parse_args()
    shapes = {f"workers_{count}": count for count in args.workers} | (
        {"embedded": 0} if args.embedded else {}
    )
    figures = {name: asyncio.run(measure(args, workers)) for name, workers in shapes.items()}
    print(json.dumps(figures))
    sys.exit(
        any(
            each["status"]["p99_ms"] >= STATUS_MS or each["worker_peak_mib"] >= WORKER_MIB or each["problems"]
            for each in figures.values()
        )
    )


if __name__ == "__main__":
    main()
