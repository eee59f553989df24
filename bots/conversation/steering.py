"""Passing answers and instructions to jobs, after the requester's yes where one is needed."""

from datetime import timedelta

from bots.conversation import interview, present
from bots.conversation.commands import Command
from bots.conversation.state import Offer, now
from bots.conversation.turn import Declined, Turn
from bots.conversation.words import clip
from jobs.job import Job
from jobs.messages import Post
from jobs.store import Store
from research_core.brief import Limits
from research_core.budget import limits_for
from research_core.requester import Instruction

PERIODS = {"daily": timedelta(days=1), "weekly": timedelta(weeks=1), "monthly": timedelta(days=30)}
_FOLLOW_UP_TOKENS, _FOLLOW_UP_USD = 30_000, 0.25
_ENOUGH_SHARE = 0.25
"""With this much of its cap left, a finished job takes a correction without asking for more."""


async def answer(turn: Turn, job: Job, text: str) -> None:
    if job.question is None:
        raise Declined(turn.words("stale"))
    if job.question.approval:
        turn.require(job.requester)
    await turn.begin()
    if not await turn.store.jobs.answer(job.id, job.question.id, text):
        raise Declined(turn.words("stale"))
    await turn.say(turn.words("got_answer", answer=clip(text, 200)), job=job)


async def instruct(turn: Turn, job: Job, instruction: Instruction) -> None:
    if job.brief.mode == "answer" and job.state == "succeeded" and job.run == 1:
        await _beyond_quick_answer(turn, job, instruction)
        return
    words, kind = turn.words, instruction.kind
    at_rest = job.finished or await only_answers(turn.store, job)
    if at_rest and (kind in ("deeper", "follow_up") or not _has_room(turn, job)):
        instruction.allowance = await allowance(turn, job, small=kind == "follow_up")
    cap = words.cap(instruction.allowance or Limits(), turn.services.daily.priced)
    asks = [words("offer_more", cap=cap)] if instruction.allowance and kind != "follow_up" else []
    if not turn.may_decide(job.requester) and (at_rest or kind != "material"):
        said = instruction.text or ", ".join(item.name or item.url or "" for item in instruction.materials)
        asks.insert(0, words("needs_requester", text=clip(said or words.plain("button_deeper"), 300)))
    if asks:
        offer = Offer(kind="instruct", user=job.requester, job=job.id, instruction=instruction)
        await make_offer(turn, job, offer, "\n\n".join(asks))
        return
    await forward(turn, job, instruction)


async def only_answers(store: Store, job: Job) -> bool:
    """Whether it runs again just to answer a follow-up, on that small allowance."""
    told = await store.jobs.instructions(job.id) if job.run > 1 else []
    return any(last.kind == "follow_up" and last.allowance for last in told[-1:])


async def forward(turn: Turn, job: Job, instruction: Instruction) -> None:
    await turn.begin()
    job = await turn.store.jobs.require(job.id)
    if job.state == "cancelled" and job.updated_at > turn.received.at:  # `stop` overtook this message.
        raise Declined(present.titled(job.name, turn.words("stopped_since")))
    if instruction.allowance:
        instruction.allowance = await turn.services.daily.fit(turn.user, instruction.allowance)
    elif job.finished:
        await require_room_today(turn, job)
    await turn.store.jobs.instruct(job.id, instruction, user=turn.user)
    if instruction.kind != "follow_up":
        text = turn.words(f"got_{instruction.kind}")
    elif not instruction.allowance:
        text = turn.words("got_follow_up_later")
    elif turn.toolkit.model:
        text = turn.words(
            "got_follow_up", cap=turn.words.cap(instruction.allowance, turn.services.daily.priced)
        )
    else:
        text = turn.words("looking")
    await turn.say(text if job.address == turn.address else f"{text} {turn.words('elsewhere')}", job=job)


async def require_room_today(turn: Turn, job: Job) -> None:
    tokens, usd = turn.services.daily.left(job)
    if not await turn.services.daily.may_spend(turn.user, Limits(tokens=tokens or None, usd=usd or None)):
        await turn.services.daily.fit(turn.user, Limits())
        raise Declined(turn.words("user_limit"))


async def allowance(turn: Turn, job: Job, *, small: bool = False) -> Limits:
    """As much again as the brief allowed, or enough for one answer."""
    caps = limits_for(job.brief, turn.toolkit.limits)
    tokens, usd = caps.tokens, caps.usd
    if small:
        tokens = min(_FOLLOW_UP_TOKENS, turn.toolkit.limits.footnote_max_tokens)
        usd = min(_FOLLOW_UP_USD, usd or _FOLLOW_UP_USD)
    wanted = Limits(tokens=tokens, usd=usd, tool_calls=caps.tool_calls, minutes=caps.minutes)
    return await turn.services.daily.fit(job.requester, wanted)


async def make_offer(turn: Turn, job: Job, offer: Offer, text: str, yes: str = "go") -> None:
    await turn.begin()
    turn.state.offers.append(offer)
    buttons = [
        turn.words.button(yes, Command("accept", job=offer.id), primary=True),
        turn.words.button("cancel", Command("decline", job=offer.id)),
    ]
    await turn.post(Post(text=present.titled(job.name, text), buttons=buttons, expects_reply=True), job)


async def take_offer(turn: Turn, offer: Offer) -> None:
    await turn.begin()
    others = [other for other in turn.state.offers if other.id != offer.id]
    if len(others) == len(turn.state.offers):
        raise Declined(turn.words("stale"))
    turn.state.offers = others


async def settle_offer(turn: Turn, offer: Offer, *, accepted: bool) -> None:
    turn.require(offer.user)
    await take_offer(turn, offer)
    job = await turn.store.jobs.get(offer.job)
    if not accepted:
        await turn.say(turn.words("left_alone"))
    elif job is None:
        raise Declined(turn.words("stale"))
    elif offer.kind == "delete":
        await turn.store.jobs.delete(job.id)
        turn.state.offers = [other for other in turn.state.offers if other.job != job.id]
        await turn.say(present.titled(job.name, turn.words("deleted")))
    elif offer.kind == "watch" and offer.instruction and offer.instruction.allowance:
        await turn.store.watches.start(
            job.id, PERIODS[offer.period], offer.instruction.allowance, user=turn.user
        )
        await turn.say(turn.words("watching", period=turn.words.plain(offer.period)), job=job)
    elif offer.instruction:
        await forward(turn, job, offer.instruction)


def _has_room(turn: Turn, job: Job) -> bool:
    caps, (tokens, usd) = limits_for(job.brief, turn.toolkit.limits), turn.services.daily.left(job)
    in_time = caps.deadline is None or caps.deadline > now()
    return in_time and tokens >= (caps.tokens or 0) * _ENOUGH_SHARE and usd >= (caps.usd or 0) * _ENOUGH_SHARE


async def _beyond_quick_answer(turn: Turn, job: Job, instruction: Instruction) -> None:
    """One search is too little to build on, so this is a new request that knows of the last."""
    question, deeper = job.brief.question, instruction.kind == "deeper"
    text = f"{question}\n{instruction.text}".strip() if deeper or not instruction.text else instruction.text
    background = [f"Footnote has just given a quick answer to: {question}"]
    await interview.open_request(turn, text, instruction.materials, background, final=deeper)
