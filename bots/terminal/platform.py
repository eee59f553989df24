"""The conversation in a terminal: buttons are numbered choices, and files are saved in a folder."""

import asyncio
import os
import re
import secrets
import sys
from pathlib import Path
from typing import Protocol, runtime_checkable

from rich.console import Console
from rich.text import Text

from bots.conversation.commands import from_action, parse
from bots.conversation.platform import Listener, Platform
from bots.conversation.present import lines
from bots.conversation.words import Words
from bots.output import free_path, inert
from bots.terminal import keyboard
from bots.terminal.screen import Screen
from bots.terminal.seats import take_seat
from jobs.messages import Address, Attachment, Button, Incoming, Post
from research_core.catalogue import guess_language
from research_core.errors import FootnoteError, Unreadable

_WHILE_RUNNING = ("status", "stop", "wrap_up")
_ATTACH = re.compile(r"""/attach\s+(?:"([^"]+)"|'([^']+)'|(\S+))\s*(.*)""", re.DOTALL)


@runtime_checkable
class Settling(Protocol):
    async def settle(self, address: Address, *, jobs: bool) -> None: ...


class Terminal(Platform):
    """Its jobs carry its `name` as their runner, and go on when a terminal of that name is next opened."""

    def __init__(
        self,
        home: Path,
        console: Console | None = None,
        stdin: int | None = None,
        folder: Path = Path("footnote-reports"),
    ) -> None:
        self.name, self._seat = take_seat(home)
        self._stdin = sys.stdin.fileno() if stdin is None else stdin
        self._interactive = os.isatty(self._stdin)
        self._screen = Screen(console or Console(), self._interactive)
        self._folder = folder
        self._report = ""
        self.choices: list[Button] = []
        self._words = Words(os.environ.get("LANG", "")[:2])
        self.address = Address(platform=self.name, chat="local")

    async def listen(self, listener: Listener) -> None:
        """Returns when the input ends. A piped line waits its turn, as it would if someone were typing."""
        if self._interactive:
            self._show(self._words("terminal_greeting"))
        async for text in keyboard.messages(self._stdin, self._interactive):
            if text.lower() in ("exit", "quit", "/exit", "/quit"):
                break
            if not text:
                self._screen.prompt()
                continue
            if self._interactive and text.lower() == "/read":
                self._show(self._report or self._words("no_report"))
                continue
            command = parse(text)
            await self._take_turn(listener, jobs=not (command and command.name in _WHILE_RUNNING))
            if not self._interactive:
                self._screen.add("", Text(f"› {inert(text)}", "bold"))
            self._screen.prompt()
            await listener.receive(self.incoming(text))
        await self._take_turn(listener, jobs=True)

    async def _take_turn(self, listener: Listener, *, jobs: bool) -> None:
        if not self._interactive and isinstance(listener, Settling):
            await listener.settle(self.address, jobs=jobs)

    def incoming(self, text: str) -> Incoming:
        message = Incoming(
            address=self.address,
            id=secrets.token_hex(8),
            user="local",
            text=text,
            private=True,
            addressed=True,
            language=self._words.language,
        )
        if choice := {str(n): button for n, button in enumerate(self.choices, 1)}.get(text):
            message.text, message.action = "", choice.action
        elif attach := _ATTACH.fullmatch(text):
            path = Path(attach[1] or attach[2] or attach[3]).expanduser()
            size = path.stat().st_size if path.is_file() else None
            message.text = attach[4]
            message.attachments = [Attachment(name=path.name, handle=str(path.absolute()), size=size)]
        return message

    def close(self) -> None:
        self._seat.close()

    async def show_seen(self, message: Incoming) -> None:
        self._screen.busy()

    async def send(self, to: Address, post: Post) -> str:
        message_id = secrets.token_hex(8)
        numbered = _is_a_choice(post)
        if numbered or post.expects_reply:
            self.choices = post.buttons
        self._words = Words(guess_language(post.text))
        content = self._screen.message(post.text, post.buttons, numbered)
        self._screen.add(message_id, content, passing=bool(post.buttons) and not numbered)
        return message_id

    async def edit(self, to: Address, message_id: str, post: Post) -> None:
        content = self._screen.message(post.text, post.buttons, numbered=False)
        # Only a running job's progress has buttons; its last state would come out below the report.
        if post.buttons or self._screen.is_last(message_id):
            self._screen.replace(message_id, content)

    async def upload(self, to: Address, name: str, content: bytes) -> None:
        path = await asyncio.to_thread(self._save, Path(name), content)
        saved = self._words("terminal_saved", path=path)
        if path.suffix == ".md":
            self._report = content.decode()
            if self._interactive:  # The whole report would push its summary off the screen.
                saved = lines(saved, self._words("terminal_read"))
            else:
                self._show(self._report)
        self._show(saved)

    def _show(self, text: str) -> None:
        self._screen.add("", self._screen.message(text, [], numbered=False))

    def _save(self, name: Path, content: bytes) -> Path:
        """Beside any file of the same name, never over it."""
        path = free_path(self._folder / name.name)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise FootnoteError(f"{path} cannot be written: {error.strerror}.") from None
        return path

    async def download(self, attachment: Attachment) -> bytes:
        if attachment.size is None:
            raise Unreadable(f"There is no file at {attachment.handle}.")
        try:
            return await asyncio.to_thread(Path(attachment.handle).read_bytes)
        except OSError as error:
            raise Unreadable(f"{attachment.name} cannot be read: {error.strerror}.") from None


def _is_a_choice(post: Post) -> bool:
    """The buttons of a progress message are shown as words, so that they take no question's numbers."""
    commands = [from_action(button.action) for button in post.buttons]
    return any(command.name not in _WHILE_RUNNING or command.argument for command in commands)
