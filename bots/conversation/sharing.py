"""Results from private sources reach a place with outsiders only after the requester says so."""

from pydantic import TypeAdapter

from bots.conversation.commands import Command
from bots.conversation.platform import Platform
from bots.conversation.present import titled
from bots.conversation.words import Words
from jobs.job import Job
from jobs.messages import Address, Outgoing, Post
from jobs.store import Store
from research_core.ledger import Ledger, load_reports

Held = Outgoing | int
"""A message, or the number of a source whose quotes were asked for."""
_HELD = TypeAdapter(list[Held])


async def withholds(store: Store, platform: Platform, address: Address, job: Job) -> bool:
    if await store.values.get(f"job:{job.id}:shared"):
        return False
    # In this order, as Slack says who is in a channel only 40 times a minute.
    return await is_private(store, job) and await platform.has_outsiders(address)


async def is_private(store: Store, job: Job) -> bool:
    workspace = store.workspace(job.id)
    if any(reference.private for report in await load_reports(workspace) for reference in report.references):
        return True
    return any(source.document.private for source in (await Ledger.open(workspace)).sources.values())


async def hold(store: Store, words: Words, job: Job, item: Held) -> Post:
    """Keep it back, and return the question to post in its place."""
    key = f"job:{job.id}:held"
    async with store.transaction():
        await store.db.lock(key)
        held = _HELD.validate_python(await store.values.get(key) or [])
        await store.values.set(key, _HELD.dump_python(held if item in held else [*held, item], mode="json"))
    share = words.button("share", Command("share", job=job.id))
    return Post(text=titled(job.name, words("outsiders")), buttons=[share])


async def release(store: Store, job: Job) -> list[Held]:
    """Record the consent, and return what was waiting for it."""
    await store.values.set(f"job:{job.id}:shared", True)
    return _HELD.validate_python(await store.values.pop(f"job:{job.id}:held") or [])
