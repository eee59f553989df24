"""The web and the model that a deployment under test meets.

Each job researches a made-up topic, such as `vorn0017`. The word is in all its pages and prompts, which lets
the model keep a bill for each job that owes nothing to Footnote's own accounts.
"""

import asyncio
import gzip
import hashlib
import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from aiohttp import web
from pydantic_core import to_json

from tests.standins.interviewer import Interviewer
from tests.standins.model import ModelStandin, error, tokens
from tests.standins.researcher import Researcher, name_of

MODEL_KEY = "stand-in-model-key"
JOB_QUESTION = "Which version do you mean?"
HOSTS = [f"127.0.1.{n}" for n in range(1, 41)]
ASPECTS = ("storage", "locking", "recovery", "pricing")
WORDS = """archive batch buffer cache channel checksum cluster column cursor digest engine filter gateway
handle index journal kernel ledger mirror module network offset packet queue record replica router schema
segment session shard signal snapshot socket stream table thread token volume window"""


class Latency(NamedTuple):
    page: float
    search: float
    call: float
    tokens_read: float = float("inf")
    """A second, as is `tokens_written`."""
    tokens_written: float = float("inf")


BRISK = Latency(0.02, 0.02, 0.05)
TESTBED = Latency(0.3, 0.7, 0.5, 10_000, 80)


def topic_in(text):
    found = re.search(r"vorn\d+", text, re.IGNORECASE)
    return found[0].lower() if found else ""


def facts(topic, name):
    dice = random.Random(f"{topic}/{name}")
    aspect = next((aspect for aspect in ASPECTS if aspect in name), "design")
    return "".join(
        "<p>In {} {}, the {} {} keeps {} {} entries for each {} before the {} {} is written.</p>".format(
            topic,
            aspect,
            *dice.sample(WORDS.split(), 2),
            dice.randrange(2, 900),
            *dice.sample(WORDS.split(), 4),
        )
        for _ in range(8)
    )


def page(title, body):
    return f"<!doctype html><title>{title}</title><body><article><h1>{title}</h1>{body}</article>"


def html(text):
    return web.Response(text=text, content_type="text/html")


@cache
def _bomb():
    return gzip.compress(bytes(200 * 2**20), 1)


async def bomb(_):
    body = await asyncio.to_thread(_bomb)
    return web.Response(body=body, content_type="text/html", headers={"Content-Encoding": "gzip"})


async def drip(request):
    response = web.StreamResponse(headers={"Content-Type": "text/html"})
    await response.prepare(request)
    while True:
        await response.write(b"<p>And so on.</p>")
        await asyncio.sleep(0.5)


async def huge_table(_):
    return web.Response(body=b"1,2,3,4,5,6,7,8,9,0\n" * 1_200_000, content_type="text/csv")


class Internet:
    """A search engine and its pages, spread over 40 loopback hosts."""

    def __init__(self, latency, fillers=()):
        self.latency = latency
        self.fillers = fillers
        """Real HTML files. Given some, each page is one of them with the topic's facts put in."""
        self.special = {}
        """By topic and then by name: the handlers of pages that top every search for the topic."""
        self.queries, self.paths = [], []

    async def __aenter__(self):
        app = web.Application()
        app.add_routes([web.get("/search", self._search), web.get("/{path:.*}", self._page)])
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        for host in HOSTS:
            await web.TCPSite(self._runner, host, 0, backlog=1024).start()
        self._sites = [f"http://{host}:{port}" for host, port in self._runner.addresses]
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def env(self):
        allowed = {"FOOTNOTE_ALLOW_HOSTS": "127.0.1.0/24"}
        return {"FOOTNOTE_SEARCH": "searxng", "SEARXNG_URL": self._sites[0], **allowed}

    def url(self, topic, name):
        return f"{random.Random(topic + name).choice(self._sites)}/{topic}/{quote(name)}"

    async def _search(self, request):
        self.queries.append(query := request.query["q"])
        await asyncio.sleep(self.latency.search)
        topic, slug = topic_in(query), "-".join(re.findall(r"[a-z]+\b", query.lower())[-3:])
        names = [*self.special.get(topic, ()), *(f"{slug}-{n}" for n in range(10))][:10] if topic else []
        results = [
            {"url": self.url(topic, name), "title": f"{topic} {name}", "content": ""} for name in names
        ]
        return web.json_response({"results": results, "unresponsive_engines": []})

    async def _page(self, request):
        self.paths.append(request.path)
        await asyncio.sleep(self.latency.page)
        topic, _, name = request.match_info["path"].partition("/")
        if not name:
            raise web.HTTPNotFound
        if handler := self.special.get(topic, {}).get(name):
            return await handler(request)
        if not self.fillers:
            return html(page(f"{topic} {name}", facts(topic, name)))
        filler = random.Random(request.path).choice(self.fillers).read_text(errors="replace")
        return html(filler.replace("</p>", "</p>" + facts(topic, name), 1))


class Thorough(Researcher):
    """Plans several angles of two searches each, as a real model does."""

    angles = 2

    def plan(self, request):
        answer, topic = super().plan(request), topic_in(request.user)
        angles = [
            {"title": f"{topic} {aspect}", "queries": [f"{topic} {aspect}", f"{topic} {aspect} limits"]}
            for aspect in ASPECTS[: self.angles]
        ]
        return answer | {"angles": angles} if answer["angles"] else answer


@dataclass
class Call:
    topic: str
    name: str
    digest: str
    tokens: int
    began: float
    ended: float = float("inf")


class Provider(ModelStandin):
    """A model that bills a request as it takes it, whether or not the caller lives to hear the answer."""

    def __init__(self, latency, researcher=None):
        super().__init__(self._respond, key=MODEL_KEY)
        self.latency = latency
        self.interviewer = Interviewer(otherwise=researcher or Thorough(ask=JOB_QUESTION))
        self.calls = []
        self.trouble = None
        """While set, an async function that answers in the model's place."""
        self.meddlers = {}
        """By topic: an async function from the request and the honest answer to the answer given."""
        self.secrets, self.secrets_seen = [], set()

    @property
    def env(self):
        return super().env | {"FOOTNOTE_MODEL_PRICES": "1/4", "FOOTNOTE_MODEL_CONTEXT": str(self.context)}

    def bills(self):
        """Tokens by topic, for the research alone."""
        bills = Counter()
        for call in self.calls:
            bills[call.topic] += call.tokens * (call.name not in ("interview", "route"))
        return bills

    async def _respond(self, request):
        self.requests.clear()  # A long run would keep every prompt.
        text, pace = request.text, self.latency
        self.secrets_seen.update(secret for secret in self.secrets if secret in text)
        if self.trouble:
            return await self.trouble()
        topic, answer = topic_in(request.user), self.interviewer(request)
        read, written = tokens(text), tokens(answer if isinstance(answer, str) else to_json(answer).decode())
        written = min(written, request.max_tokens)
        call = Call(
            topic, name_of(request), hashlib.sha1(text.encode()).hexdigest(), read + written, time.time()
        )
        self.calls.append(call)
        try:
            if meddle := self.meddlers.get(topic):
                answer = await meddle(request, answer)
            await asyncio.sleep(pace.call + read / pace.tokens_read + written / pace.tokens_written)
        finally:
            call.ended = time.time()
        return answer


def failing(status, message="failed", **fields):
    async def trouble():
        return error(status, message, **fields)

    return trouble


async def hanging():
    await asyncio.Event().wait()
