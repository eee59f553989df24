"""BM25 over numbered texts that are added and never removed."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import log

K1 = 1.2
B = 0.75

_Scored = tuple[float, Sequence[int], Sequence[float]]
"""A term's rarity, the texts that have it, and what it adds to the score of each."""


class Bm25:
    def __init__(self) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._scored: dict[tuple[str, range], _Scored] = {}
        """Since the last text was added. The commonest terms cost the most, and recur the most."""
        self._lengths: list[int] = []
        self._total = 0

    def add(self, terms: list[str]) -> None:
        number, postings = len(self._lengths), self._postings
        for term in terms:
            postings[term].append(number)
        self._scored.clear()
        self._lengths.append(len(terms))
        self._total += len(terms)

    def matches(self, terms: Iterable[str]) -> Iterator[int]:
        """The texts that have any of the terms, some more than once."""
        return (number for term in terms for number in self._postings.get(term, ()))

    def search(self, terms: Iterable[str], among: range) -> tuple[dict[int, float], dict[str, float]]:
        """The score of each of those texts that matches, and the rarity of each term that occurs."""
        scores: defaultdict[int, float] = defaultdict(float)
        rarity = {}
        for term in terms:
            if term in self._postings:
                if (term, among) not in self._scored:
                    self._scored[term, among] = self._score(term, among)
                rarity[term], numbers, gains = self._scored[term, among]
                for number, gain in zip(numbers, gains, strict=True):
                    scores[number] += gain
        return scores, rarity

    def _score(self, term: str, among: range) -> _Scored:
        postings, lengths = self._postings[term], self._lengths
        texts = len(set(postings))
        rarity = log(1 + (len(lengths) - texts + 0.5) / (texts + 0.5))
        weight, base, slope = rarity * (K1 + 1), K1 * (1 - B), K1 * B * len(lengths) / self._total
        counts = Counter(postings[bisect_left(postings, among.start) : bisect_left(postings, among.stop)])
        gains = [weight * count / (count + base + slope * lengths[n]) for n, count in counts.items()]
        return rarity, array("I", counts), array("d", gains)
