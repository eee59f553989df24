"""Headless Chromium, for pages that are empty until their scripts run.

Chromium has no network of its own. Each request it makes is answered by the downloader, under its rules.
"""

import asyncio
import os
import shutil
from contextlib import AsyncExitStack, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

import httpx

from research_core.errors import FootnoteError, Unreadable
from research_core.sources.addresses import AddressRules
from research_core.sources.download import Downloader, Reply
from research_core.sources.robots import Robots
from research_core.sources.urls import web_url

if TYPE_CHECKING:
    from playwright.async_api import Browser as Chromium
    from playwright.async_api import BrowserContext, Route

MAX_SECONDS = 30.0
SETTLE_SECONDS = 10.0
MAX_REQUESTS = 80
MAX_CHARACTERS = 5_000_000
AT_ONCE = 2
_NEEDED = ("script", "xhr", "fetch")
_ARGUMENTS = [
    # Whatever escapes interception (sockets, WebRTC, prefetches) goes to a proxy that cannot be resolved.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=256",
]


class Browser:
    def __init__(self, program: str, downloader: Downloader, robots: Robots, rules: AddressRules) -> None:
        if not find_spec("playwright"):
            raise FootnoteError("FOOTNOTE_BROWSER needs the browser extra: install footnote-bot[browser].")
        self._program = shutil.which(program)
        if not self._program:
            raise FootnoteError("FOOTNOTE_BROWSER must name a Chromium or Chrome program, such as chromium.")
        self._downloader = downloader
        self._robots = robots
        self._rules = rules
        self._running = AsyncExitStack()
        self._chromium: Chromium | None = None
        self._starting = asyncio.Lock()
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def aclose(self) -> None:
        await self._running.aclose()

    async def render(self, page: Reply) -> bytes:
        """The page's HTML, in UTF-8, once its scripts have settled."""
        from playwright.async_api import Error

        try:
            async with self._slots:
                chromium = await self._start()
                context = await chromium.new_context(
                    user_agent=self._downloader.user_agent, service_workers="block", accept_downloads=False
                )
                async with context, asyncio.timeout(MAX_SECONDS):
                    return (await self._run(context, page)).encode(errors="replace")
        except TimeoutError:
            raise Unreadable(f"The page's scripts ran for more than {MAX_SECONDS:g} seconds.") from None
        except Error:
            raise Unreadable("The page needs scripts, and the browser failed to run them.") from None

    async def _start(self) -> "Chromium":
        from playwright.async_api import async_playwright

        async with self._starting:
            if not self._chromium or not self._chromium.is_connected():
                await self._running.aclose()
                playwright = await self._running.enter_async_context(async_playwright())
                self._chromium = await playwright.chromium.launch(
                    executable_path=self._program,
                    args=_ARGUMENTS,
                    env={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
                    chromium_sandbox=os.geteuid() != 0,  # Chromium refuses to sandbox itself as root.
                )
                self._running.push_async_callback(self._chromium.close)
            return self._chromium

    async def _run(self, context: "BrowserContext", page: Reply) -> str:
        from playwright.async_api import Error
        from playwright.async_api import TimeoutError as StillBusy

        requests = 0

        async def answer(route: "Route") -> None:
            nonlocal requests
            requests += 1
            reply = page if requests == 1 else await self._resource(route, page.url, requests)
            with suppress(Error):  # The tab may have closed meanwhile.
                if reply is None:
                    await route.abort("aborted")
                else:
                    await route.fulfill(
                        status=reply.status, content_type=reply.content_type, body=reply.content
                    )

        await context.route("**/*", answer)
        tab = await context.new_page()
        with suppress(StillBusy):
            await tab.goto(str(page.url), wait_until="networkidle", timeout=SETTLE_SECONDS * 1000)
        html = await tab.content()
        if len(html) > MAX_CHARACTERS:
            raise Unreadable(f"The page's scripts wrote more than {MAX_CHARACTERS:,} characters.")
        return html

    async def _resource(self, route: "Route", home: httpx.URL, number: int) -> Reply | None:
        async def admit(url: httpx.URL) -> float:
            # A page's script must not read the deployment's allowed hosts and pass on what it finds.
            if url.host != home.host and not await self._rules.on_public_web(url.raw_host.decode()):
                raise Unreadable("The address is not public.")
            await self._robots.admit(url)
            return 0

        request = route.request
        if number > MAX_REQUESTS or request.method != "GET" or request.resource_type not in _NEEDED:
            return None
        try:
            reply = await self._downloader.get(web_url(request.url), admit=admit, cut_at=MAX_CHARACTERS)
        except Unreadable:
            return None
        return reply if reply.status == 200 else None
