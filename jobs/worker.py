"""The worker: it offers queued jobs, takes those it has room for, and keeps their leases."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import structlog

import research_core
from jobs import chores
from jobs.attempt import Attempt
from jobs.errors import LeaseLost, NoSuchJob
from jobs.fenced import Saver
from jobs.job import SERVICE
from jobs.leases import Leases, suspicion
from jobs.loops import cancel, clean_up, forever
from jobs.queue import Queue
from jobs.store import Store
from jobs.wakeups import Bell
from jobs.watches import MaySpend
from research_core.report.model import Report

if TYPE_CHECKING:
    from research_core.toolkit import Toolkit

log = structlog.get_logger()
_QUEUE_SEEN = 1000
# On SQLite the bots share the worker's event loop and its one writer, so more jobs would slow their replies.
_JOBS_ON_SQLITE, _JOBS_ON_A_SERVER = 16, 100
_PROGRESS_SECONDS = 1.0
_UPDATES_A_SECOND = 6  # The platforms can show little more.


class Worker:
    def __init__(
        self,
        store: Store,
        toolkit: "Toolkit",
        *,
        runner: str = SERVICE,
        research: Callable[..., Awaitable[Report]] | None = None,
        may_spend: MaySpend | None = None,
        attended: bool = False,
        drain: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """It runs only the jobs tagged `runner`. `research` is called as `research_core.research` is.

        `attended` says that someone follows the jobs that have no address, and answers their questions.
        `drain` stops new paid calls and waits for those under way, which a shutdown would otherwise waste.
        """
        self._store = store
        self._toolkit = toolkit
        self._runner = runner
        usual = _JOBS_ON_SQLITE if store.db.file else _JOBS_ON_A_SERVER
        self._most_jobs = store.settings.footnote_worker_jobs or usual
        self._research = research or research_core.research
        self._may_spend = may_spend
        self._attended = attended
        self._drain = drain
        self._leaving = False
        self._leases = Leases(store, runner)
        self._queue = Queue(store, runner)
        self._saver = Saver(store.db)
        self._attempts: dict[Attempt, asyncio.Task[None]] = {}
        self._accepted: dict[str, None] = {}
        """Offers to be claimed, in order. A job offered again while it waits here costs nothing more."""
        self._claim_bell = Bell()
        self._claiming: asyncio.Task[None] | None = None
        self._progress_bell = Bell()
        self._renewed = time.monotonic()

    async def run(self) -> None:
        """Work until cancelled, then hand every job back for another worker to resume."""
        wakeups = self._store.db.wakeups
        beat = min(1, self._store.db.lease.total_seconds() / 5)
        with wakeups.listen("jobs") as jobs_bell, wakeups.listen("leases") as leases_bell:
            loops = [
                forever("recover", self._recover, every=beat),
                forever("offer", self._offer, jobs_bell),
                self._queue.consume(self._accept, lambda: self._room > 0),
                forever("claim", self._claim, self._claim_bell),
                forever("leases", self._keep_leases, leases_bell, beat),
                forever("progress", self._save_progress, self._progress_bell),
                forever("chores", self._do_chores, every=beat),
                forever("retention", partial(chores.forget_old, self._store), every=3600),
            ]
            tasks = [asyncio.create_task(loop) for loop in loops]
            try:
                await asyncio.wait(tasks)
            finally:
                grace = self._store.settings.footnote_drain_seconds
                await clean_up(self._hand_back(tasks, grace), grace)

    @property
    def _room(self) -> int:
        taken = len(self._attempts) + len(self._accepted)
        return 0 if self._leaving else self._most_jobs - taken

    @property
    def _room_for_suspects(self) -> float:
        return 1 - sum(suspicion(attempt.job.crashes) for attempt in self._attempts)

    async def _recover(self) -> None:
        await self._leases.recover({attempt.job.id for attempt in self._attempts})

    async def _offer(self) -> None:
        if self._room > 0:
            queue, room = await self._leases.queue(_QUEUE_SEEN), self._room_for_suspects
            ready = [row for row in queue if row.allowed and suspicion(row.crashes) <= room]
            for row in [row for row in ready if row.id not in self._accepted][: max(0, self._room)]:
                await self._queue.offer(row.id, row.fence)

    def _accept(self, id: str) -> None:
        if self._room > 0:
            self._accepted[id] = None
            self._claim_bell.ring()

    async def _claim(self) -> None:
        for id in list(self._accepted):
            self._claiming = asyncio.create_task(self._start(id))
            await asyncio.shield(self._claiming)  # A claim cut short would look like a crash.

    async def _start(self, id: str) -> None:
        try:
            job = await self._leases.claim(id, self._room_for_suspects)
        finally:
            del self._accepted[id]
        if job:
            attempt = Attempt(self._store, job, self._saver, self._progress_bell, self._attended)
            research = partial(self._research, toolkit=self._toolkit)
            self._attempts[attempt] = asyncio.create_task(attempt.carry_out(research))
            self._attempts[attempt].add_done_callback(partial(self._ended, attempt))

    def _ended(self, attempt: Attempt, task: asyncio.Task[None]) -> None:
        del self._attempts[attempt]
        self._store.db.wakeups.ring_here(["jobs"])
        if not task.cancelled() and task.exception():
            log.error("job left for its lease to lapse", job=attempt.job.id, exc_info=task.exception())

    async def _keep_leases(self) -> None:
        attempts = dict(self._attempts)
        if not attempts:
            return
        jobs = [attempt.job for attempt in attempts]
        held = await self._leases.still_held(jobs)
        for attempt, task in attempts.items():
            if (instructed := held.get((attempt.job.id, attempt.job.fence))) is None:
                task.cancel()
            else:
                attempt.instructed = max(attempt.instructed, instructed)
        if time.monotonic() - self._renewed > self._store.db.lease.total_seconds() / 5:
            await self._leases.renew(jobs)
            self._renewed = time.monotonic()

    async def _save_progress(self) -> None:
        if unsaved := [attempt for attempt in self._attempts if attempt.unsaved]:
            began = time.monotonic()
            for attempt in unsaved:
                with suppress(LeaseLost, NoSuchJob):
                    await attempt.save_progress()
            # The busier the worker, the rarer the updates, so that they never crowd out the work itself.
            rest = max(_PROGRESS_SECONDS, len(unsaved) / _UPDATES_A_SECOND, (time.monotonic() - began) * 4)
            await asyncio.sleep(min(rest, 15))

    async def _do_chores(self) -> None:
        await chores.wake_due(self._store, self._runner)
        await chores.show_places(self._store, await self._leases.queue(_QUEUE_SEEN))
        await self._store.watches.fire_due(self._runner, self._may_spend)

    async def _hand_back(self, loops: list[asyncio.Task[NoReturn]], grace: float) -> None:
        self._leaving = True
        if self._drain and self._attempts:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._drain(), grace)
        await cancel(loops)
        if self._claiming:
            await asyncio.gather(self._claiming, return_exceptions=True)
        jobs = [attempt.job for attempt in self._attempts]
        await cancel(self._attempts.values())
        await self._saver.flush()
        if jobs:
            await self._leases.release(jobs)
