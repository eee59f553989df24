"""The commands that act on jobs. None needs a model."""

from typing import cast, get_args

from bots.conversation import interview, present, sharing, steering
from bots.conversation.choosing import choose, replied_job, visible_jobs
from bots.conversation.commands import Command
from bots.conversation.state import Draft, Line, Offer
from bots.conversation.turn import Declined, Turn
from bots.conversation.words import clip
from jobs.job import Job
from jobs.messages import Delivered, FileRef, Post
from research_core.brief import MAX_QUESTION_CHARS, Brief, Format, Material
from research_core.ledger import Note, load_reports
from research_core.report.markdown import describe_source, escape, to_markdown
from research_core.report.model import Report
from research_core.requester import Instruction

_LISTED = 10
_FORECAST = "note/forecast.yaml"


def _active(job: Job) -> bool:
    return not job.finished


def _any(job: Job) -> bool:
    return True


async def status(turn: Turn, command: Command) -> None:
    if command.job or await replied_job(turn):
        jobs = [await choose(turn, command, _any, "no_jobs")]
    else:
        visible = await visible_jobs(turn)
        jobs = [job for job in visible if not job.finished][:_LISTED] or visible[:1]
    if not jobs:
        raise Declined(turn.words("no_jobs"))
    texts = [present.status_text(turn.words, job) for job in jobs]
    only = jobs[0] if len(jobs) == 1 else None
    buttons = present.running_buttons(turn.words, only.id) if only and not only.finished else []
    await turn.post(Post(text="\n\n".join(texts), buttons=buttons), only)


async def stop(turn: Turn, command: Command) -> None:
    """With an interview open and no job meant, it is the interview that stops."""
    if turn.draft and not command.job and not await replied_job(turn):
        running = [
            job for job in await visible_jobs(turn) if not job.finished and job.address == turn.address
        ]
        if not any(job.requester == turn.user for job in running):
            await interview.drop(turn, turn.draft)
            return
    job = await choose(turn, command, _active, "none_running")
    turn.require(job.requester)
    await turn.begin()
    if not await turn.store.jobs.cancel(job.id):
        raise Declined(turn.words("none_running"))
    await turn.say(turn.words("stopped"), *present.recovery_buttons(turn.words, job.id, True), job=job)


async def wrap_up(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, _active, "none_running")
    turn.require(job.requester)
    await steering.forward(turn, job, Instruction(kind="wrap_up"))


async def retry(turn: Turn, command: Command) -> None:
    if turn.draft and turn.draft.unread and not command.job:
        await interview.again(turn, turn.draft)
        return
    job = await choose(
        turn, command, lambda job: job.state in ("failed", "cancelled", "paused"), "none_to_retry"
    )
    turn.require(job.requester)
    await turn.begin()
    if job.finished:
        await steering.require_room_today(turn, job)
    resumed = await turn.store.jobs.retry(job.id)
    await turn.say(turn.words("resuming" if resumed else "stale"), job=job)


async def digest(turn: Turn, command: Command) -> None:
    from research_core.digest import digest_so_far  # It brings the whole pipeline with it.

    job = await choose(
        turn, command, lambda job: job.state in ("failed", "cancelled"), "none_to_retry", latest=True
    )
    workspace = turn.store.workspace(job.id)
    await digest_so_far(job.brief, workspace)
    last = len(await load_reports(workspace)) - 1
    await turn.begin()
    await turn.store.outbox.post(turn.address, Delivered(report=last), job=job.id)


async def source(turn: Turn, command: Command) -> None:
    if not command.argument.isdecimal():
        raise Declined(turn.words("source_usage"))
    job, _ = await _reported(turn, command)
    if await sharing.withholds(turn.store, turn.platform, turn.address, job):
        await turn.begin()
        await turn.post(await sharing.hold(turn.store, turn.words, job, int(command.argument)), job)
        return
    await _show_source(turn, job, int(command.argument))


async def _show_source(turn: Turn, job: Job, n: int) -> None:
    reports = await load_reports(turn.store.workspace(job.id))
    citing = [report for report in reports if any(reference.n == n for reference in report.references)]
    await turn.say(describe_source((citing or reports)[-1], n), job=job)


async def share(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, _any, "stale")
    turn.require(job.requester)
    await turn.begin()
    if not (held := await sharing.release(turn.store, job)):
        raise Declined(turn.words("stale"))
    for item in held:
        if isinstance(item, int):
            await _show_source(turn, job, item)
        else:
            await turn.store.outbox.post(turn.address, item, job=job.id)


async def format(turn: Turn, command: Command) -> None:
    """Typed, the choice is remembered; a tap is for that report only."""
    name, _, index = command.argument.partition(".")
    if name not in get_args(Format):
        raise Declined(turn.words("format_usage"))
    if not turn.message.action:
        await turn.begin()
        await turn.store.values.set(f"format:{turn.user}", name)
        if (draft := turn.draft) and draft.brief and not draft.unread:
            await interview.show_brief(turn, draft, draft.brief.model_copy(update={"format": name}))
            return
        await turn.say(turn.words("format_kept", format=name.upper()))
    try:
        job, reports = await _reported(turn, command)
    except Declined:
        if turn.message.action:
            raise
        return
    report = int(index) if index.isdecimal() and int(index) < len(reports) else _main_report(reports)
    await turn.post(Post(file=FileRef(job=job.id, format=cast(Format, name), report=report)), job)


async def export(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, _any, "no_jobs", latest=True)
    turn.require(job.requester)
    await turn.post(Post(file=FileRef(job=job.id, format="zip")), job)


async def delete(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, _any, "no_jobs")
    turn.require(job.requester)
    text = f"{escape(clip(job.brief.question, 200))}\n\n{turn.words('offer_delete')}"
    await steering.make_offer(turn, job, Offer(kind="delete", user=turn.user, job=job.id), text, yes="delete")


async def deeper(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, _any, "no_jobs", latest=True)
    await steering.instruct(turn, job, Instruction(kind="deeper", text=command.argument))


async def answer(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, lambda job: job.question, "stale")
    assert job.question
    tag = present.question_tag(job.question)
    options = {f"{tag}.{n}": option for n, option in enumerate(job.question.options)}
    if command.argument not in options:
        raise Declined(turn.words("stale"))
    await steering.answer(turn, job, options[command.argument])


async def jobs(turn: Turn, command: Command) -> None:
    listed = (await visible_jobs(turn))[:_LISTED]
    if not listed:
        raise Declined(turn.words("no_jobs"))
    rows, buttons = [], []
    for job in listed:
        same_platform = job.address and job.address.platform == turn.address.platform
        link = turn.platform.link(job.address) if job.address and same_platform else None
        name = f"[{escape(job.name)}]({link})" if link else f"**{escape(job.name)}**"
        about = f"{turn.words(job.state)} · {job.created_at.date()} · {escape(clip(job.brief.question, 90))}"
        rows.append(f"- {name} · {about}")
        if await turn.store.workspace(job.id).count(_FORECAST):
            buttons.append(turn.words.button("review", Command("review", job=job.id), name=job.name))
    await turn.say("\n".join(rows), *buttons)


async def watch(turn: Turn, command: Command) -> None:
    if command.argument not in steering.PERIODS:
        raise Declined(turn.words("watch_usage"))
    job = await choose(turn, command, _any, "no_jobs", latest=True)
    turn.require(job.requester)
    refresh = Instruction(kind="refresh", allowance=(allowance := await steering.allowance(turn, job)))
    offer = Offer(kind="watch", user=turn.user, job=job.id, instruction=refresh, period=command.argument)
    cap = turn.words.cap(allowance, turn.services.daily.priced)
    text = turn.words("offer_watch", period=turn.words.plain(offer.period), cap=cap)
    await steering.make_offer(turn, job, offer, text)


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
        words.button("unwatch", Command("unwatch", job=w.job.id), name=w.job.name) for w in found[:_LISTED]
    ]
    await turn.say("\n".join(rows), *stops)


async def unwatch(turn: Turn, command: Command) -> None:
    watched = {watch.job.id for watch in await turn.store.watches.find()}
    job = await choose(turn, command, lambda job: job.id in watched, "no_watches")
    turn.require(job.requester)
    await turn.begin()
    await turn.store.watches.stop(job.id)
    await turn.say(turn.words("unwatched"), job=job)


async def review(turn: Turn, command: Command) -> None:
    """A new job, so the original stays untouched. The forecast is in its question, which searches may see."""
    forecasts = {
        job.id for job in await visible_jobs(turn) if await turn.store.workspace(job.id).count(_FORECAST)
    }
    job = await choose(turn, command, lambda job: command.job or job.id in forecasts, "no_forecast")
    workspace = turn.store.workspace(job.id)
    record, reports = (await workspace.load(_FORECAST)).get(_FORECAST), await load_reports(workspace)
    if not (record and reports):
        raise Declined(turn.words("no_forecast"))
    forecast, report = Note.model_validate_json(record), reports[_main_report(reports)]
    question = turn.words.plain("review_question", date=report.written, question=job.brief.question)
    if not any(reference.private for reference in report.references):
        question += f"\n{forecast.text}"
    brief = Brief(
        question=question[:MAX_QUESTION_CHARS], language=job.brief.language, playbooks=["forecast-review"]
    )
    draft = Draft(
        user=turn.user, language=turn.words.language, lines=[Line(speaker="Person", text=brief.question)]
    )
    draft.materials = [
        Material(name=f"{job.name}.md", text=to_markdown(report)),
        Material(name=forecast.id, text=forecast.text),
    ]
    await interview.show_brief(turn, draft, brief)


async def _reported(turn: Turn, command: Command) -> tuple[Job, list[Report]]:
    def has_report(job: Job) -> bool:
        return job.finished or job.delivered > 0

    job = await choose(turn, command, has_report, "no_report", latest=True)
    if not (reports := await load_reports(turn.store.workspace(job.id))):
        raise Declined(turn.words("no_report"))
    return job, reports


def _main_report(reports: list[Report]) -> int:
    """The newest that is not just the answer to a follow-up question."""
    return max((n for n, report in enumerate(reports) if report.kind != "answer"), default=len(reports) - 1)
