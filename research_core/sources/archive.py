"""Copies from the Wayback Machine."""

import json
from datetime import date, datetime

import httpx

from research_core.errors import Unreadable
from research_core.sources.download import Downloader, Reply

INTERVAL = 1.0


class Archive:
    endpoint = "https://web.archive.org"

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader

    async def copy(self, url: httpx.URL, before: date | None) -> tuple[Reply, date]:
        """The last good snapshot up to and including that day, as it was first served."""
        stamp = await self._last_stamp(url, before)
        reply = await self._get(httpx.URL(f"{self.endpoint}/web/{stamp}id_/{url}"))
        # The archive may redirect to a neighbouring snapshot.
        try:
            taken = datetime.strptime(reply.url.path.removeprefix("/web/")[:8], "%Y%m%d").date()
        except ValueError:
            raise Unreadable("The archive did not serve its copy of the page.") from None
        if before and taken > before:
            raise Unreadable("The archive served only a later copy of the page.")
        return reply, taken

    async def _last_stamp(self, url: httpx.URL, before: date | None) -> str:
        query = {"url": str(url), "output": "json", "fl": "timestamp", "filter": "statuscode:200"}
        query |= {"limit": "-1"} | ({"to": f"{before:%Y%m%d}235959"} if before else {})
        reply = await self._get(httpx.URL(f"{self.endpoint}/cdx/search/cdx", params=query))
        try:
            names, *_, last = json.loads(reply.content)
            return str(int(last[names.index("timestamp")]))
        except (ValueError, TypeError, LookupError, AttributeError):
            raise Unreadable("The archive has no copy of the page.") from None

    async def _get(self, url: httpx.URL) -> Reply:
        reply = await self._downloader.get(url, admit=self._stay_in_archive)
        if reply.status != 200:
            raise Unreadable(f"The archive answered with an error (HTTP {reply.status}).")
        return reply

    async def _stay_in_archive(self, url: httpx.URL) -> float:
        if url.host != httpx.URL(self.endpoint).host:
            raise Unreadable("The archive redirected to another site.")
        return INTERVAL
