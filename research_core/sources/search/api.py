"""What every search service needs: pacing, retries, paging, and telling an outage from a refusal."""

import asyncio
import html
import re
import time
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from datetime import date
from typing import Any

import httpx
from pydantic import SecretStr

from research_core.errors import Outage, Refused, Unreadable
from research_core.pacing import Pacer
from research_core.sources.base import Hit, Query, Source
from research_core.sources.http import retry_after
from research_core.sources.settings import SourceSettings
from research_core.sources.urls import web_url

MAX_HITS = 20
ATTEMPTS = 3
FIRST_RETRY = 0.5
LONGEST_RETRY = 5.0
LONGEST_QUEUE = 30.0
LONGEST_TURN = 15.0


class SearchApi(Source):
    label: str
    """The service's name in messages."""
    endpoint: str
    setting: str | None = None
    """The setting that the service cannot do without."""
    interval = 0.0
    """Seconds between requests, over all workers."""
    at_once = 32
    seconds = 20.0
    max_characters = 400
    max_words = 50
    page_size = MAX_HITS
    pages = 1

    def __init__(self, settings: SourceSettings, client: httpx.AsyncClient, pacer: Pacer) -> None:
        self.settings = settings
        self._client = client
        self._pacer = pacer
        self._slots = asyncio.Semaphore(self.at_once)
        self._queue = asyncio.Lock()
        self._closed_until = 0.0
        self._closed_because = ""

    @abstractmethod
    def request(self, query: Query, page: int) -> httpx.Request:
        """Pages count from 1."""

    @abstractmethod
    def hits(self, response: httpx.Response) -> Iterable[Hit]: ...

    @classmethod
    def configured(cls, settings: SourceSettings) -> bool:
        return cls.setting is None or getattr(settings, cls.setting.lower()) is not None

    @property
    def key(self) -> str:
        key: SecretStr = getattr(self.settings, str(self.setting).lower())
        return key.get_secret_value().strip()

    def build(self, method: str = "GET", url: str = "", **parts: Any) -> httpx.Request:
        return self._client.build_request(method, url or self.endpoint, **parts)

    def check(self, response: httpx.Response) -> None:
        """Raises for a failed request. Messages leave out the body, which can repeat the key."""
        status = response.status_code
        if status == 429:
            raise Outage(f"{self.label} is limiting requests.", retry_after(response.headers))
        if status == 408 or status >= 500:
            raise Outage(f"{self.label} is down (HTTP {status}).", retry_after(response.headers))
        if status in (401, 403) and self.setting:
            raise self.bad_key()
        if status == 402:
            raise self.no_credit()
        if not response.is_success:
            raise Refused(f"{self.label} refused the search (HTTP {status}).")

    def bad_key(self) -> Refused:
        return Refused(f"{self.label} did not accept the key: check {self.setting}.")

    def no_credit(self) -> Refused:
        return Refused(f"The {self.label} account has used up its credit or quota: top it up.")

    async def search(self, query: Query) -> list[Hit]:
        query = replace(query, text=self._fit(query.text), count=min(query.count, MAX_HITS))
        if not query.text or query.count < 1:
            return []
        found: dict[str, Hit] = {}
        first, last = query.after or date.min, query.before or date.max
        for page in range(1, self.pages + 1):
            try:
                hits = await self._page(query, page)
            except (Outage, Refused):
                if not found:
                    raise
                break
            for hit in filter(None, map(_tidy, hits)):
                if not hit.published or first <= hit.published <= last:
                    found.setdefault(hit.url, hit)
            if len(found) >= query.count or len(hits) < self.page_size:
                break
        return list(found.values())[: query.count]

    def _fit(self, text: str) -> str:
        words = text.encode(errors="ignore").decode().split(maxsplit=self.max_words)
        text = " ".join(words[: self.max_words])
        if len(text) > self.max_characters:
            text = text[: self.max_characters + 1].rsplit(" ", 1)[0][: self.max_characters]
        return text

    async def _page(self, query: Query, page: int) -> list[Hit]:
        response = await self._send(self.request(query, page))
        try:
            return list(self.hits(response))
        except (ValueError, LookupError, TypeError, AttributeError, SyntaxError):
            raise Outage(f"{self.label} sent a reply that is not a list of results.") from None

    async def _send(self, request: httpx.Request) -> httpx.Response:
        attempt = 1
        while True:
            await self._take_turn()
            try:
                return await self._attempt(request)
            except TimeoutError:
                raise Outage(f"{self.label} did not answer within {self.seconds:g} seconds.") from None
            except Outage as outage:
                wait = outage.retry_after or FIRST_RETRY * attempt
                await self._pacer.back_off(f"search:{self.name}", wait)
                if wait > LONGEST_RETRY:
                    self._closed_until, self._closed_because = time.monotonic() + wait, str(outage)
                if wait > LONGEST_RETRY or attempt == ATTEMPTS:
                    raise
                attempt += 1

    async def _attempt(self, request: httpx.Request) -> httpx.Response:
        async with self._slots, asyncio.timeout(self.seconds):
            try:
                response = await self._client.send(request)
            except (httpx.HTTPError, OSError):
                raise Outage(f"{self.label} could not be reached.") from None
        self.check(response)
        return response

    async def _take_turn(self) -> None:
        """Books one turn at a time, so that searches which give up do not push back everyone else's."""
        if (wait := self._closed_until - time.monotonic()) > 0:
            raise Outage(self._closed_because, wait)
        # With no pace to keep, a queue would only add up the searches' trips to the shared pacer.
        queue = self._queue if self.interval else nullcontext()
        try:
            async with asyncio.timeout(LONGEST_QUEUE) as limit, queue:
                limit.reschedule(asyncio.get_running_loop().time() + LONGEST_TURN)
                await self._pacer.turn(f"search:{self.name}", self.interval)
        except TimeoutError:
            raise Outage(f"{self.label} is limiting requests.") from None


def iso_date(value: object) -> date | None:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        return None


def plain(markup: str | None) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", markup or "")).split())


def _tidy(hit: Hit) -> Hit | None:
    try:
        url = str(web_url(str(hit.url)))
    except Unreadable:
        return None
    document = hit.document and hit.document.model_copy(update={"url": url})
    return Hit(url, _line(hit.title, 300), _line(hit.snippet, 600), hit.published, document)


def _line(text: str | None, length: int) -> str:
    return " ".join(str(text or "")[:length].encode(errors="ignore").decode().split())
