"""What holds on both platforms."""

import asyncio
import logging
import socket
import traceback

import pytest

from bots.conversation.platform import ChatGone, MessageGone
from jobs.messages import Attachment, Button, Post
from research_core.errors import Outage, Refused, Unreadable
from tests.adapters.rig import STAND_INS, adapter, running
from tests.standins.chat import until

GO = [Button(label="Go", action="go:1", primary=True), Button(label="Change it", action="change:1")]


async def test_a_conversation_stays_at_one_address(every_way):
    rig, chat = every_way, every_way.service.chat()
    await chat.say("Is a < b & c? See https://example.org/x?a=1&b=2", mention=True)
    first = (await rig.heard())[0]
    assert first.text == "Is a < b & c? See https://example.org/x?a=1&b=2"
    assert (first.address, first.user, first.addressed, first.private) == (
        chat.address,
        chat.user,
        True,
        False,
    )
    await rig.platform.show_seen(first)
    assert chat.seen_at

    sent = await rig.platform.send(first.address, Post(text="**Start?**", buttons=GO))
    await chat.tap("Go", user=rig.service.BOB)
    [tap] = await rig.heard()
    assert (tap.address, tap.action, tap.reply_to, tap.user) == (first.address, "go:1", sent, rig.service.BOB)
    assert tap.addressed and tap.id not in (first.id, sent)

    await chat.say("lunch?", file=("notes.txt", b"some notes"))
    [aside] = await rig.heard()
    assert (aside.address, aside.text, aside.addressed, aside.reply_to) == (
        first.address,
        "lunch?",
        False,
        None,
    )
    assert await rig.platform.download(aside.attachments[0]) == b"some notes"

    await rig.platform.edit(first.address, sent, Post(text="Started"))
    await rig.platform.edit(first.address, sent, Post(text="Started"))
    await rig.platform.upload(first.address, "отчёт.md", b"# Report")
    message = await chat.wait_for("Started")
    assert (message.edits[0], message.buttons) == ("Start?", {})
    assert chat.files == [("отчёт.md", b"# Report")]
    assert not rig.service.rejections


async def test_nothing_is_acknowledged_before_it_is_stored(every_way):
    rig = every_way
    rig.service.retry_seconds = 0.1
    rig.listener.broken = True
    await rig.service.chat(private=True).say("Do not lose this")
    await until(lambda: rig.listener.attempts >= 2)
    assert rig.service.unacknowledged
    rig.listener.broken = False
    assert {message.text for message in await rig.heard()} == {"Do not lose this"}


async def test_a_private_chat_is_one_conversation(both):
    chat = both.service.chat(private=True)
    await chat.say("/research heat pumps")
    sent = await both.platform.send(chat.address, Post(text="Which country?"))
    await chat.say("Norway", reply_to=await chat.wait_for("country"))
    await chat.say("status")
    heard = await both.heard()
    assert [(m.text, m.reply_to) for m in heard] == [
        ("/research heat pumps", None),
        ("Norway", sent),
        ("status", None),
    ]
    assert all(m.address == chat.address and m.private and m.addressed for m in heard)
    assert not await both.platform.has_outsiders(chat.address)


async def test_redeliveries_and_edits_keep_the_id(both):
    chat = both.service.chat()
    said = await chat.say("Compare heat pumps", mention=True)
    await both.service.redeliver()
    await chat.edit(said, "Compare boilers", mention=True)
    heard = await both.heard()
    assert len(heard) >= 3
    assert {(m.address, m.id, m.addressed) for m in heard} == {(chat.address, said.id, True)}


async def test_a_long_post_arrives_whole_with_its_buttons_last(both):
    chat = await both.open_chat()
    lines = [f"Finding {n} 😀 <!channel> @someone [{n}](https://example.org/{n})" for n in range(300)]
    parts = both.platform.split(Post(text="\n\n".join(lines), buttons=GO))
    for part in parts:
        await both.platform.send(chat.address, part)
    assert len(chat.messages) == len(parts) > 1
    assert [link for m in chat.messages for link in m.links] == [
        f"https://example.org/{n}" for n in range(300)
    ]
    assert [bool(m.buttons) for m in chat.messages] == [False] * (len(parts) - 1) + [True]
    assert not (both.service.rejections or both.service.mentions or both.service.unfurls)


async def test_failures_are_translated(both):
    chat, post = await both.open_chat(), Post(text="Hello")
    sent = await both.platform.send(chat.address, post)
    chat.delete(chat.messages[0])
    with pytest.raises(MessageGone):
        await both.platform.edit(chat.address, sent, post)
    both.service.fail(status=502)
    with pytest.raises(Outage):
        await both.platform.send(chat.address, post)
    for kill in (chat.delete, chat.remove_bot):
        kill()
        with pytest.raises(ChatGone):
            await both.platform.send(chat.address, post)
        with pytest.raises(ChatGone):
            await both.platform.upload(chat.address, "report.md", b"text")


async def test_a_429_holds_back_that_chat_only(both):
    limited, other = await both.open_chat(), await both.open_chat()
    both.service.fail(retry_after=30)
    with pytest.raises(Outage) as raised:
        await both.platform.send(limited.address, Post(text="One"))
    assert raised.value.retry_after == 30
    waiting = asyncio.create_task(both.platform.send(limited.address, Post(text="Two")))
    await both.platform.send(other.address, Post(text="Three"))
    assert not waiting.done() and not limited.messages
    waiting.cancel()


@pytest.mark.parametrize("name", STAND_INS)
async def test_many_jobs_together_stay_inside_the_rate_limits(name):
    async with running(name, speed=60) as rig:
        chats = [await rig.open_chat() for _ in range(3)]

        async def job(chat):
            sent = await rig.platform.send(chat.address, Post(text="Starting"))
            for step in range(4):
                await rig.platform.edit(chat.address, sent, Post(text=f"Step {step}"))

        await asyncio.gather(*(job(chat) for chat in chats for _ in range(5)))
        assert not rig.service.rejections


async def test_files_that_cannot_be_had(both):
    with pytest.raises(Unreadable, match=r"big\.pdf is larger than 20 MB"):
        await both.platform.download(Attachment(name="big.pdf", handle="F1", size=21 * 2**20))
    with pytest.raises(Unreadable, match=r"gone\.pdf"):
        await both.platform.download(Attachment(name="gone.pdf", handle="F1"))


async def test_showing_a_message_as_seen_never_raises(both):
    await both.service.chat().say("Hello", mention=True)
    message = (await both.heard())[0]
    both.service.down = True
    assert await both.platform.show_seen(message) is None


@pytest.mark.parametrize("name", STAND_INS)
async def test_a_bad_start_is_one_sentence_without_the_token(name, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "aiohttp")
    variable, token = f"{name.upper()}_BOT_TOKEN", "999:very-secret"
    async with STAND_INS[name]() as service:
        with pytest.raises(Refused, match=f"rejected {variable}") as wrong:
            await adapter(name, service.env | {variable: token}).__aenter__()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            nowhere = {f"FOOTNOTE_{name.upper()}_API_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
            with pytest.raises(Outage, match=r"could not be reached at 127\.0\.0\.1") as down:
                await adapter(name, service.env | {variable: token} | nowhere).__aenter__()
    shown = caplog.text + "".join(
        traceback.format_exception(wrong.value) + traceback.format_exception(down.value)
    )
    assert "very-secret" not in shown
