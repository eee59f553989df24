"""Commands that show, stop, resume and delete jobs. No command needs a model."""

from bots.conversation import interview, present, routing, steering
from bots.conversation.choosing import LISTED, any_job, choose, replied_job, visible_jobs
from bots.conversation.commands import Command, is_mild
from bots.conversation.report_commands import FORECAST
from bots.conversation.state import Offer
from bots.conversation.turn import Declined, Turn
from bots.conversation.words import button, clip
from jobs.job import ACTIVE, RESUMABLE, Job
from jobs.messages import Post
from research_core.report.markdown import escape
from research_core.requester import Instruction


def _active(job: Job) -> bool:
    return not job.finished


async def status(turn: Turn, command: Command) -> None:
    if command.job or await replied_job(turn):
        jobs = [await choose(turn, command, any_job, "no_jobs")]
    else:
        visible = await visible_jobs(turn)
        jobs = [job for job in visible if not job.finished][:LISTED] or visible[:1]
    if not jobs:
        raise Declined(turn.words("no_jobs"))
    texts = [present.status_text(turn.words, job) for job in jobs]
    only = jobs[0] if len(jobs) == 1 else None
    buttons = present.running_buttons(turn.words, only.id) if only and not only.finished else []
    await turn.post(Post(text="\n\n".join(texts), buttons=buttons), only)


async def stop(turn: Turn, command: Command) -> None:
    mild = is_mild(turn.message.text)
    if not command.job and (mild or not await replied_job(turn)) and await _stop_something_else(turn, mild):
        return
    own = await turn.store.jobs.count(address=turn.address, requester=turn.user, states=ACTIVE)
    if mild and not (own or turn.message.addressed):
        raise Declined("")  # "Never mind", said to a colleague.
    job = await choose(turn, command, _active, "none_running")
    turn.require(job.requester)
    await turn.begin()
    if not await turn.store.jobs.cancel(job.id):
        raise Declined(turn.words("none_running"))
    await turn.say(turn.words("stopped"), *present.recovery_buttons(turn.words, job.id, True), job=job)


async def _stop_something_else(turn: Turn, mild: bool) -> bool:
    """The word may be meant for the sender's interview, or for the last thing they were offered."""
    words, draft = turn.words, turn.draft
    running = await turn.store.jobs.find(address=turn.address, requester=turn.user, states=ACTIVE, limit=5)
    offers = [offer for offer in turn.state.offers if offer.user == turn.user and offer.is_open_to_words]
    if offers and (mild or not running) and not (draft and draft.touched > offers[-1].made):
        await steering.settle_offer(turn, offers[-1], accepted=False)
    elif draft and running and draft.is_fresh:
        stops = [button(f"{job.name}: {job.brief.question}", Command("stop", "-", job.id)) for job in running]
        drop = words.button("drop", present.draft_command("drop", draft))
        await turn.say(words("which_job"), drop, *stops)
    elif draft and not running and (draft.lines or draft.materials):
        await interview.drop(turn, draft)
    else:
        return False
    return True


async def wrap_up(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, _active, "none_running")
    turn.require(job.requester)
    await steering.forward(turn, job, Instruction(kind="wrap_up"))


async def retry(turn: Turn, command: Command) -> None:
    if turn.draft and turn.draft.unread and not command.job:
        await interview.again(turn, turn.draft)
        return
    job = await choose(turn, command, lambda job: job.state in RESUMABLE, "none_to_retry")
    turn.require(job.requester)
    await turn.begin()
    if job.finished:
        await steering.require_room_today(turn, job)
    resumed = await turn.store.jobs.retry(job.id)
    await turn.say(turn.words("resuming" if resumed else "stale"), job=job)


async def delete(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, any_job, "no_jobs")
    turn.require(job.requester)
    text = f"{escape(clip(job.brief.question, 200))}\n\n{turn.words('offer_delete')}"
    await steering.make_offer(turn, job, Offer(kind="delete", user=turn.user, job=job.id), text, yes="delete")


async def deeper(turn: Turn, command: Command) -> None:
    text = command.argument.strip("-")
    try:
        job = await choose(turn, command, any_job, "no_jobs", latest=True)
    except Declined as unsure:
        if not (text and unsure.post.buttons):
            raise
        # The words are kept in an offer, since a button is too small to carry them.
        await routing.ask_what_was_meant(turn, "deeper", await visible_jobs(turn), text, [])
        return
    await steering.instruct(turn, job, Instruction(kind="deeper", text=text))


async def answer(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, lambda job: job.question, "stale")
    assert job.question
    tag = present.question_tag(job.question)
    options = {f"{tag}.{n}": option for n, option in enumerate(job.question.options)}
    if command.argument not in options:
        raise Declined(turn.words("stale"))
    await steering.answer(turn, job, options[command.argument])


async def jobs(turn: Turn, command: Command) -> None:
    listed = (await visible_jobs(turn))[:LISTED]
    if not listed:
        raise Declined(turn.words("no_jobs"))
    rows, buttons = [], []
    for job in listed:
        same_platform = job.address and job.address.platform == turn.address.platform
        link = turn.platform.link(job.address) if job.address and same_platform else None
        name = f"[{escape(job.name)}]({link})" if link else f"**{escape(job.name)}**"
        about = f"{turn.words(job.state)} · {job.created_at.date()} · {escape(clip(job.brief.question, 90))}"
        rows.append(f"- {name} · {about}")
        if await turn.store.workspace(job.id).count(FORECAST):
            buttons.append(turn.words.button("review", Command("review", job=job.id), name=job.name))
    await turn.say("\n".join(rows), *buttons)
