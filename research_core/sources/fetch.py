"""From an address to a document: the cache, the live page, a browser, then the archive."""

from datetime import date
from typing import TYPE_CHECKING

import httpx
import structlog

from research_core.errors import NeedsLogin, Unreadable
from research_core.pacing import Pacer
from research_core.sources.addresses import AddressRules
from research_core.sources.archive import Archive
from research_core.sources.base import Document
from research_core.sources.browser import Browser
from research_core.sources.cache import PageCache
from research_core.sources.download import Downloader, Reply, Unreachable
from research_core.sources.http import user_agent
from research_core.sources.robots import Robots
from research_core.sources.settings import SourceSettings
from research_core.sources.urls import web_url

if TYPE_CHECKING:
    from research_core.reading.reader import Reader

log = structlog.get_logger()


class Fetcher:
    """One per process."""

    def __init__(self, settings: SourceSettings, reader: "Reader", pacer: Pacer) -> None:
        self._reader = reader
        self._rules = AddressRules(settings.footnote_allow_hosts)
        self._downloader = Downloader(self._rules, pacer, user_agent(settings.footnote_contact))
        self._robots = Robots(self._downloader)
        self._cache = PageCache()
        self._archive = Archive(self._downloader) if settings.may_contact("wayback") else None
        program = settings.footnote_browser
        self._browser = Browser(program, self._downloader, self._robots, self._rules) if program else None

    async def is_public(self, url: str) -> bool:
        return await self._rules.on_public_web(httpx.URL(url).host)

    async def aclose(self) -> None:
        if self._browser:
            await self._browser.aclose()
        await self._robots.aclose()
        await self._downloader.aclose()

    async def fetch(self, url: str, *, before: date | None = None) -> Document:
        """With `before`, the page as it stood on that day.

        Where no snapshot can be had, that is the live page, unless the page states a later date.
        The live page is always tried first, so that the archive is no way round a refusal.
        """
        address = web_url(url)
        try:
            document = await self._live(address)
        except Unreachable:
            if copy := await self._archived(address, before):
                return copy
            raise
        if before is None or before >= date.today():
            return document
        if copy := await self._archived(address, before):
            return copy
        if document.published and document.published > before:
            raise Unreadable(f"The page was published after {before}, and no earlier copy was found.")
        return document

    async def _live(self, url: httpx.URL) -> Document:
        held = self._cache.get(str(url))
        if held and held.fresh:
            return held.document.model_copy()

        def conditions(hop: httpx.URL) -> dict[str, str]:
            nonlocal held
            held = self._cache.get(str(hop))
            return held.conditions() if held else {}

        reply = await self._downloader.get(url, admit=self._robots.admit, headers_for=conditions)
        if held and reply.status == 304:
            document = held.document
        else:
            held = None
            self._cache.drop(str(reply.url))
            _check_status(reply.status)
            document = await self._read_live(reply)
        self._cache.put(str(reply.url), document, reply.headers, renews=held)
        return document.model_copy()

    async def _read_live(self, reply: Reply) -> Document:
        try:
            return await self._read(reply.content, reply.url, reply.content_type)
        except NeedsLogin:
            raise
        except Unreadable as error:
            if "html" not in reply.content_type:
                raise
            cause = str(error)
        # Only for an empty shell: running a bot check's script would be getting round it.
        if self._browser and "JavaScript" in cause:
            try:
                return await self._read(
                    await self._browser.render(reply), reply.url, "text/html; charset=utf-8"
                )
            except NeedsLogin:
                raise
            except Unreadable as error:
                cause = str(error)
        raise Unreachable(cause)

    async def _archived(self, url: httpx.URL, before: date | None) -> Document | None:
        if not self._archive or not await self._rules.on_public_web(url.raw_host.decode()):
            return None
        try:
            reply, taken = await self._archive.copy(url, before)
            document = await self._read(reply.content, url, reply.content_type)
        except Unreadable as error:
            log.info("no archived copy", host=url.host, reason=str(error))
            return None
        return document.model_copy(update={"archived": taken})

    async def _read(self, content: bytes, url: httpx.URL, content_type: str) -> Document:
        with self._downloader.unread(content):
            document = await self._reader.read(content, url=str(url), content_type=content_type)
        # A page is cited where it was found, whatever address it claims for itself.
        return document.model_copy(update={"url": str(url)})


def _check_status(status: int) -> None:
    if status in (401, 402, 403, 407):
        raise NeedsLogin(f"The site refused access (HTTP {status}): the page may need a login.")
    if status == 429:
        raise Unreadable("The site asked for fewer requests (HTTP 429).")
    if status in (404, 410):
        raise Unreachable(f"The page does not exist (HTTP {status}).")
    if status not in (200, 203):
        failure = Unreachable if status >= 500 else Unreadable
        raise failure(f"The site answered with an error (HTTP {status}).")
