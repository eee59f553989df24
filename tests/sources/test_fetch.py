import asyncio
import gzip
import threading
import time
import tracemalloc
from itertools import repeat

import pytest

from research_core.errors import NeedsLogin, Unreadable
from research_core.reading.reader import Reader
from research_core.sources import download, robots
from research_core.sources.base import Query
from research_core.sources.registry import open_sources
from research_core.sources.settings import SourceSettings
from tests.sources.conftest import TEXT
from tests.standins.web import Page, Web, article, redirect

PAGE = article("WAL", TEXT)
GZIP = {"Content-Encoding": "gzip"}


async def test_from_settings_to_a_page(web, pacer, monkeypatch):
    web.pages["/wal"] = PAGE
    for name, value in web.env.items():
        monkeypatch.setenv(name, value)
    async with Reader() as reader, open_sources(SourceSettings.load(), reader, pacer) as ((search,), fetcher):
        (hit,) = await search.search(Query("checkpoint"))
        document = await fetcher.fetch(hit.url)
    assert (document.url, document.title) == (web.url("/wal"), "WAL") and TEXT in document.text
    assert all(request.headers["User-Agent"].startswith("FootnoteBot/") for request in web.requests)


async def test_a_page_is_cited_where_its_redirects_end(fetcher, web):
    web.pages |= {
        "/old": redirect("new?utm_source=x#top", 301),
        "/new": Page(gzip.compress(PAGE.encode()), headers=GZIP),
    }
    document = await fetcher.fetch(web.url("/old").replace("//", "//user:secret@"))
    assert document.url == web.url("/new") and TEXT in document.text
    assert not any(request.headers["Authorization"] for request in web.requests)


async def test_a_cookie_lasts_through_one_pages_redirects_only(fetcher, web):
    gate = Page(status=302, headers={"Location": "/page", "Set-Cookie": "seen=1"})
    web.pages["/page"] = lambda request: PAGE if request.headers["Cookie"] else gate
    await fetcher.fetch(web.url("/page"))
    await fetcher.fetch(web.url("/page"))
    assert [request.headers["Cookie"] for request in web.requests[1:]] == [None, "seen=1", None, "seen=1"]


@pytest.mark.parametrize(
    ("page", "error", "cause"),
    [
        (Page(PAGE, 401), NeedsLogin, "login"),
        (Page(PAGE, 403), NeedsLogin, "403"),
        (Page(PAGE, 404), Unreadable, "does not exist"),
        (Page(PAGE, 500), Unreadable, "500"),
        (Page(PAGE, 206), Unreadable, "206"),
        (Page(status=302), Unreadable, "302"),
        (redirect("/page"), Unreadable, "redirects more than"),
        (redirect("file:///notes.txt"), Unreadable, "Only http"),
        (redirect("http://[/"), Unreadable, "valid"),
        (Page(PAGE, headers=GZIP), Unreadable, "broken"),
        (Page(gzip.compress(PAGE.encode())[:-30], headers=GZIP), Unreadable, "incomplete"),
        (Page([PAGE.encode()], headers={"Content-Length": "9999"}), Unreadable, "incomplete"),
        (Page(PAGE, headers={"Content-Encoding": "gzip, gzip"}), Unreadable, "compressed"),
        (Page([b"x"], headers={"Content-Length": str(2**40)}), Unreadable, "larger than 50 MiB"),
    ],
)
async def test_each_failure_names_its_cause(page, error, cause, fetcher, web):
    web.pages["/page"] = page
    with pytest.raises(error, match=cause):
        await fetcher.fetch(web.url("/page"))


async def test_a_dead_site_and_a_failed_handshake_are_unreadable(fetcher, web):
    with Web() as gone:
        pass
    for url in (gone.url("/"), web.url("/").replace("http", "https")):
        with pytest.raises(Unreadable, match="could not be reached"):
            await fetcher.fetch(url)


async def test_a_page_that_drips_for_ever_is_dropped(fetcher, web, monkeypatch):
    def drip():
        while True:
            time.sleep(0.02)
            yield b"."

    web.pages |= {"/drip": Page(drip()), "/page": PAGE}
    await fetcher.fetch(web.url("/page"))
    with monkeypatch.context() as patch, pytest.raises(Unreadable, match="did not arrive"):
        patch.setattr(download, "MAX_SECONDS", 0.3)
        await fetcher.fetch(web.url("/drip"))
    assert await fetcher.fetch(web.url("/page"))


async def test_bombs_and_floods_stay_under_a_memory_cap(fetcher, web, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 4 * 2**20)
    monkeypatch.setattr(download, "PER_HOST", 12)
    monkeypatch.setattr(download, "LARGE_BYTES", 2**17)
    bomb = Page(gzip.compress(bytes(64 * 2**20)), headers=GZIP)
    web.pages |= {"/bomb": bomb, "/flood": lambda _: Page(repeat(bytes(2**16)))}
    tracemalloc.start()
    try:
        fetches = (fetcher.fetch(web.url(path)) for path in ["/bomb"] * 11 + ["/flood"])
        errors = await asyncio.gather(*fetches, return_exceptions=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert all(isinstance(error, Unreadable) and "larger than" in str(error) for error in errors)
    assert peak < 28 * 2**20


async def test_downloads_wait_for_a_parser_that_is_behind(fetcher, reader, web, monkeypatch):
    monkeypatch.setattr(download, "UNREAD_BYTES", 1)
    web.pages |= {f"/{n}": PAGE for n in range(20)}
    read, entered, caught_up = reader.read, asyncio.Event(), asyncio.Event()

    async def slowly(*args, **options):
        entered.set()
        await caught_up.wait()
        return await read(*args, **options)

    monkeypatch.setattr(reader, "read", slowly)
    fetches = asyncio.gather(*(fetcher.fetch(web.url(path)) for path in web.pages))
    await entered.wait()
    await asyncio.sleep(0.3)
    assert len(web.paths) < 10
    caught_up.set()
    assert len(await fetches) == 20


async def test_a_host_gets_few_connections_and_one_request_for_robots(fetcher, web):
    running, peak, lock = 0, 0, threading.Lock()

    def page(_):
        nonlocal running, peak
        with lock:
            running += 1
            peak = max(peak, running)
        time.sleep(0.03)
        with lock:
            running -= 1
        return PAGE

    web.pages["/page"] = page
    await asyncio.gather(*(fetcher.fetch(web.url(f"/page?n={n}")) for n in range(20)))
    assert web.paths.count("/robots.txt") == 1
    assert peak <= download.PER_HOST and web.connections < 10


async def test_a_rate_limit_holds_back_the_whole_host(fetcher, web, pacer):
    web.pages["/page"] = Page(status=429, headers={"Retry-After": "120"})
    with pytest.raises(Unreadable, match="fewer requests"):
        await fetcher.fetch(web.url("/page"))
    assert pacer.back_offs == [("host:127.0.0.1", 120)]


RULES = """\ufeffUser-agent: *
Disallow: /

User-agent: footnotebot
Disallow: /private
Allow: /private/open
Disallow: /*.pdf$
Disallow: /tie
Allow: /tie
Crawl-delay: 2
"""


@pytest.mark.parametrize("path", ["/", "/private/open/a", "/a.pdf.html", "/tie"])
async def test_robots_allows(path, fetcher, web, pacer):
    web.pages |= {"/robots.txt": redirect("/rules"), "/rules": RULES, path: PAGE}
    assert await fetcher.fetch(web.url(path))
    assert pacer.turns[-1] == ("host:127.0.0.1", 2)


@pytest.mark.parametrize("path", ["/private/a", "/%70rivate", "/a/b.pdf", "/detour"])
async def test_robots_forbids(path, fetcher, web):
    web.pages |= {"/robots.txt": RULES, "/detour": redirect("/private/a")}
    with pytest.raises(Unreadable, match=r"robots\.txt"):
        await fetcher.fetch(web.url(path))
    assert set(web.paths) <= {"/robots.txt", "/detour"}


async def test_a_failing_robots_file_forbids_all_until_it_is_tried_again(fetcher, web, monkeypatch):
    monkeypatch.setattr(robots, "RETRY_SECONDS", 0)
    web.pages |= {"/robots.txt": Page(status=503), "/page": PAGE}
    with pytest.raises(Unreadable, match=r"robots\.txt"):
        await fetcher.fetch(web.url("/page"))
    assert web.paths == ["/robots.txt"]
    web.pages["/robots.txt"] = Page("User-agent: *\nDisallow: /", 403)
    assert await fetcher.fetch(web.url("/page"))


async def test_an_endless_robots_file_is_cut_and_still_obeyed(fetcher, web):
    web.pages["/robots.txt"] = Page(repeat(b"User-agent: *\nDisallow: /page\n#" + b"." * 9000 + b"\n"))
    with pytest.raises(Unreadable, match="does not allow"):
        await fetcher.fetch(web.url("/page"))


async def test_a_cancelled_fetch_does_not_spoil_its_neighbours(fetcher, web):
    web.pages |= {"/robots.txt": Page("", delay=0.2), "/page": PAGE}
    first, second = (asyncio.create_task(fetcher.fetch(web.url("/page"))) for _ in range(2))
    while not web.requests:
        await asyncio.sleep(0.01)
    first.cancel()
    assert TEXT in (await second).text


ODD_VALUES = [
    "",
    "é",
    "a=é; é",
    "-1",
    "²",
    "9" * 5000,
    "//",
    "http://a..b:x",
    "\\\\",
    '"',
    "%",
    "max-age=²",
    "1, 1",
]
ODD_VALUES += ["Mon, 99 Jan 99999 99:99:99 +9999", "a=b; expires=99999999999; max-age=x; port=y; domain=."]


@pytest.mark.parametrize("status", [200, 302, 304, 429])
async def test_no_header_brings_down_a_fetch(status, fetcher, web, dns):
    names = (
        "Location Set-Cookie Retry-After Content-Type Content-Encoding ETag Last-Modified Expires Date Age"
    )
    for name in [*names.split(), "Cache-Control"]:
        for value in ODD_VALUES:
            odd = Page(PAGE, status, headers={"Location": "/end", "Cache-Control": "no-cache", name: value})
            web.pages |= {"/page": odd, "/end": PAGE}
            try:
                assert TEXT in (await fetcher.fetch(web.url("/page"))).text
            except Unreadable as error:
                assert str(error).endswith(".")
