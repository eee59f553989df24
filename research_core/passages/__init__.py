"""Cutting documents into sentences, and choosing the few that a question needs."""

from research_core.passages.index import Passage, PassageIndex
from research_core.passages.sentences import Span, split_sentences
from research_core.passages.terms import terms_of

__all__ = ["Passage", "PassageIndex", "Span", "split_sentences", "terms_of"]
