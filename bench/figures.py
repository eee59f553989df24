"""How many corrupted figures the by-code check catches, and how many honest sentences it rejects.

python -m bench.figures DATA, where DATA holds articles/gold.jsonl and the claims of wice/ and expertqa/.
--pages takes the sentences from the corpus of multihop/ or covidqa/, or from the pages that wice/ cites.

Each real sentence cites itself, and with --neighbours the sentences round it too. The corruptions are made by
plain patterns that share nothing with the checker. They are not screened: a changed number may be one that
the evidence also has, and a changed citation, always to a sentence with numbers, may have the same figures.
No check of figures can tell such a citation: it counts in `caught`, but not in `caught_of_the_rest`.
"""

import argparse
import calendar
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.rows import rows_of
from research_core.figures import missing_figures
from research_core.passages import split_sentences

NUMBER = r"(?<![\w.,:/-])\d+(?:[.,]\d+)*"
MONTHS = list(calendar.month_name[1:])
FAMILIES = [
    ["thousand", "million", "billion", "trillion"],
    ["seconds", "minutes", "hours", "days", "weeks", "months", "years"],
    ["km", "miles", "meters", "feet", "inches"],
    ["KB", "MB", "GB", "TB"],
    ["kg", "tons", "grams"],
    ["percent", "percentage points"],
]
CURRENCIES = ["$", "€", "£"]
Change = Callable[[str, random.Random], str | None]
Trial = tuple[str, bool, str, list[str]]
"""Kind, whether it should be rejected, sentence and evidence."""


def change_one(pattern: str, new: Callable[[str, random.Random], str]) -> Change:
    def change(sentence: str, dice: random.Random) -> str | None:
        if not (matches := list(re.finditer(pattern, sentence))):
            return None
        match = dice.choice(matches)
        return sentence[: match.start()] + new(match[0], dice) + sentence[match.end() :]

    return change


def another(old: str, choices: list[str], dice: random.Random) -> str:
    return dice.choice([choice for choice in choices if choice != old])


def other_digit(number: str, dice: random.Random) -> str:
    at = dice.choice([at for at, character in enumerate(number) if character.isdigit()])
    return number[:at] + another(number[at], list("123456789"), dice) + number[at + 1 :]


def other_unit(unit: str, dice: random.Random) -> str:
    return another(unit, next(family for family in FAMILIES if unit in family), dice)


UNIT = "|".join(unit for family in FAMILIES for unit in family)
MONTH = "|".join(MONTHS)
CHANGES: dict[str, Change] = {
    "number": change_one(NUMBER, other_digit),
    "sign": change_one(
        rf"(?<= )[-−]?{NUMBER}(?=%| ?°| (?:{UNIT})\b)",
        lambda old, _: old[1:] if old[0] in "-−" else f"-{old}",
    ),
    "unit": change_one(rf"(?<=\d )(?:{UNIT})\b", other_unit),
    "currency": change_one(r"[$€£](?=\d)", lambda old, dice: another(old, CURRENCIES, dice)),
    "date": change_one(
        rf"(?<=\d )(?:{MONTH})\b|\b(?:{MONTH})(?= \d)", lambda old, dice: another(old, MONTHS, dice)
    ),
}
RESPELLINGS = [
    (r"(?<=\d)%", " percent"),
    (r"(?<=\d) percent\b(?! point)", "%"),
    (r"(?<![\d.,])(\d{1,3}),(\d{3})(?![\d,])", r"\1\2"),
    (r"(?<![\d.,])(\d+) million\b", r"\1,000,000"),
    (r"(?<![\d.,])(\d+)\.(\d) billion\b", r"\1,\g<2>00 million"),
    (r"(?<!\w)\$(?=\d)", "USD "),
    (rf"\b({MONTH}) (\d\d?), (\d{{4}})", r"\2 \1 \3"),
]


FIGURE = rf"([$€£]?)({NUMBER})(%|(?<=\d)[a-zA-Z]+|[ -](?:{UNIT})\b)?"
PAGES = {
    "articles": "articles/gold.jsonl",
    "multihop": "multihop/corpus.jsonl.gz",
    "covidqa": "covidqa/corpus.jsonl.gz",
    "wice": "wice/claims.jsonl.gz",
}


def same_figures(sentence: str, evidence: list[str]) -> bool:
    """By plain pattern: the evidence has each month, and each number with its currency and unit."""
    pattern = rf"{FIGURE}|\b({MONTH})\b"
    return set(re.findall(pattern, sentence)) <= set(re.findall(pattern, " ".join(evidence)))


def passages(path: Path, reach: int) -> Iterator[list[tuple[str, list[str]]]]:
    """For each page, its sentences that have a number, each with its evidence."""
    for text in dict.fromkeys(
        row.get("text") or "\n".join(row.get("sentences", [])) for row in rows_of(path)
    ):
        sentences = [text[start:end] for start, end in split_sentences(text)]
        yield [
            (sentence, sentences[max(0, at - reach) : at + reach + 1])
            for at, sentence in enumerate(sentences)
            if 30 <= len(sentence) <= 400 and re.search(NUMBER, sentence)
        ]


def trials(path: Path, reach: int, dice: random.Random) -> Iterator[Trial]:
    pages = [page for page in passages(path, reach) if page]
    for page in pages:
        for sentence, evidence in dice.sample(page, min(len(page), 12)):
            yield "untouched", False, sentence, evidence
            respelt = sentence
            for pattern, spelling in RESPELLINGS:
                respelt = re.sub(pattern, spelling, respelt)
            if respelt != sentence:
                yield "respelt", False, respelt, evidence
            for kind, change in CHANGES.items():
                if changed := change(sentence, dice):
                    yield kind, True, changed, evidence
            if elsewhere := [other for _, other in page if sentence not in other]:
                yield "citation_same_page", True, sentence, dice.choice(elsewhere)
            other_page = dice.choice([other for other in pages if other is not page])
            yield "citation_other_page", True, sentence, dice.choice(other_page)[1]


def supported_claims(data: Path) -> Iterator[Trial]:
    for row in rows_of(data / "wice/claims.jsonl.gz"):
        if row["label"] == "supported":
            marked = sorted({at for group in row["supporting_sentences"] for at in group})
            # The data set's "meta data" lines are the page's title and date, which a job also holds.
            heading = [text for text in row["sentences"] if text.startswith("(meta data)")]
            yield "wice", False, row["claim"], [*heading, *(row["sentences"][at] for at in marked)]
    for row in rows_of(data / "expertqa/claims.jsonl.gz"):
        claim = re.sub(r"\s*\[[\d, ]+\]|^\s*\d+\.\s", "", row["claim"])
        if row["supported"] and re.search(r"\d", claim):
            yield "expertqa", False, claim, [passage["text"] for passage in row["evidence"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", choices=PAGES, default="articles")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--neighbours", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each wrong verdict")
    args = parser.parse_args()
    tried: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    alike: Counter[bool] = Counter()
    cases = list(trials(args.data / PAGES[args.pages], args.neighbours, random.Random(args.seed)))
    cases += supported_claims(args.data)
    began = time.process_time()
    for kind, corrupt, sentence, evidence in cases:
        missing = missing_figures(sentence, evidence)
        tried[kind] += 1
        rejected[kind] += bool(missing)
        if kind.startswith("citation") and same_figures(sentence, evidence):
            alike[bool(missing)] += 1
        if args.show and bool(missing) != corrupt:
            print(f"{kind} {missing}: {sentence}\n    {' | '.join(evidence)}")
    kinds = [*CHANGES, "citation_same_page", "citation_other_page"]
    corrupted = sum(tried[kind] for kind in kinds)
    caught = sum(rejected[kind] for kind in kinds)
    result = {
        "corrupted": corrupted,
        "caught": round(caught / corrupted, 4),
        "missed": corrupted - caught,
        "citations_with_same_figures": {"tried": alike.total(), "missed": alike[False]},
        "caught_of_the_rest": round((caught - alike[True]) / (corrupted - alike.total()), 4),
        "rejected_of_tried": {kind: [rejected[kind], tried[kind]] for kind in tried},
        "cpu_ms_per_sentence": round(1000 * (time.process_time() - began) / len(cases), 2),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
