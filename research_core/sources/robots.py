"""robots.txt, by RFC 9309."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

import httpx
from protego import Protego

from research_core.errors import Unreadable
from research_core.sources.download import Downloader, Unreachable
from research_core.sources.http import ROBOT_NAME
from research_core.sources.urls import origin

MAX_BYTES = 500 * 1024
KEEP_SECONDS = 24 * 3600
RETRY_SECONDS = 60
MAX_SITES = 2000
MAX_KEPT_BYTES = 2 * 2**20
"""Parsed rules take up to 25 times the size of their text."""
QUICK_BYTES = 10_000
LONGEST_CRAWL_DELAY = 3.0


@dataclass(frozen=True)
class _Verdict:
    rules: Protego | Unreadable
    expires: float
    size: int = 0


class Robots:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._known: dict[str, _Verdict] = {}
        self._loading: dict[str, asyncio.Task[_Verdict]] = {}

    async def aclose(self) -> None:
        for task in self._loading.values():
            task.cancel()
        await asyncio.gather(*self._loading.values(), return_exceptions=True)

    async def admit(self, url: httpx.URL) -> float:
        """Raises if the page may not be fetched; otherwise gives the site's crawl delay."""
        verdict = await self._verdict(origin(url))
        rules = verdict.rules
        if isinstance(rules, Unreadable):
            raise type(rules)(*rules.args)
        allows = partial(rules.can_fetch, str(url), ROBOT_NAME)
        if not (allows() if verdict.size < QUICK_BYTES else await asyncio.to_thread(allows)):
            raise Unreadable("The site's robots.txt does not allow this page to be fetched.")
        delay = rules.crawl_delay(ROBOT_NAME) or 0.0
        return min(delay, LONGEST_CRAWL_DELAY) if delay > 0 else 0.0

    async def _verdict(self, site: str) -> _Verdict:
        known = self._known.get(site)
        if known and known.expires > time.monotonic():
            return known
        if site not in self._loading:
            self._loading[site] = asyncio.create_task(self._load(site))
            self._loading[site].add_done_callback(lambda _: self._loading.pop(site))
        # Other jobs may be waiting for the same file when this one is cancelled.
        return await asyncio.shield(self._loading[site])

    async def _load(self, site: str) -> _Verdict:
        try:
            text = await self._text(site)
            rules = await asyncio.to_thread(Protego.parse, text) if text else Protego.parse("")
            verdict = _Verdict(rules, time.monotonic() + KEEP_SECONDS, len(text))
        except Unreadable as error:
            verdict = _Verdict(type(error)(*error.args), time.monotonic() + RETRY_SECONDS)
        self._known.pop(site, None)
        self._known[site] = verdict
        kept = sum(known.size for known in self._known.values())
        while len(self._known) > MAX_SITES or kept > MAX_KEPT_BYTES:
            kept -= self._known.pop(next(iter(self._known))).size
        return verdict

    async def _text(self, site: str) -> str:
        reply = await self._downloader.get(httpx.URL(f"{site}/robots.txt"), cut_at=MAX_BYTES)
        if reply.status == 429:
            raise Unreadable("The site asked for fewer requests.")
        if reply.status >= 500:
            raise Unreachable(f"The site's robots.txt answers with an error (HTTP {reply.status}).")
        return reply.content.decode("utf-8-sig", "replace")
