"""Bytes from the web: polite to each host, and bounded in time, redirects and size."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, aclosing, contextmanager, suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

import httpx

from research_core.errors import Unreadable
from research_core.pacing import Pacer
from research_core.sources.addresses import AddressRules, GuardedTransport
from research_core.sources.http import retry_after
from research_core.sources.urls import web_url

MAX_SECONDS = 30.0
MAX_REDIRECTS = 10
MAX_BYTES = 50 * 2**20
PER_HOST = 4
AT_ONCE = 96
# Only a few downloads may grow large at the same time, which caps the memory of them all.
LARGE_BYTES = 2 * 2**20
LARGE_AT_ONCE = 3
UNREAD_BYTES = 64 * 2**20
"""While more than this waits for the parser, downloads wait too."""
LONGEST_WAIT = 10.0
_STEP = 2**18


class Unreachable(Unreadable):
    """The page is dead or unusable, as opposed to refused: an archived copy may stand in for it."""


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    content: bytes

    @property
    def content_type(self) -> str:
        return str(self.headers.get("content-type", ""))


Admit = Callable[[httpx.URL], Awaitable[float]]
"""Asked before each hop: raises to refuse it, or gives the seconds to keep between the host's requests."""


class Downloader:
    def __init__(self, rules: AddressRules, pacer: Pacer, user_agent: str) -> None:
        self._transport = GuardedTransport(rules)
        self._pacer = pacer
        self.user_agent = user_agent
        self._hosts: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._large_slots = asyncio.Semaphore(LARGE_AT_ONCE)
        self._unread = 0
        self._room = asyncio.Event()
        self._room.set()

    async def aclose(self) -> None:
        await self._transport.aclose()

    @contextmanager
    def unread(self, content: bytes) -> Iterator[None]:
        self._unread += len(content)
        if self._unread > UNREAD_BYTES:
            self._room.clear()
        try:
            yield
        finally:
            self._unread -= len(content)
            if self._unread <= UNREAD_BYTES:
                self._room.set()

    async def get(
        self,
        url: httpx.URL,
        *,
        admit: Admit | None = None,
        headers_for: Callable[[httpx.URL], dict[str, str]] = lambda _: {},
        cut_at: int | None = None,
    ) -> Reply:
        """Follows redirects. With `cut_at`, a longer body is cut there instead of refused."""
        # Some sites redirect until their cookie comes back; none outlives the call.
        cookies = httpx.Cookies()
        seconds_left = MAX_SECONDS
        for _ in range(MAX_REDIRECTS + 1):
            interval = await admit(url) if admit else 0.0
            request = httpx.Request("GET", url, headers=self._headers() | headers_for(url), cookies=cookies)
            async with self._hosts.setdefault(url.host, asyncio.Semaphore(PER_HOST)):
                await self._take_turn(url.host, interval)
                async with self._slots:
                    await self._room.wait()
                    began = time.monotonic()
                    response, content = await self._exchange(request, seconds_left, cut_at)
                    seconds_left -= time.monotonic() - began
            if response.status_code == 429:
                await self._pacer.back_off(f"host:{url.host}", retry_after(response.headers) or 5)
            if not response.has_redirect_location:
                return Reply(url, response.status_code, response.headers, content)
            if response.headers.get("set-cookie", "").isascii():  # httpx cannot send any other back.
                cookies.extract_cookies(response)
            try:
                url = web_url(str(url.join(response.headers["location"])))
            except (httpx.InvalidURL, ValueError):
                raise Unreadable("The page redirects to an address that is not valid.") from None
        raise Unreadable(f"The page redirects more than {MAX_REDIRECTS} times.")

    def _headers(self) -> dict[str, str]:
        return {
            "User-Agent": self.user_agent,
            "Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8",
            "Accept-Encoding": "gzip",
        }

    async def _take_turn(self, host: str, interval: float) -> None:
        try:
            async with asyncio.timeout(LONGEST_WAIT + interval * PER_HOST):
                await self._pacer.turn(f"host:{host}", interval)
        except TimeoutError:
            raise Unreadable("The site asked for fewer requests.") from None

    async def _exchange(
        self, request: httpx.Request, seconds: float, cut_at: int | None
    ) -> tuple[httpx.Response, bytes]:
        try:
            async with asyncio.timeout(seconds):
                response = await self._transport.handle_async_request(request)
                response.request = request
                async with aclosing(response):
                    if response.is_success:
                        return response, await self._body(response, cut_at)
                    await _discard(response)
                    return response, b""
        except TimeoutError:
            raise Unreachable(f"The page did not arrive within {MAX_SECONDS:g} seconds.") from None
        except (httpx.ConnectError, OSError):
            raise Unreachable("The site could not be reached, or its certificate is not valid.") from None
        except (httpx.TransportError, zlib.error):
            raise Unreachable("The site sent a broken or incomplete reply.") from None

    async def _body(self, response: httpx.Response, cut_at: int | None) -> bytes:
        too_large = Unreadable(f"The page is larger than {MAX_BYTES // 2**20} MiB.")
        if not cut_at and int(response.headers.get("content-length", 0)) > MAX_BYTES:
            raise too_large
        pieces: list[bytes] = []
        size = 0
        async with AsyncExitStack() as held:
            held.callback(pieces.clear)  # An exception's traceback would keep them alive.
            async for piece in _decoded(response):
                if size <= LARGE_BYTES < size + len(piece):
                    await held.enter_async_context(self._large_slots)
                    await self._room.wait()
                pieces.append(piece)
                size += len(piece)
                if cut_at and size >= cut_at:
                    break
                if size > MAX_BYTES:
                    raise too_large
            return b"".join(pieces)[:cut_at]


async def _discard(response: httpx.Response) -> None:
    """Reading a short body to its end keeps the connection, which saves a handshake after robots.txt."""
    with suppress(TimeoutError, httpx.TransportError, OSError):
        async with asyncio.timeout(0.2):
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > _STEP:
                    return


async def _decoded(response: httpx.Response) -> AsyncIterator[bytes]:
    """In small steps: httpx would inflate a whole chunk at once, to a thousand times its size."""
    coding = response.headers.get("content-encoding", "").lower()
    if coding in ("br", "zstd", "compress") or "," in coding:
        raise Unreadable("The page is compressed in a way that was not asked for.")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if coding in ("gzip", "x-gzip", "deflate") else None
    async for chunk in response.aiter_raw():
        if inflater is None:
            yield chunk
            continue
        if inflater.eof:
            return
        while piece := inflater.decompress(chunk, _STEP):
            yield piece
            chunk = inflater.unconsumed_tail
            await asyncio.sleep(0)
    if inflater and not inflater.eof:
        raise zlib.error("cut short")
