"""Text as search terms: word stems, and character pairs for scripts written without spaces."""

import re
import string
import unicodedata
from itertools import chain
from operator import add

from Stemmer import Stemmer  # type: ignore[import-not-found]

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{_UNSPACED}]+")
# Indic vowel signs are part of a word, though not of `\w`.
_WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0dff]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_REMEMBERED_WORDS = 100_000

_STOP_WORDS = """
a about an and are as at be been being by can could did do does for from had has have how i if in into is it
its of on or s should so such than that the their them there these they this those to was we were what when
where which who whom whose why will with would you your
а в во для же и из или к как какая какие какой ли на о об от по при с со у что это
"""


class _Terms(dict[bytes, tuple[str, ...]]):
    """Each distinct word is analysed once, so that whole pages cost little more than a split."""

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        found = self._analyse(word)
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        if len(word) < 40:
            self[word] = found
        return found

    @staticmethod
    def _analyse(word: bytes) -> tuple[str, ...]:
        if word.isalnum():
            return () if word.decode() in _STOP else (_stem(word.decode()),)
        text = unicodedata.normalize("NFKC", word.decode(errors="replace")).casefold()
        found: list[str] = []
        for run in _RUN.findall(text):
            found.extend(map(add, run, run[1:]) if len(run) > 1 else run)
        for part in _WORD.findall(_RUN.sub(" ", text)):
            if part not in _STOP:
                found.append(_stem(part))
        return tuple(found)


_STOP = frozenset(_STOP_WORDS.split())
_TERMS = _Terms()


def _stem(word: str) -> str:
    # A stemmer cannot be shared between threads, and costs almost nothing to make.
    if "а" <= word[0] <= "я":
        return str(Stemmer("russian", 0).stemWord(word))
    if not word.isascii():
        word = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return str(Stemmer("english", 0).stemWord(word))


def raw_words(text: str) -> list[bytes]:
    """Quick because only ASCII is lowered, and only ASCII punctuation parts words."""
    return text.encode(errors="replace").lower().translate(_PUNCTUATION).split()


def terms_of(text: str) -> list[str]:
    return list(chain.from_iterable(map(_TERMS.__getitem__, raw_words(text))))
