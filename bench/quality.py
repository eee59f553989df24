"""How well the configured model does Footnote's work. It spends real tokens, and reaches only the model.

    python -m bench.quality DATA [--only multihop|wice] [--sample N] [--preset quick] [--seed 1] [--show]

DATA/multihop holds `corpus.jsonl.gz` (id, title, text) and `questions.jsonl` (question, answer,
answer_aliases, evidence). Each question is a whole job over the corpus. Recall is the share of its evidence
that a search `found`, that a claim `quoted`, and that the report `cited`. It is answered when the summary
holds the gold answer, so a question is not scored if that is yes, no or part of the question itself.

DATA/wice holds `claims.jsonl.gz`. Each claim goes through the sentence check, with no rewriting, citing the
sentences that annotators marked and the data set's excerpt. Precision and recall are of the sentences kept,
against the label `supported`. As in a report, one that is left `unchecked` is kept.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from bench.rows import rows_of
from research_core import research
from research_core.brief import Brief
from research_core.budget import Budget, limits_for, load_usage
from research_core.errors import FootnoteError, NothingFound, Unreadable
from research_core.job import Job
from research_core.ledger import Claim, Ledger, StoredSource
from research_core.model.client import Model
from research_core.passages import PassageIndex
from research_core.presets import PRESETS
from research_core.report.model import Citation, Sentence
from research_core.requester import Requester
from research_core.sources.base import Document, Hit, Query, Source
from research_core.stages import check
from research_core.stages.judge import judge
from research_core.together import together
from research_core.toolkit import Toolkit, open_toolkit
from research_core.workspace import MemoryWorkspace
from research_core.writing.draft import Draft, Part, Slot

QUESTIONS, CLAIMS, CLAIMS_PER_SECTION, JOBS_AT_ONCE = 10, 100, 20, 4
PAGE_HEAD = "(meta data)"


class Corpus(Source):
    name, kind = "encyclopedia", "reference"
    guide = "Encyclopedia paragraphs. Query with names and keywords."

    def __init__(self, rows: list[dict]) -> None:
        self.documents = {
            row["id"]: Document(url=row["id"], title=row["title"], text=row["text"]) for row in rows
        }
        self.index = PassageIndex()
        for name, document in self.documents.items():
            self.index.add(name, document.title, document.text)

    async def search(self, query: Query) -> list[Hit]:
        best = [self.documents[name] for name, _ in self.index.rank(query.text)[: query.count]]
        return [Hit(url=each.url, title=each.title, document=each) for each in best]


class NoWeb:
    async def fetch(self, url: str, **_: object) -> Document:
        raise Unreadable("Only the corpus may be read.")


def sample(path: Path, size: int, seed: int) -> list[dict]:
    """A larger sample begins with the smaller one."""
    rows = rows_of(path)
    random.Random(seed).shuffle(rows)
    return rows[:size]


def share(truths: Iterable[float]) -> float | None:
    values = list(truths)
    return round(float(mean(values)), 3) if values else None


def holds_words(text: str, words: str) -> bool:
    def plain(text: str) -> str:
        return " ".join(
            word for word in re.findall(r"\w+", text.casefold()) if word not in ("a", "an", "the")
        )

    return f" {plain(words)} " in f" {plain(text)} "


async def research_one(toolkit: Toolkit, row: dict, preset: str) -> dict:
    workspace = MemoryWorkspace()
    try:
        report = await research(Brief(question=row["question"], preset=preset), toolkit, workspace=workspace)
    except NothingFound:
        report = None
    ledger = await Ledger.open(workspace)
    urls = {source.id: source.document.url for source in ledger.sources.values()}
    citations = [each for sentence in report.sentences() for each in sentence.citations] if report else []
    quoted = [piece for claim in ledger.citable() for piece in claim.evidence]
    cited = [p for each in citations for p in ledger.claims[each.claim].evidence if p.quote in each.quotes]

    def recall(pieces: list) -> float:
        return mean(
            any(
                urls[p.source] == gold["doc_id"] and p.start < gold["end"] and gold["start"] < p.end
                for p in pieces
            )
            for gold in row["evidence"]
        )

    summary = " ".join(sentence.text for sentence in report.summary) if report else ""
    answers = [row["answer"], *row["answer_aliases"]]
    scored = row["answer"].lower() not in ("yes", "no") and not holds_words(row["question"], row["answer"])
    return {
        "question": row["question"],
        "gold": row["answer"],
        "summary": summary,
        "outcome": report.kind if report else "nothing_found",
        "found": mean(gold["doc_id"] in urls.values() for gold in row["evidence"]),
        "quoted": recall(quoted),
        "cited": recall(cited),
        "answered": any(holds_words(summary, answer) for answer in answers) if scored else None,
        "tokens": (await load_usage(workspace)).tokens,
    }


async def multihop(toolkit: Toolkit, args: argparse.Namespace) -> tuple[dict, list[dict]]:
    corpus = Corpus(rows_of(args.data / "multihop/corpus.jsonl.gz"))
    toolkit = replace(toolkit, sources=[corpus], fetcher=NoWeb())
    turns = asyncio.Semaphore(JOBS_AT_ONCE)

    async def in_turn(row: dict) -> dict:
        async with turns:
            return await research_one(toolkit, row, args.preset)

    rows = sample(args.data / "multihop/questions.jsonl", args.sample or QUESTIONS, args.seed)
    cases = await together(map(in_turn, rows))
    answered = [case["answered"] for case in cases if case["answered"] is not None]
    return {
        "questions": len(cases),
        "preset": args.preset,
        "recall": {stage: share(case[stage] for case in cases) for stage in ("found", "quoted", "cited")},
        "answers_scored": len(answered),
        "accuracy": share(answered),
        "outcomes": Counter(case["outcome"] for case in cases),
        "tokens": sum(case["tokens"] for case in cases),
    }, cases


class FirstVerdicts(Job):
    """A job that rewrites nothing, and counts its verifier's usable answers."""

    answers = 0

    async def consult(self, request, answer, **options):
        if answer is check.Rewrites:
            return check.Rewrites()
        verdicts = await super().consult(request, answer, **options)
        self.answers += 1
        return verdicts


FACTS = Part("body", "Facts", [])


def cite(job: Job, n: int, row: dict) -> Slot:
    marked = {at for group in row["supporting_sentences"] for at in group}
    lines = row["sentences"]
    title = " ".join(line.removeprefix(PAGE_HEAD).strip() for line in lines if line.startswith(PAGE_HEAD))
    shown = (line for at, line in enumerate(lines) if at in marked or line in row["oracle_chunk"])
    text = " ".join(dict.fromkeys(line for line in shown if not line.startswith(PAGE_HEAD)))
    document = Document(url="", title=title, text=text)
    source = StoredSource(id=f"s{n}", document=document, fetched=job.state.edition.today, origin=row["id"])
    job.ledger.hold(source)
    job.ledger.hold(Claim(id=f"c{n}", text=text, importance="central", evidence=[source.cut(0, len(text))]))
    citation = Citation(n=n, claim=f"c{n}", label="single-source", quotes=[text])
    return Slot(FACTS, Sentence(text=row["claim"], citations=[citation]), f"on {row['claim_title']}")


async def wice(toolkit: Toolkit, args: argparse.Namespace) -> tuple[dict, list[dict]]:
    brief = Brief(question="What is known about each of these subjects?")
    calls: Counter[str] = Counter()
    verdicts: dict[tuple[int, str], bool | None] = {}

    async def watched(job, name, statements, *rest, **values):
        result = await judge(job, name, statements, *rest, **values)
        calls.update(made=1, trusted=int(result is not None))
        for n, statement in enumerate(statements):
            verdicts[id(job), statement.text] = result[1][n].holds if result else None
        return result

    async def section(rows: list[dict]) -> list[dict]:
        workspace = MemoryWorkspace()
        budget = await Budget.open(limits_for(brief, toolkit.limits), workspace)
        job = await FirstVerdicts.open(brief, budget, workspace, Requester())
        job.model = Model(toolkit.model, budget)
        jobs.append(job)
        slots = [cite(job, n, row) for n, row in enumerate(rows, 1)]
        await check.check(job, Draft("", []), slots)
        reasons = {each.what: each.reason for each in job.ledger.dropped.values()}
        names = {True: "kept", None: "unchecked", False: "refused_by_model", "unseen": "refused_by_code"}
        return [
            {
                "id": row["id"],
                "label": row["label"],
                "verdict": names[verdicts.get((id(job), row["claim"]), "unseen")],
                "claim": row["claim"],
                "why": reasons.get(row["claim"]),
            }
            for row in rows
        ]

    jobs: list[FirstVerdicts] = []
    rows = sample(args.data / "wice/claims.jsonl.gz", args.sample or CLAIMS, args.seed)
    with patch.object(check, "judge", watched):
        starts = range(0, len(rows), CLAIMS_PER_SECTION)
        sections = await together(section(rows[at : at + CLAIMS_PER_SECTION]) for at in starts)
    cases = [case for each in sections for case in each]
    kept = [case for case in cases if case["verdict"] in ("kept", "unchecked")]
    answers = sum(job.answers for job in jobs)
    return {
        "claims": len(cases),
        "precision": share(case["label"] == "supported" for case in kept),
        "recall": share(case in kept for case in cases if case["label"] == "supported"),
        "verdicts": {
            label: Counter(case["verdict"] for case in cases if case["label"] == label)
            for label in sorted({case["label"] for case in cases})
        },
        "calls": calls["made"],
        "unusable_answers": calls["made"] - answers,
        "plants_missed": answers - calls["trusted"],
        "tokens": sum(job.budget.usage.tokens for job in jobs),
    }, cases


PARTS = {"wice": wice, "multihop": multihop}


async def measure(args: argparse.Namespace) -> dict:
    result = {}
    async with open_toolkit() as toolkit:
        if toolkit.model is None:
            raise FootnoteError("There is no model to measure: set OPENAI_API_KEY or OPENAI_BASE_URL.")
        for name in [args.only] if args.only else PARTS:
            result[name], cases = await PARTS[name](toolkit, args)
            for case in cases if args.show else ():
                print(json.dumps(case, ensure_ascii=False))
    return result


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--sample", type=int, help=f"by default {QUESTIONS} questions and {CLAIMS} claims")
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each case first")
    args = parser.parse_args(argv)
    if args.sample is not None and args.sample < 1:
        parser.error("--sample must be 1 or more")
    try:
        with patch.dict(os.environ, FOOTNOTE_SEARCH="none"):
            print(json.dumps(asyncio.run(measure(args))))
    except (FootnoteError, FileNotFoundError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
