"""What the crash tests run as real processes."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from jobs.store import open_store
from jobs.worker import Worker
from tests.jobs.helpers import create, write_report


async def research(brief, toolkit, *, workspace, requester):
    """One paid step, then a wait for the test's word, then a report that names its process."""
    if brief.question == "poison":
        await asyncio.sleep(0.15)
        os.kill(os.getpid(), signal.SIGKILL)
    if brief.question != "idle" and not await workspace.load("source/"):
        await workspace.save({f"source/{os.getpid()}": "{}"})
    await workspace.save({f"began/{os.getpid()}": "{}"})
    while not await workspace.load("go"):
        await asyncio.sleep(0.02)
    return await write_report(workspace, title=str(os.getpid()))


async def worker(store):
    await Worker(store, None, research=research).run()


async def dying_bot(store):
    async def handle(received):
        async with store.inbox.finishing(received):
            await create(store)
            os.kill(os.getpid(), signal.SIGKILL)

    await store.inbox.serve(["chat"], handle)


async def starter(store):
    await store.values.set(f"migrated/{os.getpid()}", "alembic" in sys.modules)


def main(role, environment):
    async def run():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
        async with open_store() as store:
            with suppress(asyncio.CancelledError):
                await role(store)

    os.environ.clear()
    os.environ.update(environment)
    asyncio.run(run())
