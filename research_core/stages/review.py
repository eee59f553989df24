"""The checks on the report as a whole: independent review, coverage and criteria; then one revision."""

import asyncio

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, OverBudget
from research_core.finder import Finder
from research_core.job import Job, number_of
from research_core.prompting import prompt
from research_core.report.model import Paragraph
from research_core.stages.check import Rewrite, check
from research_core.stages.outline import numbered, reportable
from research_core.stages.steps import result_of, run_steps
from research_core.together import together
from research_core.tokens import count_tokens
from research_core.writing import markup
from research_core.writing.draft import Draft, Part, Slot
from research_core.writing.uncited import harmless

MOST_OBJECTIONS, MOST_ADDED, ANSWER_TOKENS, REVISION_TOKENS = 3, 4, 500, 1000


class Review(BaseModel):
    objections: list[str] = []


class Unmet(BaseModel):
    criterion: int
    consequence: str
    defeats_purpose: bool = False


class Audit(BaseModel):
    add: list[int] = []
    unmet: list[Unmet] = []


class Edit(Rewrite):
    objection: int = 0


class Reply(BaseModel):
    objection: int
    summary: str
    reply: str


class Revision(BaseModel):
    replace: list[Edit] = []
    add_after: list[Edit] = []
    replies: list[Reply] = []


async def review(job: Job, finder: Finder, draft: Draft, text: str) -> tuple[list[str], Audit]:
    """The serious objections to the report, and what it leaves out."""
    objections = asyncio.ensure_future(_objections(job, finder, draft, text))
    audit = asyncio.ensure_future(_audit(job, draft, text))
    await together([objections, audit])
    return objections.result()[:MOST_OBJECTIONS], audit.result()


async def _objections(job: Job, finder: Finder, draft: Draft, text: str) -> list[str]:
    await run_steps(job, finder, "after_writing", text)
    declared = [
        result_of(job, playbook, step.name)
        for playbook in job.chosen_playbooks
        for step in playbook.steps
        if step.reviews == "report"
    ]
    draft.reviewed = True
    if done := [result for result in declared if result]:
        return [objection for result in done for objection in result["objections"]]
    request = prompt("review", purpose=views.purpose(job), report=text)
    try:
        return (await job.consult(request, Review, role="verifier", max_tokens=ANSWER_TOKENS)).objections
    except (BadAnswer, OverBudget):
        draft.reviewed = False
        return []


async def _audit(job: Job, draft: Draft, text: str) -> Audit:
    offered = {claim.id for part in draft.parts for claim in part.claims}
    unused = [c for c in reportable(job) if c.importance == "central" and c.id not in offered]
    room = min(2500, await job.room("main", ANSWER_TOKENS) - count_tokens(text) - 900)
    lines = views.fitting((f"{number_of(claim.id)}. {claim.text}" for claim in unused), str, room)
    request = prompt(
        "audit",
        brief=views.brief(job),
        language=job.state.language,
        report=text,
        unused=lines,
        gaps=draft.gaps,
    )
    try:
        audit = await job.consult(request, Audit, max_tokens=ANSWER_TOKENS)
    except (BadAnswer, OverBudget):
        draft.audited = False
        return Audit()
    draft.audited = True
    return audit


async def revise(job: Job, draft: Draft, objections: list[str], audit: Audit) -> None:
    """Fix each objection or print it with a reply, and work in the claims that were missed."""
    unmet = sorted(audit.unmet, key=lambda gap: not gap.defeats_purpose)[:4]
    draft.gaps = [gap for each in unmet if (gap := harmless(job, each.consequence))] + draft.gaps
    missed = numbered(job, audit.add)[:MOST_ADDED]
    if not objections and not missed:
        return
    slots = [(part, slot) for part in draft.parts for slot in part.slots()]
    lines = [
        f"{n}. ({slot.context or part.heading}) {markup.marked(slot.sentence)}"
        for n, (part, slot) in enumerate(slots, 1)
    ]
    claims = {claim.id: claim for claim in missed}
    if objections:
        claims |= {claim.id: claim for part in draft.parts for claim in part.claims}
    room = min(5000, await job.room("main", REVISION_TOKENS) - count_tokens("\n".join(lines)) - 900)
    request = prompt(
        "revise",
        brief=views.brief(job),
        language=job.state.language,
        sentences=lines,
        objections=objections,
        missed=[claim.id for claim in missed],
        claims=views.fitting(
            (views.claim_with_quotes(claim, job.ledger) for claim in claims.values()), str, room
        ),
    )
    try:
        revision = await job.consult(request, Revision, max_tokens=REVISION_TOKENS)
    except (BadAnswer, OverBudget):
        revision = Revision()
    fixed = await _apply(job, draft, slots, revision)
    replies = {reply.objection: reply for reply in revision.replies}
    for n, objection in enumerate(objections, 1):
        reply = replies.get(n)
        if n not in fixed and (text := harmless(job, reply.summary if reply else objection)):
            draft.objections.append((text, (reply and harmless(job, reply.reply)) or job.say("unanswered")))


async def _apply(job: Job, draft: Draft, slots: list[tuple[Part, Slot]], revision: Revision) -> set[int]:
    """Make the edits and check them like any other sentence. Returns the objections that they settle."""
    changed: list[tuple[Part, Slot]] = []
    fixed, additions = set(), []
    for edit in {edit.n: edit for edit in revision.replace if 1 <= edit.n <= len(slots)}.values():
        part, slot = slots[edit.n - 1]
        new = markup.sentence(edit.text, job.ledger)
        slot.sentence.text, slot.sentence.citations = new.text, new.citations
        changed.append((part, slot))
        fixed.add(edit.objection)
    for edit in revision.add_after[: MOST_ADDED + MOST_OBJECTIONS]:
        if 1 <= edit.n <= len(slots):
            part, anchor = slots[edit.n - 1]
            slot = Slot(markup.sentence(edit.text, job.ledger))
            _insert(part, anchor, slot)
            changed.append((part, slot))
            additions.append((edit.objection, slot))
    await together(
        check(job, draft, part, own)
        for part in draft.parts
        if (own := [slot for owner, slot in changed if owner is part and slot.sentence.text])
    )
    return fixed | {objection for objection, slot in additions if slot.sentence.text}


def _insert(part: Part, anchor: Slot, new: Slot) -> None:
    for block in part.blocks:
        if isinstance(block, Paragraph):
            for place, sentence in enumerate(block.sentences, 1):
                if sentence is anchor.sentence:
                    block.sentences.insert(place, new.sentence)
                    return
    part.blocks.append(Paragraph(sentences=[new.sentence]))
