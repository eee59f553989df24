from contextlib import AsyncExitStack, aclosing
from ipaddress import ip_address, ip_network

import pytest

from research_core.pacing import Pacer
from research_core.reading import formats
from research_core.sources import addresses
from research_core.sources.base import Document
from research_core.sources.fetch import Fetcher
from research_core.sources.settings import SourceSettings
from tests.standins.web import Web

TEXT = (
    "Write-ahead logging lets readers carry on while one writer appends to the log. "
    "A checkpoint later moves the changes back into the main database file."
)
PUBLIC_HOST = "127.0.0.1"
PRIVATE_HOST = "127.0.0.2"


class NotedPacer(Pacer):
    """Records what it is asked, and makes nobody wait."""

    def __init__(self):
        super().__init__()
        self.turns, self.back_offs = [], []

    async def turn(self, service, interval=0.0):
        self.turns.append((service, interval))

    async def back_off(self, service, seconds):
        self.back_offs.append((service, seconds))


class InlineReader:
    """The real parsers, without the cost of starting a helper process for each test."""

    reads = 0

    async def read(self, content, *, url, content_type=""):
        self.reads += 1
        return Document(url=url, **formats.parse(content, url, content_type))


@pytest.fixture
def pacer():
    return NotedPacer()


@pytest.fixture
def reader():
    return InlineReader()


@pytest.fixture
def web():
    with Web(host=PUBLIC_HOST) as server:
        yield server


@pytest.fixture
def intranet():
    try:
        server = Web(host=PRIVATE_HOST)
    except OSError:
        pytest.skip("this system has only one loopback address")
    with server:
        yield server


@pytest.fixture
def dns(monkeypatch):
    """Names resolve through this mapping alone, and the `web` server's address counts as public."""
    names = {}

    async def resolve(host):
        try:
            return [ip_address(host)]
        except ValueError:
            answer = names.get(host, [])
            return [ip_address(address) for address in (answer() if callable(answer) else answer)]

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(addresses, "is_public", lambda address: address in ip_network(PUBLIC_HOST))
    return names


@pytest.fixture
async def open_fetcher(reader, pacer):
    async with AsyncExitStack() as stack:

        async def start(**settings):
            fetcher = Fetcher(SourceSettings(**{"footnote_search": "none"} | settings), reader, pacer)
            return await stack.enter_async_context(aclosing(fetcher))

        yield start


@pytest.fixture
async def fetcher(open_fetcher):
    return await open_fetcher(footnote_allow_hosts=PUBLIC_HOST)
