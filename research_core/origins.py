"""Which sources are independent of each other. Only different origins corroborate a claim."""

import ipaddress
from collections import Counter
from functools import cache
from itertools import chain
from urllib.parse import urlsplit
from zlib import crc32

from publicsuffixlist import PublicSuffixList

from research_core.passages.terms import raw_words
from research_core.sources.base import Document

SHINGLE_WORDS = 5
SHARED_TEXT = 0.5
"""The share of the shorter text that makes two texts one."""
SAMPLE = 8
"""One shingle in this many is kept for a long text; the same ones in every text."""
SHORT_WORDS = 1000


class _Shingles:
    """Which of the numbered texts have each shingle, so that a text meets only those it has some of."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self._texts: dict[int, tuple[int, ...]] = {}

    def add(self, shingles: frozenset[int], fewest: int) -> list[int]:
        """Returns the earlier texts that are one with this."""
        known = {shingle: self._texts[shingle] for shingle in self._texts.keys() & shingles}
        own = (len(self.sizes),)
        self._texts |= dict.fromkeys(shingles, own)
        self._texts |= {shingle: texts + own for shingle, texts in known.items()}
        self.sizes.append(len(shingles))
        return [
            n
            for n, shared in Counter(chain.from_iterable(known.values())).items()
            if (shorter := min(len(shingles), self.sizes[n])) >= fewest and shared > SHARED_TEXT * shorter
        ]


class Origins:
    """The same documents in the same order always get the same origins."""

    def __init__(self) -> None:
        self._origins: list[str] = []
        self._sampled, self._whole = _Shingles(), _Shingles()
        self._copied_works: dict[str, str] = {}

    def assign(self, document: Document) -> str:
        words = _words(document.text)
        sampled = _shingles(words, SAMPLE)
        whole = _shingles(words, 1) if len(words) < SHORT_WORDS else frozenset()
        work = document.work_id.lower() if document.work_id else None
        origin = self._copied_works.get(work or "") or work or _site(document.url)
        # Two short texts are compared in whole, and any others by their samples.
        copied = [n for n in self._sampled.add(sampled, fewest=5) if not (whole and self._whole.sizes[n])]
        if copied := copied + self._whole.add(whole, fewest=1):
            origin = self._origins[min(copied)]
        if work:
            self._copied_works.setdefault(work, origin)
        self._origins.append(origin)
        return origin


def _words(text: str) -> list[bytes]:
    words = raw_words(text)
    if len(text) > 20 * len(words):  # A script written without spaces.
        return [character.encode() for character in text if character.isalnum()]
    return words


def _shingles(words: list[bytes], sample: int) -> frozenset[int]:
    hashes = list(map(crc32, words))
    runs = zip(*(hashes[shift:] for shift in range(SHINGLE_WORDS)), strict=False)
    # Unlike that of a string, the hash of a tuple of integers is the same in every process.
    return frozenset([shingle for shingle in map(hash, runs) if not shingle % sample])


def _site(url: str) -> str:
    """The registrable domain; a team's own document is an origin by itself."""
    if not url.startswith(("http://", "https://")):
        return url
    host = urlsplit(url).hostname or url
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return str(_suffixes().privatesuffix(host) or host)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
