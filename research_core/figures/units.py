"""Units, currencies and magnitudes as English, Chinese, Russian and German spell them."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

LETTER = "A-Za-zÀ-ÖØ-öø-ɏЀ-ӿµμ"
"""Of scripts that put spaces between words."""
_ANY_LETTER = f"(?-i:[{LETTER}])"  # It has both cases already, and folding them is slow to compile.
START, END = f"(?<!{_ANY_LETTER})", f"(?<!{_ANY_LETTER}(?={_ANY_LETTER}))"
"""After no letter; anywhere but between two letters."""


@dataclass(frozen=True, eq=False)
class Unit:
    dimension: str
    size: Fraction
    spellings: str

    @property
    def kind(self) -> str:
        return "money" if self.dimension.isupper() else self.dimension


# Dimension, size, spellings. `~` is any ending, and `(?-i:…)` keeps case. Currencies are in capitals.
_TABLE = r"""
share 1 (?:wt|vol)?%|per[ -]?cent|pct|prozent~|процент~|pour cent|por ciento
share 1/10 ‰|per mille|promille|промилле
points 1 (?:percentage|percent|%)[ -]points?|pp|p\.p\.|prozentpunkt~|процентн~ пункт~|п\. ?п\.|个?百分点
points 1/100 basis points?|(?-i:bps?)|basispunkt~|базисн~ пункт~|个?基点
USD 1 \$|US ?\$|USD|(?:U\.?S\.?[ -])?dollars?|dólares|долл~\.?(?: США)?|美元|美金|ドル
USD 1/100 ¢|cents?|цент(?:а|ов)?|美分
EUR 1 €|EUR|euros?|евро|欧元
EUR 1/100 (?:euro ?)?cents?|欧分
GBP 1 £|GBP|(?:british )?pounds?(?: sterling)?|pfund|фунт~(?: стерлингов)?|英镑
CNY 1 ¥|CN¥|CNY|RMB|yuan|renminbi|юан~|元人民币|人民币|元|块钱
JPY 1 ¥|JP¥|JPY|yen|[ий]ен[аы]?|日元|円
RUB 1 ₽|RUB|ro?ubles?|rubel|руб(?:л~|\.)?|卢布
INR 1 ₹|INR|Rs\.?|rupees?|rupien|рупи[ийя]|卢比
CHF 1 CHF|(?:swiss )?francs?|franken|франк(?:а|ов)?|瑞士法郎
CAD 1 CA?\$|CAD|canadian dollars?|加元
AUD 1 AU?\$|AUD|australian dollars?|澳元
HKD 1 HK\$|HKD|hong kong dollars?|港元|港币
KRW 1 ₩|KRW|韩元
time 1e-9 ns|nanose[ck]~|нс|наносекунд~|纳秒
time 1e-6 [µμ]s|mi[ck]rose[ck]~|мкс|микросекунд~|微秒
time 1e-3 ms|msecs?|millise[ck]~|мс|миллисекунд~|毫秒
time 1 (?-i:s)|secs?|seconds?|sek|sekunden?|сек|секунд~|秒钟?
time 60 (?-i:m)|mins?|minute[sn]?|мин|минут~|分钟
time 3600 (?-i:h)|hrs?|hours?|std|stunden?|ч|час(?:а|ов|ы|ах)?|个?小时
time 86400 days?|tag(?:e|en|es)?|день|дн(?:я|ей|и|ях)|сут(?:ки|ок)|天
time 604800 weeks?|wochen?|недел~|周|个?星期
time 2629800 months?|mo|monat(?:e|en|s)?|мес|месяц~|个月
time 31557600 years?|yrs?|jahr(?:e|en|es)?|год(?:а|у)?|лет|年|岁|周年|周岁
time 315576000 decades?|jahrzehnt~|десятилети~
bytes 1 (?-i:B)|bytes?|байт~|个?字节
bytes 1e3 ki?b|k[ei][bl][io]bytes?|ки?б|к[би]?байт|килобайт~|千字节
bytes 1e6 (?-i:Mi?B|mb)|me[gb][ai]bytes?|ми?б|мбайт|мегабайт~|兆字节
bytes 1e9 (?-i:Gi?B|gb)|gi[gb][ai]bytes?|ги?б|гбайт|гигабайт~|吉字节
bytes 1e12 ti?b|te[rb][ai]bytes?|ти?б|тбайт|терабайт~|太字节
bytes 1e15 pi?b|pe[tb][ai]bytes?|пб|петабайт~
bits 1 bits?|(?-i:bps)|бит~|位|比特
bits 1e3 kbits?|kbps|kilobits?|кбит
bits 1e6 (?-i:Mb)|mbits?|mbps|megabits?|мбит
bits 1e9 (?-i:Gb)|gbits?|gbps|gigabits?|гбит
length 1e-9 nm|nanomet[er]~|нм|нанометр~|纳米
length 1e-6 [µμ]m|microns?|mi[ck]romet[er]~|мкм|микрометр~|微米
length 1e-3 (?-i:mm)|millimet[er]~|мм|миллиметр~|毫米
length 1e-2 cm|[cz]entimet[er]~|см|сантиметр~|厘米
length 1 (?-i:m)|met(?:er|re)[sn]?|м|метр(?:а|ов|ах|ы)?|米
length 1e3 km|kilomet[er]~|км|километр~|公里|千米
length 0.0254 inch(?:es)?|zoll|дюйм~|英寸
length 0.3048 ft|feet|foot|fuß|фут(?:а|ов)?|英尺
length 0.9144 yd|yards?|ярд(?:а|ов)?
length 1609.344 mi|miles?|meilen?|мил[ьияю]|英里
area 1 m[²2]|sq\.? ?m|square met[er]~|quadratmeter~|м[²2]|кв\. ?м|квадратн~ метр~|平方米
area 1e4 ha|he[ck]tar~|га|гектар~|公顷
area 1e6 (?:km|км)[²2]|sq\.? ?km|(?:square |quadrat)kilomet~|кв\. ?км|квадратн~ километр~|平方(?:公里|千米)
area 0.09290304 sq\.? ?ft|square[ -]f(?:ee|oo)t|平方英尺
area 4046.8564224 acres?|акр(?:а|ов)?|英亩
area 2589988.110336 sq\.? ?mi|square[ -]miles?|平方英里
speed 1 km/h|kmh|kph|kilomet~ (?:per|an|pro) (?:hour|stunde)|км/ч|километр~ в час|公里/小?时|公里每小时
speed 1.609344 mph|miles (?:per|an) hour|миль в час|英里/小?时|英里每小时
mass 1e-9 [µμ]g|mcg|mi[ck]rogram~|мкг|微克
mass 1e-6 mg|milligram~|мг|миллиграмм~|毫克
mass 1e-3 (?-i:g)|gram(?:s|m|mes?)?|г(?!\.)|грамм~|克
mass 1 kg|kilos?|kilogram~|кг|килограмм~|公斤|千克
mass 1e3 (?-i:t)|(?:metric )?ton(?:s|nes?|nen)?|т|тонн~|吨
mass 0.45359237 lbs?|pounds?|pfund|фунт~|磅
mass 0.028349523125 oz|ounces?|унци~|盎司
volume 1e-3 ml|millilit[er]~|мл|миллилитр~|毫升
volume 1 (?-i:L)|lit(?:er|re)[sn]?|л|литр~|升
volume 3.785411784 gal|gallon~|галлон~|加仑
power 1 (?-i:W)|watts?|вт|ватт~|瓦特?
power 1e3 kw|kilowatts?|квт|киловатт~|千瓦
power 1e6 (?-i:MW)|megawatts?|мвт|мегаватт~|兆瓦
power 1e9 gw|gigawatts?|гвт|гигаватт~|吉瓦
energy 1 wh|watt[ -]hours?|вт[·⋅ ]?ч|瓦时
energy 1e3 kwh|kilowatt[ -]?(?:hours?|stunden?)|квт[·⋅ -]?ч|киловатт-час~|千瓦时
energy 1e6 mwh|megawatt[ -]?(?:hours?|stunden?)|мвт[·⋅ -]?ч|兆瓦时
energy 1e9 gwh|gigawatt[ -]?(?:hours?|stunden?)|гвт[·⋅ -]?ч|吉瓦时
energy 1e12 twh|terawatt[ -]?(?:hours?|stunden?)|твт[·⋅ -]?ч|太瓦时
frequency 1 hz|hertz|гц|герц|赫兹
frequency 1e3 khz|kilohertz|кгц|千赫兹?
frequency 1e6 mhz|megahertz|мгц|兆赫兹?
frequency 1e9 ghz|gigahertz|ггц|吉赫兹?
celsius 1 [°º] ?[CС]|℃|(?:degrees? |grad )?celsius|degrees? C|градус~ (?:по )?цельси~|摄氏度
fahrenheit 1 [°º] ?F|℉|(?:degrees? |grad )?fahrenheit|degrees? F|градус~ (?:по )?фаренгейт~|华氏度
multiple 1 x|×|times|fold|fach~|mal|раза?|倍
"""
UNITS = [
    Unit(dimension, Fraction(size), spellings.replace("~", f"{_ANY_LETTER}*"))
    for dimension, size, spellings in (line.split(" ", 2) for line in _TABLE.strip().splitlines())
]
_ANY_UNIT = "|".join(unit.spellings for unit in UNITS)
PERCENT, TIMES = UNITS[0], UNITS[-1]
CLOCK = Unit("clock", Fraction(1), "")

SCALES = {
    10**2: "hundreds?|hundert|百",
    10**3: r"thousands?|tausend|tsd\.?|тысяч[аиу]?|тыс\.?|千(?![米克瓦字赫])",
    10**4: "[万萬]",
    10**5: "lakhs?|十万",
    10**6: r"millions?|millionen|mill(?:ones|ón)|mio\.?|ml?n|миллион[а-я]*|млн\.?|百万",
    10**7: "crores?|千万",
    10**8: "[亿億]",
    10**9: r"billions?|milliard(?:en?|s)?|mrd\.?|bl?n|миллиард[а-я]*|млрд\.?|十亿",
    10**10: "百亿",
    10**11: "千亿",
    10**12: r"trillions?|billionen|bio\.|tr?n|триллион[а-я]*|трлн\.?|万亿",
}
SCALE_LETTERS = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}


@cache
def spelling(spellings: str) -> re.Pattern[str]:
    return re.compile(f"(?:{spellings}){END}", re.IGNORECASE)


def units_at(text: str, start: int) -> tuple[list[Unit], int]:
    """Every unit that the longest spelling here can mean, as "pounds" has two, and where it ends."""
    if not spelling(_ANY_UNIT).match(text, start):
        return [], start
    found = [(unit, match.end()) for unit in UNITS if (match := spelling(unit.spellings).match(text, start))]
    end = max((end for _, end in found), default=start)
    return [unit for unit, own_end in found if own_end == end], end


def scale_at(text: str, start: int) -> tuple[int, int]:
    found = [
        (match.end(), scale)
        for scale, words in SCALES.items()
        if (match := spelling(words).match(text, start))
    ]
    end, scale = max(found, default=(start, 1))
    return scale, end


def mentions(text: str, spellings: str) -> bool:
    """Single letters do not count, as they are too common, except in brackets: "Time (s)"."""
    return any(
        len(match[0]) > 1
        or not re.match(f"[{LETTER}]", match[0])
        or text[match.start() - 1 : match.start()] == "("
        for match in spelling(f"{END}(?:{spellings})").finditer(text)
    )
