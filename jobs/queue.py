"""The arq queue, which carries offers of jobs to whichever worker has room.

An arq task only hands the job over; the job's own lease does the rest. arq's lock is never renewed, and
its poll asks Redis about every task in progress, so long tasks would strand killed jobs and slow the rest.
"""

import asyncio
import json
from collections.abc import Callable
from typing import Any, NoReturn

from arq import Worker, func

from jobs.broker import OFFER_KEY, QUEUE_KEY, explained, serialize
from jobs.loops import cancel, forever
from jobs.store import Store
from jobs.wakeups import Bell

_OFFER_AGAIN_MS = 1500


class _WokenWorker(Worker):
    """Looks at the queue when a bell rings rather than twice a second."""

    bell: Bell
    has_room: Callable[[], bool]

    async def heart_beat(self) -> None:
        await self.bell.wait()
        self.allow_pick_jobs = self.has_room()


class Queue:
    def __init__(self, store: Store, runner: str) -> None:
        self._redis = store.redis
        self._wakeups = store.db.wakeups
        self._name = QUEUE_KEY.format(runner=runner)

    async def offer(self, job: str, fence: int) -> None:
        """Enqueue under a fresh arq id, unless some worker has just done so."""
        with explained():
            if await self._redis.set(OFFER_KEY.format(job=job, fence=fence), 1, nx=True, px=_OFFER_AGAIN_MS):
                await self._redis.enqueue_job("take", job, _queue_name=self._name, _expires=3600)
                self._wakeups.ring([self._name])

    async def consume(self, accept: Callable[[str], None], has_room: Callable[[], bool]) -> NoReturn:
        async def task(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
            accept(str(args[0]))

        async def serve() -> None:
            worker = _WokenWorker(
                [func(task, name="take")],
                redis_pool=self._redis,
                queue_name=self._name,
                job_serializer=serialize,
                job_deserializer=json.loads,
                handle_signals=False,
                max_jobs=1000,
                poll_delay=0,
                job_timeout=120,
                keep_result=0,
                retry_jobs=False,
                log_results=False,
            )
            worker.bell, worker.has_room = bell, has_room
            try:
                with explained():
                    await worker.main()
            finally:
                if tasks := list(worker.tasks.values()):
                    await asyncio.wait(tasks, timeout=1)
                    await cancel(tasks)
                    await asyncio.gather(*tasks, return_exceptions=True)

        with self._wakeups.listen(self._name) as bell:
            await forever("queue", serve)
