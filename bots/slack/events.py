"""Slack's payloads as `Incoming` messages."""

import re
from typing import Any

from jobs.messages import Address, Attachment, Incoming

Payload = dict[str, Any]

_FROM_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")
_REFERENCE = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


def address_of(channel: str, root: str) -> Address:
    """A direct chat is one conversation, so that a bare "go" or "status" typed there continues it."""
    return Address(platform="slack", chat=channel, thread="" if is_direct(channel) else root)


def from_event(event: Payload, bot_user: str) -> Incoming | None:
    """A mention comes as both `app_mention` and `message`, so its id and `addressed` rest on neither.

    An edit comes as `message_changed`, and if it mentions the bot as `app_mention` too.
    """
    if event.get("subtype") == "message_changed":
        return _from_edit(event, bot_user)
    if event.get("subtype") not in _FROM_PEOPLE or event.get("bot_id"):
        return None
    if event.get("user") in (None, bot_user, "USLACKBOT"):
        return None
    channel, text = event["channel"], event.get("text") or ""
    private = is_direct(channel)
    return Incoming(
        address=address_of(channel, event.get("thread_ts") or event["ts"]),
        id=event["ts"],
        user=event["user"],
        user_name=event.get("user_profile", {}).get("real_name", ""),
        text=plain_text(text, bot_user),
        reply_to=event.get("thread_ts") if private else None,
        attachments=[
            Attachment(name=file.get("name") or file["id"], handle=file["id"], size=file.get("size"))
            for file in event.get("files", [])
        ],
        private=private,
        addressed=private or bool(_mention(bot_user).search(text)),
    )


def _from_edit(event: Payload, bot_user: str) -> Incoming | None:
    """An unfurled link or a new reply changes a message too, but not its text."""
    new = event.get("message", {})
    if "edited" not in new or new.get("text") == event.get("previous_message", {}).get("text"):
        return None
    message = from_event(new | {"channel": event["channel"]}, bot_user)
    return message.model_copy(update={"edit": new["edited"]["ts"]}) if message else None


def from_tap(body: Payload) -> Incoming:
    action, channel, holder = body["actions"][0], body["channel"]["id"], body["container"]["message_ts"]
    return Incoming(
        address=address_of(channel, body.get("message", {}).get("thread_ts") or holder),
        id=f"tap:{action['action_ts']}",
        user=body["user"]["id"],
        user_name=body["user"].get("username", ""),
        action=action["value"],
        reply_to=holder,
        private=is_direct(channel),
        addressed=True,
    )


def from_command(command: Payload, text: str, root: str) -> Incoming:
    return Incoming(
        address=address_of(command["channel_id"], root),
        id=root,
        user=command["user_id"],
        user_name=command.get("user_name", ""),
        text=text,
        private=is_direct(command["channel_id"]),
        addressed=True,
    )


def plain_text(text: str, bot_user: str) -> str:
    resolved = _REFERENCE.sub(_resolve, _mention(bot_user).sub("", text))
    return resolved.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _mention(bot_user: str) -> re.Pattern[str]:
    return re.compile(rf"<@{re.escape(bot_user)}(\|[^<>]*)?>[:,]? ?")


def _resolve(reference: re.Match[str]) -> str:
    target, label = reference[1], reference[2]
    if target.startswith(("@", "#")):
        return target[0] + (label or target[1:])
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    if not label or label == target:
        return target
    # Slack links what merely looks like an address ("Booking.com"); that stays as it was typed.
    typed = target in (f"http://{label}", f"mailto:{label}", f"tel:{label}")
    return label if typed else f"{label} ({target})"
