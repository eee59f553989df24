from datetime import date

import pytest

from research_core.errors import NeedsLogin, Unreadable
from research_core.sources.archive import Archive
from tests.sources.conftest import PRIVATE_HOST, TEXT
from tests.standins.web import Page, Web, article, as_json, redirect

STAMPS = ["20190601120000", "20200304230000", "20220101000000"]


class Wayback(Web):
    """Holds three snapshots of every page."""

    fault = None

    def answer(self, request):
        if request.path == "/cdx/search/cdx":
            rows = [[stamp] for stamp in STAMPS if stamp <= request.params.get("to", "9")]
            self.pages[request.path] = self.fault or as_json(rows and [["timestamp"], rows[-1]])
        elif "id_/" in request.path:
            self.pages.setdefault(request.path, article(f"As of {request.path[5:9]}", TEXT))
        return super().answer(request)


@pytest.fixture
def wayback(monkeypatch, dns):
    with Wayback() as server:
        monkeypatch.setattr(Archive, "endpoint", server.url())
        yield server


@pytest.fixture
async def fetcher(open_fetcher, wayback):
    return await open_fetcher(footnote_search="", footnote_allow_hosts=f"{PRIVATE_HOST},wiki.example.com")


@pytest.mark.parametrize("page", [Page(status=404), Page(status=503), "<div id=app></div><script></script>"])
async def test_a_dead_or_unreadable_page_comes_from_the_archive(page, fetcher, web):
    web.pages["/page"] = page
    document = await fetcher.fetch(web.url("/page"))
    assert (document.url, document.title, document.archived) == (
        web.url("/page"),
        "As of 2022",
        date(2022, 1, 1),
    )


async def test_a_dead_domain_comes_from_the_archive(fetcher):
    assert (await fetcher.fetch("https://www.example.com/page")).archived


async def test_a_cutoff_gives_the_last_copy_up_to_that_day(fetcher, web):
    web.pages["/page"] = article("Today", TEXT)
    days = [date(2020, 3, 3), date(2020, 3, 4), date(2001, 1, 1), date.max, None]
    titles = [(await fetcher.fetch(web.url("/page"), before=day)).title for day in days]
    assert titles == ["As of 2019", "As of 2020", "Today", "Today", "Today"]


async def test_a_later_page_or_copy_does_not_pass_a_cutoff(fetcher, web, wayback):
    url = web.url("/page")
    web.pages["/page"] = article("Today", TEXT, published="2023-05-06")
    wayback.pages[f"/web/{STAMPS[0]}id_/{url}"] = redirect(f"/web/{STAMPS[2]}id_/{url}")
    with pytest.raises(Unreadable, match="published after 2019-12-31"):
        await fetcher.fetch(url, before=date(2019, 12, 31))


@pytest.mark.parametrize("before", [None, date(2021, 1, 1)])
@pytest.mark.parametrize(
    ("pages", "error"),
    [
        ({"/page": Page(status=401)}, NeedsLogin),
        ({"/page": Page(status=402)}, NeedsLogin),
        ({"/page": Page(status=403)}, NeedsLogin),
        ({"/page": "<title>Sign in</title><form><input type=password></form>"}, NeedsLogin),
        ({"/page": Page(status=429)}, Unreadable),
        ({"/page": Page(status=451)}, Unreadable),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, Unreadable),
    ],
)
async def test_the_archive_is_no_way_round_a_refusal(pages, error, before, fetcher, web, wayback):
    web.pages |= pages
    with pytest.raises(error):
        await fetcher.fetch(web.url("/page"), before=before)
    assert not wayback.requests


@pytest.mark.parametrize(
    "host", [PRIVATE_HOST, "wiki.example.com", "hr.example.org", "wiki", "corp.internal"]
)
async def test_the_archive_never_hears_of_a_private_address(host, fetcher, dns, intranet, wayback):
    dns["wiki.example.com"] = [PRIVATE_HOST]
    with pytest.raises(Unreadable):
        await fetcher.fetch(f"http://{host}:{intranet.port}/plans", before=date(2021, 1, 1))
    assert not wayback.requests


async def test_naming_providers_turns_the_archive_off_unless_it_is_named(open_fetcher, web, wayback):
    with pytest.raises(Unreadable, match="404"):
        await (await open_fetcher(footnote_search="keyless")).fetch(web.url("/page"))
    assert not wayback.requests
    assert (await (await open_fetcher(footnote_search="keyless,wayback")).fetch(web.url("/page"))).archived


@pytest.mark.parametrize("reply", [Page(status=503), Page("<html>"), as_json([]), as_json({"a": 1, "b": 2})])
async def test_when_the_archive_fails_the_pages_own_cause_is_given(reply, fetcher, web, wayback):
    wayback.fault = reply
    with pytest.raises(Unreadable, match="404"):
        await fetcher.fetch(web.url("/page"))
