"""The bot's own sentences in one language, with everything put into them kept as plain text."""

from dataclasses import dataclass

from bots.conversation.commands import Command
from jobs.messages import Button
from research_core.brief import Limits
from research_core.catalogue import say, topic
from research_core.report.markdown import escape
from research_core.usage import Usage

_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Words:
    language: str

    def __call__(self, key: str, /, **values: object) -> str:
        """CommonMark."""
        return self.plain(key, **{name: escape(str(value)) for name, value in values.items()})

    def plain(self, key: str, /, **values: object) -> str:
        return say(self.language, f"chat.{key}", **values)

    def button(self, key: str, command: Command, *, primary: bool = False, **values: object) -> Button:
        return button(self.plain(f"button_{key}", **values), command, primary=primary)

    def playbook(self, name: str) -> str:
        """A team's own playbook goes by its name."""
        return str(topic(self.language, "chat").get(f"playbook_{name}", name))

    def time(self, seconds: float) -> str:
        if seconds < 100:
            return self.plain("seconds", n=max(1, round(seconds)))
        if seconds < 2 * 3600:
            return self.plain("minutes", n=round(seconds / 60))
        return self.plain("hours", n=round(seconds / 3600))

    def tokens(self, tokens: int) -> str:
        return self.plain("tokens", n=f"{tokens / 1000:,.0f}k" if tokens >= 1000 else tokens)

    def cost(self, usage: Usage, cap: Limits | None = None) -> str:
        """Money where the price is known, and otherwise tokens."""
        if usage.priced:
            spent, most = dollars(usage.usd), cap and cap.usd and dollars(cap.usd)
        else:
            spent, most = self.tokens(usage.tokens), cap and cap.tokens and self.tokens(cap.tokens)
        if most:
            return self.plain("spent_of", spent=spent, cap=most)
        return spent if usage.priced else self.plain("unpriced", amount=spent)

    def cap(self, limits: Limits, priced: bool) -> str:
        return dollars(limits.usd) if priced and limits.usd else self.tokens(limits.tokens or 0)


def button(label: str, command: Command, *, primary: bool = False) -> Button:
    return Button(label=clip(label, _LONGEST_LABEL), action=command.action, primary=primary)


def is_paid(usage: Usage) -> bool:
    return bool(usage.tokens or usage.usd)


def dollars(usd: float) -> str:
    return f"${usd:.3f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def clip(text: str, most: int) -> str:
    """On one line, and at most that long."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
