"""Money, time and briefs as people read them, on the console's pages and in the command's tables."""

from datetime import UTC, datetime

from bots.conversation.words import dollars
from research_core.brief import Brief
from research_core.usage import Spend, Usage


def state_name(state: str) -> str:
    return "waiting" if state == "waiting_on_user" else state


def cost(usage: Usage) -> str:
    """Money where the price is known, and otherwise tokens."""
    return dollars(usage.usd) if usage.priced else f"{usage.tokens:,} tokens"


def line_cost(line: Spend, usage: Usage) -> str:
    """An unknown price is not shown as nothing to pay."""
    return dollars(line.usd) if line.usd or usage.priced else "–"


def dearest_first(usage: Usage) -> list[Spend]:
    return sorted(usage.lines, key=lambda line: (-line.usd, -line.tokens_in - line.tokens_out, line.stage))


def brief_facts(brief: Brief) -> list[tuple[str, str]]:
    """Each part of a brief that is set."""
    shape = [brief.preset, brief.mode, brief.words and f"{brief.words:,} words", brief.format, brief.language]
    limits = brief.limits.model_dump(exclude_none=True)
    allowed = {
        "paid data": brief.allow_paid_sources,
        "a wider scope": brief.allow_wider_scope,
        "public searches based on private documents": brief.allow_private_queries,
    }
    facts = {
        "Question": brief.question,
        "Purpose": brief.purpose,
        "Criteria": "\n".join(brief.criteria),
        "Angles": "\n".join(brief.angles),
        "Scope": brief.scope,
        "Cutoff": str(brief.cutoff or ""),
        "Output": " · ".join(str(part) for part in shape if part),
        "Style": brief.style,
        "Playbooks": ", ".join(brief.playbooks),
        "Material": "\n".join([*brief.docs, *(item.name or item.url or "text" for item in brief.materials)]),
        "Limits": ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in limits.items()),
        "Allowed": ", ".join(name for name, given in allowed.items() if given),
    }
    return [(name, value) for name, value in facts.items() if value]


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 48 * 60:
        return f"{round(seconds / 86_400)} days"
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min".removesuffix(" 0 min")
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def ago(moment: datetime) -> str:
    """Relative within a week either way, and otherwise the date."""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if abs(seconds) >= 7 * 86_400:
        return f"{moment.astimezone(UTC):%Y-%m-%d}"
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if abs(seconds) >= size:
            count = round(abs(seconds) / size)
            return f"{count} {unit} ago" if seconds > 0 else f"in {count} {unit}"
    return "just now"
