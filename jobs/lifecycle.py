"""What people can do to a job. Each call locks the job's row, so it cannot cross a worker's change."""

import hashlib
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from sqlalchemy import exists, select

from jobs.columns import now
from jobs.database import Database
from jobs.errors import NoSuchJob
from jobs.job import RESUMABLE, SERVICE, Job
from jobs.listing import JobListing
from jobs.messages import Address, Ended, Outgoing, Progressed, Queued
from jobs.names import suggest_names
from jobs.outbox import Outbox
from jobs.spending import Spending
from jobs.tables import files, instructions, job_files, jobs, values
from jobs.workspace import SqlWorkspace
from research_core.brief import Brief, Material
from research_core.budget import load_usage
from research_core.requester import Instruction
from research_core.usage import Usage

NO_QUESTION: dict[str, Any] = {"question": None, "answer_by": None}
NO_TROUBLE: dict[str, Any] = {"crashes": 0, "pauses": 0, "paused_at": None, "error": None, "refused": False}


class Jobs(JobListing):
    def __init__(self, db: Database, outbox: Outbox, spending: Spending) -> None:
        super().__init__(db)
        self._spending = spending
        self._outbox = outbox

    async def create(
        self,
        brief: Brief,
        *,
        requester: str,
        requester_name: str = "",
        address: Address | None = None,
        runner: str = SERVICE,
    ) -> Job:
        """Queue a job. With no address it posts nothing, and its questions take `on_silence` at once."""
        id = secrets.token_hex(6)
        insert = self._db.insert(jobs).on_conflict_do_nothing().returning(jobs)
        insert = insert.values(
            **(address.model_dump() if address else {}),
            **dict.fromkeys(("created_at", "updated_at", "queued_at"), now()),
            id=id,
            state="queued",
            brief=brief,
            requester=requester,
            requester_name=requester_name,
            payer=requester,
            runner=runner,
            answers={},
            usage=Usage(),
        )
        async with self._db.transaction():
            for name in suggest_names():
                search = " ".join([id, name, requester, requester_name, brief.question[:1000]]).casefold()
                if rows := await self._db.write(insert.values(name=name, search=search)):
                    break
            await self._attach(id, brief.materials)
            self._db.wake("jobs")
        return Job.of(rows[0])

    async def resume_or_create(self, brief: Brief, *, requester: str) -> Job:
        """For `footnote ask`: the same brief's unfinished or refused job, or else a new one.

        Only a `Worker(runner=job.runner)` runs it. Two commands with one brief share the job.
        """
        runner = "ask:" + hashlib.sha256(ascii(brief.model_dump()).encode()).hexdigest()[:16]
        async with self._db.transaction():
            await self._db.lock(runner)
            for job in await self.find(requester=requester, runner=runner, limit=1):
                if job.refused or not job.finished:
                    await self.retry(job.id)
                    return await self.require(job.id)
            return await self.create(brief, requester=requester, runner=runner)

    async def instruct(self, id: str, instruction: Instruction, *, user: str | None = None) -> Job:
        """Pass it on. A waiting job wakes to read it; a finished one runs again, at `user`'s expense."""
        async with self.holding(id) as job:
            await self._db.write(
                instructions.insert().values(job=id, n=job.instructed, instruction=instruction)
            )
            await self._attach(id, instruction.materials)
            self._db.wake("leases")
            quiet = instruction.kind == "refresh" and (job.finished or job.quiet)
            changes: dict[str, Any] = {"instructed": job.instructed + 1, "quiet": quiet}
            if job.finished:
                changes |= _another_run(job) | {"payer": user or job.requester}
            elif job.state in ("waiting_on_user", "paused"):
                changes["state"] = "queued"
            return await self.change(job, **changes)

    async def answer(self, id: str, question_id: str, text: str) -> bool:
        """False, and nothing changes, unless that question is the one still open."""
        async with self.holding(id) as job:
            if job.question is None or job.question.id != question_id:
                return False
            state = "queued" if job.state == "waiting_on_user" else job.state
            await self.change(job, state=state, answers=job.answers | {question_id: text}, **NO_QUESTION)
            return True

    async def cancel(self, id: str) -> bool:
        """False if it had already finished. From here on its worker's writes are refused."""
        async with self.holding(id) as job:
            if job.finished:
                return False
            usage = await self.account(job)
            await self.change(job, state="cancelled", usage=usage, error=None, **NO_QUESTION)
            await self.show(job, Ended(state="cancelled", progress=job.progress))
            return True

    async def retry(self, id: str, *, runner: str | None = None) -> bool:
        """Resume a failed, cancelled or paused job; False for any other."""
        async with self.holding(id) as job:
            if job.state not in RESUMABLE:
                return False
            changes = _another_run(job) if job.finished else {"state": "queued", "paused_at": None}
            await self.change(job, runner=runner or job.runner, quiet=False, **changes)
            return True

    async def delete(self, id: str) -> bool:
        """Stop it, and erase all but its spend, including the values kept under `job:ID:`."""
        async with self._db.transaction():
            try:
                await self.cancel(id)
            except NoSuchJob:
                return False
            keys = [
                row.file for row in await self._db.rows(select(job_files.c.file).where(job_files.c.job == id))
            ]
            await self._db.write(jobs.delete().where(jobs.c.id == id))
            await self._db.write(values.delete().where(values.c.key.startswith(f"job:{id}:")))
            unused = ~exists().where(job_files.c.file == files.c.key)
            await self._db.write(files.delete().where(files.c.key.in_(keys), unused))
            self._db.wake(f"job:{id}")
        return True

    # The rest is for this package's own use.

    @asynccontextmanager
    async def holding(self, id: str) -> AsyncIterator[Job]:
        async with self._db.transaction():
            rows = await self._db.rows(select(jobs).where(jobs.c.id == id).with_for_update(key_share=True))
            if not rows:
                raise NoSuchJob("That job has been deleted.")
            yield Job.of(rows[0])

    async def change(self, job: Job, **changes: Any) -> Job:
        """Update a held job. Any change of state ends the lease that it had."""
        if changes.get("state", job.state) != job.state:
            fresh = {
                "fence": job.fence + 1,
                "owner": None,
                "lease_until": None,
                "due_at": None,
                "place": None,
            }
            changes = fresh | changes
            self._db.wake("jobs")
            if changes["state"] == "cancelled":
                self._db.wake("leases")
        self._db.wake(f"job:{job.id}")
        update = jobs.update().where(jobs.c.id == job.id).values(updated_at=now(), **changes)
        return Job.of((await self._db.write(update.returning(jobs)))[0])

    async def account(self, job: Job, usage: Usage | None = None) -> Usage:
        """Bill what a held job has spent since `job.usage`, and return the value to store there.

        With no reading given, the workspace's is taken, in which calls in flight count as spent.
        """
        usage = usage or await load_usage(SqlWorkspace(self._db, job.id))
        if (usage.tokens, usage.tool_calls) < (job.usage.tokens, job.usage.tool_calls):
            return job.usage
        await self._spending.record(job.payer, usage, since=job.usage)
        return usage

    async def tell(self, job: Job, message: Outgoing) -> None:
        if job.address:
            await self._outbox.post(job.address, message, job=job.id)

    async def show(self, job: Job, state: Queued | Progressed | Ended) -> None:
        if job.address and not job.quiet:
            await self._outbox.show(job.address, job.id, job.run, state)

    async def show_progress(self, job: Job) -> None:
        if job.progress:
            await self.show(job, Progressed(progress=job.progress))

    async def _attach(self, id: str, materials: Sequence[Material]) -> None:
        if links := [{"job": id, "file": material.file} for material in materials if material.file]:
            await self._db.write(self._db.insert(job_files).on_conflict_do_nothing(), links)


def _another_run(job: Job) -> dict[str, Any]:
    return {"state": "queued", "run": job.run + 1, "queued_at": now(), "progress": None, **NO_TROUBLE}
