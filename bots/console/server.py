"""Serving the console inside the running event loop."""

import asyncio
import errno
import ipaddress
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self
from urllib.parse import quote

import uvicorn
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from bots.console.app import build_app
from bots.console.guard import Guard
from bots.console.in_force import in_force
from bots.console.settings import TOKEN_FILE, ConsoleSettings
from bots.console.site import Site
from bots.conversation.platform import Platform
from jobs.settings import JobSettings
from jobs.store import Store
from research_core.errors import FootnoteError
from research_core.toolkit import Toolkit

GRACE_SECONDS = 1
SHORTEST_PUBLIC_TOKEN = 16


class ConsoleServer:
    """Takes its port at once, so that one in use is told before anything else starts."""

    def __init__(self, host: str | None = None) -> None:
        settings, home = ConsoleSettings.load(), JobSettings.load().footnote_home
        host = host or settings.footnote_host
        self._token = settings.token(home)
        if len(self._token) < SHORTEST_PUBLIC_TOKEN and not _is_loopback(host):
            raise FootnoteError(
                f"FOOTNOTE_CONSOLE_TOKEN needs at least {SHORTEST_PUBLIC_TOKEN} characters "
                "when the console listens beyond this machine."
            )
        self._socket = listen(host, settings.port)
        shown = {"0.0.0.0": "localhost", "::": "localhost"}.get(host) or (
            f"[{host}]" if ":" in host else host
        )
        url = f"http://{shown}:{self._socket.getsockname()[1]}"
        kept = "FOOTNOTE_CONSOLE_TOKEN" if settings.footnote_console_token else home / TOKEN_FILE
        self.directions = f"{url} (its token is in {kept})"
        self.login_link = f"{url}/login#{quote(self._token)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    async def serve(
        self, store: Store, toolkit: Toolkit, platforms: Sequence[Platform], webhooks: Sequence[BaseRoute]
    ) -> None:
        site = Site(store, Guard(self._token), platforms, in_force(toolkit, platforms))
        await serve(build_app(site, webhooks), self._socket)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise FootnoteError(
                f"Port {port} is in use; stop what holds it, or set PORT to another."
            ) from None
        raise FootnoteError(f"Cannot listen on {host}, port {port}; check FOOTNOTE_HOST and PORT.") from None


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until cancelled; requests under way then get a moment to finish."""
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on its own sockets.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which has more to stop than this server."""
        yield


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
