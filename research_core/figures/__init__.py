"""The by-code check that a sentence's figures and dates are in its evidence."""

from research_core.figures.compare import missing_figures, sole_value

__all__ = ["missing_figures", "sole_value"]
