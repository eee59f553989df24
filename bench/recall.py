"""Evidence recall of the product's own passage selection, with no model.

    python -m bench.recall DIR [--half 0|1]

DIR holds `corpus.jsonl.gz` (id, title, text) and `questions.jsonl` (question, evidence). A token is four
characters. Titles, headings, header rows and an id for each sentence count against the budget. A piece of
evidence is found when 80% of its characters are inside the selected passages.
"""

import argparse
import gzip
import json
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from research_core.passages import Passage, PassageIndex

BUDGETS = (500, 1000, 2000, 4000)


def found(evidence: dict, passages: list[Passage]) -> bool:
    start, end = evidence["start"], evidence["end"]
    inside = sum(
        max(0, min(end, passage.sentences[-1].end) - max(start, passage.sentences[0].start))
        for passage in passages
        if passage.source == str(evidence["doc_id"])
    )
    return inside >= 0.8 * (end - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--half", type=int, choices=(0, 1), help="every other question; 0 was used for tuning"
    )
    arguments = parser.parse_args()
    index = PassageIndex(count=lambda text: len(text) / 4)
    with gzip.open(arguments.folder / "corpus.jsonl.gz", "rt", encoding="utf-8") as lines:
        for document in map(json.loads, lines):
            index.add(str(document["id"]), document["title"], document["text"])
    with (arguments.folder / "questions.jsonl").open(encoding="utf-8") as lines:
        questions = list(map(json.loads, lines))
    if arguments.half is not None:
        questions = questions[arguments.half :: 2]
    recalls: defaultdict[str, defaultdict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for question in questions:
        for budget in BUDGETS:
            passages = index.select(question["question"], budget)
            recall = mean(found(evidence, passages) for evidence in question["evidence"])
            for group in {"", question.get("source", "")}:
                recalls[group][budget].append(recall)
    print(f"{len(questions)} questions, {time.process_time():.1f} CPU s")
    for group in sorted(recalls, reverse=True):
        means = {str(budget): round(mean(values), 3) for budget, values in recalls[group].items()}
        print(f"{group} {json.dumps(means)}".strip())


if __name__ == "__main__":
    main()
