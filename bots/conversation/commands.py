"""Commands, whether typed as words in any of the catalogue's languages, sent with a slash, or tapped."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from research_core.catalogue import LANGUAGES, topic

_TAKE_A_JOB = {"status", "stop", "wrap_up", "retry", "digest", "export", "delete", "unwatch", "review"}
_ASSENT = {"yes", "go"}
_TAKE_TEXT = {"research", "deeper"}
_CHOICES = {"format": "formats", "watch": "periods"}
_PUNCTUATION = " .,!?:;。、"
_LONGEST_COMMAND = 120


@dataclass(frozen=True)
class Command:
    name: str
    argument: str = ""
    job: str = ""
    """A job's id or name, or the id of whatever else a button belongs to."""
    tentative: bool = False
    """A command only if `job` names one: "stop using blogs" is a correction."""

    @property
    def action(self) -> str:
        return f"{self.name}:{self.job}:{self.argument}"

    @property
    def urgent(self) -> bool:
        return self.name in ("stop", "status") and not self.tentative


def from_action(action: str) -> Command:
    name, _, rest = action.partition(":")
    job, _, argument = rest.partition(":")
    return Command(name, argument, job)


def parse(text: str) -> Command | None:
    """None for an ordinary message. A slash makes a known command of it, whatever follows."""
    text = text.strip()
    if slashed := re.match(r"/([^\W\d]+)(?:@\w+)?(?=\s|$)", text):
        name = "help" if slashed[1] == "start" else slashed[1]  # Telegram's first message.
        text = name.replace("_", " ") + text[slashed.end() :]
    for pattern, name in _phrases():
        if (found := pattern.match(text)) and (
            command := _complete(name, text[found.end() :], bool(slashed))
        ):
            return command
    if slashed and " " not in text:  # But "/tmp is full, why?" is a question.
        return Command("help")
    return _verb_last(text)


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def is_mild(text: str) -> bool:
    return fold(text) in _choices("mild")


def _complete(name: str, rest: str, slashed: bool) -> Command | None:
    if name in _TAKE_TEXT:
        # "Research shows that…" and "deeper wells cost more" are not commands.
        if name == "research" and not slashed:
            return None
        return Command(name, rest.lstrip(" \n:,：，"), tentative=not slashed)
    if len(rest) > _LONGEST_COMMAND and not slashed:
        return None
    rest = fold(rest[:_LONGEST_COMMAND])
    if name in _ASSENT and rest and (more := parse(rest)) and more.name in _ASSENT:
        return Command("go") if name == "go" else more  # "Looks good, go for it."
    if name in _TAKE_A_JOB:
        return Command(name, job=rest, tentative=bool(rest) and not slashed)
    if name == "source" and (found := re.fullmatch(r"[\[#]?([0-9]{1,6})\]?(?: (.+))?", rest)):
        return Command(name, found[1], found[2] or "", tentative=bool(found[2]) and not slashed)
    if name in _CHOICES and rest in _choices(_CHOICES[name]):
        return Command(name, _choices(_CHOICES[name])[rest])
    if (
        name in ("pair", "help")
        and re.fullmatch(r"[a-z0-9]{5}-?[a-z0-9]{5}", rest)
        and (slashed or "-" in rest)
    ):
        return Command("pair", rest)  # Telegram's deep links arrive as `/start CODE`.
    if name == "pair":
        return Command(name, rest) if slashed else None
    return Command(name) if slashed or not rest else None


def _verb_last(text: str) -> Command | None:
    """Chinese puts the period before the verb, and a format may be named alone."""
    if len(text) > _LONGEST_COMMAND:
        return None
    text = fold(text)
    if text in _choices("formats"):
        return Command("format", _choices("formats")[text])
    for word, period in _choices("periods").items():
        if text.startswith(word) and text.removeprefix(word).strip() in _words("watch"):
            return Command("watch", period)
    return None


def fold(text: str) -> str:
    """The form in which typed words are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip(_PUNCTUATION)


def _words(name: str) -> list[str]:
    return [word for language in LANGUAGES for word in topic(language, "commands")[name]]


@cache
def _phrases() -> list[tuple[re.Pattern[str], str]]:
    """Longest first, so that "stop asking" is not taken for "stop"."""
    names = [name for name, words in topic("en", "commands").items() if isinstance(words, list)]
    phrases = sorted(((word, name) for name in names for word in _words(name)), key=lambda p: -len(p[0]))
    return [(re.compile(_pattern(word), re.IGNORECASE), name) for word, name in phrases]


def _pattern(word: str) -> str:
    unspaced = "\u4e00" <= word[-1] <= "\u9fff"
    return r"\s+".join(map(re.escape, word.split())) + ("" if unspaced else r"(?![\w-])")


@cache
def _choices(table: str) -> dict[str, str]:
    tables = [topic(language, "commands")[table] for language in LANGUAGES]
    return {word: choice for entries in tables for choice, words in entries.items() for word in words}
