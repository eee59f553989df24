"""How well each sentence of a chunk answers a query, beyond what the chunk as a whole scores."""

from itertools import pairwise
from math import fsum
from operator import mul

from research_core.passages.page import Page

# A query term adds its rarity once, times the weight of the best place in which it stands.
OWN = 3.2
BEFORE = (2.0, 1.4, 0.8)
"""One, two and three sentences earlier: an answer tends to follow the naming of its subject."""
AFTER = (1.2, 0.8, 0.5)
HEADING = 1.8
PAIR = 0.15
"""Added for two terms that are side by side as in the query."""
_AROUND = (*reversed(AFTER), OWN, *BEFORE)


def score_sentences(
    page: Page, chunk: range, rarity: dict[str, float], pairs: set[tuple[str, str]]
) -> dict[int, float]:
    reach = len(BEFORE)
    headed = dict.fromkeys(rarity.keys() & page.sentences[chunk.start].section.terms, HEADING)
    weights = {n: headed.copy() for n in chunk}
    scores = dict.fromkeys(chunk, 0.0)
    for n in range(max(chunk.start - reach, 0), min(chunk.stop + reach, len(page.sentences))):
        terms = page.terms(n)
        if not (matched := rarity.keys() & terms):
            continue
        if n in chunk and len(matched) > 1:
            scores[n] = PAIR * fsum(rarity[a] + rarity[b] for a, b in pairs.intersection(pairwise(terms)))
        alone = page.sentences[n].kind == "row"
        for other, weight in [(n, OWN)] if alone else enumerate(_AROUND, n - reach):
            if (held := weights.get(other)) is not None:
                for term in matched:
                    if held.get(term, 0) < weight:
                        held[term] = weight
    return {
        n: scores[n] + fsum(map(mul, map(rarity.__getitem__, held), held.values()))
        for n, held in weights.items()
    }
