"""What a job will probably take, for the brief."""

from dataclasses import dataclass
from datetime import UTC, datetime

from research_core.brief import Brief, Limits
from research_core.budget import LimitSettings, limits_for
from research_core.model.server import ModelServer
from research_core.model.settings import Role
from research_core.presets import PRESETS, WRITING_TOKENS_PER_WORD

_ANSWER_TOKENS, _ANSWER_SECONDS = 8_000, 15
_DIGEST_SECONDS = 15
_BRIEF_MODE_SHARE = 0.8
_SHARES: dict[Role, tuple[float, float]] = {
    "fast": (0.5, 0.07),
    "main": (0.17, 0.05),
    "verifier": (0.18, 0.03),
}
"""Of a job's tokens: in and out."""


@dataclass(frozen=True)
class Estimate:
    seconds: int
    tokens: int
    usd: float | None
    """None when a model's price is unknown, and the token cap governs."""
    limits: Limits


def estimate(brief: Brief, server: ModelServer | None, settings: LimitSettings) -> Estimate:
    limits = limits_for(brief, settings)
    if server is None:
        return Estimate(_DIGEST_SECONDS, 0, 0.0, limits)
    tokens, seconds = _usual(brief, limits)
    usd = _price(server, tokens)
    affordable = min(1.0, (limits.tokens or tokens) / tokens, (limits.usd or usd) / usd if usd else 1.0)
    seconds = min(seconds, 60 * limits.minutes if limits.minutes else seconds)
    if limits.deadline:
        seconds = min(seconds, max(0, (limits.deadline - datetime.now(UTC)).total_seconds()))
    return Estimate(round(seconds), int(tokens * affordable), usd and usd * affordable, limits)


def _usual(brief: Brief, limits: Limits) -> tuple[float, float]:
    if brief.mode == "answer":
        return _ANSWER_TOKENS, _ANSWER_SECONDS
    preset = PRESETS[brief.preset]
    # About half of the work is collecting, which grows with the rounds.
    scale = (1 + (limits.rounds or preset.rounds) / preset.rounds) / 2
    if brief.mode == "brief":
        scale *= _BRIEF_MODE_SHARE
    elif brief.words:
        scale += (brief.words - preset.words) * WRITING_TOKENS_PER_WORD / preset.usual_tokens
    return preset.usual_tokens * scale, preset.usual_seconds * scale


def _price(server: ModelServer, tokens: float) -> float | None:
    # Priced a thousand tokens at a time: one call of the job's size would fall in a dearer tier.
    prices = [
        server.usd(round(1000 * read), round(1000 * wrote), role) for role, (read, wrote) in _SHARES.items()
    ]
    known = [price for price in prices if price is not None]
    return sum(known) * tokens / 1000 if len(known) == len(prices) else None
