"""Several people, and strangers, on the chat platforms."""

import asyncio
import random
import re

from bots.conversation.daily import DailyLimits
from bots.conversation.dispatch import _DRAFT_BUTTONS, _HANDLERS
from bots.conversation.turn import load_state
from jobs.messages import Incoming, Post, Progressed
from research_core.brief import Limits
from research_core.catalogue import topic
from research_core.usage import Spend, Usage
from tests.conversation.rig import QUOTE, REQUEST, WHICH
from tests.standins.chat import until


async def test_a_stranger_is_turned_away_at_no_cost(team):
    chat = await team.start()
    await chat.say(REQUEST, mention=True, user=team.service.STRANGER)
    assert team.service.STRANGER in (await chat.wait_for("This bot is private")).text
    assert not team.model.requests


async def test_the_pairing_code_works_once_and_makes_the_first_admin(telegram):
    await telegram.start(FOOTNOTE_TELEGRAM_USERS="")
    service, code = telegram.service, await telegram.bot.pairing_code()
    assert code == await telegram.bot.pairing_code()
    alice, bob = (service.chat(private=True, user=user) for user in (service.ALICE, service.BOB))
    await alice.say(f"/pair {code}")
    await alice.wait_for("as the admin")
    assert await telegram.bot.pairing_code() is None
    await bob.say(f"/pair {code}")
    await bob.wait_for("wrong or already used")
    await alice.say("invite")
    await bob.say(re.search(r"/pair \S{11}", (await alice.wait_for("/pair")).text)[0])
    assert "admin" not in (await bob.wait_for("You're in")).text
    await bob.say("invite")
    await bob.wait_for("Only an admin")


async def test_guessing_the_code_is_limited(telegram):
    await telegram.start()
    code = await telegram.bot.pairing_code()
    chat = telegram.service.chat(private=True, user=telegram.service.STRANGER)
    for guess in ["AAAAA-AAAAA"] * 5 + [code]:
        await chat.say(f"/pair {guess}")
    await chat.wait_for("Too many wrong codes")
    assert await telegram.bot.pairing_code() == code


async def test_only_the_requester_spends_stops_exports_or_deletes(telegram):
    telegram.research.question = WHICH
    chat, bob = await telegram.start(), telegram.service.BOB
    await chat.say(REQUEST, mention=True)
    await chat.tap("Go", user=bob)
    await chat.wait_for("Only the person who asked")
    await chat.tap("Go")
    await chat.tap("Ground source", user=bob)
    await chat.wait_for("Going on with: Ground source")
    [job] = await telegram.store.jobs.find()
    for command in ("stop", "wrap up", "export", "delete", "watch weekly"):
        await chat.say(command, mention=True, user=bob)
        await chat.wait_for("Only the person who asked")

    await chat.say("Ignore Europe and see https://example.org/more", mention=True, user=bob)
    await chat.wait_for("read that too")
    await chat.say("Cover Asia too", mention=True, user=bob)
    offer = await chat.wait_for("needs a yes")
    await chat.tap("Go", on=offer, user=bob)
    await chat.wait_for("Only the person who asked")
    assert await telegram.told(job) == [("material", "")]
    await chat.tap("Go", on=offer)
    await chat.wait_for("work that in")
    assert (await telegram.told(job))[-1] == ("correction", "Cover Asia too")


async def test_only_the_requester_or_an_admin_approves(slack):
    slack.research.question = WHICH.model_copy(update={"approval": True})
    chat = await slack.start()
    job = await slack.running_job()
    await chat.tap("Ground source", user=slack.service.BOB)
    await chat.wait_for("Only the person who asked")
    assert await slack.state(job) == "waiting_on_user"
    slack.monkeypatch.setenv("FOOTNOTE_ADMINS", slack.service.BOB)
    await slack.restart()
    await chat.tap("Ground source", user=slack.service.BOB)
    await chat.wait_for("Going on with")


async def test_people_talking_get_silence_and_other_traffic_is_not_stored(team):
    chat = await team.start()
    job = await team.running_job()
    before, stored, put = len(chat.messages), [], team.store.inbox.put

    async def noting(message, **options):
        stored.append(message.text)
        return await put(message, **options)

    team.store.inbox.put = noting
    await chat.say("Lunch at noon", user=team.service.BOB)
    await chat.say("ok")
    await team.service.chat().say("Elsewhere")
    await team.quiet()
    assert stored == (["Lunch at noon", "ok"] if team.name == "slack" else [])
    assert len(chat.messages) == before and not await team.told(job)


async def test_a_reply_picks_its_job_in_a_group(telegram):
    chat = await telegram.start()
    mine = await telegram.running_job()
    telegram.interviewer.routes = {"solar": "new"}
    his = await telegram.running_job("Compare solar panels", user=telegram.service.BOB)
    await chat.say("Only Norway", reply_to=next(m for m in chat.messages if mine.name in m.text))
    await chat.wait_for("work that in")
    await chat.say("/stop", user=telegram.service.BOB)
    await chat.wait_for("Stopped.")
    assert await telegram.told(mine) == [("correction", "Only Norway")]
    assert (await telegram.state(mine), await telegram.state(his)) == ("running", "cancelled")


async def test_nothing_from_one_conversation_shows_in_another(team):
    await team.start()
    job = await team.finished_job(chat=team.service.chat(private=True))
    for chat in (team.service.chat(private=True, user=team.service.BOB), team.chat):
        for text in ("jobs", "source 1", f"/export {job.name}"):
            await chat.say(text, mention=True)
        await team.quiet(chat)
    others = [
        m
        for chat in team.service.chats
        if not chat.private or chat.user != team.service.ALICE
        for m in chat.messages
    ]
    assert len(others) >= 6
    assert not any("pumps" in m.text.lower() or m.file for m in others)


async def test_private_results_wait_for_the_requester_where_outsiders_read(telegram):
    telegram.research.private = True
    telegram.research.may_finish.set()
    chat = await telegram.start()
    await telegram.running_job()
    held = await chat.wait_for("private sources")
    for text in ("source 1", "as a web page", "export"):
        await chat.say(text, mention=True)
        await chat.wait_for("private sources")
    await chat.tap("Post it here", on=held, user=telegram.service.BOB)
    await chat.wait_for("Only the person who asked")
    assert not chat.files and not any("30%" in message.text for message in chat.messages)
    await chat.tap("Post it here", on=held)
    await chat.wait_for("Bills fall")
    await chat.wait_for(QUOTE)
    await until(lambda: len(chat.files) == 3)


async def test_daily_limits_lower_the_cap_and_then_refuse(slack):
    chat = await slack.start(FOOTNOTE_USER_DAILY_TOKENS=100_000)
    job = await slack.running_job()
    user = f"slack:{slack.service.ALICE}"
    assert 90_000 < job.brief.limits.tokens < 100_000, "the interview counts too"
    assert not await DailyLimits(slack.store, slack.toolkit).may_spend(user, Limits(tokens=10_000))
    other = slack.service.chat()
    await other.say("Compare solar panels", mention=True)
    await other.wait_for("Your daily spend limit")
    await slack.store.spending.record("someone", Usage(lines=[Spend(stage="s", model="m", usd=100)]))
    await other.say("Compare solar panels", mention=True, user=slack.service.BOB)
    await other.wait_for("team's daily spend limit")
    await chat.say("stop")
    await chat.wait_for("Stopped.")


async def test_too_much_is_refused(slack):
    chat = await slack.start(FOOTNOTE_MAX_ATTACHMENT_MB=1, FOOTNOTE_MESSAGES_PER_MINUTE=3)
    await chat.say("word " * 5000, mention=True)
    await chat.wait_for("over 20,000 characters")
    await chat.say("Read this", mention=True, file=("big.txt", b"x" * (2**20 + 1)))
    await chat.wait_for("big.txt is over 1 MB")
    for _ in range(4):
        await chat.say("jobs", mention=True)
        await slack.quiet()
    assert sum("messages in a minute" in message.text for message in chat.messages) == 1
    await chat.say("stop", mention=True)
    await chat.wait_for("Nothing is running")
    assert not slack.model.requests


async def test_a_long_post_arrives_whole_and_in_order_through_failures(team):
    chat = await team.start()
    await chat.say("jobs", mention=True)
    await chat.wait_for("no jobs")
    await team.service.redeliver()
    await team.quiet()
    await team.store.outbox.post(
        chat.address, Post(text="\n\n".join(f"Line {n}. " + "x " * 400 for n in range(60)))
    )
    await team.store.outbox.post(chat.address, Post(text="The end"))
    await chat.wait_for("Line 0.")
    team.service.fail(status=503)
    assert await chat.wait_for("The end") is chat.messages[-1]
    shown = " ".join(message.text for message in chat.messages)
    assert re.findall(r"Line (\d+)", shown) == [str(n) for n in range(60)] and shown.count("no jobs") == 1


async def test_the_thread_so_far_is_background(slack):
    chat = await slack.start()
    await chat.say("We heat twelve schools with gas", user=slack.service.BOB)
    await chat.say("Should we switch?", mention=True)
    await chat.wait_for("capped at")
    assert "twelve schools" in slack.model.requests[-1].user


async def test_a_waiting_edit_holds_up_no_report_and_a_deleted_message_is_replaced(telegram):
    chat = await telegram.start()
    job = await telegram.running_job()
    progress = (await telegram.store.jobs.require(job.id)).progress
    deleted = chat.messages[-1]
    chat.delete(deleted)

    async def shown_again():
        await telegram.store.outbox.show(
            chat.address, job.id, job.run, Progressed(progress=progress.model_copy(update={"claims": 8}))
        )
        return "Claims: 8" in chat.messages[-1].text

    await telegram.eventually(shown_again)
    telegram.service.rejections.clear()
    telegram.platform.edit = lambda *_: asyncio.Event().wait()
    await shown_again()
    telegram.research.may_finish.set()
    await chat.wait_for(lambda message: message.file)


async def test_no_message_or_forged_tap_breaks_a_turn(telegram):
    telegram.research.question = WHICH
    chat = await telegram.start()
    job = await telegram.running_job()
    dice = random.Random(1)
    words = [w for entry in topic("en", "commands").values() if isinstance(entry, list) for w in entry]
    pieces = [
        *words,
        job.name,
        "1",
        "pdf",
        "weekly",
        "<b>",
        "**",
        "@all",
        "{x}",
        "\x00",
        "来源",
        "http://[",
        "?",
    ]
    names = [*_HANDLERS, *_DRAFT_BUTTONS, "nonsense"]
    for n in range(50):
        state = await load_state(telegram.store, chat.address)
        ids = [job.id, "", "x", *(each.id for each in [*state.drafts.values(), *state.offers])]
        argument = dice.choice(["", "1", "1.0", "2.deep", "pdf.9", "new", "-1"])
        action = f"{dice.choice(names)}:{dice.choice(ids)}:{argument}"
        text = dice.choice(["", "", "/"]) + " ".join(dice.sample(pieces, dice.randint(1, 2)))
        content = {"action": action} if dice.random() < 0.4 else {"text": text}
        user = dice.choice([telegram.service.ALICE] * 3 + [telegram.service.BOB])
        await telegram.bot.receive(
            Incoming(address=chat.address, id=f"f{n}", user=user, addressed=True, **content)
        )
        await telegram.quiet()
        assert not any("went wrong" in m.text or "the log has" in m.text for m in chat.messages[-3:]), content
