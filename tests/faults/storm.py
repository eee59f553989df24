"""Many people's jobs at once, under a seeded sequence of faults."""

import asyncio
import os
import random
import time
from collections import Counter
from contextlib import contextmanager, suppress
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

from research_core.ledger import load_reports
from tests.faults import audit
from tests.faults.deployment import until
from tests.faults.people import Person
from tests.faults.world import MODEL_KEY, bomb, drip, failing, hanging, huge_table

PROCESS_FAULTS = ("kill_worker", "freeze_worker", "deploy", "kill_bot", "kill_parser")
SERVER_FAULTS = ("restart_redis", "wipe_redis", "restart_database")
MODEL_FAULTS = ("model_429", "model_500", "model_hangs", "no_credit", "bad_key")
PLATFORM_FAULTS = ("platform_429", "platform_down")


class Storm:
    """`outage` is about how many seconds each fault lasts."""

    def __init__(self, site, seed, outage):
        self.site, self.dice, self.outage = site, random.Random(seed), outage
        self.resumed_after = []

    def plan(self, rounds):
        servers = () if self.site.embedded else SERVER_FAULTS
        faults = rounds * [*PROCESS_FAULTS, *servers, *MODEL_FAULTS, *PLATFORM_FAULTS]
        return self.dice.sample(faults, len(faults))

    async def run(self, count, plan, *, hostile_share=0.0, gap=1.0):
        """People arrive before each fault, so that it meets jobs at every stage. Returns the figures."""
        site, began, tasks = self.site, time.monotonic(), []
        people = [Person(site, private=self.dice.random() < 0.3) for _ in range(count)]
        for person in people:
            person.may_retry = lambda: site.model.trouble is None
            if self.dice.random() < hostile_share:
                site.internet.special[person.topic] = {"bad": self.dice.choice([bomb, drip, huge_table])}
        try:
            for turn, fault in enumerate(plan):
                tasks += [
                    asyncio.create_task(self._arrive(person, self.dice.uniform(0, gap)))
                    for person in people[turn :: len(plan)]
                ]
                await asyncio.sleep(self.dice.uniform(1, 2) * gap)
                await getattr(self, fault)()
            ends = await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            for task in tasks:
                task.cancel()
        jobs, problems = await audit.jobs_of(site, people)
        problems += [str(end) for end in ends if isinstance(end, Exception)] + audit.misconduct(site)
        problems += await audit.leaks(site, [job for job, _ in jobs.values()])
        async with site.store() as store:
            reports = [await load_reports(store.workspace(job.id)) for job, _ in jobs.values()]
        problems += [f"a job has {len(each)} reports" for each in reports if len(each) != 1]
        for process in site.processes:
            process.note_memory()
        return {
            "jobs": len(jobs),
            "reports_in_chat": sum(bool(person.chat.files) for person in people),
            "report_kinds": Counter(each[-1].kind for each in reports if each),
            "faults": Counter(plan),
            "hostile_pages": len(site.internet.special),
            "model_calls": len(site.model.calls),
            "calls_paid_twice": len(audit.repeated_calls(site)),
            "posts_repeated": sum(len(person.repeated_posts()) for person in people),
            "retries_asked_of_people": sum(person.retries for person in people),
            "most_usd": round(max(usage.usd for _, usage in jobs.values()), 4),
            "seconds_to_resume": self.resumed_after,
            "worker_peak_mib": max(worker.peak_mib for worker in site.workers),
            "seconds": round(time.monotonic() - began),
            "problems": problems,
        }

    async def kill_worker(self):
        worker = await self._busy_worker()
        held, killed = worker.jobs, time.time()
        with self._interrupting():
            await worker.restart(SIGKILL)

        def resumed():
            starts = [e for e in self.site.events if e["event"] == "job started" and e["at"] > killed]
            return {event["job"]: event["at"] - killed for event in reversed(starts) if event["job"] in held}

        async with self.site.store() as store:  # One may have ended without its log saying so.
            held = {id for id in held if (await store.jobs.require(id)).state in ("queued", "running")}
        if held:
            await until(lambda: resumed().keys() == held, describe=lambda: f"{held} were not resumed")
            self.resumed_after.append(round(max(resumed().values()), 1))

    async def freeze_worker(self):
        worker = await self._busy_worker()
        with self._interrupting():
            worker.send(SIGSTOP)
            await asyncio.sleep(1.5 * float(self.site.env.get("FOOTNOTE_LEASE_SECONDS", 10)))
            worker.send(SIGCONT)
            await asyncio.sleep(0.2)

    async def deploy(self):
        with self._interrupting():
            await asyncio.gather(*(process.restart(SIGTERM) for process in self.site.processes))

    async def kill_bot(self):
        with self._interrupting():
            await asyncio.gather(*(bot.restart(SIGKILL) for bot in self.site.bots))

    async def kill_parser(self):
        for helper in (await self._busy_worker()).helpers:
            with suppress(ProcessLookupError):
                os.kill(helper, SIGKILL)

    async def restart_redis(self):
        await self.site.redis.restart(self._while())

    async def wipe_redis(self):
        self.site.redis.wipe()

    async def restart_database(self):
        await self.site.postgres.restart(self._while())

    async def model_429(self):
        await self._trouble(failing(429, "Rate limit reached", retry_after=1))

    async def model_500(self):
        await self._trouble(failing(500))

    async def model_hangs(self):
        await self._trouble(hanging)

    async def no_credit(self):
        await self._trouble(failing(429, "You exceeded your current quota", code="insufficient_quota"))

    async def bad_key(self):
        await self._trouble(failing(401, f"Incorrect API key provided: {MODEL_KEY}", code="invalid_api_key"))

    async def platform_429(self):
        for platform in self.site.platforms:
            platform.fail(self.dice.randint(2, 6), retry_after=1)

    async def platform_down(self):
        platform = self.dice.choice(self.site.platforms)
        platform.down = True
        await asyncio.sleep(self._while())
        platform.down = False

    async def _arrive(self, person, delay):
        await asyncio.sleep(delay)
        await person.research()

    async def _busy_worker(self):
        with suppress(AssertionError):
            await until(lambda: any(worker.jobs for worker in self.site.workers), 3)
        return max(self.site.workers, key=lambda worker: len(worker.jobs))

    async def _trouble(self, trouble):
        with self._interrupting():  # A job that pauses or fails abandons its other requests.
            self.site.model.trouble = trouble
            await asyncio.sleep(self._while())
            self.site.model.trouble = None

    def _while(self):
        return self.dice.uniform(0.5, 1.5) * self.outage

    @contextmanager
    def _interrupting(self):
        began = time.time()
        yield
        self.site.interruptions.append((began, time.time()))
