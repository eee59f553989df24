"""Ranks chunks coarsely, then the sentences of the best chunks finely, and packs those into a budget."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock

from research_core.passages.bm25 import Bm25
from research_core.passages.page import Page
from research_core.passages.scoring import score_sentences
from research_core.passages.sentences import Span
from research_core.passages.terms import terms_of
from research_core.tokens import count_tokens

SENTENCE_ID_TOKENS = 2
TOKENS_PER_CANDIDATE = 100
FEWEST_CANDIDATES = 30
LENGTH_COST = 0.00015
"""The share of its score that a sentence loses for each character."""
SHORT_PAGE = 1000
"""A page of fewer characters is one thought: its sentences are drawn toward the score of the best."""


@dataclass
class Passage:
    source: str
    heading: str
    sentences: list[Span]
    """Adjacent in the text."""
    header: Span | None
    """The header row, when the sentences are rows of a table."""
    score: float


class PassageIndex:
    def __init__(self, count: Callable[[str], float] = count_tokens) -> None:
        self._count = count
        self._places: dict[str, tuple[int, range]] = {}
        """By source: the number of its page, and those of its chunks."""
        self._chunks: list[tuple[Page, range]] = []
        self._chunk_search = Bm25()
        self._page_search = Bm25()
        self._lock = Lock()

    def add(self, source_id: str, title: str, text: str) -> None:
        """Safe to call from a thread. A source that is already held is left as it is."""
        page = Page(source_id, title, text)
        chunks, everything = [], terms_of(title)
        for chunk in page.chunks():
            first, last = page.sentences[chunk[0]], page.sentences[chunk[-1]]
            terms = terms_of(text[first.span.start : last.span.end])
            terms += terms_of(page.quote(first.header)) if first.header else []
            everything += terms
            chunks.append((chunk, [*terms, *first.section.terms]))
        with self._lock:
            if source_id in self._places:
                return
            start = len(self._chunks)
            self._places[source_id] = len(self._places), range(start, start + len(chunks))
            self._page_search.add(everything)
            for chunk, terms in chunks:
                self._chunks.append((page, chunk))
                self._chunk_search.add(terms)

    def rank(
        self, query: str, within: Collection[str] | None = None, depth: int = 1
    ) -> list[tuple[str, float]]:
        """The sources that match, best first, each scored by its `depth` best chunks."""
        scores: defaultdict[str, list[float]] = defaultdict(list)
        for score, page, _ in self._search(terms_of(query), within)[0]:
            scores[page.source].append(score)
        return sorted(((name, sum(each[:depth])) for name, each in scores.items()), key=lambda pair: -pair[1])

    def touches(self, query: str, within: Collection[str]) -> bool:
        """Whether `rank` would find anything."""
        allowed = set(within)
        with self._lock:
            found = self._chunk_search.matches(terms_of(query))
            return any(self._chunks[n][0].source in allowed for n in found)

    def select(
        self,
        query: str,
        tokens: int,
        within: Collection[str] | None = None,
        skip: Mapping[str, Collection[Span]] | None = None,
    ) -> list[Passage]:
        """Best first. Titles, headings, header rows and an id for each sentence all count as tokens."""
        terms = terms_of(query)
        chunks, rarity = self._search(terms, within)
        read = {name: set(spans) for name, spans in (skip or {}).items() if within is None or name in within}
        wanted = FEWEST_CANDIDATES + tokens // TOKENS_PER_CANDIDATE
        pairs = set(pairwise(terms))
        scored: list[tuple[float, Page, int]] = []
        for score, page, chunk in chunks:
            unread = [n for n in chunk if page.sentences[n].span not in read.get(page.source, ())]
            if unread:
                fine = score_sentences(page, chunk, rarity, pairs)
                weighed = _weighed(page, {n: score + fine[n] for n in unread})
                scored += [(value, page, n) for n, value in weighed.items()]
                if not (wanted := wanted - 1):
                    break
        scored.sort(key=lambda entry: -entry[0])
        return self._pack(scored, tokens, read)

    def _search(
        self, terms: list[str], within: Collection[str] | None
    ) -> tuple[Iterator[tuple[float, Page, range]], dict[str, float]]:
        """The matching chunks, best first, and the rarity of each term."""
        distinct = dict.fromkeys(terms)
        with self._lock:
            places = self._places
            allowed = {
                name: places[name] for name in (places if within is None else within) if name in places
            }
            if not allowed:
                return iter(()), {}
            # Only the stretch from the first of these pages to the last is scored.
            (first, opening), (last, closing) = min(allowed.values()), max(allowed.values())
            scores, rarity = self._chunk_search.search(distinct, range(opening.start, closing.stop))
            page_scores, _ = self._page_search.search(distinct, range(first, last + 1))
        bonus = {source: page_scores.get(n, 0) for source, (n, _) in allowed.items()}
        chunks = self._chunks
        totals = {
            n: score + bonus[source]
            for n, score in scores.items()
            if (source := chunks[n][0].source) in bonus
        }
        return ((totals[n], *chunks[n]) for n in sorted(totals, key=totals.__getitem__, reverse=True)), rarity

    def _pack(
        self, scored: list[tuple[float, Page, int]], tokens: float, read: Mapping[str, set[Span]]
    ) -> list[Passage]:
        taken: defaultdict[Page, dict[int, float]] = defaultdict(dict)
        misses = 0
        for score, page, number in scored:
            held = taken[page]
            if number in held:
                continue
            new = [
                n
                for n in page.with_context(number)
                if n not in held and page.sentences[n].span not in read.get(page.source, ())
            ]
            cost = 0 if held else self._count(page.title) + SENTENCE_ID_TOKENS
            for n in new:
                sentence = page.sentences[n]
                cost += self._count(page.quote(sentence.span)) + SENTENCE_ID_TOKENS
                follows = (n - 1 in held or n - 1 in new) and _together(page, n - 1)
                leads = n + 1 in held and _together(page, n)
                cost += (1 - follows - leads) * self._opening_cost(page, n)
            if cost <= tokens:
                tokens -= cost
                held.update(dict.fromkeys(new, score))
            elif (misses := misses + 1) > 20:
                break
        passages = [passage for page, held in taken.items() for passage in _passages(page, held)]
        return sorted(passages, key=lambda passage: -passage.score)

    def _opening_cost(self, page: Page, number: int) -> float:
        sentence = page.sentences[number]
        header = self._count(page.quote(sentence.header)) if sentence.header else 0
        return self._count(sentence.section.heading) + header + 1


def _weighed(page: Page, scores: dict[int, float]) -> dict[int, float]:
    if len(page.text) < SHORT_PAGE:
        best = max(scores.values())
        scores = {n: (score + 2 * best) / 3 for n, score in scores.items()}
    spans = {n: page.sentences[n].span for n in scores}
    return {n: scores[n] * (1 - LENGTH_COST * (end - start)) for n, (start, end) in spans.items()}


def _together(page: Page, number: int) -> bool:
    """Whether this sentence and the next can be in one passage."""
    one, other = page.sentences[number : number + 2]
    apart = "code" in (one.kind, other.kind)
    return one.section is other.section and one.header == other.header and not apart


def _passages(page: Page, held: dict[int, float]) -> list[Passage]:
    passages: list[Passage] = []
    for number in sorted(held):
        sentence = page.sentences[number]
        if number - 1 not in held or not _together(page, number - 1):
            passages.append(Passage(page.source, sentence.section.heading, [], sentence.header, 0))
        passages[-1].sentences.append(sentence.span)
        passages[-1].score = max(passages[-1].score, held[number])
    return passages
