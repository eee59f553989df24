"""How long a text is, without a tokenizer: each server has its own, and none is worth loading."""

import math
import re

_CJK = r"\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_CJK_RUN = re.compile(f"[{_CJK}]+")
_WORD = re.compile(rf"[^\W{_CJK}][^\s{_CJK}]*")
_CHARACTERS_PER_WORD = 1.6


def _byte_weight(byte: int) -> int:
    """Twentieths of a token. A non-ASCII character is weighed by its first byte, which tells its script."""
    if byte < 0x80:
        character = chr(byte)
        if character.isalpha():
            return 4 if character.islower() else 8
        return 3 if character == " " else 14 if character.isdigit() else 12
    if byte < 0xC0:
        return 0
    if 0xD0 <= byte <= 0xD3:  # Cyrillic
        return 8
    return 16 if byte < 0xE0 else 20 if byte < 0xF0 else 50


_WEIGHTS = bytes(map(_byte_weight, range(256)))


def count_tokens(text: str) -> int:
    """A little more than today's common tokenizers count."""
    return math.ceil(sum(text.encode(errors="replace").translate(_WEIGHTS)) / 20)


def count_words(text: str) -> int:
    characters = sum(map(len, _CJK_RUN.findall(text)))
    return len(_WORD.findall(text)) + round(characters / _CHARACTERS_PER_WORD)
