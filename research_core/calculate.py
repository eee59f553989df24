"""Runs a model's script over tables in a sandbox. The script, its input and its output become a source."""

import asyncio
from collections.abc import Mapping
from hashlib import sha256

from pydantic_monty import AsyncMonty, CollectString, MontyError, MontyRuntimeError, ResourceLimits

from research_core.errors import FootnoteError
from research_core.reading.parsed import fenced, one_line
from research_core.sources.base import Document
from research_core.tables.table import DataTable, describe, tables_of

__all__ = ["SCRIPT_GUIDE", "DataTable", "calculate", "describe", "tables_of"]

MAX_SECONDS = 10.0
MAX_MEMORY = 512 << 20
MAX_OUTPUT = 20_000
MAX_SCRIPT = 20_000
STORED_ROWS = 20

SCRIPT_GUIDE = f"""\
Write plain Python. `tables["NAME"]` is a list of rows, each a dict from column name to value: an int or
float for a number, ISO text for a date, None for an empty cell, otherwise text.
A column marked NOT CONVERTED is text. Convert it in the script only if the table shows how, and print
what you assumed.
You may import math, statistics, decimal, datetime, collections, json and re. There is no pandas or numpy,
no file and no network. The limit is {MAX_SECONDS:g} seconds.
Print each result as one full sentence that names the measure, its unit and its scope, rounded sensibly.
Every figure printed must be computed from the tables."""

# Columns cross into the sandbox far more cheaply than a dict for each row.
_BUILD_ROWS = """
tables = {name: [dict(zip(names, row)) for row in zip(*values)] for name, (names, values) in columns.items()}
columns = None
"""


async def calculate(
    script: str, tables: Mapping[str, DataTable], title: str, *, seconds: float = MAX_SECONDS
) -> Document:
    """Raises `FootnoteError` with a cause from which the script can be mended."""
    if len(script) > MAX_SCRIPT:
        raise FootnoteError(f"The script is longer than the limit of {MAX_SCRIPT:,} characters.")
    if "tables" not in script:
        raise FootnoteError('The script uses no table; read each as tables["NAME"].')
    named = {name: table for name, table in tables.items() if f'"{name}"' in script.replace("'", '"')}
    used = named or tables
    output = await _run(script, used, seconds)
    text = await asyncio.to_thread(_record, script, used, one_line(title), output)
    name = sha256(text.encode(errors="replace")).hexdigest()[:12]
    return Document(url=f"calculation-{name}", title=one_line(title), text=text)


async def _run(script: str, tables: Mapping[str, DataTable], seconds: float) -> str:
    columns = {
        name: ([column.name for column in table.columns], [column.values for column in table.columns])
        for name, table in tables.items()
    }
    printed = CollectString(MAX_OUTPUT)
    limits = ResourceLimits(max_feed_duration_secs=seconds, max_memory=MAX_MEMORY)
    try:
        async with (
            AsyncMonty(max_processes=1, request_timeout=seconds + 10) as pool,
            pool.checkout(script_name="script.py", limits=limits, os_policy={"sleep": "zero"}) as session,
        ):
            await session.feed_run(_BUILD_ROWS, inputs={"columns": columns})
            await session.feed_run(script, print_callback=printed)
    except MontyError as error:
        if str(error).endswith(f"> {MAX_OUTPUT} bytes"):
            raise FootnoteError(f"The script printed more than {MAX_OUTPUT:,} bytes.") from None
        frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
        place = f" on line {frames[-1].line}" if frames else ""
        raise FootnoteError(f"The script failed{place}: {one_line(str(error))[:300].rstrip('.')}.") from None
    if not printed.output.strip():
        raise FootnoteError("The script printed nothing.")
    return printed.output.strip()


def _record(script: str, tables: Mapping[str, DataTable], title: str, output: str) -> str:
    parts = [f"# {title}", "## Result", output]
    for name, table in tables.items():
        parts += [f"## Input {name} (SHA-256 {table.digest})", fenced(describe(table, STORED_ROWS))]
    return "\n\n".join([*parts, "## Script", fenced(script.strip())])
