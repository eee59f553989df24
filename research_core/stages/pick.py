"""Choosing what an angle reads: which sources, and which of their sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from research_core.holdings import Holdings
from research_core.job import Job
from research_core.passages import Span, split_sentences, terms_of
from research_core.state import Angle
from research_core.tokens import count_tokens

CHUNKS_PER_READING = 6
Candidates = Mapping[str, list[str]]
"""By query: source ids, in the search engine's order if one gave them."""
Chosen = Sequence[tuple[str, str]]
"""Source ids that the model chose, each with its query."""


def pick(
    job: Job, holdings: Holdings, angle: Angle, candidates: Candidates, first: Chosen, tokens: int
) -> dict[str, list[Span]]:
    """Unread sentences by source, which then count as read."""
    picks: dict[str, list[Span]] = {}
    for name, query in _in_order(job, holdings, angle, candidates, first):
        if len(picks) == job.preset.sources_per_angle:
            break
        if name not in picks and (spans := _unread(job, holdings, angle, name, query, tokens)):
            picks[name] = spans
            holdings.read[name].update(spans)
    return picks


def _in_order(
    job: Job, holdings: Holdings, angle: Angle, candidates: Candidates, first: Chosen
) -> Iterator[tuple[str, str]]:
    """The team's own sources, then the model's choice. After those, the queries take turns."""
    ranked = [
        [(name, query) for name in _ranked(holdings, query, names, searched=not angle.held_first)]
        for query, names in candidates.items()
    ]
    turns = [each for each in chain(first, *zip_longest(*ranked)) if each]
    own = list({each[0]: each for each in turns if job.ledger.sources[each[0]].document.private}.values())
    return chain(own[: (job.preset.sources_per_angle + 1) // 2], turns)


def _ranked(holdings: Holdings, query: str, names: list[str], *, searched: bool) -> list[str]:
    """By reciprocal rank: how much of the page is on the subject, its title, and the search order."""
    wanted, sources = set(terms_of(query)), holdings.job.ledger.sources
    titles = {name: set(terms_of(sources[name].document.title)) for name in names}
    fit = {
        name: len(title & wanted) / len(title | wanted) for name, title in titles.items() if title & wanted
    }
    by_text = [name for name, _ in holdings.index.rank(query, names, CHUNKS_PER_READING)]
    scores: Counter[str] = Counter()
    for order in (by_text, sorted(fit, key=lambda name: -fit[name]), names if searched else []):
        scores.update({name: 1 / (2 + place) for place, name in enumerate(order)})
    return [name for name, _ in scores.most_common()]


def _unread(job: Job, holdings: Holdings, angle: Angle, name: str, query: str, tokens: int) -> list[Span]:
    text = job.ledger.sources[name].document.text
    if count_tokens(text[: tokens * 8]) <= tokens:
        return [span for span in split_sentences(text) if span not in holdings.read[name]]
    wanted = " ".join(dict.fromkeys([query, angle.title, *(lookup.query for lookup in angle.lookups)]))
    passages = holdings.index.select(wanted, tokens, [name], holdings.read)
    spans = {span for passage in passages for span in (passage.header, *passage.sentences) if span}
    if not spans and angle.sources:  # no word in common, as with a file in another language
        spans = set(split_sentences(text[:tokens])) - holdings.read[name]
    return sorted(spans)
