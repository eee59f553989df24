"""Slack's Web API, Socket Mode and HTTP events, with real limits and errors. The driver is in `chat.py`."""

import asyncio
import hashlib
import hmac
import html
import json
import re
import time
from contextlib import suppress
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from jobs.messages import Address
from tests.standins import slack_blocks
from tests.standins.chat import Chat, ChatStandIn, File, Message, until
from tests.standins.slack_blocks import SlackError

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-stand-in", "xapp-stand-in", "stand-in-signing-secret"
BOT, TEAM = "UBOT", "THOME"
PER_MINUTE = {
    "chat.update": 50,
    "reactions.add": 50,
    "conversations.info": 50,
    "conversations.replies": 50,
    "conversations.members": 100,
    "users.info": 100,
    "files.info": 100,
    "files.getUploadURLExternal": 100,
    "files.completeUploadExternal": 100,
}
SCOPES = {
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "reactions.add": "reactions:write",
    "conversations.info": "channels:read",
    "conversations.members": "channels:read",
    "conversations.replies": "channels:history",
    "users.info": "users:read",
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
}


def signed_headers(body: bytes, secret=SIGNING_SECRET, timestamp=None) -> dict[str, str]:
    stamp = str(timestamp or int(time.time()))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:".encode() + body, hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


class SlackChat(Chat):
    def __init__(self, service, private, user, channel):
        super().__init__(service, private, user)
        self.channel = channel
        self.root = ""
        self.members = [BOT, user] if private else [BOT, service.ALICE, service.BOB]
        self.shared = False

    @property
    def address(self):
        return Address(platform="slack", chat=self.channel, thread=self.root)

    def add(self, user, text="", **fields) -> Message:
        message = Message(self.service.next_ts(), user, text, **fields)
        self.history.append(message)
        if not self.private:
            self.root = self.root or message.id
        return message

    async def say(self, text="", *, mention=False, user=None, reply_to=None, file=None):
        user = user or self.user
        if text.startswith("/research") and not self.root:
            return await self._command(text, user)
        message = self.add(user, text, file=file and File(*file))
        event = {"user": user, "text": self._encode(text, mention), "ts": message.id, "channel": self.channel}
        thread = (reply_to and reply_to.id) if self.private else self.root
        if thread and thread != message.id:
            event["thread_ts"] = thread
        if file:
            event["files"] = [self.service.share(message.file)]
        message.raw = event
        kind = {
            "channel_type": "im" if self.private else "channel",
            **({"subtype": "file_share"} if file else {}),
        }
        events = [{"type": "message", **kind, **event}]
        if mention:
            bare = {key: value for key, value in event.items() if key != "files"}
            events.insert(0 if self.service.mention_first else 1, {"type": "app_mention", **bare})
        for each in events:
            self.service.emit_event(each)
        return message

    async def edit(self, message, text, *, mention=False):
        edited = {"user": message.user, "ts": self.service.next_ts()}
        event = {**message.raw, "text": self._encode(text, mention), "edited": edited}
        nested = {"type": "message", **{key: value for key, value in event.items() if key != "channel"}}
        change = {
            "subtype": "message_changed",
            "channel": self.channel,
            "ts": edited["ts"],
            "message": nested,
        }
        self.service.emit_event({"type": "message", **change})
        if mention:
            self.service.emit_event({"type": "app_mention", **event})

    async def press(self, message, action, user):
        tap = {
            "type": "button",
            "action_id": "button-0",
            "value": action,
            "action_ts": self.service.next_ts(),
        }
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": user, "username": user.lower(), "team_id": TEAM},
            "channel": {"id": self.channel},
            "container": {"type": "message", "message_ts": message.id, "channel_id": self.channel},
            "message": {"ts": message.id, **({"thread_ts": self.root} if self.root else {})},
            "actions": [tap],
        }
        self.service.emit("interactive", payload)

    async def _command(self, text, user):
        command, _, rest = text.partition(" ")
        payload = {"command": command, "text": self._encode(rest, False), "channel_id": self.channel}
        self.service.emit(
            "slash_commands", {**payload, "team_id": TEAM, "user_id": user, "user_name": user.lower()}
        )
        await self.service.settled()
        self._returned.update((message.id, 0) for message in self.messages if "/research" in message.text)
        return Message("", user, text)

    def _encode(self, text, mention):
        return f"<@{BOT}> " * mention + re.sub(r"https?://\S+", r"<\g<0>>", html.escape(text, quote=False))


class SlackStandIn(ChatStandIn):
    """With `webhook`, the base URL of the bot's web process, events go over HTTP and not a socket."""

    ALICE, BOB, STRANGER, OUTSIDER = "UALICE", "UBOB", "UGUEST", "UOUTSIDER"

    def __init__(self, speed=100, webhook: str | None = None):
        super().__init__(speed)
        self.webhook = webhook
        self.mention_first = False
        self.retry_seconds = 3.0
        self.scopes = set(SCOPES.values())
        self.sign_in_page = False
        self.ephemeral: list[str] = []
        self.shared_files: dict[str, tuple[dict, bytes]] = {}
        self.sockets: list[web.WebSocketResponse] = []
        self._pending: dict[str, dict] = {}
        self._uploads: dict[str, list] = {}
        self._tickets: set[str] = set()
        self._last = None
        self._in_order = asyncio.Lock()

    @property
    def env(self):
        way = {"SLACK_SIGNING_SECRET": SIGNING_SECRET} if self.webhook else {"SLACK_APP_TOKEN": APP_TOKEN}
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "FOOTNOTE_SLACK_API_URL": f"{self.url}/api/",
            "FOOTNOTE_CHAT_SPEED": str(self.speed),
            **way,
        }

    @property
    def unacknowledged(self):
        return list(self._pending.values())

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/socket/{ticket}", self._socket),
            web.post("/upload/{id}", self._upload),
            web.get("/files/{id}", self._download),
        ]

    def chat(self, *, private=False, user=None):
        user = user or self.ALICE
        channel = f"D{user}" if private else f"C{next(self.ids)}"
        if not any(chat.channel == channel for chat in self.chats):
            self.chats.append(SlackChat(self, private, user, channel))
        return next(chat for chat in self.chats if chat.channel == channel)

    def next_ts(self):
        return f"1800000000.{next(self.ids):06}"

    def share(self, file: File) -> dict:
        key = f"F{next(self.ids)}"
        info = {"id": key, "name": file.name, "size": len(file.content)}
        self.shared_files[key] = ({**info, "url_private_download": f"{self.url}/files/{key}"}, file.content)
        return self.shared_files[key][0]

    # Events

    def emit_event(self, event):
        envelope = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{next(self.ids)}"}
        self.emit("events_api", {**envelope, "event": event})

    def emit(self, kind, payload):
        key = f"envelope-{next(self.ids)}"
        self._pending[key], self._last = payload, (kind, payload)
        self.delivered.append(payload)
        self.spawn(self._deliver(key, kind, payload))

    async def redeliver(self):
        self.emit(*self._last)

    async def refresh_sockets(self):
        for socket in list(self.sockets):
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def _deliver(self, key, kind, payload):
        attempt = 0
        while key in self._pending:
            async with self._in_order:
                with suppress(aiohttp.ClientError, ConnectionError):
                    await (self._post_event if self.webhook else self._push_event)(
                        key, kind, payload, attempt
                    )
            attempt += 1
            await asyncio.sleep(min(self.retry_seconds, 0.3) if self.webhook else self.retry_seconds)

    async def _push_event(self, key, kind, payload, attempt):
        await until(lambda: self.sockets, timeout=3600)
        await self.sockets[-1].send_json(
            {"type": kind, "envelope_id": key, "payload": payload, "retry_attempt": attempt}
        )

    async def _post_event(self, key, kind, payload, attempt):
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {
            **signed_headers(body.encode()),
            "Content-Type": content_type,
            "X-Slack-Retry-Num": str(attempt),
        }
        async with self.http.post(f"{self.webhook}/slack/events", data=body, headers=headers) as response:
            if response.ok:
                self._acknowledge(key, await response.text())

    def _acknowledge(self, key, text):
        self._pending.pop(key, None)
        if text:
            self.ephemeral.append(text)

    async def _socket(self, request):
        ticket = request.match_info["ticket"]
        valid = ticket in self._tickets
        self._tickets.discard(ticket)
        if not valid or self.take_fault("socket", False):
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                ack = frame.json()
                self._acknowledge(ack["envelope_id"], ack.get("payload", {}).get("text"))
        finally:
            self.sockets.remove(socket)
        return socket

    # Web API

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        args = {**request.query, **(await request.json() if is_json else await request.post())}
        self.requests.append((method, args))
        if fault := self.take_fault(method, method == "chat.postMessage"):
            return (
                self._limited(fault[1])
                if fault[0] == 429
                else web.Response(status=fault[0], text="Unavailable")
            )
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        if method in SCOPES and SCOPES[method] not in self.scopes:
            return web.json_response({"ok": False, "error": "missing_scope", "needed": SCOPES[method]})
        if self._too_fast(method, args):
            self.rejections.append((method, "ratelimited"))
            return self._limited(1)
        try:
            return web.json_response({"ok": True, **getattr(self, "_" + method.replace(".", "_"))(args)})
        except SlackError as error:
            if str(error) in ("invalid_blocks", "msg_too_long", "no_text", "invalid_arguments"):
                self.rejections.append((method, str(error)))
            return web.json_response({"ok": False, "error": str(error)})

    def _too_fast(self, method, args):
        if method == "chat.postMessage":  # One a second, with short bursts.
            return self.exceeds((method, args.get("channel")), 15, 10)
        return method in PER_MINUTE and self.exceeds(method, PER_MINUTE[method], 60)

    def _limited(self, seconds):
        body = {"ok": False, "error": "ratelimited"}
        return web.json_response(body, status=429, headers={"Retry-After": str(seconds)})

    def _chat_at(self, channel, thread=None) -> SlackChat:
        chat = next((chat for chat in self.chats if chat.channel == channel), None)
        if chat is None:
            raise SlackError("channel_not_found")
        if chat.gone == "removed":
            raise SlackError("not_in_channel")
        if thread is not None and (chat.gone or thread != chat.root):
            if not chat.gone:
                self.rejections.append(("thread", f"posted to {thread!r} and not {chat.root!r}"))
            raise SlackError("thread_not_found")
        return chat

    def _auth_test(self, args):
        team = {"team": "Home", "team_id": TEAM, "url": "https://home.slack.com/"}
        return {"user": "footnote", "user_id": BOT, "bot_id": "BBOT", **team}

    def _apps_connections_open(self, args):
        self._tickets.add(ticket := str(next(self.ids)))
        return {"url": f"{self.url.replace('http', 'ws')}/socket/{ticket}"}

    def _chat_postMessage(self, args):
        chat = self._chat_at(args.get("channel"), args.get("thread_ts", ""))
        text, links, buttons = slack_blocks.read(args, self.mentions)
        if args.get("unfurl_links") is not False or args.get("unfurl_media") is not False:
            self.unfurls += links
        message = chat.add(None, text, links=links, buttons=buttons, raw=args)
        echo = {"user": BOT, "bot_id": "BBOT", "text": args.get("text", ""), "ts": message.id}
        self._echo({"type": "message", "channel": chat.channel, **echo})
        return {"channel": chat.channel, "ts": message.id}

    def _echo(self, event):
        """The bot hears its own posts too."""
        if self.sockets:
            last = self._last
            self.emit_event(event)
            self._last = last

    def _chat_update(self, args):
        message = self._chat_at(args.get("channel")).find(args.get("ts"))
        if message is None:
            raise SlackError("message_not_found")
        if message.user:
            raise SlackError("cant_update_message")
        if len(args.get("text", "")) > 4000:
            raise SlackError("msg_too_long")
        message.rewrite(*slack_blocks.read(args, self.mentions))
        return {"ts": message.id}

    def _reactions_add(self, args):
        chat = self._chat_at(args["channel"])
        if not chat.find(args["timestamp"]):
            raise SlackError("message_not_found")
        chat.seen_at.append(time.monotonic())
        return {}

    def _users_info(self, args):
        user = args["user"]
        if not user.startswith("U"):
            raise SlackError("user_not_found")
        team = "TOTHER" if user == self.OUTSIDER else TEAM
        return {
            "user": {
                "id": user,
                "team_id": team,
                "is_restricted": user == self.STRANGER,
                "is_bot": user == BOT,
            }
        }

    def _conversations_info(self, args):
        chat = self._chat_at(args["channel"])
        return {"channel": {"id": chat.channel, "is_im": chat.private, "is_ext_shared": chat.shared}}

    def _conversations_members(self, args):
        members, limit = self._chat_at(args["channel"]).members, int(args.get("limit", 100))
        return {
            "members": members[:limit],
            "response_metadata": {"next_cursor": "more" * (len(members) > limit)},
        }

    def _conversations_replies(self, args):
        history = self._chat_at(args["channel"], args["ts"]).history[: int(args.get("limit", 1000))]
        return {
            "messages": [{"ts": m.id, "user": m.user or BOT, "text": m.raw.get("text", "")} for m in history]
        }

    def _files_info(self, args):
        if args["file"] not in self.shared_files:
            raise SlackError("file_not_found")
        return {"file": self.shared_files[args["file"]][0]}

    def _files_getUploadURLExternal(self, args):
        if not args.get("filename") or int(args.get("length", 0)) < 1:
            raise SlackError("invalid_arguments")
        key = f"F{next(self.ids)}"
        self._uploads[key] = [args["filename"], None]
        return {"file_id": key, "upload_url": f"{self.url}/upload/{key}"}

    async def _upload(self, request):
        self._uploads[request.match_info["id"]][1] = await request.read()
        return web.Response(text="OK")

    def _files_completeUploadExternal(self, args):
        chat, files = (
            self._chat_at(args.get("channel_id"), args.get("thread_ts", "")),
            json.loads(args["files"]),
        )
        for file in files:
            if file["id"] not in self._uploads:
                raise SlackError("file_not_found")
            chat.add(None, file=File(*self._uploads.pop(file["id"])))
        return {"files": files}

    async def _download(self, request):
        if self.sign_in_page or request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(
                text="<!DOCTYPE html><title>Sign in | Slack</title>", content_type="text/html"
            )
        info, content = self.shared_files[request.match_info["id"]]
        is_html = info["name"].endswith(".html")
        return web.Response(body=content, content_type="text/html" if is_html else "application/octet-stream")
