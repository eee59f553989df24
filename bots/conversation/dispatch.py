"""One message, from the access check to whatever it asks for."""

import asyncio
from collections.abc import Awaitable, Callable

from bots.conversation import (
    assent,
    interview,
    job_commands,
    materials,
    report_commands,
    routing,
    steering,
    watch_commands,
)
from bots.conversation.choosing import named_job, visible_jobs
from bots.conversation.commands import Command, from_action, parse
from bots.conversation.settings import MAX_MESSAGE_CHARS
from bots.conversation.turn import Declined, Turn
from jobs.job import ACTIVE
from jobs.messages import Incoming

Handler = Callable[[Turn, Command], Awaitable[None]]
_DRAFT_BUTTONS = ("pick", "go", "skip", "drop", "again", "as_is", "depth")
_showing: set[asyncio.Task[None]] = set()


def command_of(message: Incoming) -> Command | None:
    if message.action is not None:
        return from_action(message.action)
    return None if message.attachments and not message.text.startswith("/") else parse(message.text)


async def dispatch(turn: Turn) -> None:
    message, command = turn.message, command_of(turn.message)
    if command and command.name == "pair" and not message.edit:
        await _pair(turn, command)
        return
    role = await turn.services.access.role(turn.platform, message)
    if role is None:
        raise Declined(turn.words("private_bot", user=message.user) if message.addressed else "")
    turn.admin = role == "admin"
    if len(message.text) > MAX_MESSAGE_CHARS:
        raise Declined(turn.words("too_long", limit=f"{MAX_MESSAGE_CHARS:,}") if message.addressed else "")
    if message.edit:
        working = await turn.store.jobs.count(address=turn.address, requester=turn.user, states=ACTIVE)
        raise Declined(turn.words("edited") if message.addressed or turn.draft or working else "")
    if _may_take_a_while(turn, command):
        _showing.add(task := asyncio.create_task(turn.platform.show_seen(message)))
        task.add_done_callback(_showing.discard)
    if command and message.action is not None and command.name in _DRAFT_BUTTONS:
        await interview.tapped(turn, command)
    elif command and await _is_meant(turn, command):
        await _HANDLERS.get(command.name, _stale)(turn, command)
    elif message.text.strip() or message.attachments:
        await _route(turn)
    elif message.addressed:
        await _research(turn, Command("research"))


def _may_take_a_while(turn: Turn, command: Command | None) -> bool:
    """And is for the bot: an interview's answers need no mention."""
    if turn.message.action is not None:
        return command is not None and command.name in ("pick", "skip", "again")
    return turn.message.addressed or bool(turn.draft and turn.draft.is_fresh)


async def _route(turn: Turn) -> None:
    if command := await routing.route(turn):
        await _HANDLERS[command.name](turn, command)


async def _is_meant(turn: Turn, command: Command) -> bool:
    """Words that look like a command may be an answer to a job's question, or the start of a sentence."""
    if turn.message.action is not None or turn.message.text.startswith("/"):
        return True
    if command.name not in ("stop", "status", "wrap_up", "skip"):
        draft, jobs = routing.open_draft(turn), await routing.jobs_here(turn)
        offered = [job.question.options for job in jobs if job.question] + ([draft.options] if draft else [])
        if any(routing.pick(turn.message.text, options) for options in offered):
            return False
    if command.name == "deeper":
        anywhere = turn.message.private or not command.argument
        jobs = await (visible_jobs(turn) if anywhere else routing.jobs_here(turn))
        return bool(jobs) and _spells_out_deeper(turn, command)
    return not command.tentative or await named_job(turn, command.job) is not None


def _spells_out_deeper(turn: Turn, command: Command) -> bool:
    """A single word may begin a new request ("deeper wells…"), so a model reads it if there is one."""
    phrase = turn.message.text.strip().removesuffix(command.argument)
    if not command.argument or len(phrase.split()) > 1:
        return True
    return turn.toolkit.model is None and phrase.endswith(" ") and not phrase.isascii()


async def _assent(turn: Turn, command: Command) -> None:
    if not await assent.settle(turn, command):
        await _route(turn)


async def _offer_button(turn: Turn, command: Command) -> None:
    offer = next((offer for offer in turn.state.offers if offer.id == command.job), None)
    if offer is None:
        await _stale(turn, command)
    elif command.name == "sort":
        await routing.sorted_by_hand(turn, offer, command.argument)
    else:
        await steering.settle_offer(turn, offer, accepted=command.name == "accept")


async def _skip(turn: Turn, command: Command) -> None:
    if (draft := routing.open_draft(turn)) is None:
        raise Declined(turn.words("nothing_to_confirm"))
    await interview.skip(turn, draft)


async def _research(turn: Turn, command: Command) -> None:
    brought = await materials.collect(turn)
    if command.argument or brought:
        await interview.open_request(turn, command.argument, brought)
    else:
        await interview.invite_request(turn)


async def _hello(turn: Turn, command: Command) -> None:
    if turn.message.addressed:
        await interview.invite_request(turn)


async def _thanks(turn: Turn, command: Command) -> None:
    if turn.message.addressed:
        await turn.say(turn.words("welcome"))


async def _pair(turn: Turn, command: Command) -> None:
    await turn.begin()
    outcome = await turn.services.access.pair(turn.user, command.argument)
    await turn.say(turn.words({"admin": "paired_admin", "member": "paired"}.get(outcome, outcome)))


async def _invite(turn: Turn, command: Command) -> None:
    if not (turn.admin and turn.message.private):
        raise Declined(turn.words("invite_refused"))
    await turn.begin()
    await turn.say(turn.words("invite", code=await turn.services.access.invite()))


async def _help(turn: Turn, command: Command) -> None:
    await turn.say(
        turn.words("help"), *(turn.words.button(name, Command(name)) for name in ("status", "jobs"))
    )


async def _stale(turn: Turn, command: Command) -> None:
    raise Declined(turn.words("stale"))


_HANDLERS: dict[str, Handler] = {
    "go": _assent,
    "yes": _assent,
    "no": _assent,
    "accept": _offer_button,
    "decline": _offer_button,
    "sort": _offer_button,
    "skip": _skip,
    "research": _research,
    "invite": _invite,
    "help": _help,
    "hello": _hello,
    "thanks": _thanks,
    "status": job_commands.status,
    "stop": job_commands.stop,
    "wrap_up": job_commands.wrap_up,
    "retry": job_commands.retry,
    "digest": report_commands.digest,
    "source": report_commands.source,
    "share": report_commands.share,
    "format": report_commands.format,
    "export": report_commands.export,
    "delete": job_commands.delete,
    "deeper": job_commands.deeper,
    "answer": job_commands.answer,
    "jobs": job_commands.jobs,
    "watch": watch_commands.watch,
    "watches": watch_commands.watches,
    "unwatch": watch_commands.unwatch,
    "review": report_commands.review,
}
