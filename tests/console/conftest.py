import re
from contextlib import asynccontextmanager

import httpx
import pytest

from bots.console.app import build_app
from bots.console.guard import Guard
from bots.console.server import listen, serve
from bots.console.site import Site
from jobs.loops import background
from jobs.store import open_store

TOKEN = "a-token-for-the-console"


@asynccontextmanager
async def serving(store, shown=None):
    with listen("127.0.0.1", 0) as listener:
        app = build_app(Site(store, Guard(TOKEN), in_force=shown or {}))
        async with background(serve(app, listener)):
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
async def store():
    async with open_store() as store:
        yield store


@pytest.fixture
async def url(store):
    async with serving(store) as url:
        yield url


@pytest.fixture
async def stranger(url):
    async with httpx.AsyncClient(base_url=url, trust_env=False, verify=False, timeout=60) as client:
        yield client


@pytest.fixture
async def operator(url):
    """Signed in; `operator.proof` is what its forms carry."""
    async with httpx.AsyncClient(base_url=url, trust_env=False, verify=False, timeout=60) as client:
        await client.post("/login", data={"token": TOKEN})
        client.proof = {"proof": re.search(r'name="proof" value="(\w+)"', (await client.get("/")).text)[1]}
        yield client
