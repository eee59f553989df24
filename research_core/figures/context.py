"""What the words round a number say about it."""

import re
from typing import Literal

from research_core.figures.units import END, START, Unit, units_at

Hedge = Literal["about", "over", "under"]
Convention = Literal["point", "comma", "either"]


def _words(spaced: str, chinese: str) -> str:
    return f"(?:{START}(?:{spaced.replace('*', '[a-zа-яёäöüß]*')}){END}|{chinese})"


def _just_before(words: str) -> re.Pattern[str]:
    return re.compile(rf"{words}(?: (?:an?|the|by|на|в|um)| ?[为了有达])? ?$", re.IGNORECASE)


_ABOUT = (
    r"about|around|roughly|approximately|approx\.?|some|circa|ca?\.|estimated(?: at)?|close to|nearly"
    r"|near|almost|etwa|rund|ungefähr|zirka|fast|nahezu|annähernd|около"
    r"|примерно|приблизительно|порядка|почти"
)
_OVER = (
    r"over|more than|above|at least|upwards of|exceed*|mehr als|über|mindestens|gut"
    r"|более(?: чем)?|больше|свыше"
)
_UNDER = r"under|(?:less|fewer) than|below|up to|weniger als|unter|knapp|менее(?: чем)?|меньше"
_HEDGES_BEFORE: dict[Hedge, re.Pattern[str]] = {
    "about": _just_before(_words(_ABOUT, "约|近|大概|[~≈]")),
    "over": _just_before(_words(_OVER, "超过?|逾|至少|[>≥]")),
    "under": _just_before(_words(_UNDER, "不到|不足|低于|少于|[<≤]")),
}
_HEDGES_AFTER: dict[Hedge, re.Pattern[str]] = {
    "about": re.compile(r" or so\b|.{0,2}(?:左右|上下)"),
    "over": re.compile(r"\+|-plus| or more\b|[多余]|.{0,2}以上"),
}
_ROSE = _words(
    "rose|risen|rises?|gr[eo]wn?|increas*|gained|climbed|jumped|surged|(?<=, )up|(?<=is )up|(?<=was )up"
    "|stieg*|gestiegen|wuchs*|anstieg|вырос*|возрос*|увелич*|повыс*",
    "增长|增加|上升|上涨|提高",
)
_FELL = _words(
    "fell|fall(?:s|en)?|drop(?:s|ped)?|decreas*|declin*|shr[aiu]nk|reduc*|plunged|slid|down|contract(?:ed|ion)"
    "|sank*|gesunken|fiel(?:en)?|rückgang|schrumpf*|сниз*|сниж*|упал*|сократ*|сокращ*|уменьш*|падени*",
    "下降|减少|下跌|降低|下滑|萎缩",
)
_TREND = re.compile(
    rf"(?:(?P<rose>{_ROSE})|{_FELL})"
    r"(?: (?:by|of|um|von|на|в|about|nearly|almost|over|some|etwa|rund|почти)|[了约近]){0,3} ?$",
    re.IGNORECASE,
)
_SHORTFALL = re.compile(
    _FELL
    + "|"
    + _words(
        "loss*|lost|deficit|below|negative|lower|less|fewer|cut|verlust*|defizit|unter|weniger|убыт*|дефицит*|ниже"
        "|мороз*|меньше",
        "亏损|赤字|零下|低",
    ),
    re.IGNORECASE,
)
_LEVEL = re.compile(
    rf"(?:{_FELL}(?: (?:to|auf|до)|[至到])|{_words('(?:less|lower) than|below|unter|ниже', '低于')}) ?$", re.I
)
"""Unlike "fell by 5", "fell to 5" says nothing of the sign."""
MINUS = re.compile(
    r"(?:(?:(?<![^\s(\[|=:,;~≈<>/\"'`“«\u3000-\u9fff])(?<![\d%] )[-–])|(?<!\d)−|"
    + _words("(?<!or )minus |negative |(?<!-)минус ", "负|零下")
    + ")$",
    re.IGNORECASE,
)
_PER = r" ?(?:/ ?|(?:per|an?|each|every|pro|im|в|за) |每)"
_PERIODS = [re.compile(_PER, re.IGNORECASE), re.compile(rf"{_PER}[^\W\d]+{_PER}", re.IGNORECASE)]
_ENGLISH = re.compile(
    r"\b(?:the|of|and|is|to|for|with|has|have|are|were|by|at|it|from)\b|[\u4e00-\u9fff]", re.I
)
_GERMAN = re.compile(
    r"\b(?:der|die|das|und|ist|mit|für|von|auf|eine?|wurden?|hat|bei|im|sind|den|etwa|rund)\b", re.I
)
_REACH, _SETTING = 40, 10


def convention(text: str) -> Convention:
    """Which mark is the decimal one, where a number such as 1.200 leaves it open."""
    english, german = len(_ENGLISH.findall(text)), len(_GERMAN.findall(text))
    return "point" if english > german else "comma" if german > english else "either"


def before(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    return pattern.search(text, max(0, start - _REACH), start)


def hedge(text: str, start: int, end: int) -> Hedge | None:
    found = [name for name, words in _HEDGES_BEFORE.items() if before(words, text, start)]
    found += [name for name, words in _HEDGES_AFTER.items() if words.match(text, end)]
    return found[0] if found else None


def trend(text: str, start: int) -> int:
    """1 after "rose by", -1 after "fell by", otherwise 0."""
    found = before(_TREND, text, start)
    return 0 if not found else 1 if found["rose"] else -1


def implies_minus(text: str, start: int, end: int) -> bool:
    """Whether a number without a sign may stand for a negative one: "a loss of 5", or (5) in accounts."""
    in_accounts = "|" in text and text[start - 1 : start] == "(" and text[end : end + 1] == ")"
    lead = _LEVEL.sub("", text[max(0, start - _REACH) : start])
    return in_accounts or _SHORTFALL.search(lead + text[start : end + _REACH // 2]) is not None


def setting(text: str, start: int, end: int) -> tuple[str, str]:
    """The characters on each side."""
    return text[max(0, start - _SETTING) : start], text[end : end + _SETTING]


def period(text: str, end: int) -> Unit | None:
    """The month in "$20 per user per month"."""
    for lead_in in _PERIODS:
        if joint := lead_in.match(text, end):
            rest = text[joint.end() : joint.end() + _REACH]
            units, _ = units_at(f"个{rest}" if rest.startswith("月") else rest, 0)
            if len(units) == 1 and units[0].dimension == "time":
                return units[0]
    return None
