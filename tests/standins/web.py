"""A small web with a SearXNG endpoint, on loopback. It runs in threads, so it suits any kind of test.

with Web({"/wal": article("WAL", "Readers do not block writers.")}) as web:
    subprocess.run([...], env=os.environ | web.env)
    assert web.queries and "/wal" in web.paths
"""

import html
import json
import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    params: dict[str, str]
    headers: Message
    body: bytes
    at: float
    client_port: int

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Page:
    body: str | bytes | Iterable[bytes] = ""
    """An iterable is sent piece by piece, with no Content-Length."""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0


def as_json(value, status=200, headers=None) -> Page:
    return Page(json.dumps(value), status, "application/json", headers or {})


def redirect(to: str, status=302) -> Page:
    return Page(status=status, headers={"Location": to})


def article(title: str, *paragraphs: str, published: str = "") -> str:
    meta = f'<meta property="article:published_time" content="{published}">' if published else ""
    title, body = html.escape(title), "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs)
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>{meta}</head>'
        f"<body><article><h1>{title}</h1>{body}</article></body></html>"
    )


class Web:
    """`pages` maps a path to HTML, a `Page`, or a function from `Request` to either. It may be changed.

    Search ranks the pages that are not functions by the words they share with the query. To make it fail,
    set `pages["/search"]`. Search leaves out paths in `unlisted`.
    """

    def __init__(self, pages: dict[str, str | Page | Callable] | None = None, host: str = "127.0.0.1"):
        self.pages = dict(pages or {})
        self.unlisted = {"/robots.txt", "/search"}
        self.requests: list[Request] = []
        self.connections = 0
        self.scheme, self.host = "http", host
        self._server = _Server((host, 0), _Handler)
        self._server.web = self
        self.port = self._server.server_address[1]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def secure(self, context):
        """Serves HTTPS with this `ssl.SSLContext`. Call it before entering."""
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.scheme = "https"
        return self

    def url(self, path: str = "") -> str:
        return f"{self.scheme}://{self.host}:{self.port}{path}"

    @property
    def env(self) -> dict[str, str]:
        """The settings that make Footnote use this web and nothing else."""
        return {"FOOTNOTE_SEARCH": "searxng", "SEARXNG_URL": self.url(), "FOOTNOTE_ALLOW_HOSTS": self.host}

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.requests]

    @property
    def queries(self) -> list[str]:
        return [request.params.get("q", "") for request in self.requests if request.path == "/search"]

    def answer(self, request: Request) -> Page:
        self.requests.append(request)
        page = self.pages.get(
            request.path, self.search if request.path == "/search" else Page("Not found", 404)
        )
        page = page(request) if callable(page) else page
        return page if isinstance(page, Page) else Page(page)

    def search(self, request: Request) -> Page:
        if request.params.get("format") != "json":
            return Page("Forbidden", 403)
        if not request.params.get("q"):
            return as_json({"error": "No query"}, 400)
        wanted, ranked = _words(request.params["q"]), []
        for path, page in list(self.pages.items()):
            if path in self.unlisted or callable(page):
                continue
            body = page.body if isinstance(page, Page) else page
            markup = body if isinstance(body, str) else ""
            text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
            title = re.search(r"<title>(.*?)</title>", markup)
            if score := len(wanted & _words(f"{path} {text}")):
                title = html.unescape(title[1]) if title else path
                ranked.append((score, {"url": self.url(path), "title": title, "content": text[:200]}))
        ranked.sort(key=lambda pair: -pair[0])
        start = 10 * (int(request.params.get("pageno", 1)) - 1)
        return as_json(
            {"results": [hit for _, hit in ranked[start : start + 10]], "unresponsive_engines": []}
        )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.lower()))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    web: Web


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.web.connections += 1
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        params, port = dict(parse_qsl(url.query)), self.client_address[1]
        request = Request(self.command, unquote(url.path), params, self.headers, body, time.monotonic(), port)
        page = self.server.web.answer(request)
        time.sleep(page.delay)
        content = page.body.encode() if isinstance(page.body, str) else page.body
        framing = (
            {"Content-Length": str(len(content))} if isinstance(content, bytes) else {"Connection": "close"}
        )
        self.send_response(page.status)
        for name, value in ({"Content-Type": page.content_type} | framing | page.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [content] if isinstance(content, bytes) else content:
            self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        pass
