"""Which jobs a person can see from a conversation, and which one a message means."""

from collections.abc import Callable
from dataclasses import replace

from bots.conversation.commands import Command
from bots.conversation.state import now
from bots.conversation.turn import Declined, Turn
from bots.conversation.words import button, clip
from jobs.job import Job
from jobs.store import Store

LISTED = 10
_MOST_CHOICES = 6


def any_job(job: Job) -> bool:
    return True


async def visible_jobs(turn: Turn) -> list[Job]:
    """This conversation's, then the sender's own: from the same chat, or from anywhere when in private."""
    here = await turn.store.jobs.find(address=turn.address)
    own = await turn.store.jobs.find(requester=turn.user, chat=None if turn.message.private else turn.address)
    return here + [job for job in own if job.address != turn.address]


async def named_job(turn: Turn, name: str) -> Job | None:
    job = await turn.store.jobs.get("-".join(name.split()))
    if job is None or job.address is None:
        return None
    same_chat = (job.address.platform, job.address.chat) == (turn.address.platform, turn.address.chat)
    own = job.requester == turn.user
    tapped = name == job.id and same_chat  # A button carries the id; a name could be guessed.
    return (
        job
        if job.address == turn.address or tapped or (own and (same_chat or turn.message.private))
        else None
    )


async def replied_job(turn: Turn) -> Job | None:
    reply_to = turn.message.reply_to
    job = await turn.store.outbox.job_of(turn.address, reply_to) if reply_to else None
    return await turn.store.jobs.get(job) if job else None


async def note_report(store: Store, job: Job) -> None:
    await store.values.set(f"job:{job.id}:reported", now().timestamp())


async def _last_reported(store: Store, jobs: list[Job]) -> Job | None:
    """None when a job that was started since could be meant as well."""
    times = {job.id: await store.values.get(f"job:{job.id}:reported") or 0 for job in jobs}
    last = max(jobs, key=lambda job: times[job.id])
    return None if any(job.created_at.timestamp() > times[last.id] for job in jobs) else last


async def choose(
    turn: Turn, command: Command, fits: Callable[[Job], object], none: str, *, latest: bool = False
) -> Job:
    """The job named, replied to, or alone in fitting. Of several, the `latest` to report, or else it asks."""
    if command.job:
        job = await named_job(turn, command.job)
        if job is None:
            gone = turn.words("no_such_job", name=clip(command.job, 40))
            raise Declined(turn.words("stale") if turn.message.action else gone)
    else:
        job = await replied_job(turn)
    jobs = [job] if job else await visible_jobs(turn)
    if turn.message.private:
        jobs = [job for job in jobs if fits(job)]
    jobs = [job for job in jobs if job.address == turn.address] or jobs
    jobs = [job for job in jobs if fits(job)]
    jobs = [job for job in jobs if job.requester == turn.user] or jobs
    if not jobs:
        raise Declined(turn.words(none))
    if command.name in ("format", "export"):  # A quick answer on the side is not meant.
        jobs = [job for job in jobs if job.brief.mode != "answer"] or jobs
    if len(jobs) == 1:
        return jobs[0]
    if latest and (last := await _last_reported(turn.store, jobs)):
        return last
    choices = [
        button(
            f"{job.name}: {job.brief.question}",
            replace(command, job=job.id, argument=command.argument or "-"),
        )
        for job in jobs[:_MOST_CHOICES]
    ]
    raise Declined(turn.words("which_job"), choices)
