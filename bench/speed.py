"""Time `footnote ask` on the testbed, with every check on: `python -m bench.speed [SHARED]`. Linux only."""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx

from bench.paced_model import PacedModel, Topic
from tests.standins.model import ModelStandin
from tests.standins.telegram import TelegramStandIn

FOOTNOTE = [sys.executable, "-m", "bots.cli"]
PRESETS = ("quick", "standard", "deep")
QUICK_QUESTION = "What is the default maximum number of columns in an SQLite table?"


def topic(subjects: str, aspects: str, purpose: str) -> Topic:
    return Topic(subjects.split(", "), aspects.split(", "), purpose)


TOPICS = [
    topic(
        "PostgreSQL, SQLite",
        "concurrent writers, crash recovery, JSON, row locking, tenant isolation, vacuum, backup, "
        "expression indexes, checkpoints, savepoints, connection limits, triggers",
        "a multi-tenant job queue",
    ),
    topic(
        "Python threading, Python asyncio",
        "cancellation, timeouts, queues, locks, exceptions, subprocesses, signals, logging, sockets, "
        "debugging, executors, context variables",
        "a web crawler",
    ),
    topic(
        "PostgreSQL, SQLite",
        "full-text search, ranking, tokenizers, collation, Unicode, snippets, prefix queries, index size, "
        "stemming, extensions, regular expressions, query planning",
        "a product catalogue",
    ),
    topic(
        "Python pickle, Python json",
        "custom types, security, large files, versions, floats, recursion, encoding, compression, "
        "dataclasses, dates, errors, streaming",
        "an on-disk cache",
    ),
    topic(
        "PostgreSQL, SQLite",
        "dates and times, window functions, numeric precision, aggregates, views, CSV import, partitioning, "
        "statistics, temporary files, recursive queries, sorting, generated columns",
        "monthly reporting",
    ),
    topic(
        "Python unittest, Python doctest",
        "discovery, fixtures, expected exceptions, mocking, skipping, output, warnings, command line, "
        "debugging, async code, coverage, packaging",
        "a small library",
    ),
]


@asynccontextmanager
async def testbed(shared: Path, web: Path, script: PacedModel):
    """The settings that point Footnote at a paced web and model, and the model behind them."""
    async with ModelStandin(script, models=("testbed",)) as model:
        command = [shared / "tools/testbed", web, "--port", "0", "--upstream", model.url]
        server = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=subprocess.PIPE)
        try:
            settings = dict(re.findall(r"(\w+)=(\S+)", (await server.stdout.readline()).decode()))
            if not settings:
                sys.exit("The testbed did not start.")
            with tempfile.TemporaryDirectory() as home:
                path = {"PYTHONPATH": str(Path(__file__).parents[1]), "PATH": os.environ["PATH"]}
                yield settings | path | {"FOOTNOTE_HOME": home, "HOME": home}, model
        finally:
            server.terminate()
            await server.wait()


def memory_mib(pid: int) -> float:
    """Of the process and all below it; pages that they share count once."""
    with suppress(OSError, TypeError):
        own = int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(memory_mib(int(child)) for child in children.split())
    return 0


async def time_job(shared: Path, web: Path, script: PacedModel, preset: str) -> dict:
    async with testbed(shared, web, script) as (env, model):
        out = Path(env["HOME"], "out")
        command = ["ask", script.topic.question, "--preset", preset, "--words", "1200", "--out", out]
        start, first_request, peak = time.monotonic(), None, 0.0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        job = subprocess.Popen([*FOOTNOTE, *command], env=env, cwd=env["HOME"], **quiet)
        ended = asyncio.ensure_future(asyncio.to_thread(os.wait4, job.pid, 0))
        while not ended.done():
            if model.requests and not first_request:
                first_request = time.monotonic() - start
            peak = max(peak, memory_mib(job.pid))
            await asyncio.wait([ended], timeout=0.25 if first_request else 0.02)
        seconds, (_, job.returncode, usage) = time.monotonic() - start, ended.result()
        report = json.loads((out / "report.json").read_text())
        if job.returncode or report["kind"] != "report" or report["notices"]:
            sys.exit(f"The {preset} job did not do all its work: {report['notices']}")
        subprocess.run([*FOOTNOTE, "check", out], env=env, check=True, stdout=subprocess.DEVNULL)
        meter = httpx.get(env["SEARXNG_URL"] + "/meter").json()
        readings = [request for request in model.requests if request.name == "read"]
        return {
            "seconds": round(seconds, 1),
            "tokens": meter["tokens_in"] + meter["tokens_out"],
            "pages": meter["distinct_pages"],
            "pages_read": len({re.search(r"(?m)^Source: .*", request.user)[0] for request in readings}),
            "readings": len(readings),
            "calls": meter["calls"],
            "tokens_out": meter["tokens_out"],
            "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
            "peak_mib": round(peak),
            "first_request_seconds": round(first_request, 2),
        }


async def time_quick_answer(shared: Path, web: Path) -> float:
    """From a Telegram message to its answer, on a bot that is already running."""
    async with testbed(shared, web, PacedModel(TOPICS[0])) as (env, _), TelegramStandIn(speed=1) as telegram:
        env |= telegram.env | {"PORT": "0"}
        bot = await asyncio.create_subprocess_exec(
            *FOOTNOTE, "run", env=env, cwd=env["HOME"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            chat = telegram.chat(private=True)
            await chat.say("help")
            await chat.wait_for()
            await asyncio.sleep(3)
            asked = await chat.say(QUICK_QUESTION)
            answer = await chat.wait_for(lambda message: message.links, timeout=60)
            return round((answer.edited_at or answer.time) - asked.time, 1)
        finally:
            bot.terminate()
            await bot.wait()


async def main(args: argparse.Namespace) -> None:
    subprocess.run([args.shared / "tools/get-web", args.web], check=True, stdout=sys.stderr)
    results = {}
    for preset in args.presets:
        runs = []
        for seed, each in enumerate(TOPICS[1:] if args.others else TOPICS[:1] * args.runs):
            script = PacedModel(each, args.objection, seed)
            runs.append(await time_job(args.shared, args.web, script, preset))
            print(preset, each.purpose, runs[-1], file=sys.stderr)
        summarise = max if args.others else statistics.median_low
        results[preset] = {name: summarise(run[name] for run in runs) for name in runs[0]}
        results[preset]["pages"] = min(run["pages"] for run in runs)
    if not args.others:
        print("quick answer in chat", await time_quick_answer(args.shared, args.web), "s", file=sys.stderr)
    print(json.dumps(results))


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("shared", nargs="?", type=lambda path: Path(path).resolve(), default="../shared")
    cli.add_argument(
        "--web", type=Path, default=Path(tempfile.gettempdir(), "footnote-web"), help="for the pages"
    )
    cli.add_argument("--presets", nargs="*", choices=PRESETS, default=PRESETS)
    cli.add_argument("--runs", type=int, default=1, help="give the median of this many")
    cli.add_argument("--others", action="store_true", help="give the worst of five other questions")
    cli.add_argument("--objection", action="store_true", help="the review asks for a revision")
    asyncio.run(main(cli.parse_args()))
