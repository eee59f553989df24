"""The whole product under faults: first a storm of random ones, then those that need a job of their own.

    python -m bench.faults [--embedded] [--jobs 200] [--seed 1] [--only NAME ...] [--small-disk PATH]

It needs Linux, and redis-server and PostgreSQL unless --embedded. It exits 1 if anything failed to hold.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
import traceback
from contextlib import nullcontext
from pathlib import Path

from tests.faults import audit, scenarios
from tests.faults.deployment import deploy
from tests.faults.orders import orders
from tests.faults.people import Person
from tests.faults.storm import Storm
from tests.faults.world import Latency

RESUME_SECONDS = 15
SETTINGS = {"FOOTNOTE_MODEL_TIMEOUT": 10, "FOOTNOTE_MAX_USD": 0.25}


async def storm(site, args):
    Person.patience = 600
    weather = Storm(site, args.seed, outage=6)
    figures = await weather.run(args.jobs, weather.plan(args.rounds), hostile_share=0.05, gap=2.5)
    figures["problems"] += audit.unexcused_repeats(site, time.time() - time.monotonic())
    figures["problems"] += [f"resumed after {s} s" for s in weather.resumed_after if s > RESUME_SECONDS]
    return figures


async def both_orders(site, _):
    return {type(platform).__name__: await orders(site, platform) for platform in site.platforms}


PARTS = {"storm": storm, "orders": both_orders} | {
    name: lambda site, _, name=name: getattr(scenarios, name)(site)
    for name in (
        "refusals",
        "dead_chats",
        "hostile_pages",
        "twenty_deploys",
        "poison",
        "model_outage",
        "full_disk",
    )
}


async def run(name, args):
    on_small_disk = name == "full_disk"
    with tempfile.TemporaryDirectory(dir=args.small_disk) if on_small_disk else nullcontext() as home:
        async with deploy(
            embedded=args.embedded or on_small_disk,
            workers=2,
            latency=Latency(0.1, 0.2, 0.5),
            webhooks=args.webhooks,
            home=home,
            **SETTINGS | ({"FOOTNOTE_MODEL_CONCURRENCY": 1} if name == "twenty_deploys" else {}),
        ) as site:
            try:
                figures = await PARTS[name](site, args) or {}
                if name != "storm":
                    async with site.store() as store:
                        jobs = await store.jobs.find()
                    figures["problems"] = audit.misconduct(site) + await audit.leaks(site, jobs)
            except (AssertionError, TimeoutError):
                figures = {"problems": [traceback.format_exc()]}
            if args.logs:
                (args.logs / f"{name}.log").write_text(site.log)
    for problem in figures["problems"]:
        print(f"{name}: {problem}", file=sys.stderr)
    figures["problems"] = len(figures["problems"])
    print(name, json.dumps(figures), file=sys.stderr)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--embedded", action="store_true", help="`footnote run` instead of the Procfile")
    parser.add_argument("--webhooks", action="store_true", help="instead of Socket Mode and polling")
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=2, help="how often the storm brings each fault")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=PARTS)
    parser.add_argument(
        "--small-disk", type=Path, help="a file system of 32 to 256 MiB for full_disk to fill"
    )
    parser.add_argument("--logs", type=Path, help="a folder for the processes' logs")
    args = parser.parse_args()
    names = args.only or [name for name in PARTS if name != "full_disk" or args.small_disk]
    if "full_disk" in names and not args.small_disk:
        parser.error("full_disk needs --small-disk")
    figures = {name: asyncio.run(run(name, args)) for name in names}
    print(json.dumps(figures))
    sys.exit(any(each["problems"] for each in figures.values()))


if __name__ == "__main__":
    main()
