import json
import time
from importlib.resources import files

import pytest
import yaml

from bots.slack.events import plain_text
from jobs.messages import Post
from research_core.errors import FootnoteError, Refused, Unreadable
from tests.adapters.rig import Recorder, adapter, running
from tests.standins.chat import until
from tests.standins.slack import SCOPES, SlackStandIn, signed_headers


@pytest.mark.parametrize("mention_first", [True, False])
async def test_a_mention_keeps_its_files_whichever_event_comes_first(slack, mention_first):
    slack.service.mention_first = mention_first
    await slack.service.chat().say("Read this", mention=True, file=("a.txt", b"a"))
    first, second = await slack.heard()
    assert first.id == second.id and first.addressed and second.addressed and first.attachments


async def test_bots_and_notices_are_acknowledged_and_dropped(slack):
    chat = await slack.open_chat()
    await slack.platform.send(chat.address, Post(text="My own post"))
    event = {"type": "message", "channel": chat.channel, "user": "UOTHER", "text": "<@UBOT> hi", "ts": "1.1"}
    for extra in ({"bot_id": "B2"}, {"subtype": "channel_join"}, {"type": "reaction_added"}):
        slack.service.emit_event(event | extra)
    assert await slack.heard() == []


@pytest.mark.parametrize("webhook", [False, True])
async def test_the_slash_command_opens_a_thread(webhook):
    async with running("slack", webhook=webhook) as rig:
        chat = rig.service.chat()
        await chat.say("/research <!channel> heat pumps")
        await chat.say("go")
        command, reply = await rig.heard()
        assert command.text == "/research <!channel> heat pumps" and command.addressed
        assert command.address == reply.address == chat.address
        assert command.address.thread == chat.messages[0].id
        assert not rig.service.mentions

        elsewhere = rig.service.chat()
        elsewhere.remove_bot()
        await elsewhere.say("/research heat pumps")
        assert await rig.heard() == []
        assert "/invite" in rig.service.ephemeral[0]


async def test_only_signed_requests_are_taken():
    async with running("slack", webhook=True) as rig:
        body = json.dumps({"type": "url_verification", "challenge": "echo-me"}).encode()

        async def post(data, headers):
            headers = {"Content-Type": "application/json", **headers}
            async with rig.service.http.post(
                f"{rig.service.webhook}/slack/events", data=data, headers=headers
            ) as r:
                return r.status, "echo-me" in await r.text()

        assert await post(body, signed_headers(body)) == (200, True)
        for headers in (
            {},
            signed_headers(body, secret="another"),
            signed_headers(body, timestamp=int(time.time()) - 600),
            signed_headers(body, timestamp="soon"),
            signed_headers(body) | {"X-Slack-Signature": "v0=é"},
        ):
            assert await post(body, headers) == (401, False)
        assert await post(b"\xff", signed_headers(body)) == (401, False)


async def test_a_failed_reconnection_asks_for_a_new_address(monkeypatch):
    monkeypatch.setattr("bots.slack.platform.PING_SECONDS", 0.5)
    async with running("slack") as rig:
        chat = await rig.open_chat(private=True)
        old = rig.service.sockets[0]
        rig.service.fail(method="socket", status=503)
        await rig.service.refresh_sockets()
        await until(lambda: old not in rig.service.sockets)
        await chat.say("Still there?")
        assert {message.text for message in await rig.heard()} == {"Still there?"}


async def test_members_guests_and_outsiders(slack):
    service, platform = slack.service, slack.platform
    users = (service.ALICE, service.STRANGER, service.OUTSIDER, "nobody")
    assert [await platform.is_member(user) for user in users] == [True, False, False, False]

    own, with_guest, shared, crowded = (service.chat() for _ in range(4))
    with_guest.members.append(service.STRANGER)
    shared.shared = True
    crowded.members += [f"U{n}" for n in range(60)]
    chats = (own, with_guest, shared, crowded)
    assert [await platform.has_outsiders(chat.address) for chat in chats] == [False, True, True, True]
    service.scopes.remove("channels:read")
    assert await platform.has_outsiders(own.address)


async def test_a_missing_scope_is_named(slack):
    slack.service.scopes.remove("users:read")
    with pytest.raises(Refused, match="lacks the scope users:read"):
        await slack.platform.is_member(slack.service.ALICE)


async def test_the_thread_before_the_mention_is_read(slack):
    chat = slack.service.chat()
    await chat.say("R&D wants heat pumps")
    await chat.say("In Norway?", user=slack.service.BOB)
    await chat.say("look into it", mention=True)
    mention = (await slack.heard())[-1]
    await chat.say("thanks")
    assert await slack.platform.earlier_messages(mention) == ["R&D wants heat pumps", "In Norway?"]
    assert slack.platform.link(chat.address).endswith(
        f"/archives/{chat.channel}/p{chat.root.replace('.', '')}"
    )


async def test_downloads_are_guarded(slack):
    await slack.service.chat().say(file=("page.html", b"<p>A real page</p>"))
    [file] = (await slack.heard())[0].attachments
    assert await slack.platform.download(file) == b"<p>A real page</p>"

    slack.service.sign_in_page = True
    with pytest.raises(Unreadable, match="files:read"):
        await slack.platform.download(file)
    slack.service.sign_in_page = False

    info, _ = slack.service.shared_files[file.handle]
    slack.service.shared_files[file.handle] = (info, b"x" * 21 * 2**20)
    with pytest.raises(Unreadable, match="larger than 20 MB"):
        await slack.platform.download(file)

    async with SlackStandIn() as other:
        info["url_private_download"] = f"{other.url}/api/auth.test"
        with pytest.raises(Unreadable, match="outside Slack"):
            await slack.platform.download(file)
        assert not other.requests


async def test_a_wrong_or_missing_app_token_stops_the_start():
    async with SlackStandIn() as service:
        async with adapter("slack", service.env | {"SLACK_APP_TOKEN": "xapp-wrong"}) as platform:
            with pytest.raises(Refused, match="rejected SLACK_APP_TOKEN"):
                await platform.listen(Recorder())
        with pytest.raises(FootnoteError, match="SLACK_SIGNING_SECRET"):
            await adapter("slack", service.env | {"SLACK_APP_TOKEN": None}).__aenter__()


def test_the_manifest_asks_for_every_scope_in_use():
    manifest = yaml.safe_load(files("bots.slack").joinpath("manifest.yaml").read_text())
    assert set(SCOPES.values()) <= set(manifest["oauth_config"]["scopes"]["bot"])


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("<@UBOT>: ask <@U2> in <#C1|sales>", "ask @U2 in #sales"),
        ("&amp;lt; &lt;b&gt;", "&lt; <b>"),
        ("<https://a.org/?x=1&amp;y=2|the study>", "the study (https://a.org/?x=1&y=2)"),
        ("<http://Booking.com|Booking.com> or <mailto:a@b.org|a@b.org>", "Booking.com or a@b.org"),
        ("<!here> <!subteam^S1|@ops>", "@here @ops"),
    ],
)
def test_incoming_text_is_decoded(sent, read):
    assert plain_text(sent, "UBOT") == read
