"""Commands about what a job has found: its sources, files and forecasts."""

from typing import cast, get_args

from bots.conversation import interview, sharing
from bots.conversation.choosing import any_job, choose, visible_jobs
from bots.conversation.commands import Command
from bots.conversation.state import Draft, Line
from bots.conversation.turn import Declined, Turn
from jobs.job import Job
from jobs.messages import Delivered, FileRef, Post
from research_core.brief import MAX_QUESTION_CHARS, Brief, Format, Material
from research_core.ledger import Note, load_reports
from research_core.report.markdown import describe_source, to_markdown
from research_core.report.model import Report

FORECAST = "note/forecast.yaml"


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
    job = await choose(turn, command, any_job, "stale")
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
    report = int(index) if index.isdecimal() and int(index) < len(reports) else _meant(reports)
    await turn.post(Post(file=FileRef(job=job.id, format=cast(Format, name), report=report)), job)


async def export(turn: Turn, command: Command) -> None:
    job = await choose(turn, command, any_job, "no_jobs", latest=True)
    turn.require(job.requester)
    await turn.post(Post(file=FileRef(job=job.id, format="zip")), job)


async def review(turn: Turn, command: Command) -> None:
    """A new job, so the original stays untouched. The forecast is in its question, which searches may see."""
    forecasts = {
        job.id for job in await visible_jobs(turn) if await turn.store.workspace(job.id).count(FORECAST)
    }
    job = await choose(turn, command, lambda job: command.job or job.id in forecasts, "no_forecast")
    workspace = turn.store.workspace(job.id)
    record, reports = (await workspace.load(FORECAST)).get(FORECAST), await load_reports(workspace)
    if not (record and reports):
        raise Declined(turn.words("no_forecast"))
    forecast, report = Note.model_validate_json(record), reports[_meant(reports)]
    question = turn.words.plain("review_question", date=report.written, question=job.brief.question)
    if await sharing.is_private(turn.store, job):
        turn.require(job.requester)
    else:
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


def _meant(reports: list[Report]) -> int:
    """The newest that is not just a short answer; in a chat of short answers, the last one given."""
    return max((n for n, report in enumerate(reports) if report.kind != "answer"), default=len(reports) - 1)
