"""What an ordinary message is for: by what it replies to, then by the open question, or else by asking."""

from typing import Literal, get_args

from pydantic import BaseModel

from bots.conversation import interview, materials, steering
from bots.conversation.choosing import replied_job
from bots.conversation.commands import Command, fold, is_question, parse
from bots.conversation.daily import LimitReached
from bots.conversation.interviewer import PROMPTS
from bots.conversation.state import Draft, Offer
from bots.conversation.turn import Declined, Turn, is_thread
from bots.conversation.words import clip
from jobs.job import Job
from jobs.messages import Post
from research_core.brief import Material
from research_core.prompting import prompt
from research_core.requester import Instruction

Kind = Literal[
    "answer", "correction", "material", "command", "follow_up", "deeper", "new", "aside", "unclear"
]
_MOST_JOBS = 6
_SAID_FREELY = {"status", "stop", "wrap_up", "retry", "source", "format", "watch", "watches", "unwatch"}
_SAID_FREELY |= {"jobs", "export", "delete", "help"}
"""The commands that a model may hear in other words. None of them confirms anything."""


class Route(BaseModel):
    kind: Kind
    job: str = ""
    command: str = ""


async def route(turn: Turn) -> Command | None:
    """Acts on the message, or returns the command that it puts in other words."""
    text, replied, draft = turn.message.text.strip(), await replied_job(turn), open_draft(turn)
    jobs = [replied] if replied else await jobs_here(turn)
    if draft and not replied:
        if option := pick(text, draft.options):
            await interview.hear(turn, draft, option, [])
            return None
        if not any(job.question for job in jobs) and _interview_comes_first(turn, draft, jobs):
            await interview.hear(turn, draft, text, await materials.collect(turn))
            return None
    waiting = [job for job in jobs if job.question]
    if len(waiting) == 1 and (question := waiting[0].question) and (option := pick(text, question.options)):
        await steering.answer(turn, waiting[0], option)
        return None
    if not jobs and not turn.message.addressed:
        return None
    decided = await _decide(turn, jobs, replied, draft) if jobs else Route(kind="new")
    if decided.kind == "command":
        if (command := parse(decided.command)) and command.name in _SAID_FREELY:
            job = next((job.id for job in jobs if job.name == decided.job), "")
            return Command(command.name, command.argument, job)
        decided.kind = "unclear"
    brought = await materials.collect(turn) if decided.kind != "aside" else []
    await _act(turn, decided, jobs, text, brought)
    return None


async def sorted_by_hand(turn: Turn, offer: Offer, choice: str) -> None:
    """The person said what their unclear message was."""
    turn.require(offer.user)
    assert offer.instruction
    kind, _, name = choice.partition(".")
    job = await turn.store.jobs.get(name) if name else None
    if kind not in get_args(Kind) or (kind != "new" and (job is None or job.address != turn.address)):
        raise Declined(turn.words("stale"))
    decided = Route.model_validate({"kind": kind, "job": job.name if job else ""})
    await _act(turn, decided, [job] if job else [], offer.instruction.text, offer.instruction.materials)
    await steering.take_offer(turn, offer)


def open_draft(turn: Turn) -> Draft | None:
    """The sender's own interview, or the one interview of this thread."""
    drafts = list(turn.state.drafts.values())
    return turn.draft or (drafts[0] if len(drafts) == 1 and is_thread(turn.address) else None)


async def jobs_here(turn: Turn) -> list[Job]:
    jobs = await turn.store.jobs.find(address=turn.address)
    return sorted(jobs, key=lambda job: (job.finished, job.requester != turn.user))[:_MOST_JOBS]


def pick(text: str, options: list[str]) -> str | None:
    """An option given by its words or its number."""
    known = {str(n): option for n, option in enumerate(options, 1)} | {
        fold(option): option for option in options
    }
    return known.get(fold(text)) if text else None


def _interview_comes_first(turn: Turn, draft: Draft, jobs: list[Job]) -> bool:
    addressed = turn.message.addressed
    if not (addressed or (turn.user == draft.user and (turn.toolkit.model or is_thread(turn.address)))):
        return False
    if not jobs or (draft.is_fresh and turn.toolkit.model is None):
        return True
    return addressed and draft.is_fresh and all(job.finished for job in jobs)


async def _decide(turn: Turn, jobs: list[Job], replied: Job | None, draft: Draft | None) -> Route:
    message = turn.message
    plain_reply = not materials.brings_material(turn) and not is_question(message.text)
    if replied and replied.question and plain_reply:
        return Route(kind="answer")
    if turn.toolkit.model is None or not message.text.strip():
        return _by_rule(turn, jobs, replied)
    asking = prompt(
        "route",
        PROMPTS,
        jobs=[_described(turn, job) for job in jobs],
        interview=(draft.lines[-1].text if draft.options else "the brief, to confirm or correct")
        if draft
        else "",
        addressed=message.addressed,
        replies_to=replied.name if replied else "",
        files=bool(message.attachments),
        text=clip(message.text, 1500),
    )
    try:
        async with turn.model() as model:
            return await model.json(asking, Route, stage="routing", role="fast", max_tokens=60)
    except (*interview.MODEL_FAILURES, LimitReached):
        return _by_rule(turn, jobs, replied)


def _by_rule(turn: Turn, jobs: list[Job], replied: Job | None) -> Route:
    """With no model to read it. What might be for a job is asked about, never dropped."""
    message, active = turn.message, [job for job in jobs if not job.finished]
    asks = is_question(message.text)
    involved = message.addressed or any(job.requester == turn.user for job in active)
    if materials.brings_material(turn) and not asks and (replied or active):
        return Route(kind="material" if involved or message.attachments else "aside")
    if involved and not asks and any(job.question for job in jobs):
        return Route(kind="answer")
    if replied:
        return Route(kind="follow_up" if asks else "correction")
    if not involved or (asks and not message.addressed):
        return Route(kind="aside")
    return Route(kind="unclear" if active or is_thread(turn.address) or turn.toolkit.model else "new")


def _described(turn: Turn, job: Job) -> str:
    whose = "the sender's" if job.requester == turn.user else "someone else's"
    line = f"- {job.name} ({whose}, {job.state}): {clip(job.brief.question, 200)}"
    if job.question:
        options = clip(" / ".join(job.question.options), 300)
        line += f"\n  It is waiting on: {clip(job.question.text, 300)} Options: {options}"
    return line


async def _act(turn: Turn, decided: Route, jobs: list[Job], text: str, brought: list[Material]) -> None:
    kind, addressed = decided.kind, turn.message.addressed
    if kind == "aside" or (
        kind in ("new", "unclear") and not addressed and not _expects_sender(turn, kind, jobs)
    ):
        raise Declined(turn.words("aside") if addressed else "")
    if kind == "new":
        if (draft := open_draft(turn)) and not turn.message.action:
            await interview.hear(turn, draft, text, brought)
            return
        earlier = [job.brief.question for job in jobs[:1] if turn.message.private]
        background = [f"Their last request, which may be unrelated: {clip(last, 300)}" for last in earlier]
        await interview.open_request(turn, text, brought, background)
        return
    fitting = [job for job in jobs if job.question] if kind == "answer" else jobs
    named = [job for job in fitting if job.name == decided.job]
    fitting = named or [job for job in fitting if not job.finished] or fitting
    if kind == "unclear" or kind == "command" or len(fitting) != 1:
        await ask_what_was_meant(turn, kind, fitting or jobs, text, brought)
        return
    if kind == "answer":
        await steering.answer(turn, fitting[0], text)
        if brought:
            await turn.store.jobs.instruct(fitting[0].id, Instruction(kind="material", materials=brought))
        return
    if kind == "material" and not brought:
        brought = [Material(name=turn.words.plain("pasted"), text=text)]
    if kind == "material" and (
        any(item.text for item in brought) or not turn.may_decide(fitting[0].requester)
    ):
        text = ""  # Only the requester's words steer a job, and a pasted document is not an instruction.
    await steering.instruct(turn, fitting[0], Instruction(kind=kind, text=text, materials=brought))


def _expects_sender(turn: Turn, kind: Kind, jobs: list[Job]) -> bool:
    own = [job for job in jobs if job.requester == turn.user]
    if own and is_thread(turn.address):
        return True
    if kind == "new":
        return turn.draft is not None
    return any(not job.finished for job in own)


async def ask_what_was_meant(
    turn: Turn, kind: Kind, jobs: list[Job], text: str, brought: list[Material]
) -> None:
    held = Instruction(kind="correction", text=text, materials=brought)
    offer, words, buttons = Offer(kind="sort", user=turn.user, instruction=held), turn.words, []
    for job in jobs[:3]:
        kinds: list[str] = [kind] if kind not in ("unclear", "answer") else ["correction", "follow_up"]
        if job.question and kind in ("unclear", "answer"):
            kinds = ["answer"] if kind == "answer" else ["answer", "correction"]
        for choice in kinds:
            label = {"deeper": "deepen", "material": "correction"}.get(choice, choice)
            buttons.append(
                words.button(label, Command("sort", f"{choice}.{job.id}", offer.id), name=job.name)
            )
    buttons.append(words.button("new", Command("sort", "new", offer.id)))
    buttons.append(words.button("cancel", Command("decline", job=offer.id)))
    await turn.begin()
    turn.state.offers.append(offer)
    await turn.post(Post(text=words("which_kind"), buttons=buttons))
