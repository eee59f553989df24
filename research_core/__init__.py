"""Footnote's research method as a library. `research()` is the way in."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from research_core.pipeline import research

__all__ = ["research"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that importing one small module does not import them all.
    if name == "research":
        from research_core.pipeline import research

        return research
    raise AttributeError(name)
