"""Numbers written in words."""

import re
from collections.abc import Iterator
from fractions import Fraction

from research_core.figures.units import END, LETTER, START

_SMALL = [*range(20), *range(20, 100, 10)]
_ENGLISH = """
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
"""
_ENGLISH_ORDINALS = """
zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth
sixtieth seventieth eightieth ninetieth
"""
_GERMAN = """
null ein|eins|eine|einer|einem|einen|erste|ersten zwei|zweite|zweiten drei|dritte|dritten vier fünf sechs
sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig
dreißig vierzig fünfzig sechzig siebzig achtzig neunzig
"""
_RUSSIAN = """
ноль|нуль|нуля один|одна|одно|одного|одной|одну|одним|первый|первая|первое|первом
два|две|двух|двум|двумя|двое|второй|вторая|второе|втором
три|трёх|трех|трём|трем|тремя|трое|третий|третье|третьем четыре|четырёх|четырех|четырьмя|четверо пять шесть
семь восемь|восьми девять десять одиннадцать двенадцать тринадцать четырнадцать пятнадцать шестнадцать
семнадцать восемнадцать девятнадцать двадцать тридцать сорок|сорока пятьдесят|пятидесяти
шестьдесят|шестидесяти семьдесят|семидесяти восемьдесят|восьмидесяти девяносто|девяноста
"""
_RUSSIAN_HUNDREDS = """
сто|ста двести|двухсот триста|трёхсот|трехсот четыреста|четырёхсот|четырехсот пятьсот|пятисот
шестьсот|шестисот семьсот|семисот восемьсот|восьмисот девятьсот|девятисот
"""


def _table(words: str, values: list[int]) -> dict[str, Fraction]:
    pairs = zip(words.split(), values, strict=True)
    return {form: Fraction(value) for forms, value in pairs for form in forms.split("|")}


_VALUES = _table(_RUSSIAN, _SMALL)
_VALUES |= {word[:-1] + "и": value for word, value in _VALUES.items() if word.endswith("ь")}
_VALUES |= _table(_RUSSIAN_HUNDREDS, [*range(100, 1000, 100)])
for _words in (_ENGLISH, _ENGLISH_ORDINALS, _GERMAN):
    _VALUES |= _table(_words, _SMALL)
_VALUES |= _table(
    "single|once twice|double|doubled|doubles|both|pair|beide|beiden|doppelt|verdoppelt|вдвое|дважды|оба|обе"
    " thrice|triple|tripled|втрое|трижды quadrupled",
    [1, 2, 3, 4],
)
_VALUES |= dict.fromkeys(("полтора", "полторы", "полутора", "anderthalb", "eineinhalb"), Fraction(3, 2))
_VALUES |= dict.fromkeys(
    ("half", "halbe", "halben", "hälfte", "половина", "половину", "половины"), Fraction(1, 2)
)
_FACTORS = {
    form: int(value)
    for form, value in _table(
        "dozen|dutzend hundred|hundredth|hundert thousand|tausend|тысяча|тысячи|тысяч|тысячу "
        "million|millionen|миллион|миллиона|миллионов "
        "billion|milliarde|milliarden|миллиард|миллиарда|миллиардов "
        "trillion|billionen|триллион|триллиона|триллионов",
        [12, 100, 10**3, 10**6, 10**9, 10**12],
    ).items()
}
_GERMAN_PART = "|".join(sorted([*_table(_GERMAN, _SMALL), "hundert", "tausend"], key=len, reverse=True))
_GERMAN_COMPOUND = re.compile(f"(?:{_GERMAN_PART})(?:(?:und)?(?:{_GERMAN_PART})){{1,9}}")
_WORD = re.compile(f"{START}[{LETTER}]+{END}")
MULTIPLE = re.compile(
    "twice|thrice|(?:doubl|tripl|quadrupl)e[ds]?|(?:ver)?doppelt|вдвое|втрое|дважды|трижды", re.IGNORECASE
)
_ROMAN = re.compile(f"{START}(?=[IVX]{{2}})(X{{0,3}})(IX|IV|V?I{{0,3}}){END}")
_ROMAN_ONES = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_BETWEEN = re.compile(r"[ -]| and | an? ", re.IGNORECASE)

_CHINESE_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_CHINESE_FACTORS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_DIGIT = f"[{''.join(_CHINESE_DIGITS)}]"
CHINESE = f"(?:{_DIGIT}|[十百](?!分))(?:{_DIGIT}|[十百万亿]|千(?![米克瓦])){{0,20}}"
_CHINESE_NUMBER = re.compile(f"(?:{CHINESE}|十(?=分钟))(?:点{_DIGIT}{{1,9}}[万亿]{{0,2}})?|半")


def spelt_numbers(text: str) -> Iterator[tuple[int, int, Fraction]]:
    """The start, end and value of each."""
    for match in _CHINESE_NUMBER.finditer(text):
        yield match.start(), match.end(), chinese_value(match[0])
    run: list[str] = []
    start = end = 0
    for match in _WORD.finditer(text):
        if not (parts := _parts(match[0].lower())):
            continue
        if run and not (
            _BETWEEN.fullmatch(text, end, match.start()) and _continues(run, parts[0], text[end + 1])
        ):
            yield start, end, _value(run)
            run = []
        start, end = start if run else match.start(), match.end()
        run += parts
    if run:
        yield start, end, _value(run)


def roman_numbers(text: str) -> list[int]:
    """Up to 39. A single letter is more often a word or a name."""
    return [10 * len(tens) + _ROMAN_ONES.index(ones) for tens, ones in _ROMAN.findall(text) if tens or ones]


def _parts(word: str) -> list[str]:
    if word in _VALUES or word in _FACTORS:
        return [word]
    return re.findall(_GERMAN_PART, word) if _GERMAN_COMPOUND.fullmatch(word) else []


def _continues(run: list[str], word: str, joint: str) -> bool:
    """Both "twenty-one" and "a hundred and two" are one number; "one two" and "twenty and one" are not."""
    last = run[-1]
    if len(run) > 20 or word in _FACTORS:
        return len(run) <= 20 and last != word
    if last in _FACTORS:
        return _FACTORS[last] >= 100
    room = 100 if _VALUES[last] >= 100 else 10 if _VALUES[last] >= 20 and _VALUES[last] % 10 == 0 else 0
    return 1 <= _VALUES[word] < room and joint != "a"


def _value(words: list[str]) -> Fraction:
    total = current = Fraction(0)
    for word in words:
        if word in _VALUES:
            current += _VALUES[word]
        elif _FACTORS[word] < 1000:
            current = (current or Fraction(1)) * _FACTORS[word]
        else:
            total, current = total + (current or 1) * _FACTORS[word], Fraction(0)
    return total + current


def chinese_value(text: str) -> Fraction:
    if text == "半":
        return Fraction(1, 2)
    whole, point, decimals = text.partition("点")
    if point:
        digits = decimals.rstrip("万亿")
        value = chinese_value(whole) + chinese_value(digits) / Fraction(10) ** len(digits)
        return value * chinese_value("一" + decimals[len(digits) :])
    for factor in "亿万千百十":
        high, found, low = text.rpartition(factor)
        if found:
            size = _CHINESE_FACTORS[factor]
            # 三万五 is 35,000: a lone last digit takes the next place down.
            rest = chinese_value(low) * (size // 10 if low in _CHINESE_DIGITS else 1)
            return (chinese_value(high) or Fraction(1)) * size + rest
    return Fraction(int("0" + "".join(str(_CHINESE_DIGITS[digit]) for digit in text)))
