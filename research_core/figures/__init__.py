"""The by-code check that a sentence's figures and dates are in its evidence.

Its patterns are slow to compile and a job's first request needs none, so they are loaded on first use.
"""

from collections.abc import Sequence


def missing_figures(sentence: str, evidence: Sequence[str]) -> list[str]:
    from research_core.figures import compare

    return compare.missing_figures(sentence, evidence)


def sole_value(text: str) -> float | None:
    from research_core.figures import compare

    return compare.sole_value(text)
