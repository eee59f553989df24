"""Telegram's Bot API, with the real limits and errors. See `chat.py` for the driver."""

import asyncio
import json
import re
import time
from contextlib import suppress

import aiohttp
from aiohttp import web

from jobs.messages import Address
from tests.standins.chat import Chat, ChatStandIn, File, Message
from tests.standins.telegram_entities import TelegramError, read, require

TOKEN = "4242:stand-in-telegram-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Footnote", "username": "footnote_bot"}
POSTING = ("sendMessage", "sendDocument")


class TelegramChat(Chat):
    def __init__(self, service, private, user, chat_id, topic):
        super().__init__(service, private, user)
        self.id, self.topic = chat_id, topic
        self.old_id = None

    @property
    def address(self):
        return Address(platform="telegram", chat=str(self.id), thread=str(self.topic or ""))

    def add(self, user, text="", **fields) -> Message:
        message = Message(str(next(self.service.ids)), user, text, **fields)
        kind = "private" if self.private else "supergroup" if str(self.id).startswith("-100") else "group"
        message.raw = {
            "message_id": int(message.id),
            "date": int(time.time()),
            "chat": {"id": self.id, "type": kind},
            "from": self._person(user) if user else BOT,
            **({"message_thread_id": self.topic, "is_topic_message": True} if self.topic else {}),
        }
        self.history.append(message)
        return message

    async def say(self, text="", *, mention=False, user=None, reply_to=None, file=None, **extra):
        """`extra` adds fields of Telegram's own, such as `entities` or `media_group_id`."""
        message = self.add(user or self.user, text, file=file and File(*file))
        raw = message.raw
        if text or mention:
            raw["caption" if file else "text"] = self._encode(text, mention)
        if file:
            raw["document"] = self.service.share(message.file)
        if reply_to:
            raw["reply_to_message"] = {k: v for k, v in reply_to.raw.items() if k != "reply_to_message"}
            if not self.private:
                raw.setdefault("message_thread_id", int(reply_to.id))
        elif self.topic:
            created = {
                "message_id": self.topic,
                "forum_topic_created": {"name": "Topic", "icon_color": 7322096},
            }
            raw["reply_to_message"] = {"date": 1, "chat": raw["chat"], "from": BOT, **created}
        raw.update(extra)
        for_bot = self.private or text.startswith("/") or (reply_to and reply_to.user is None)
        if for_bot or not self.service.privacy_mode:
            self.service.emit(message=raw)
        return message

    async def edit(self, message, text, *, mention=False):
        changed = {"text": self._encode(text, mention), "edit_date": int(time.time())}
        self.service.emit(edited_message={**message.raw, **changed})

    async def press(self, message, action, user):
        query = {"id": str(next(self.service.ids)), "from": self._person(user), "chat_instance": "1"}
        self.service.unanswered_taps.add(query["id"])
        self.service.emit(callback_query={**query, "message": message.raw, "data": action})

    def migrate(self, announce=True):
        """Turn a basic group into a supergroup."""
        notice = self.add(self.user).raw
        self.old_id, self.id = self.id, int(f"-100{next(self.service.ids)}")
        if announce:
            self.service.emit(message={**notice, "migrate_to_chat_id": self.id})

    def _person(self, user):
        return {"id": int(user), "is_bot": False, "first_name": f"User {user}", "language_code": "en"}

    def _encode(self, text, mention):
        if mention and text.startswith("/"):
            return re.sub(r"^/\w+", rf"\g<0>@{BOT['username']}", text)
        return f"@{BOT['username']} {text}".strip() if mention else text


class TelegramStandIn(ChatStandIn):
    """With `webhook`, the base URL of the bot's web process, `env` asks for a webhook and not polling."""

    ALICE, BOB, STRANGER = "11", "12", "66"

    def __init__(self, speed=100, webhook: str | None = None):
        super().__init__(speed)
        self.webhook = webhook
        self.privacy_mode = False
        self.commands: dict[str, list[dict]] = {}
        self.unanswered_taps: set[str] = set()
        self.shared_files: dict[str, bytes] = {}
        self.registered: dict | None = None
        self._pending: list[dict] = []
        self._changed = asyncio.Event()
        self._poll = None

    async def __aenter__(self):
        await super().__aenter__()
        self.spawn(self._push_updates())
        return self

    @property
    def env(self):
        return {
            "TELEGRAM_BOT_TOKEN": TOKEN,
            "FOOTNOTE_TELEGRAM_API_URL": self.url,
            "FOOTNOTE_TELEGRAM_USERS": f"{self.ALICE},{self.BOB}",
            "FOOTNOTE_CHAT_SPEED": str(self.speed),
            **({"FOOTNOTE_PUBLIC_URL": self.webhook} if self.webhook else {}),
        }

    @property
    def unacknowledged(self):
        return self._pending

    def routes(self):
        return [
            web.post("/bot{token}/{method}", self._api),
            web.get("/file/bot{token}/{path:.*}", self._download),
        ]

    def chat(self, *, private=False, user=None, forum=True):
        """Without `forum`, a basic group."""
        user, number = user or self.ALICE, next(self.ids)
        chat_id = int(user) if private else int(f"-100{number}") if forum else -int(f"5{number}")
        if not any(chat.id == chat_id for chat in self.chats):
            self.chats.append(
                TelegramChat(self, private, user, chat_id, number if forum and not private else None)
            )
        return next(chat for chat in self.chats if chat.id == chat_id)

    def share(self, file: File) -> dict:
        key = f"file{next(self.ids)}"
        self.shared_files[key] = file.content
        return {"file_id": key, "file_unique_id": key, "file_name": file.name, "file_size": len(file.content)}

    # Updates

    def emit(self, **update):
        update = {**update, "update_id": next(self.ids)}
        self._pending.append(update)
        self.delivered.append(update)
        self._wake()

    async def redeliver(self):
        self.emit(**self.delivered[-1])

    def _wake(self):
        self._changed.set()
        self._changed = asyncio.Event()

    async def _push_updates(self):
        while True:
            if not (self.registered and self._pending):
                await self._changed.wait()
                continue
            headers = {"X-Telegram-Bot-Api-Secret-Token": self.registered.get("secret_token", "")}
            with suppress(aiohttp.ClientError):
                async with self.http.post(
                    self.registered["url"], json=self._pending[0], headers=headers
                ) as response:
                    if response.ok:
                        self._pending.pop(0)
                        continue
            await asyncio.sleep(0.2)

    async def _getUpdates(self, args):
        if self.registered:
            raise TelegramError("Conflict: can't use getUpdates method while webhook is active", 409)
        self._pending = [
            update for update in self._pending if update["update_id"] >= int(args.get("offset", 0))
        ]
        self._poll = mine = object()
        self._wake()
        with suppress(TimeoutError):
            async with asyncio.timeout(float(args.get("timeout", 0))):
                while not self._pending and self._poll is mine:
                    await self._changed.wait()
        if self._poll is not mine:
            raise TelegramError("Conflict: terminated by other getUpdates request", 409)
        return self._pending[:100]

    # Bot API

    async def _api(self, request):
        method, args = request.match_info["method"], dict(await request.post())
        self.requests.append((method, args))
        try:
            if fault := self.take_fault(method, method in POSTING):
                raise self._limited(fault[1]) if fault[0] == 429 else TelegramError("Bad Gateway", fault[0])
            if request.match_info["token"] != TOKEN:
                raise TelegramError("Unauthorized", 401)
            if method in (*POSTING, "editMessageText") and self._too_fast(args["chat_id"]):
                raise self._limited(1, broke_rule=True)
            return web.json_response({"ok": True, "result": await getattr(self, f"_{method}")(args)})
        except TelegramError as error:
            if error.broke_rule:
                self.rejections.append((method, error.description))
            body = {"ok": False, "error_code": error.status, "description": error.description}
            return web.json_response(
                body | ({"parameters": error.parameters} if error.parameters else {}), status=error.status
            )

    def _too_fast(self, chat):
        in_chat = self.exceeds(chat, 20, 60) if chat.startswith("-") else self.exceeds(chat, 15, 10)
        return in_chat or self.exceeds("all", 30, 1)

    def _limited(self, seconds, broke_rule=False):
        description = f"Too Many Requests: retry after {seconds}"
        return TelegramError(description, 429, broke_rule=broke_rule, retry_after=seconds)

    def _chat_at(self, args, posting=True) -> TelegramChat:
        chat = next((chat for chat in self.chats if int(args["chat_id"]) in (chat.id, chat.old_id)), None)
        if chat is None:
            raise TelegramError("chat not found")
        if int(args["chat_id"]) == chat.old_id:
            raise TelegramError("group chat was upgraded to a supergroup chat", migrate_to_chat_id=chat.id)
        if chat.gone == "removed":
            cause = "blocked by the user" if chat.private else "kicked from the supergroup chat"
            raise TelegramError(f"Forbidden: bot was {cause}", 403)
        if posting and (chat.gone or int(args.get("message_thread_id", 0)) != (chat.topic or 0)):
            raise TelegramError("message thread not found", broke_rule=not chat.gone)
        return chat

    def _read(self, args):
        text, links, buttons = read(args, self.mentions)
        if not json.loads(args.get("link_preview_options", "{}")).get("is_disabled"):
            self.unfurls += links
        return text, links, buttons

    async def _getMe(self, args):
        return {**BOT, "can_read_all_group_messages": not self.privacy_mode}

    async def _setWebhook(self, args):
        require(re.fullmatch(r"[\w-]{1,256}", args.get("secret_token", "x")), "secret token is invalid")
        self.registered = args
        self._wake()
        return True

    async def _deleteWebhook(self, args):
        self.registered = None
        return True

    async def _setMyCommands(self, args):
        commands = json.loads(args["commands"])
        for command in commands:
            require(re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]), "BOT_COMMAND_INVALID")
            require(1 <= len(command["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        self.commands[args.get("language_code", "")] = commands
        return True

    async def _sendMessage(self, args):
        chat = self._chat_at(args)
        text, links, buttons = self._read(args)
        message = chat.add(None, text, links=links, buttons=buttons)
        message.raw["text"] = text
        return message.raw

    async def _editMessageText(self, args):
        message = self._chat_at(args, posting=False).find(args["message_id"])
        if message is None:
            raise TelegramError("message to edit not found")
        if message.user:
            raise TelegramError("message can't be edited")
        content = self._read(args)
        if content == (message.text, message.links, message.buttons):
            raise TelegramError("message is not modified: specified new message content is exactly the same")
        message.rewrite(*content)
        return message.raw

    async def _sendDocument(self, args):
        chat, file = self._chat_at(args), File(args["document"].filename, args["document"].file.read())
        require(file.content, "file must be non-empty")
        require(len(file.content) <= 50 * 1024 * 1024, "Request Entity Too Large")
        return chat.add(None, file=file).raw

    async def _sendChatAction(self, args):
        self._chat_at(args).seen_at.append(time.monotonic())
        return True

    async def _answerCallbackQuery(self, args):
        if args["callback_query_id"] not in self.unanswered_taps:
            raise TelegramError("query is too old and response timeout expired or query ID is invalid")
        self.unanswered_taps.remove(args["callback_query_id"])
        return True

    async def _getFile(self, args):
        key = args["file_id"]
        if key not in self.shared_files:
            raise TelegramError("invalid file_id")
        if (size := len(self.shared_files[key])) > 20 * 1024 * 1024:
            raise TelegramError("file is too big")
        return {"file_id": key, "file_unique_id": key, "file_size": size, "file_path": f"documents/{key}"}

    async def _download(self, request):
        if request.match_info["token"] != TOKEN:
            raise web.HTTPNotFound
        return web.Response(body=self.shared_files[request.match_info["path"].removeprefix("documents/")])
