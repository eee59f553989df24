"""BM25 over numbered texts that are added and never removed."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log

K1 = 1.2
B = 0.75


class Bm25:
    def __init__(self) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._lengths: list[int] = []
        self._total = 0

    def add(self, terms: list[str]) -> None:
        number, postings = len(self._lengths), self._postings
        for term in terms:
            postings[term].append(number)
        self._lengths.append(len(terms))
        self._total += len(terms)

    def search(self, terms: Iterable[str]) -> tuple[dict[int, float], dict[str, float]]:
        """The score of each text that matches, and the rarity of each term that occurs."""
        scores: defaultdict[int, float] = defaultdict(float)
        rarity = {}
        lengths = self._lengths
        base, slope = K1 * (1 - B), K1 * B * len(lengths) / max(self._total, 1)
        for term in terms:
            if counts := Counter(self._postings.get(term, ())):
                rarity[term] = log(1 + (len(lengths) - len(counts) + 0.5) / (len(counts) + 0.5))
                weight = rarity[term] * (K1 + 1)
                for number, count in counts.items():
                    scores[number] += weight * count / (count + base + slope * lengths[number])
        return scores, rarity
