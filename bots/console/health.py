"""What monitors may read without the token: numbers, and never a name or a word of content."""

import asyncio

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from bots.console.site import Site
from research_core.errors import FootnoteError

HEALTH_SECONDS = 5


async def healthz(site: Site, _: Request) -> Response:
    try:
        async with asyncio.timeout(HEALTH_SECONDS):
            await site.store.describe_database()
            await site.store.describe_redis()
    except (FootnoteError, TimeoutError):
        return PlainTextResponse("unavailable\n", 503)
    return PlainTextResponse("ok\n")


async def metrics(site: Site, _: Request) -> Response:
    """Read from the database, so one process answers for the whole deployment."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    jobs = Gauge("footnote_jobs", "Jobs in each state", ["state"], registry=registry)
    for state, count in (await site.store.jobs.count_by_state()).items():
        jobs.labels(state).set(count)
    backlog, today = await site.store.backlog(), await site.store.spending.today()
    for name, meaning, value in (
        ("inbox_messages", "Messages received and not yet handled", backlog["inbox"]),
        ("outbox_messages", "Messages not yet sent", backlog["outbox"]),
        ("watches", "Watches in force", backlog["watches"]),
        ("today_calls", "Model and search calls since midnight UTC", today.calls),
        ("today_tokens", "Tokens used since midnight UTC", today.tokens),
        ("today_usd", "US dollars spent since midnight UTC", today.usd),
    ):
        Gauge(f"footnote_{name}", meaning, registry=registry).set(value)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
