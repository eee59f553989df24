import asyncio
import inspect
from datetime import date

from sqlalchemy import select

from jobs import tables
from jobs.messages import Address, Incoming
from research_core.brief import Brief
from research_core.ledger import load_reports
from research_core.report.model import Report
from research_core.requester import Question

HERE = Address(platform="chat", chat="1")
THERE = Address(platform="chat", chat="2")
QUESTION = Question(id="q1", text="Wider?", options=["yes", "no"], recommended="yes", on_silence="no")


def incoming(id, address=HERE, text=""):
    return Incoming(address=address, id=str(id), user="ann", text=text or str(id))


async def create(store, question="Why?", requester="ann", address=HERE, **brief):
    return await store.jobs.create(Brief(question=question, **brief), requester=requester, address=address)


async def until(check, seconds=40):
    async with asyncio.timeout(seconds):
        while True:
            result = check()
            if result := (await result if inspect.isawaitable(result) else result):
                return result
            await asyncio.sleep(0.02)


async def reaches(store, job, state, seconds=40):
    async def check():
        found = await store.jobs.require(job.id)
        return found if found.state == state else None

    return await until(check, seconds)


async def posted(store, job, *kinds):
    """The job's messages that wait in the outbox."""
    outbox = tables.outbox
    rows = await store.db.rows(select(outbox.c.message).where(outbox.c.job == job.id).order_by(outbox.c.id))
    return [row.message for row in rows if not kinds or row.message.kind in kinds]


async def write_report(workspace, heard=0, title="Because", **fields):
    report = Report(title=title, language="en", written=date(2026, 1, 1), heard=heard, **fields)
    await workspace.save({f"report/{len(await load_reports(workspace)):04}": report.model_dump_json()})
    return report


async def simple(brief, toolkit, *, workspace, requester):
    heard = len(await requester.instructions())
    reports = await load_reports(workspace)
    return reports[-1] if reports and reports[-1].heard == heard else await write_report(workspace, heard)


async def asking(brief, toolkit, *, workspace, requester):
    heard = len(await requester.instructions())
    return await write_report(workspace, heard, title=await requester.ask(QUESTION))
