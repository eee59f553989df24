"""`footnote ask`: one job with no interview."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Coroutine
from pathlib import Path

from bots.cli.attend import attend, check_playbooks, make_brief
from bots.cli.progress import ProgressDisplay
from bots.conversation.words import Words
from bots.output import WIDEST, free_path, inert, make_folder, tell, write_files
from jobs.job import Job
from jobs.store import Store, open_store
from research_core.brief import MAX_QUESTION_CHARS, Brief, Format
from research_core.errors import FootnoteError
from research_core.report.model import Report
from research_core.sources.folder import holds_documents
from research_core.toolkit import Toolkit, open_toolkit

REQUESTER = "cli"


def ask(args: Namespace) -> Coroutine[None, None, int]:
    """Bad input is refused, and standard input read, before anything is started."""
    question = sys.stdin.read(MAX_QUESTION_CHARS + 1) if args.question == "-" else args.question
    brief = make_brief(
        question=question.encode(errors="replace").decode(),
        preset=args.preset,
        mode=args.mode,
        words=args.words,
        format=args.format,
        playbooks=args.playbook,
        docs=[_existing(path) for path in args.docs],
        limits={"tokens": args.max_tokens, "usd": args.max_usd},
    )
    if brief.format != "md":
        from research_core.report.design import load_design

        load_design("")
    if args.out:
        make_folder(args.out)
    return _ask(brief, args.out)


async def _ask(brief: Brief, out: Path | None) -> int:
    async with open_store() as store, open_toolkit(store.pacer) as toolkit:
        check_playbooks(brief, toolkit)
        job = await store.jobs.resume_or_create(brief, requester=REQUESTER)
        if job.usage.lines or job.progress:
            tell(f"{job.name} · {Words(job.language).plain('resuming')}")
        await see_through(store, toolkit, job, out)
    return 0


async def see_through(store: Store, toolkit: Toolkit, job: Job, out: Path | None = None) -> None:
    try:
        with ProgressDisplay(job) as display:
            report = await attend(store, toolkit, job, display.show, display.put)
    except asyncio.CancelledError:
        tell("Stopped. The work is saved, and the same command resumes it.")
        raise
    # Files first, so that they are there even when whoever reads the output stops early.
    saved = await _save(store, job, report, out)
    await _print(report, job.brief.format)
    tell(display.summary())
    if saved:
        tell(Words(job.language).plain("terminal_saved", path=saved))


async def _save(store: Store, job: Job, report: Report, out: Path | None) -> Path | None:
    format = job.brief.format
    if out:
        from research_core.export import export_files

        files = await export_files(store.workspace(job.id), format, job.brief.style)
        write_files(out, files)
        if f"report.{format}" not in files:
            tell(f"The report could not be set as {format} (a font may be missing), so it is in report.html.")
        return out
    if format == _printed(format):
        return None
    from research_core.report.render import render

    rendered = await asyncio.to_thread(render, report, format, job.brief.style)
    if rendered.notice:
        tell(rendered.notice)
    path = free_path(Path(rendered.name))
    write_files(Path(), {path.name: rendered.content})
    return path


def _printed(format: Format) -> Format:
    return "html" if format == "html" and not sys.stdout.isatty() else "md"


async def _print(report: Report, format: Format) -> None:
    from research_core.report.render import render

    text = (await asyncio.to_thread(render, report, _printed(format))).content.decode()
    if not sys.stdout.isatty():
        print(text, end="", flush=True)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console()
    console.print(Markdown(inert(text)), "", width=min(console.width, WIDEST))


def _existing(path: Path) -> str:
    try:
        found = path.expanduser().resolve(strict=True)
    except OSError as error:
        raise FootnoteError(f"--docs {path} cannot be read: {error.strerror}.") from None
    if not holds_documents(found):
        raise FootnoteError(f"--docs {path} holds no documents, such as PDF, Office, HTML or text files.")
    return str(found)
