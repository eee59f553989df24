"""`footnote jobs`: the store's jobs, from any process."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bots import display
from bots.conversation.words import clip
from bots.output import inert, read_line, tell, write_files
from jobs.job import SERVICE, Job
from jobs.store import open_store
from research_core.errors import FootnoteError
from research_core.ledger import load_reports

COLOURS = {
    "running": "cyan",
    "succeeded": "green",
    "failed": "red",
    "waiting_on_user": "yellow",
    "paused": "yellow",
}
PIPE_WIDTH = 200


async def list_jobs(args: Namespace) -> int:
    states = [args.state] if args.state else None
    async with open_store() as store:
        jobs = await store.jobs.find(states=states, search=args.search, limit=args.limit)
        total = await store.jobs.count(states=states, search=args.search)
    if args.json:
        for job in jobs:
            print(json.dumps(_record(job), ensure_ascii=False))
    elif not jobs:
        tell("No job matches." if states or args.search else "There are no jobs yet.")
    else:
        table = _table("Job", "State", "Started", "By", "Cost", "Question")
        for job in jobs:
            facts = (display.ago(job.created_at), clip(_by(job), 16), display.cost(job.usage))
            table.add_row(job.name, _state(job), *map(_text, (*facts, clip(job.brief.question, 120))))
        _print(table)
        if total > len(jobs):
            tell(f"The newest {len(jobs):,} of {total:,}; --limit shows more.")
    return 0


async def show(args: Namespace) -> int:
    async with open_store() as store:
        job = await store.jobs.require(args.job)
        reports = await load_reports(store.workspace(job.id))
    question, progress = job.question, job.progress
    facts = [
        ("Cause", job.error),
        (
            "Note",
            _is_own(job) and not job.finished and "It runs only while its command does; retry resumes it.",
        ),
        ("Asks", question and "\n".join([question.text, *(f"- {option}" for option in question.options)])),
        ("Stage", progress and not job.finished and f"{progress.stage}, round {progress.round}"),
        ("By", _by(job) + (f", on {job.address.platform}" if job.address else "")),
        ("Started", display.utc(job.created_at)),
        *display.brief_facts(job.brief),
        ("Spent", f"{display.cost(job.usage)} and {display.duration(job.usage.seconds)}"),
        *(
            ("Report", f"{r.title} ({r.kind}, version {r.version}, {len(r.references)} cited)")
            for r in reports
        ),
    ]
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_row("Job", Text.assemble((job.name, "bold"), f" ({job.id})"))
    grid.add_row("State", _state(job))
    for name, value in facts:
        if value:
            grid.add_row(name, _text(str(value)))
    _print(grid)
    if job.usage.lines:
        use = _table("Stage", "Model or source", "Calls", "Tokens in", "Tokens out", "Cost")
        for line in display.dearest_first(job.usage):
            counts = (f"{n:,}" for n in (line.calls + line.tool_calls, line.tokens_in, line.tokens_out))
            use.add_row(line.stage, _text(line.model), *counts, display.line_cost(line, job.usage))
        print()
        _print(use)
    return 0


async def cancel(args: Namespace) -> int:
    async with open_store() as store:
        job = await store.jobs.require(args.job)
        if not await store.jobs.cancel(job.id):
            raise FootnoteError(f"The job {job.name} has already ended.")
    print(f"Cancelled {job.name}. Its work is kept, and `footnote jobs retry {job.name}` resumes it.")
    return 0


async def retry(args: Namespace) -> int:
    async with open_store() as store:
        job = await store.jobs.require(args.job)
        own = _is_own(job)
        if not await store.jobs.retry(job.id) and (job.finished or not own):
            raise FootnoteError(f"There is nothing to retry: {job.name} is {display.state_name(job.state)}.")
        if not own:
            taker = "`footnote run` or `footnote worker`" if job.runner == SERVICE else "`footnote`"
            print(f"Queued {job.name}; {taker} will take it up.")
            return 0
        from bots.cli.ask import see_through
        from research_core.toolkit import open_toolkit

        async with open_toolkit(store.pacer) as toolkit:
            await see_through(store, toolkit, job)
    return 0


async def export(args: Namespace) -> int:
    from research_core.export import export_files

    async with open_store() as store:
        job = await store.jobs.require(args.job)
        files = await export_files(store.workspace(job.id), args.format or job.brief.format, job.brief.style)
    folder = args.folder or args.out or Path(job.name)
    write_files(folder, files)
    print(f"Exported {job.name} to {folder}.")
    return 0


async def delete(args: Namespace) -> int:
    async with open_store() as store:
        job = await store.jobs.require(args.job)
        if sys.stdin.isatty() and not args.yes:
            tell(f"Delete {job.name} ({clip(job.brief.question, 60)}) for good? [y/N]", end=" ")
            if (await read_line()).strip().lower() not in ("y", "yes"):
                raise FootnoteError("Nothing was deleted.")
        await store.jobs.delete(job.id)
    print(f"Deleted {job.name}.")
    return 0


def _record(job: Job) -> dict[str, object]:
    return {
        "id": job.id,
        "name": job.name,
        "state": job.state,
        "question": job.brief.question,
        "requester": job.requester,
        "created": job.created_at.isoformat(),
        "tokens": job.usage.tokens,
        "usd": job.usd if job.usage.priced else None,
        "error": job.error,
    }


def _is_own(job: Job) -> bool:
    """Begun by `ask` or `mcp`, so no deployment's worker will take it."""
    return job.address is None and job.runner != SERVICE


def _by(job: Job) -> str:
    return job.requester_name or job.requester


def _state(job: Job) -> Text:
    return Text(display.state_name(job.state), COLOURS.get(job.state, ""))


def _text(text: str) -> Text:
    """Never read as rich's markup."""
    return Text(inert(text))


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        numeric = heading.startswith(("Cost", "Calls", "Tokens"))
        table.add_column(heading, justify="right" if numeric else "left", no_wrap=heading != "Question")
    return table


def _print(table: Table) -> None:
    Console(width=None if sys.stdout.isatty() else PIPE_WIDTH).print(table)
