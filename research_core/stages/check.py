"""Checking sentences, by code and then by a verifier. One that fails is rewritten once, then removed."""

from collections.abc import Sequence

from pydantic import BaseModel

from research_core import views
from research_core.citations import evidence_texts
from research_core.errors import BadAnswer, OverBudget
from research_core.figures import missing_figures
from research_core.fitting import batches, clipped
from research_core.job import Job, dropped
from research_core.ledger import Evidence
from research_core.prompting import prompt
from research_core.report.model import Sentence, Table
from research_core.stages.judge import ANSWER_TOKENS, Statement, Verdicts, judge
from research_core.together import together
from research_core.writing import markup
from research_core.writing.draft import Draft, Part, Slot
from research_core.writing.uncited import given, harmless

SENTENCES_PER_CALL, REPAIR_TOKENS = 28, 900
Failure = tuple[Slot, str]


class Rewrite(BaseModel):
    n: int
    text: str


class Rewrites(BaseModel):
    sentences: list[Rewrite] = []


async def check_parts(job: Job, draft: Draft, parts: Sequence[Part]) -> None:
    for part in parts:
        _check_table_labels(job, part)
    await check(job, draft, [slot for part in parts for slot in part.slots()])


async def check(job: Job, draft: Draft, slots: Sequence[Slot]) -> None:
    """The sentences are mended or removed in place."""
    draft.checked += len(slots)
    if not (failures := await _failures(job, draft, slots)):
        return
    originals = [slot.sentence.text for slot, _ in failures]
    parts = dict.fromkeys(slot.part for slot, _ in failures)
    await together(_rewrite(job, part, [each for each in failures if each[0].part is part]) for part in parts)
    for slot, _ in await _failures(job, draft, [slot for slot, _ in failures if slot.sentence.text]):
        slot.sentence.text = ""
    notes = []
    for (slot, why), original in zip(failures, originals, strict=True):
        if slot.sentence.text:
            draft.rewritten += 1
        else:
            draft.removed += 1
            slot.sentence.citations = []
            notes.append(dropped("sentence", original, why))
    await job.finish({}, *notes)


async def unfit_headings(job: Job, title: str, headings: list[str]) -> set[str]:
    """A title or heading has no citation, so it may name a topic and assert nothing."""
    texts = [title, *headings]
    statements = [Statement(text, "", heading="the table of contents") for text in texts]
    result = await judge(job, "check", statements, Verdicts, purpose=views.purpose(job), quotes="")
    if result is None:
        return {title}
    return {text for text, verdict in zip(texts, result[1], strict=True) if verdict.holds is False}


def _check_table_labels(job: Job, part: Part) -> None:
    for table in (block for block in part.blocks if isinstance(block, Table)):
        table.header = [harmless(job, heading).replace("`", "") for heading in table.header]
        for label, *_ in table.rows:
            label.text = label.text if label.citations else harmless(job, label.text)


def _evidence(job: Job, sentence: Sentence) -> list[Evidence]:
    return [
        piece for citation in sentence.citations for piece in job.ledger.claims[citation.claim].own_evidence
    ]


def _fault_by_code(job: Job, slot: Slot) -> str | None:
    sentence = slot.sentence
    evidence = evidence_texts(_evidence(job, sentence), job.ledger)
    if any(not any(url in text for text in evidence) for url in markup.URL.findall(sentence.text)):
        return "It holds a web address that its evidence does not."
    if slot.must_cite and not sentence.citations:
        return "It cites no claim."
    if not sentence.citations:
        missing = [] if job.say("example") in sentence.text else missing_figures(sentence.text, given(job))
        return f"It gives {', '.join(missing)} with no citation." if missing else None
    if misquoted := markup.misquoted(sentence.text, evidence + given(job)):
        return f'Its evidence does not have the words "{misquoted}".'
    missing = missing_figures(sentence.text, evidence)
    if slot.part.form == "timeline":
        missing += missing_figures(slot.row_label, evidence)
    return f"Its evidence does not hold {', '.join(missing)}." if missing else None


async def _failures(job: Job, draft: Draft, slots: Sequence[Slot]) -> list[Failure]:
    faults = [(slot, _fault_by_code(job, slot)) for slot in slots]
    failures = [(slot, fault) for slot, fault in faults if fault]
    passed = [slot for slot, fault in faults if not fault]

    def cited(slots: list[Slot]) -> list[str]:
        return list(dict.fromkeys(each.claim for slot in slots for each in slot.sentence.citations))

    def quotes(slots: list[Slot]) -> str:
        return views.bare_quotes((job.ledger.claims[name] for name in cited(slots)), job.ledger)

    async def by_model(batch: list[Slot]) -> list[Failure]:
        statements = [
            Statement(slot.sentence.text, ", ".join(cited([slot])), slot.context, slot.part.heading)
            for slot in batch
        ]
        context = {"purpose": views.purpose(job), "quotes": quotes(batch)}
        result = await judge(job, "check", statements, Verdicts, **context)
        found = []
        for n, slot in enumerate(batch):
            verdict = result[1][n] if result else None
            if verdict and verdict.holds is False:
                found.append((slot, verdict.why or "The verifier found it unsupported."))
            elif verdict is None or verdict.holds is None:
                if slot.sentence.citations:
                    draft.unchecked += 1
                else:
                    found.append((slot, "It has no citation, and no verifier could say that it needs none."))
        return found

    room = await job.room("verifier", ANSWER_TOKENS) - 1000
    groups = batches(passed, lambda slot: f"{slot.sentence.text} {quotes([slot])}", SENTENCES_PER_CALL, room)
    return failures + [failure for found in await together(map(by_model, groups)) for failure in found]


async def _rewrite(job: Job, part: Part, failures: list[Failure]) -> None:
    """A sentence that cannot be rewritten is emptied."""
    ledger = job.ledger
    names = [citation.claim for slot, _ in failures for citation in slot.sentence.citations]
    claims = {name: ledger.claims[name] for name in names} | {claim.id: claim for claim in part.claims}
    room = min(900 + 300 * len(failures), await job.room("main", REPAIR_TOKENS) - 1500)
    request = prompt(
        "repair",
        purpose=views.purpose(job),
        claims=views.quoted_claims(claims.values(), ledger, room),
        passage=clipped("\n".join(sentence.text for sentence in part.sentences()), 600),
        failures=[(markup.marked(slot.sentence), slot.context, why) for slot, why in failures],
    )
    try:
        answer = await job.consult(request, Rewrites, max_tokens=REPAIR_TOKENS)
    except (BadAnswer, OverBudget):
        answer = Rewrites()
    texts = {rewrite.n: rewrite.text for rewrite in answer.sentences}
    for n, (slot, _) in enumerate(failures, 1):
        new = markup.sentence(texts.get(n, ""), ledger)
        # A second verdict on the same sentence would be a roll of the dice.
        same = markup.marked(new) == markup.marked(slot.sentence)
        slot.sentence.text, slot.sentence.citations = "" if same else new.text, new.citations
