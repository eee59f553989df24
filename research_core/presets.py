"""How much work each preset does."""

from dataclasses import dataclass

from research_core.brief import PresetName
from research_core.ledger import Importance

# What a checked report usually takes, from outline to review.
WRITING_TOKENS, WRITING_TOKENS_PER_WORD = 9000, 22


@dataclass(frozen=True)
class Preset:
    angles: tuple[int, int]
    rounds: int
    sources_per_angle: int
    pages_per_query: int
    """Fetching more pages than are read costs no tokens, and gives better passages."""
    restates_all: bool
    """Otherwise the reader restates only central facts, and just points at the others."""
    corroborated: tuple[Importance, ...]
    most_corroborated: int | None
    looks: int
    """Independent corroborations of each claim."""
    words: int
    tokens: int
    usual_tokens: int
    usual_seconds: int


PRESETS: dict[PresetName, Preset] = {
    "quick": Preset((2, 3), 1, 3, 6, False, ("central",), 8, 1, 500, 80_000, 45_000, 40),
    "standard": Preset((3, 5), 2, 4, 6, True, ("central",), None, 1, 1_500, 300_000, 140_000, 90),
    "deep": Preset((5, 6), 3, 6, 7, True, ("central", "supporting"), None, 2, 3_500, 800_000, 400_000, 180),
}
