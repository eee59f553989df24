import asyncio
from datetime import timedelta

import pytest

from jobs import tables
from jobs.columns import now
from jobs.errors import LeaseLost
from jobs.loops import background
from jobs.messages import Ended, Post, Queued
from jobs.store import open_store
from jobs.wakeups import Bell
from jobs.worker import Worker
from research_core.errors import FootnoteError, Outage
from tests.jobs.helpers import HERE, THERE, create, incoming, simple, until


async def drained(store, box):
    async def empty():
        return not (await store.backlog())[box]

    await until(empty)


async def test_two_bots_handle_each_message_once_and_in_order(store):
    store.db.lease = timedelta(minutes=1)
    handled = {HERE: [], THERE: []}

    async def handle(received):
        await asyncio.sleep(0.002)
        handled[received.message.address].append(int(received.message.id))

    async with open_store(store.settings) as other:
        other.db.lease = store.db.lease
        async with background(store.inbox.serve(["chat"], handle), other.inbox.serve(["chat"], handle)):
            for id in range(10):
                for address in handled:
                    new = await asyncio.gather(
                        *(bot.inbox.put(incoming(id, address)) for bot in (store, other))
                    )
                    assert sorted(new) == [False, True]
            await drained(store, "inbox")
    assert handled == {HERE: list(range(10)), THERE: list(range(10))}
    assert not await store.inbox.put(incoming(0))


async def test_urgent_messages_and_other_chats_do_not_wait_and_shutdown_loses_nothing(store):
    begun = []

    async def handle(received):
        begun.append(received.message.id)
        if begun.count("slow") == 1 and received.message.id == "slow":
            await asyncio.Event().wait()

    for message in (incoming("slow"), incoming("next"), incoming("elsewhere", THERE)):
        await store.inbox.put(message)
    await store.inbox.put(incoming("stop"), urgent=True)
    async with background(store.inbox.serve(["chat"], handle)):
        await until(lambda: len(begun) == 3)
    assert set(begun) == {"slow", "elsewhere", "stop"}
    async with background(store.inbox.serve(["chat"], handle)):
        await drained(store, "inbox")
    assert [id for id in begun if id in ("slow", "next")] == ["slow", "slow", "next"]


async def test_handling_commits_whole_or_not_at_all(store):
    tries = []

    async def handle(received):
        tries.append(received)
        async with store.inbox.finishing(received):
            job = await create(store)
            await store.conversations.set(HERE, {"try": len(tries)})
            await store.outbox.post(HERE, Post(text="Starting."), job=job.id)
            if len(tries) == 1:
                raise Outage("Down.", 0.01)

    await store.inbox.put(incoming(1))
    async with background(store.inbox.serve(["chat"], handle)):
        await drained(store, "inbox")
    with pytest.raises(LeaseLost):
        await handle(tries[0])
    assert await store.conversations.get(HERE) == {"try": 2}
    assert await store.jobs.count() == (await store.backlog())["outbox"] == 1


async def test_a_message_that_cannot_be_handled_is_given_up_and_the_next_goes_on(store):
    seen, apologies = [], []

    async def handle(received):
        seen.append(received.message.id)
        if received.message.id == "bug":
            raise KeyError

    async def give_up(message, error):
        apologies.append(message.id)

    await store.inbox.put(incoming("fatal"))
    await store.db.write(tables.inbox.update().values(faults=7, owner="dead", lease_until=now()))
    await store.inbox.put(incoming("bug"))
    await store.db.write(tables.inbox.update().where(tables.inbox.c.faults == 0).values(faults=1))
    await store.inbox.put(incoming("fine"))
    async with background(store.inbox.serve(["chat"], handle, give_up)):
        await drained(store, "inbox")
    assert (seen, apologies) == (["bug", "bug", "fine"], ["fatal", "bug"])


async def test_a_retry_keeps_the_order_and_repeats_no_part(store):
    job, sent, failures = await create(store), [], [Outage("Slow down.", 0.05)]

    async def deliver(delivery):
        if delivery.address == THERE:
            raise Outage("Down for good.") if delivery.message.text == "x" else FootnoteError("Gone.")
        for part in delivery.message.text[delivery.parts_sent :]:
            if part == "b" and failures:
                raise failures.pop()
            sent.append(part)
            await store.outbox.sent(delivery, part)

    for address, text in ((THERE, "gone"), (THERE, "x"), (HERE, "abc"), (HERE, "d")):
        await store.outbox.post(address, Post(text=text), job=job.id)
    async with background(store.outbox.serve(["chat"], deliver)):
        await until(lambda: store.outbox.job_of(HERE, "d"))
    assert sent == list("abcd")
    assert await store.outbox.job_of(HERE, "b") == job.id
    assert await store.outbox.job_of(THERE, "b") is None


async def test_progress_is_one_message_whose_newest_state_wins_and_edits_let_posts_pass(store):
    job, calls = await create(store), []

    async def show(state, run=1):
        async with store.jobs.holding(job.id):
            await store.outbox.show(HERE, job.id, run, state)

    async def deliver(delivery):
        calls.append((delivery.message, delivery.progress_id))
        if len(calls) == 1:
            await show(Queued(place=1))
            await show(Ended(state="succeeded"))
            await store.outbox.post(HERE, Post(text="Report"))
        await store.outbox.sent(delivery, delivery.progress_id or str(len(calls)))

    await show(Queued(place=3))
    await show(Queued(place=2))
    async with background(store.outbox.serve(["chat"], deliver)):
        await drained(store, "outbox")
        await show(Queued(place=9), run=2)
        await drained(store, "outbox")
    assert calls == [
        (Queued(place=2), None),
        (Post(text="Report"), None),
        (Ended(state="succeeded"), "1"),
        (Queued(place=9), None),
    ]


async def test_everything_follows_a_chat_that_moves(store):
    job, addresses = await create(store), []
    await store.conversations.set(HERE, "old")
    await store.conversations.set(THERE, "new")
    await store.inbox.put(incoming(1))
    await store.outbox.post(HERE, Post(text="Hello"))
    await store.move_chat("chat", HERE.chat, THERE.chat)
    await store.move_chat("chat", HERE.chat, THERE.chat)
    assert [(await store.backlog(address))["inbox"] for address in (HERE, THERE)] == [0, 1]

    async def handle(received):
        addresses.append(received.message.address)

    async def deliver(delivery):
        addresses.append(delivery.address)

    async with background(store.inbox.serve(["chat"], handle), store.outbox.serve(["chat"], deliver)):
        await until(lambda: len(addresses) == 2)
    assert addresses == [THERE, THERE] and (await store.jobs.require(job.id)).address == THERE
    assert (await store.conversations.get(HERE), await store.conversations.get(THERE)) == (None, "old")


async def test_wake_ups_alone_carry_a_job_from_one_process_to_another(servers, monkeypatch):

    wait, delivered = Bell.wait, []
    monkeypatch.setattr(Bell, "wait", lambda self, seconds=0: wait(self, 3600))

    async def deliver(delivery):
        delivered.append(delivery.message.kind)

    async def both_subscribed():
        return (await bot.redis.pubsub_numsub("footnote:wake"))[0][1] == 2

    async with (
        open_store() as bot,
        open_store() as worker,
        background(Worker(worker, None, research=simple).run(), bot.outbox.serve(["chat"], deliver)),
    ):
        await until(both_subscribed)
        for count in (2, 4):
            await create(bot)
            await until(lambda count=count: len(delivered) == count)
    assert delivered == ["delivered", "ended"] * 2
