"""A bare `go`, yes or no: it is for the last thing that its sender was asked."""

import re

from bots.conversation import interview, routing, steering
from bots.conversation.choosing import replied_job
from bots.conversation.commands import Command, parse
from bots.conversation.state import Draft, Offer
from bots.conversation.turn import Turn
from jobs.job import Job
from jobs.messages import Post


async def settle(turn: Turn, command: Command) -> bool:
    """False when several jobs wait for an answer, so that the message must be routed like any other."""
    agreed, go, addressed = command.name != "no", command.name == "go", turn.message.addressed
    replied = await replied_job(turn)
    jobs = [replied] if replied else await routing.jobs_here(turn)
    waiting = [job for job in jobs if job.question and (addressed or job.requester == turn.user)]
    offer, draft = _last_offer(turn, replied, go), None if replied else _draft(turn, go)
    if waiting and not go:
        asked = max(job.updated_at for job in waiting)
        offer = offer if offer and offer.made > asked else None
        draft = draft if draft and draft.touched > asked else None

    if offer and not (draft and draft.touched > offer.made):
        await steering.settle_offer(turn, offer, accepted=agreed)
    elif draft and go:
        await interview.confirm(turn, draft)
    elif draft and draft.brief:
        await _to_brief(turn, draft, agreed)
    elif draft and draft.said:
        said = _agreed_to(draft.options) if agreed and draft.options else turn.message.text
        await interview.hear(turn, draft, said, [])
    elif len(waiting) == 1 and (question := waiting[0].question):
        # To a question about money or scope, "yes" may mean the opposite of a recommended "no".
        options = [question.recommended, *question.options]
        said = _agreed_to(options) if agreed and not question.approval else turn.message.text
        await steering.answer(turn, waiting[0], said)
    elif waiting:
        return False
    elif addressed:
        await turn.say(turn.words("nothing_to_confirm" if go or not jobs else "aside"))
    return True


def _last_offer(turn: Turn, replied: Job | None, go: bool) -> Offer | None:
    offers = [
        offer
        for offer in turn.state.offers
        if offer.kind != "sort" and turn.may_decide(offer.user) and (not replied or offer.job == replied.id)
        if offer.user == turn.user or turn.message.addressed
    ]
    if not offers:
        return None
    last = offers[-1]
    return last if last.is_open_to_words or (go and last.is_fresh and last.kind != "delete") else None


def _draft(turn: Turn, go: bool) -> Draft | None:
    """Someone else's interview takes only a `go`, or words addressed to the bot."""
    draft = routing.open_draft(turn)
    return draft if draft and (draft.user == turn.user or turn.message.addressed or go) else None


async def _to_brief(turn: Turn, draft: Draft, agreed: bool) -> None:
    if not agreed:
        turn.require(draft.user)
        await turn.post(Post(text=turn.words("what_to_change"), expects_reply=True))
    elif draft.is_fresh and not draft.passed:
        await interview.confirm(turn, draft)
    elif turn.message.addressed or not draft.passed:
        await interview.remind(turn, draft)


def _agreed_to(options: list[str]) -> str:
    """The option that begins with a yes, or else the first, which is the recommended one."""
    return next((o for o in options if parse(re.split("[ ,，]", o)[0]) == Command("yes")), options[0])
