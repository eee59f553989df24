import time
from email.utils import formatdate

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core.errors import Unreadable
from research_core.sources.base import Document
from research_core.sources.cache import PageCache
from tests.sources.conftest import TEXT
from tests.standins.web import Page, article, redirect

PAGE = article("WAL", TEXT)


@pytest.mark.parametrize(
    ("headers", "requests"),
    [
        ({"Cache-Control": "max-age=600"}, 1),
        ({"Cache-Control": "max-age=0, s-maxage=600"}, 1),
        ({"Expires": formatdate(time.time() + 86400, usegmt=True)}, 1),
        ({"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT"}, 1),
        ({}, 2),
        ({"Expires": "0"}, 2),
        ({"Cache-Control": "max-age=600", "Age": "600"}, 2),
        ({"Cache-Control": "max-age=600", "Vary": "*"}, 2),
        ({"Cache-Control": "max-age=600, Private"}, 2),
        ({"Cache-Control": "max-age=600, no-store"}, 2),
        ({"Cache-Control": "max-age=600, no-cache"}, 2),
    ],
)
async def test_a_page_is_reused_only_as_its_headers_allow(headers, requests, fetcher, web, reader):
    web.pages["/page"] = Page(PAGE, headers=headers)
    assert await fetcher.fetch(web.url("/page")) == await fetcher.fetch(web.url("/page#again"))
    assert web.paths.count("/page") == reader.reads == requests


@pytest.mark.parametrize("path", ["/page", "/moved"])
async def test_a_stale_page_is_checked_and_parsed_again_only_if_it_changed(path, fetcher, web, reader):
    version = "1"

    def page(request):
        if request.headers["If-None-Match"] == version:
            return Page(status=304)
        return Page(article(f"Version {version}", TEXT), headers={"ETag": version})

    web.pages |= {"/page": page, "/moved": redirect("/page")}
    titles = [(await fetcher.fetch(web.url(path))).title for _ in range(3)]
    version = "2"
    titles.append((await fetcher.fetch(web.url(path))).title)
    assert titles == ["Version 1"] * 3 + ["Version 2"]
    assert (web.paths.count("/page"), reader.reads) == (4, 2)
    del web.pages["/page"]
    with pytest.raises(Unreadable):
        await fetcher.fetch(web.url(path))


async def test_a_redirect_is_followed_afresh_each_time(fetcher, web):
    lasting = {"Cache-Control": "max-age=600", "ETag": "same"}
    for name in ("one", "two"):
        page = Page(article(name, TEXT), headers=lasting)
        web.pages[f"/{name}"] = lambda request, page=page: (
            Page(status=304, headers=lasting) if request.headers["If-None-Match"] else page
        )
    for name in ("one", "one", "two"):
        web.pages["/latest"] = redirect(f"/{name}")
        assert (await fetcher.fetch(web.url("/latest"))).title == name


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abcdefghij"), st.integers(0, 9000), st.text(max_size=12))))
def test_the_cache_keeps_to_its_size_whatever_the_headers(puts):
    cache, junk_in = PageCache(max_bytes=30_000), ("age", "date", "expires", "etag")
    for url, length, junk in puts:
        headers = httpx.Headers({"cache-control": "max-age=600"} | dict.fromkeys(junk_in, junk), "utf-8")
        cache.put(url, Document(url=url, title="", text="x" * length), headers)
        assert cache.size == sum(entry.size for name in "abcdefghij" if (entry := cache.get(name))) <= 30_000
