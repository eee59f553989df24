"""BM25 over numbered texts that are added and never removed."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log

K1 = 1.2
B = 0.75


class Bm25:
    def __init__(self) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._rarity: dict[str, float] = {}
        """Of the terms searched for since the last text was added."""
        self._lengths: list[int] = []
        self._total = 0

    def add(self, terms: list[str]) -> None:
        number, postings = len(self._lengths), self._postings
        for term in terms:
            postings[term].append(number)
        self._rarity.clear()
        self._lengths.append(len(terms))
        self._total += len(terms)

    def matches(self, terms: Iterable[str]) -> Iterator[int]:
        """The texts that have any of the terms, some more than once."""
        return (number for term in terms for number in self._postings.get(term, ()))

    def search(self, terms: Iterable[str], among: range) -> tuple[dict[int, float], dict[str, float]]:
        """The score of each of those texts that matches, and the rarity of each term that occurs."""
        scores: defaultdict[int, float] = defaultdict(float)
        rarity = {}
        lengths = self._lengths
        base, slope = K1 * (1 - B), K1 * B * len(lengths) / max(self._total, 1)
        for term in terms:
            if postings := self._postings.get(term):
                if term not in self._rarity:
                    texts = len(set(postings))
                    self._rarity[term] = log(1 + (len(lengths) - texts + 0.5) / (texts + 0.5))
                rarity[term] = self._rarity[term]
                weight = rarity[term] * (K1 + 1)
                wanted = postings[bisect_left(postings, among.start) : bisect_left(postings, among.stop)]
                for number, count in Counter(wanted).items():
                    scores[number] += weight * count / (count + base + slope * lengths[number])
        return scores, rarity
