"""One revision: fix each objection or print it with a reply, and work in the claims that were missed."""

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, OverBudget
from research_core.job import Job
from research_core.ledger import Claim
from research_core.prompting import prompt
from research_core.report.model import Bullets, Paragraph, Sentence
from research_core.stages.check import Rewrite, check
from research_core.stages.outline import claim_index, numbered, reportable
from research_core.stages.review import MOST_OBJECTIONS, Audit
from research_core.tokens import count_tokens
from research_core.writing import markup
from research_core.writing.draft import Draft, Part, Slot
from research_core.writing.uncited import harmless

MOST_ADDED, CLAIMS_PER_OBJECTION, ANSWER_TOKENS = 4, 10, 1000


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


async def propose_revision(job: Job, draft: Draft, objections: list[str], audit: Audit) -> Revision:
    missed = numbered(job, audit.add)[:MOST_ADDED]
    if not objections and not missed:
        return Revision()
    lines, n = [], 0
    for part in draft.parts:
        lines.append(f"# {part.heading}")
        for slot in part.first_slots:
            n += 1
            lines.append(f"{n}. {f'({slot.context}) ' if slot.context else ''}{slot.as_written}")
    claims = {claim.id: claim for claim in missed + _bearing_on(job, objections)}
    room = await job.room("main", ANSWER_TOKENS) - count_tokens("\n".join(lines)) - 700
    request = prompt(
        "revise",
        brief=views.brief(job),
        language=job.state.language,
        sentences=lines,
        objections=objections,
        missed=[claim.id for claim in missed],
        claims=views.quoted_claims(claims.values(), job.ledger, room),
    )
    try:
        return await job.consult(request, Revision, max_tokens=ANSWER_TOKENS)
    except (BadAnswer, OverBudget):
        return Revision()


async def apply_revision(job: Job, draft: Draft, objections: list[str], revision: Revision) -> None:
    """The edits are checked like any other sentence."""
    slots = dict(enumerate((slot for part in draft.parts for slot in part.first_slots), 1))
    edited: list[tuple[Slot, Edit]] = []
    replaced: list[tuple[Slot, Sentence]] = []
    for edit in {edit.n: edit for edit in revision.replace if edit.n in slots}.values():
        slot, new = slots[edit.n], markup.sentence(edit.text, job.ledger)
        replaced += [(slot, slot.sentence.model_copy())] if new.text else []
        slot.sentence.text, slot.sentence.citations = new.text, new.citations
        edited.append((slot, edit))
    for edit in reversed(revision.add_after[: MOST_ADDED + MOST_OBJECTIONS]):
        if anchor := slots.get(edit.n):
            slot = Slot(anchor.part, markup.sentence(edit.text, job.ledger))
            _insert(anchor, slot)
            edited.append((slot, edit))
    await check(job, draft, [slot for slot, _ in edited if slot.sentence.text])
    deleted = [edit for edit in revision.replace if not edit.text.strip()]
    fixed = {edit.objection for slot, edit in edited if slot.sentence.text or edit in deleted}
    for slot, original in replaced:
        if not slot.sentence.text:
            slot.sentence.text, slot.sentence.citations = original.text, original.citations
    standing = {n: objection for n, objection in enumerate(objections, 1) if n not in fixed}
    await _print_with_replies(job, draft, standing, {reply.objection: reply for reply in revision.replies})


async def _print_with_replies(
    job: Job, draft: Draft, objections: dict[int, str], replies: dict[int, Reply]
) -> None:
    items = [
        [Sentence(text=text), markup.sentence(replies[n].reply if n in replies else "", job.ledger)]
        for n, objection in objections.items()
        if (text := harmless(job, replies[n].summary if n in replies else objection))
    ]
    part = Part("body", job.say("objections"), [], [Bullets(items=items)])
    await check(job, draft, [Slot(part, reply) for _, reply in items if reply.text])
    for _, reply in items:
        reply.text = reply.text or job.say("unanswered")
    draft.parts.append(part)


def _bearing_on(job: Job, objections: list[str]) -> list[Claim]:
    if not objections:
        return []
    claims, index = {claim.id: claim for claim in reportable(job)}, claim_index(job)
    named = [claims[name] for text in objections for name in markup.claim_ids(text) if name in claims]
    closest = [claims[name] for text in objections for name, _ in index.rank(text)[:CLAIMS_PER_OBJECTION]]
    return named + closest


def _insert(anchor: Slot, new: Slot) -> None:
    for block in anchor.part.blocks:
        if isinstance(block, Paragraph):
            for place, sentence in enumerate(block.sentences, 1):
                if sentence is anchor.sentence:
                    block.sentences.insert(place, new.sentence)
                    return
    anchor.part.blocks.append(Paragraph(sentences=[new.sentence]))
