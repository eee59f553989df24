"""How fast the console answers with many jobs stored: `python -m bench.console [JOBS]`."""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import httpx

from bots.console.app import build_app
from bots.console.guard import Guard
from bots.console.server import listen, serve
from bots.console.site import Site
from jobs import tables
from jobs.loops import background
from jobs.settings import JobSettings
from jobs.store import Store, open_store
from tests.console.samples import researched

REQUESTS = 40
TOKEN = "bench"


async def multiply(store: Store, copies: int) -> None:
    """Copies of one small job, each with its ledger."""
    job = await researched(store)
    (row,) = await store.db.rows(tables.jobs.select().where(tables.jobs.c.id == job.id))
    records = await store.workspace(job.id).load()
    for start in range(0, copies, 1000):
        ids = {f"{n:012x}": n for n in range(start, min(start + 1000, copies))}
        rows = [
            {
                **row._mapping,
                "id": id,
                "name": f"copy-{n}",
                "search": f"{row.search} topic{n}",
                "created_at": row.created_at - timedelta(minutes=n),
                "state": "succeeded" if n % 10 else "failed",
            }
            for id, n in ids.items()
        ]
        await store.db.write(tables.jobs.insert(), rows)
        ledgers = [{"job": id, "key": key, "value": value} for id in ids for key, value in records.items()]
        await store.db.write(tables.records.insert(), ledgers)


async def timed(client: httpx.AsyncClient, path: str) -> dict[str, float]:
    times = []
    for _ in range(REQUESTS):
        began = time.perf_counter()
        (await client.get(path)).raise_for_status()
        times.append((time.perf_counter() - began) * 1000)
    return {
        "first_ms": round(times[0]),
        "median_ms": round(statistics.median(times)),
        "worst_ms": round(max(times[1:])),
    }


async def measure(count: int, home: Path) -> dict[str, object]:
    async with open_store(JobSettings(footnote_home=home, database_url=None, redis_url=None)) as store:
        await multiply(store, count - 3)
        standard = await researched(store, sources=50, claims=80, filler=200)
        deep = await researched(store, sources=100, claims=250, filler=200)
        paths = {
            "list": "/",
            "list_last_page": "/?page=999999",
            "list_filtered": "/?state=failed",
            "list_searched": f"/?q=topic{count // 2}",
            "job_50_sources_80_claims": f"/jobs/{standard.id}",
            "job_100_sources_250_claims": f"/jobs/{deep.id}",
        }
        with listen("127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            async with (
                background(serve(build_app(Site(store, Guard(TOKEN))), listener)),
                httpx.AsyncClient(base_url=url, trust_env=False) as client,
            ):
                await client.post("/login", data={"token": TOKEN})
                return {"jobs": await store.jobs.count()} | {
                    n: await timed(client, p) for n, p in paths.items()
                }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(measure(int(sys.argv[1]) if sys.argv[1:] else 10_000, Path(folder)))))
