"""Drawing messages above a prompt, without disturbing what is being typed."""

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.text import Text

from bots.output import WIDEST, inert
from jobs.messages import Button

_PROMPT, _BUSY = "› ", "… "
_SAVE_CURSOR, _RESTORE_CURSOR, _CLEAR_LINE, _CLEAR_BELOW = "\x1b7", "\x1b8", "\r\x1b[2K", "\x1b[J"


class Screen:
    def __init__(self, console: Console, interactive: bool) -> None:
        self._console = console
        self._live = interactive and console.is_terminal and not console.is_dumb_terminal
        self._last: tuple[str, int] | None = None
        """The id and height of the message right above the prompt."""
        self._passing = False
        """Whether that message is progress, which the next one takes the place of."""
        self._headlines: dict[str, str] = {}

    def message(self, text: str, buttons: list[Button], numbered: bool) -> RenderableType:
        body = Markdown(inert(text), hyperlinks=self._console.is_terminal)
        if not buttons:
            return body
        if not numbered:
            return Group(body, Text(" · ".join(inert(b.label).lower() for b in buttons), "dim"))
        rows = [
            Text.assemble((f"  {number}. ", "cyan"), (inert(button.label), "bold" if button.primary else ""))
            for number, button in enumerate(buttons, 1)
        ]
        return Group(body, *rows)

    def add(self, message_id: str, content: RenderableType, *, passing: bool = False) -> None:
        lines = self._lines(content)
        if self._live and self._last and self._passing:
            self._write(f"\r\x1b[{self._last[1]}A{_CLEAR_BELOW}")
        self._passing = passing
        self._write((_CLEAR_LINE if self._live else "") + "\n".join(lines) + "\n")
        self.prompt()
        self._last, self._headlines[message_id] = (message_id, len(lines)), lines[0]

    def replace(self, message_id: str, content: RenderableType) -> None:
        """In place where the message is still the last; otherwise anew, when its first line has changed."""
        lines = self._lines(content)
        if self._live and self._last == (message_id, len(lines)):
            rows = "".join(f"{_CLEAR_LINE}{line}\n" for line in lines)
            self._write(f"{_SAVE_CURSOR}\x1b[{len(lines)}A{rows}{_RESTORE_CURSOR}")
        elif self._live or self._headlines.get(message_id) != lines[0]:
            self.add(message_id, content, passing=True)

    def is_last(self, message_id: str) -> bool:
        return self._last is not None and self._last[0] == message_id

    def prompt(self) -> None:
        self._last = None
        if self._live:
            self._write(_CLEAR_LINE + _PROMPT)

    def busy(self) -> None:
        """Until the next message is drawn."""
        if self._live:
            self._write(_CLEAR_LINE + _BUSY)

    def _lines(self, content: RenderableType) -> list[str]:
        with self._console.capture() as captured:
            self._console.print(content, width=min(self._console.width, WIDEST))
        return [line.rstrip() for line in captured.get().split("\n")]

    def _write(self, text: str) -> None:
        self._console.file.write(text)
        self._console.file.flush()
