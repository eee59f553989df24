"""Figures derived from tables come from a sandboxed script, which is stored as a source and read like one."""

import asyncio
import re
from contextlib import suppress

from pydantic import BaseModel

from research_core import views
from research_core.errors import BadAnswer, FootnoteError, OverBudget
from research_core.finder import Finder
from research_core.job import Job, dropped, unit_key
from research_core.prompting import prompt
from research_core.stages.collect import read
from research_core.state import Angle
from research_core.together import together
from research_core.writing.markup import plain

MOST_SCRIPTS, MOST_TABLES, ANSWER_TOKENS = 3, 8, 1500
_FIGURE_CELL = re.compile(r"\| [^\w|]{0,3}\d[\d.,: /-]*[^|]{0,4}(?=\|)")


class Script(BaseModel):
    title: str
    code: str


class Scripts(BaseModel):
    scripts: list[Script] = []


async def calculate(job: Job, finder: Finder) -> bool:
    """Whether anything was calculated."""
    data = [
        name for name in finder.holdings.current() if name in job.ledger.appraisals and _is_data(job, name)
    ]
    key = unit_key("calculate", data, job.state.corrections)
    if not data or key in job.units or job.state.edition.wrap_up:
        return False
    results: list[str] = []
    with suppress(BadAnswer, OverBudget):
        results = await _run_scripts(job, finder, data)
        angles = [Angle(title=job.ledger.sources[name].document.title, sources=[name]) for name in results]
        await together(read(job, finder, angle, {angle.title: angle.sources}) for angle in angles)
    await job.finish({key: ""})
    return bool(results)


def _is_data(job: Job, name: str) -> bool:
    """Mostly a table, and the team's own or one of figures. An ordinary page's tables are simply quoted."""
    document = job.ledger.sources[name].document
    rows = document.text.count("\n|")
    if rows < 4 or rows < 0.7 * (document.text.count("\n") - document.text.count("\n\n")):
        return False
    return document.private or len(_FIGURE_CELL.findall(document.text)) > rows / 2


async def _run_scripts(job: Job, finder: Finder, data: list[str]) -> list[str]:
    from research_core import calculate as sandbox

    documents = {name: job.ledger.sources[name].document for name in data[:MOST_TABLES]}
    found = {name: await asyncio.to_thread(sandbox.tables_of, each.text) for name, each in documents.items()}
    tables = {f"{name}_{n}": table for name in found for n, table in enumerate(found[name], 1)}
    tables = dict(list(tables.items())[:MOST_TABLES])
    described = {
        name: f"From {documents[name.partition('_')[0]].title}\n{sandbox.describe(table)}"
        for name, table in tables.items()
    }
    private = any(document.private for document in documents.values())
    origin = job.ledger.sources[data[0]].origin  # a calculation does not corroborate its own input
    results: list[str] = []
    failed: dict[str, str] = {}
    for _ in range(2 if tables else 0):
        request = prompt(
            "calculate", guide=sandbox.SCRIPT_GUIDE, brief=views.brief(job), tables=described, failed=failed
        )
        answer, failed = await job.consult(request, Scripts, max_tokens=ANSWER_TOKENS), {}
        for script in answer.scripts[:MOST_SCRIPTS]:
            try:
                document = await sandbox.calculate(script.code, tables, plain(script.title))
            except FootnoteError as error:
                failed[script.code] = str(error)
                await job.finish({}, dropped("source", plain(script.title), str(error)))
            else:
                result = document.model_copy(update={"private": private})
                results.append(await finder.holdings.store(result, origin=origin))
        if not failed:
            break
    return results
