"""How long a text is, without a tokenizer: each server has its own, and none is worth loading."""

import math
import re

_CJK = r"\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_CJK_RUN = re.compile(f"[{_CJK}]+")
_WORD = re.compile(rf"[^\W{_CJK}][^\s{_CJK}]*")
_CHARACTERS_PER_WORD = 1.6


def _byte_weight(byte: int) -> int:
    """Fortieths of a token. A non-ASCII character is weighed by its first byte, which tells its script."""
    if byte < 0x80:
        character = chr(byte)
        if character.isalpha():
            return 9 if character.islower() else 16
        return 8 if character == " " else 40 if character.isdigit() else 26
    if byte < 0xC0:
        return 0
    if 0xD0 <= byte <= 0xD3:  # Cyrillic
        return 18
    return 32 if byte < 0xE0 else 40 if byte < 0xF0 else 100


_WEIGHTS = bytes(map(_byte_weight, range(256)))


def count_tokens(text: str) -> int:
    """An estimate on the high side: about four letters, or one digit or Chinese character, to a token."""
    return math.ceil(sum(text.encode(errors="replace").translate(_WEIGHTS)) / 40)


def count_words(text: str) -> int:
    characters = sum(map(len, _CJK_RUN.findall(text)))
    return len(_WORD.findall(text)) + round(characters / _CHARACTERS_PER_WORD)
