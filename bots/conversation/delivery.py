"""Turning what is in the outbox into messages and files on a platform."""

import asyncio
from collections.abc import Mapping

from bots.conversation import present, sharing
from bots.conversation.choosing import note_report
from bots.conversation.commands import Command
from bots.conversation.edits import Edits
from bots.conversation.interview import usual_format
from bots.conversation.platform import ChatGone, Platform
from bots.conversation.steering import only_answers
from bots.conversation.words import Words, is_paid
from jobs.job import Job
from jobs.loops import patiently
from jobs.messages import Asked, Assumed, Delivered, Ended, Failed, FileRef, Paused, Post, Progressed, Queued
from jobs.outbox import Delivery
from jobs.store import Store
from research_core.errors import FootnoteError
from research_core.ledger import load_reports
from research_core.report.markdown import chat_summary, escape


class Courier:
    def __init__(self, store: Store, platforms: Mapping[str, Platform]) -> None:
        self._store = store
        self._platforms = platforms
        self._edits = Edits()

    async def run(self) -> None:
        try:
            await self._store.outbox.serve(self._platforms, self._deliver, self._give_up)
        finally:
            await self._edits.close()

    async def _deliver(self, delivery: Delivery) -> None:
        platform, message = self._platforms[delivery.address.platform], delivery.message
        job = await self._store.jobs.get(delivery.job) if delivery.job else None
        if job is None:
            if isinstance(message, Post) and not delivery.job:
                await self._send(platform, delivery, message)
        elif isinstance(message, Queued | Progressed | Ended):
            await self._show_progress(platform, delivery, job, message)
        elif _reveals(message) and await sharing.withholds(self._store, platform, delivery.address, job):
            question = await sharing.hold(self._store, Words(job.language), job, message)
            await self._send(platform, delivery, question)
        elif post := await self._as_post(job, message):
            await self._send(platform, delivery, post)

    async def _give_up(self, delivery: Delivery, error: Exception) -> None:
        """A report or file that cannot be sent is not lost in silence."""
        job = await self._store.jobs.get(delivery.job) if delivery.job else None
        if job and isinstance(error, ChatGone):
            if job.address == delivery.address:
                await self._store.watches.stop(job.id)
        elif job and _reveals(delivery.message):
            words = Words(job.language)
            cause = str(error) if isinstance(error, FootnoteError) else words.plain("see_log")
            notice = Post(text=present.titled(job.name, words("unsent", cause=cause)))
            await self._store.outbox.post(delivery.address, notice, job=job.id)

    async def _send(self, platform: Platform, delivery: Delivery, post: Post) -> None:
        """Goes on after the last part that an earlier try sent."""
        parts = platform.split(post.model_copy(update={"file": None})) if post.text else []
        for part in parts[delivery.parts_sent :]:
            await self._store.outbox.sent(delivery, await platform.send(delivery.address, part))
        if post.file and delivery.parts_sent == len(parts):
            name, content, notice = await self._make(post.file)
            await self._store.outbox.sent(delivery, await platform.upload(delivery.address, name, content))
            if notice:
                told = Post(text=escape(notice))
                await patiently(lambda: self._store.outbox.post(delivery.address, told, job=delivery.job))

    async def _show_progress(
        self, platform: Platform, delivery: Delivery, job: Job, state: Queued | Progressed | Ended
    ) -> None:
        words = Words(job.language)
        match state:
            case Queued():
                text = present.titled(
                    job.name, words("place" if state.place else "starting", place=state.place)
                )
            case Progressed():
                shown = job.state if job.state in ("waiting_on_user", "paused") else "running"
                text = present.progress_text(words, job.name, shown, state.progress)
            case Ended():
                text = present.progress_text(words, job.name, state.state, state.progress)
        buttons = [] if isinstance(state, Ended) else present.running_buttons(words, job.id)
        post = Post(text=text, buttons=buttons)
        shown_in = delivery.progress_id
        if shown_in and await self._edits.show(platform, delivery.address, shown_in, post):
            return
        if isinstance(state, Queued) or (isinstance(state, Progressed) and not await self._is_answering(job)):
            await self._store.outbox.sent(delivery, await platform.send(delivery.address, post))

    async def _is_answering(self, job: Job) -> bool:
        """A short answer comes sooner, and reads better, without a progress message ahead of it."""
        return job.brief.mode == "answer" or await only_answers(self._store, job)

    async def _as_post(
        self, job: Job, message: Post | Asked | Assumed | Paused | Delivered | Failed
    ) -> Post | None:
        words = Words(job.language)
        match message:
            case Post():
                return message
            case Delivered():
                return await self._report(job, message)
            case Asked():
                is_open = job.question is not None and job.question.id == message.question.id
                return (
                    present.job_question(words, job, message.question, message.reminder) if is_open else None
                )
            case Assumed():
                text = words("assumed", question=message.question.text, option=message.question.on_silence)
                return Post(text=present.titled(job.name, text))
            case Paused():
                return Post(text=present.titled(job.name, words("pausing", cause=message.cause)))
            case Failed():
                text = present.titled(job.name, words("failure", cause=message.cause))
                return Post(text=text, buttons=present.recovery_buttons(words, job.id, message.has_evidence))

    async def _report(self, job: Job, delivered: Delivered) -> Post:
        report = (await load_reports(self._store.workspace(job.id)))[delivered.report]
        await note_report(self._store, job)
        words, usage = Words(report.language), report.usage
        time = words.time(usage.seconds)
        took = (
            words("took_in_all" if delivered.report else "took", time=time, cost=words.cost(usage))
            if is_paid(usage)
            else words("took_time", time=time)
        )
        opening = [words("watched")] if delivered.watched else []
        text = "\n\n".join([*opening, chat_summary(report), present.titled(job.name, took)])
        if report.kind == "answer":
            return Post(text=text, buttons=[words.button("deeper", Command("deeper", job=job.id))])
        format = (
            job.brief.format if job.brief.format != "md" else await usual_format(self._store, job.requester)
        )
        others = [name for name in ("pdf", "html") if name != format]
        buttons = [
            words.button(name, Command("format", f"{name}.{delivered.report}", job.id)) for name in others
        ]
        return Post(
            text=text, buttons=buttons, file=FileRef(job=job.id, format=format, report=delivered.report)
        )

    async def _make(self, file: FileRef) -> tuple[str, bytes, str | None]:
        # Imported here: the renderers are heavy, and most turns need none.
        from bots.archive import workspace_zip
        from research_core.report.render import render

        job = await self._store.jobs.require(file.job)
        if file.format == "zip":
            return *await workspace_zip(self._store, job), None
        report = (await load_reports(self._store.workspace(job.id)))[file.report]
        rendered = await asyncio.to_thread(render, report, file.format, job.brief.style)
        return rendered.name, rendered.content, rendered.notice


def _reveals(message: object) -> bool:
    """Whether it may carry what the job has read."""
    return isinstance(message, Delivered | Asked | Assumed) or (
        isinstance(message, Post) and bool(message.file)
    )
