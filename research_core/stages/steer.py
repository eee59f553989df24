"""Taking in what the requester says, and asking them when there is a real decision."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from research_core.artefacts import reopen
from research_core.catalogue import LANGUAGES, topic
from research_core.job import Job, Steered, next_number, unit_key
from research_core.requester import Instruction, Question
from research_core.state import Course, Edition
from research_core.writing.markup import plain

MOST_QUESTIONS = 2


class Decision(BaseModel):
    about: Literal["ambiguity", "scope"]
    text: str
    options: list[str]


async def take_instructions(job: Job) -> Instruction | None:
    """Apply what is new, up to a follow-up question on the finished report, which is returned."""
    state = job.state
    for instruction in (await job.requester.instructions())[state.heard :]:
        if instruction.allowance:
            await job.budget.renew(str(state.heard), instruction.allowance)
        state.materials += [new for new in instruction.materials if new not in state.materials]
        # One with an allowance of its own is to be answered even if the report was never finished.
        if instruction.kind == "follow_up" and (state.edition.at_rest or instruction.allowance):
            state.edition.offered = not state.edition.delivered
            return instruction
        _apply(job, instruction)
        state.heard += 1
        await job.commit()
    return None


def _apply(job: Job, instruction: Instruction) -> None:
    state = job.state
    if instruction.kind == "wrap_up":
        state.edition.wrap_up = True
        return
    if state.edition.delivered:
        state.version += 1
        state.edition = Edition(
            kind="refreshed" if instruction.kind == "refresh" else "continued",
            first_round=len(state.rounds),
            known_claims=next_number(job.ledger.claims) - 1,
            known_sources=next_number(job.ledger.sources) - 1,
            outdated=[claim.id for claim in job.ledger.citable() if job.ledger.is_outdated(claim)],
        )
        if state.cutoff != job.brief.cutoff:
            state.cutoff = None  # a watch's was for its own day
    state.edition.offered = False
    match instruction.kind:
        case "refresh":
            state.refreshes += 1
            state.cutoff = instruction.cutoff or date.today()
            state.course = Course(id=state.course.id + 1)
        case "material":
            # The plan stands. Pasted text may be private, so it stays out of the brief.
            if not any(each.text for each in instruction.materials) and (words := plain(instruction.text)):
                state.corrections.append(f"Said of a file or link that was sent: {words}")
            reopen(job)
        case "correction":
            state.correct(instruction.text, instruction.text)
        case "deeper":
            state.correct(f"Go deeper: {instruction.text or 'on the whole question'}", instruction.text)
        case "follow_up":
            state.correct(f"Also answer: {instruction.text}", instruction.text)


async def decide(job: Job, decision: Decision | None) -> None:
    """Stop for the model's question, if it is a real one. It is saved, so that the reply finds it again."""
    edition = job.state.edition
    if decision is None or edition.questions >= MOST_QUESTIONS or edition.wrap_up:
        return
    text = plain(decision.text)
    options = list(dict.fromkeys(filter(None, map(plain, decision.options))))[:4]
    if not text or len(options) < 2:
        return
    widens, keep = decision.about == "scope", job.say("keep_scope")
    edition.questions += 1
    edition.asking = Question(
        id=_question_id(job, text),
        text=text,
        options=[options[0], keep] if widens else options,
        recommended=options[0],
        on_silence=keep if widens else options[0],
        approval=widens,
    )
    await job.commit()
    raise Steered


async def hear_decision(job: Job) -> None:
    """A reply that changes the brief makes the job plan again."""
    edition = job.state.edition
    if not (question := edition.asking):
        return
    if not edition.wrap_up:
        granted = question.approval and job.brief.allow_wider_scope
        reply = question.recommended if granted else await job.requester.ask(question)
        exchange = f'Asked "{question.text}", the requester answered: {reply}'
        if question.approval and reply == question.on_silence:
            job.state.corrections.append(exchange)
        else:
            job.state.correct(exchange, "" if reply in question.options else reply, job.state.course.rounds)
    edition.asking = None
    await job.commit()


async def approve_paid(job: Job, source: str) -> None:
    if source in job.state.paid or job.brief.allow_paid_sources:
        return
    text, yes, no = job.say("ask_paid", source=source), job.say("use_it"), job.say("go_without")
    reply = await job.requester.ask(
        Question(
            id=_question_id(job, source),
            text=text,
            options=[yes, no],
            recommended=yes,
            on_silence=no,
            approval=True,
        )
    )
    yes_words = {word for language in LANGUAGES for word in topic(language, "replies")["yes"]}
    job.state.paid[source] = reply == yes or reply.strip(" .!。！").casefold() in yes_words
    await job.commit()


def _question_id(job: Job, about: str) -> str:
    return unit_key("question", job.state.course.id, about).rpartition("/")[2][:8]
