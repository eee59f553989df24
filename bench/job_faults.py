"""Jobs carried from message to report by separate processes, under random faults.

    python -m bench.job_faults [--jobs 200] [--seed 1] [--embedded]

The research is a script of timed saves that asks one question; the platform is a file. Exits 1 on any loss.
"""

import argparse
import asyncio
import json
import logging
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import structlog
from sqlalchemy import select

from jobs import tables
from jobs.loops import patiently
from jobs.messages import Address
from jobs.store import open_store
from jobs.worker import Worker
from research_core.errors import Outage
from research_core.ledger import load_reports
from research_core.requester import Progress
from tests.jobs import processes
from tests.jobs.helpers import QUESTION, create, incoming, until, write_report
from tests.standins.servers import PostgresServer, RedisServer

STEPS = 6
structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))


def journal():
    return Path(os.environ["FOOTNOTE_HOME"]) / "journal"


def note(*words):
    with journal().open("a") as file:
        print(*words, file=file)


def noted(kind):
    lines = (line.split() for line in journal().read_text().splitlines())
    return Counter(words[1] for words in lines if words[0] == kind)


async def research(brief, toolkit, *, workspace, requester):
    done = await workspace.load("source/")
    for step in range(len(done), STEPS):
        if step == STEPS // 2:
            await requester.ask(QUESTION)
        if random.random() < 0.02:
            raise Outage("The model is down.", 1)
        note("paid", f"{brief.question}/{step}")
        await asyncio.sleep(random.uniform(0.3, 1.5))
        await workspace.save({f"source/{step}": "{}"})
        requester.show(Progress(stage="collecting", pages_read=step))
    return (await load_reports(workspace) or [await write_report(workspace)])[-1]


async def worker(store):
    note("up", os.getpid())
    note(f"owner-{os.getpid()}", store.db.owner)
    await Worker(store, None, research=research).run()


async def bot(store):
    async def handle(received):
        address = received.message.address
        async with store.inbox.finishing(received):
            if received.message.id == "start":
                await create(store, address.chat, address.chat, address)
            else:
                (job,) = await store.jobs.find(address=address)
                await store.jobs.answer(job.id, QUESTION.id, "yes")

    async def deliver(delivery):
        if random.random() < 0.05:
            raise Outage("The platform is down.")
        if not delivery.parts_sent:
            if delivery.message.kind == "asked":
                await store.inbox.put(incoming("answer", delivery.address))
            note(delivery.message.kind, delivery.address.chat)
            await store.outbox.sent(delivery, delivery.progress_id or str(delivery.id))

    note("up", os.getpid())
    await asyncio.gather(store.inbox.serve(["chat"], handle), store.outbox.serve(["chat"], deliver))


class Fleet:
    def __init__(self, roles):
        self.roles = roles
        self.processes = [self.spawn(role) for role in roles]

    def spawn(self, role):
        process = multiprocessing.get_context("spawn").Process(
            target=processes.main, args=(role, dict(os.environ))
        )
        process.start()
        return process

    async def end(self, index, how):
        os.kill(self.processes[index].pid, how)
        await until(lambda: not self.processes[index].is_alive())
        self.processes[index] = self.spawn(self.roles[index])
        await self.ready()

    async def ready(self):
        await until(lambda: all(str(process.pid) in noted("up") for process in self.processes))

    async def freeze(self, index):
        os.kill(self.processes[index].pid, signal.SIGSTOP)
        await asyncio.sleep(13)
        os.kill(self.processes[index].pid, signal.SIGCONT)

    def close(self):
        for process in self.processes:
            process.kill()
            process.join()


async def run(count, dice, fleet, servers):
    resumed_after = []

    async def kill_worker():
        index, jobs = dice.randrange(2), tables.jobs.c
        (owner,) = noted(f"owner-{fleet.processes[index].pid}")
        held = [row.id for row in await store.db.rows(select(jobs.id).where(jobs.owner == owner))]
        stranded = select(jobs.id).where(jobs.id.in_(held), (jobs.owner == owner) | (jobs.state == "queued"))

        async def resumed():
            return not await store.db.rows(stranded)

        killed = time.monotonic()
        await fleet.end(index, signal.SIGKILL)
        await until(resumed)
        if held:
            resumed_after.append(round(time.monotonic() - killed, 1))

    faults = {
        "kill_worker": kill_worker,
        "kill_bot": lambda: fleet.end(dice.randrange(2, 4), signal.SIGKILL),
        "deploy": lambda: fleet.end(dice.randrange(4), signal.SIGTERM),
        "freeze_worker": lambda: fleet.freeze(dice.randrange(2)),
        **{f"restart_{name}": lambda server=server: server.restart(2) for name, server in servers.items()},
    }
    plan = dice.sample(2 * list(faults), 2 * len(faults))
    await fleet.ready()
    began = time.monotonic()
    async with open_store() as store:
        for turn, fault in enumerate(plan):
            for n in range(turn, count, len(plan)):
                await patiently(
                    lambda n=n: store.inbox.put(incoming("start", Address(platform="chat", chat=str(n))))
                )
            await asyncio.sleep(dice.uniform(2, 5))
            await faults[fault]()

        async def settled():
            backlog = await patiently(store.backlog)
            busy = await store.jobs.count(states=["queued", "running", "paused", "waiting_on_user"])
            return not (busy or backlog["inbox"] or backlog["outbox"] or (await store.backlog())["outbox"])

        await until(settled, 180)
        states = await store.jobs.count_by_state()
    reports, paid = noted("delivered"), noted("paid")
    return {
        "jobs": sum(states.values()),
        "succeeded": states["succeeded"],
        "chats_with_report": len(reports),
        "reports_posted_twice": reports.total() - len(reports),
        "steps": len(paid),
        "steps_paid_twice": paid.total() - len(paid),
        "processes_lost": sum(not process.is_alive() for process in fleet.processes),
        "seconds_to_resume": resumed_after,
        "faults": Counter(plan),
        "seconds": round(time.monotonic() - began),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--embedded", action="store_true")
    args = parser.parse_args()
    with ExitStack() as stack:
        os.environ["FOOTNOTE_HOME"] = home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["DATABASE_URL"] = os.environ["REDIS_URL"] = ""
        os.chdir(home)  # Away from any `.env`.
        journal().touch()
        servers = {}
        if not args.embedded:
            servers = {
                "database": stack.enter_context(PostgresServer()),
                "redis": stack.enter_context(RedisServer()),
            }
            os.environ |= {
                "DATABASE_URL": servers["database"].new_database(),
                "REDIS_URL": servers["redis"].url,
            }
        fleet = Fleet([worker, worker, bot, bot])
        stack.callback(fleet.close)
        figures = asyncio.run(run(args.jobs, random.Random(args.seed), fleet, servers))
    print(json.dumps(figures))
    whole = figures["jobs"] == figures["succeeded"] == figures["chats_with_report"] == args.jobs
    sys.exit(not whole or figures["processes_lost"] > 0)


if __name__ == "__main__":
    main()
