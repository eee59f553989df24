from contextlib import AsyncExitStack

import pytest

from jobs.loops import background
from jobs.store import open_store
from jobs.worker import Worker
from tests.standins.servers import postgres_server, postgres_url, redis_server, redis_url  # noqa: F401


@pytest.fixture
def servers(request, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres_url"))
    monkeypatch.setenv("REDIS_URL", request.getfixturevalue("redis_url"))


@pytest.fixture(params=["embedded", "servers"])
def backend(request, monkeypatch):
    monkeypatch.setenv("FOOTNOTE_LEASE_SECONDS", "1")
    if request.param == "servers":
        request.getfixturevalue("servers")
    return request.param


@pytest.fixture
async def store(backend):
    async with open_store() as store:
        yield store


@pytest.fixture
async def work(store):
    """Starts a worker on a scripted research function."""
    async with AsyncExitStack() as stack:

        async def start(research, **options):
            await stack.enter_async_context(
                background(Worker(store, None, research=research, **options).run())
            )

        yield start
