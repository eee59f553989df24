"""Starting, listing and stopping watches."""

from bots.conversation import present, steering
from bots.conversation.choosing import LISTED, any_job, choose, visible_jobs
from bots.conversation.commands import Command
from bots.conversation.state import Offer
from bots.conversation.turn import Declined, Turn
from bots.conversation.words import clip
from research_core.report.markdown import escape
from research_core.requester import Instruction


async def watch(turn: Turn, command: Command) -> None:
    if command.argument not in steering.PERIODS:
        raise Declined(turn.words("watch_usage"))
    job = await choose(turn, command, any_job, "no_jobs", latest=True)
    turn.require(job.requester)
    refresh = Instruction(kind="refresh", allowance=(allowance := await steering.allowance(turn, job)))
    offer = Offer(kind="watch", user=turn.user, job=job.id, instruction=refresh, period=command.argument)
    cap = turn.words.cap(allowance, turn.services.daily.priced)
    text = turn.words("offer_watch", period=turn.words.plain(offer.period), cap=cap)
    await steering.make_offer(turn, job, offer, f"{escape(clip(job.brief.question, 200))}\n\n{text}")


async def watches(turn: Turn, command: Command) -> None:
    words, periods = turn.words, {every: name for name, every in steering.PERIODS.items()}
    visible = {job.id for job in await visible_jobs(turn)}
    found = [
        w for w in await turn.store.watches.find() if w.job.id in visible or w.job.address == turn.address
    ]
    if not found:
        raise Declined(words("no_watches"))
    rows = []
    for watch in found:
        period = (
            words.plain(periods[watch.every])
            if watch.every in periods
            else words.time(watch.every.total_seconds())
        )
        when = words("watch_line", period=period, date=watch.due_at.date())
        rows.append(
            f"- {present.titled(watch.job.name, when)} · {escape(clip(watch.job.brief.question, 90))}"
        )
    stops = [
        words.button("unwatch", Command("unwatch", job=w.job.id), name=w.job.name) for w in found[:LISTED]
    ]
    await turn.say("\n".join(rows), *stops)


async def unwatch(turn: Turn, command: Command) -> None:
    watched = {watch.job.id for watch in await turn.store.watches.find()}
    job = await choose(turn, command, lambda job: job.id in watched, "no_watches")
    turn.require(job.requester)
    await turn.begin()
    await turn.store.watches.stop(job.id)
    await turn.say(turn.words("unwatched"), job=job)
