"""`footnote mcp`: research as a tool for other agents."""

import asyncio
import os
from argparse import Namespace
from collections.abc import Coroutine
from itertools import count
from typing import Annotated, Literal

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from bots.cli.attend import attend, check_playbooks, make_brief
from bots.cli.progress import headline, tally
from jobs.job import Job
from jobs.loops import cancel
from jobs.store import Store, open_store
from research_core.brief import PresetName
from research_core.errors import FootnoteError
from research_core.report.markdown import to_markdown
from research_core.report.model import Report
from research_core.toolkit import Toolkit, open_toolkit

REQUESTER = "mcp"
HAND_BACK_SECONDS = 1
DESCRIPTION = (
    "Research a question on the web and in this deployment's own sources, and return a Markdown report "
    "in which each cited sentence was checked against stored quotes. It takes one to several minutes. "
    "If a call is cut off, call again with the same arguments: the work done so far is kept."
)


async def serve(_: Namespace) -> int:
    async with open_store() as store, open_toolkit(store.pacer) as toolkit:
        serving = asyncio.create_task(build_server(store, toolkit).run_stdio_async())
        try:
            await asyncio.shield(serving)
        except asyncio.CancelledError:
            serving.cancel()
            await asyncio.wait([serving], timeout=HAND_BACK_SECONDS)
    if not serving.done():
        os._exit(0)  # All is closed but the SDK's thread, which reads standard input and cannot be stopped.
    return 0


def build_server(store: Store, toolkit: Toolkit) -> MCPServer:
    server = MCPServer("footnote")
    methods = " ".join(f"{book.name}: {book.description}" for book in toolkit.playbooks.values())

    # No argument names a file or folder: only the operator chooses what on this machine is read.
    @server.tool(description=DESCRIPTION, structured_output=False)
    async def research(
        context: Context,
        question: Annotated[str, Field(description="Complete in itself, with any scope or period.")],
        purpose: Annotated[
            str, Field(description="The decision that the answer serves.", max_length=2000)
        ] = "",
        preset: Annotated[PresetName, Field(description="How deep to go.")] = "standard",
        mode: Annotated[
            Literal["report", "brief", "answer"],
            Field(
                description="brief stops after the key findings; answer is a few sentences from one search."
            ),
        ] = "report",
        words: Annotated[int | None, Field(description="The length to aim for.")] = None,
        playbook: Annotated[str | None, Field(description=f"A method to follow. {methods}")] = None,
        max_tokens: Annotated[int | None, Field(description="A cap on model tokens.")] = None,
        max_usd: Annotated[float | None, Field(description="A cap on money, below the operator's.")] = None,
    ) -> str:
        steps = count(1)

        async def report_progress(job: Job) -> None:
            await context.report_progress(
                next(steps), message=" · ".join(filter(None, (headline(job), tally(job))))
            )

        try:
            brief = make_brief(
                question=question,
                purpose=purpose,
                preset=preset,
                mode=mode,
                words=words,
                playbooks=[playbook] if playbook else [],
                limits={"tokens": max_tokens, "usd": max_usd},
            )
            check_playbooks(brief, toolkit)
            job = await store.jobs.resume_or_create(brief, requester=REQUESTER)
            return to_markdown(await _cancelled_once(attend(store, toolkit, job, report_progress)))
        except FootnoteError as error:
            raise ToolError(str(error)) from None

    return server


async def _cancelled_once(work: Coroutine[None, None, Report]) -> Report:
    """The SDK cancels a call again at every await, which would keep the worker from handing its job back."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    finally:
        with anyio.CancelScope(shield=True):
            await cancel([task])
