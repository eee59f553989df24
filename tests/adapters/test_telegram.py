import logging

import pytest

from bots.conversation.platform import MessageGone
from jobs.messages import Post
from tests.adapters.rig import running
from tests.standins.chat import until
from tests.standins.telegram import TOKEN


async def test_commands_under_privacy_mode(telegram):
    telegram.service.privacy_mode = True
    chat = telegram.service.chat()
    await chat.say("/source 3", mention=True)
    await chat.say("/source@another_bot 3")
    await telegram.platform.send(chat.address, Post(text="Which country?", expects_reply=True))
    question = await chat.wait_for("country")
    await chat.say("Norway", reply_to=question)
    heard = [(m.text, m.reply_to, m.addressed) for m in await telegram.heard()]
    assert heard == [("/source 3", None, True), ("Norway", question.id, True)]
    assert any("force_reply" in args.get("reply_markup", "") for _, args in telegram.service.requests)
    assert set(telegram.service.commands) == {"", "zh", "ru"}


async def test_a_reply_chain_is_not_a_topic(telegram):
    chat = telegram.service.chat(forum=False)
    claim = await chat.say(
        "Heat pumps fail below zero", user=telegram.service.BOB, file=("study.pdf", b"%PDF")
    )
    await chat.say("is that true?", mention=True, reply_to=claim)
    _, asked = await telegram.heard()
    assert asked.address.thread == "" and asked.reply_to == claim.id
    assert [file.name for file in asked.attachments] == ["study.pdf"]
    assert await telegram.platform.earlier_messages(asked) == ["Heat pumps fail below zero"]
    assert await telegram.platform.has_outsiders(asked.address)


async def test_a_link_keeps_its_address(telegram):
    link = {"type": "text_link", "offset": 8, "length": 4, "url": "https://example.org/study"}
    await telegram.service.chat(private=True).say("😀 read this now", entities=[link])
    assert (await telegram.heard())[0].text == "😀 read this (https://example.org/study) now"


async def test_who_counts_as_a_sender(telegram):
    chat, bot = telegram.service.chat(), {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    await chat.say("from a bot", mention=True, **{"from": bot})
    await chat.say(
        "from an admin", mention=True, sender_chat={"id": chat.id, "type": "supergroup"}, **{"from": bot}
    )
    await chat.say("@footnote_bot_fan hello")
    heard = [(m.text, m.user, m.addressed) for m in await telegram.heard()]
    assert heard == [("from an admin", str(chat.id), True), ("@footnote_bot_fan hello", chat.user, False)]


@pytest.mark.parametrize(("webhook", "messages"), [(False, 1), (True, 2)])
async def test_every_file_of_an_album_is_addressed(webhook, messages):
    async with running("telegram", webhook=webhook) as rig:
        chat = rig.service.chat()
        await chat.say("Compare these", mention=True, file=("a.pdf", b"a"), media_group_id="7")
        await chat.say(file=("b.pdf", b"b"), media_group_id="7")
        heard = await rig.heard()
        assert len(heard) == messages and all(m.addressed for m in heard)
        assert [file.name for m in heard for file in m.attachments] == ["a.pdf", "b.pdf"]


@pytest.mark.parametrize("announce", [True, False])
async def test_a_group_that_becomes_a_supergroup(telegram, announce):
    chat = await telegram.open_chat(forum=False)
    old = chat.address
    sent = await telegram.platform.send(old, Post(text="Before"))
    chat.migrate(announce)
    await telegram.heard()
    move = ("telegram", old.chat, chat.address.chat)
    assert telegram.listener.moves == [move] * announce
    await telegram.platform.send(old, Post(text="After"))
    assert telegram.listener.moves[-1] == move and chat.messages[-1].text == "After"
    with pytest.raises(MessageGone):
        await telegram.platform.edit(old, sent, Post(text="Changed"))


async def test_a_tap_is_answered_and_a_stale_one_is_still_heard(telegram):
    chat = await telegram.open_chat()
    await chat.press(chat.history[0], "go:1", chat.user)
    await telegram.heard()
    assert not telegram.service.unanswered_taps
    await telegram.service.redeliver()
    assert [tap.action for tap in await telegram.heard()] == ["go:1"]


async def test_polling_outlasts_an_outage_and_logs_no_token(telegram, caplog):
    caplog.set_level(logging.INFO, "httpx")  # Opening a toolkit raises it, for every later test.
    caplog.set_level(logging.INFO)
    chat = await telegram.open_chat(private=True)
    telegram.service.fail(2, status=502, method="getUpdates")
    await chat.say("one", file=("a.txt", b"a"))
    await until(lambda: telegram.listener.received)
    await chat.say("two")
    heard = await telegram.heard()
    assert [message.text for message in heard] == ["one", "two"]
    await telegram.platform.download(heard[0].attachments[0])
    assert "/file/bot[token]/" in caplog.text and TOKEN.partition(":")[2] not in caplog.text


async def test_the_webhook_needs_its_secret():
    async with running("telegram", webhook=True) as rig:
        registered = await until(lambda: rig.service.registered)
        secret = registered["secret_token"]
        for given, body, status in (
            ("", b"{}", 403),
            ("é", b"{}", 403),
            (secret, b"[1", 400),
            (secret, b"null", 400),
            (secret, b" " * (2**20 + 1), 413),
        ):
            headers = {"X-Telegram-Bot-Api-Secret-Token": given}
            async with rig.service.http.post(registered["url"], data=body, headers=headers) as response:
                assert response.status == status
        assert not any(method == "getUpdates" for method, _ in rig.service.requests)
