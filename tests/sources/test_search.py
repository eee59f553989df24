from contextlib import AsyncExitStack
from datetime import date, timedelta

import pytest

from research_core.errors import FootnoteError, Outage, Refused
from research_core.pacing import Pacer
from research_core.sources import registry
from research_core.sources.base import Query
from research_core.sources.health import singly, try_source
from research_core.sources.search import api
from research_core.sources.settings import SourceSettings
from tests.standins.search import BAD_KEY, GOOD_KEY, SERVICES, SPENT_KEY
from tests.standins.web import Page, Web, as_json

KEYED = ["brave", "tavily", "exa", "serper", "openai"]
PATHS = {name: f"/{name}" for name in SERVICES} | {"searxng": "/search", "openai": "/v1/responses"}
every_service = pytest.mark.parametrize("name", SERVICES)


@pytest.fixture
async def sources(web, reader, pacer, monkeypatch):
    """Opens the named services against their stand-ins."""
    for name, service in SERVICES.items():
        web.pages[PATHS[name]] = service
        monkeypatch.setattr(registry.SERVICES[name], "endpoint", web.url(PATHS[name]), raising=False)
    async with AsyncExitStack() as stack:

        async def start(names, pacer=pacer, **more):
            values = {f"{name}_api_key": GOOD_KEY for name in KEYED}
            values |= {"footnote_search": names, "searxng_url": web.url(), "openai_base_url": web.url("/v1")}
            opened = registry.open_sources(SourceSettings(**values | more), reader, pacer)
            return (await stack.enter_async_context(opened))[0]

        yield start


@pytest.fixture
def source(sources):
    async def start(names, **more):
        (only,) = await sources(names, **more)
        return only

    return start


@every_service
async def test_finds_results_best_first(name, source):
    opened = await source(name)
    hits = await opened.search(Query("write-ahead log", count=3))
    assert [hit.title for hit in hits] == ["Result 0", "Result 1", "Result 2"]
    assert len({hit.url for hit in hits}) == 3
    assert opened.guide


@every_service
async def test_no_results_is_an_empty_list(name, source):
    assert await (await source(name)).search(Query("nothing")) == []


@every_service
@pytest.mark.parametrize("failure", [Page("Bad gateway", 502), Page("<html>Hotel wifi</html>"), as_json([1])])
async def test_an_outage_is_never_an_empty_list(name, failure, source, web):
    opened = await source(name)
    web.pages[PATHS[name]] = failure
    with pytest.raises(Outage):
        await opened.search(Query("wal"))


@every_service
@pytest.mark.parametrize("text", ["word " * 500, "字" * 900, 'a "b (c \ud800 \x00 &x=1'])
async def test_any_query_is_made_to_fit(name, text, source):
    assert 10 <= len(await (await source(name)).search(Query(text, count=500))) <= api.MAX_HITS


@pytest.mark.parametrize("name", [*KEYED, "openalex"])
async def test_a_bad_key_is_refused_at_once_and_never_shown(name, source, web, caplog):
    caplog.set_level("INFO")
    with pytest.raises(Refused, match=f"{name.upper()}_API_KEY") as caught:
        await (await source(name, **{f"{name}_api_key": BAD_KEY})).search(Query("wal"))
    assert BAD_KEY not in str(caught.value) + caplog.text
    assert len(web.requests) == 1


@pytest.mark.parametrize("name", KEYED)
async def test_spent_credit_is_refused(name, source):
    with pytest.raises(Refused, match="credit"):
        await (await source(name, **{f"{name}_api_key": SPENT_KEY})).search(Query("wal"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("brave", "2020-01-02to2021-03-04"),
        ("tavily", "'start_date': '2020-01-02', 'end_date': '2021-03-04'"),
        ("exa", "'2020-01-02T00:00:00.000Z', 'endPublishedDate': '2021-03-04T23:59:59.999Z'"),
        ("serper", "cdr:1,cd_min:01/02/2020,cd_max:03/04/2021"),
        ("openai", "after:2020-01-02 before:2021-03-04"),
        ("arxiv", "submittedDate:[202001020000 TO 202103042359]"),
        ("openalex", "from_publication_date:2020-01-02,to_publication_date:2021-03-04"),
        ("crossref", "from-pub-date:2020-01-02,until-pub-date:2021-03-04"),
    ],
)
async def test_dates_are_sent_in_the_services_own_form(name, expected, source, web):
    assert await (await source(name)).search(Query("wal", after=date(2020, 1, 2), before=date(2021, 3, 4)))
    request = web.requests[0]
    assert expected in str(request.json if request.body else request.params)


async def test_searxng_gets_the_shortest_range_that_covers_the_period(source, web):
    opened = await source("searxng")
    for days in (3, 20, 400):
        await opened.search(Query("wal", after=date.today() - timedelta(days)))
    assert [request.params.get("time_range") for request in web.requests] == ["week", "month", None]


async def test_results_dated_outside_the_period_are_left_out(source):
    assert await (await source("brave")).search(Query("wal", before=date(2019, 1, 1))) == []


@pytest.mark.parametrize("name", ["searxng", "serper"])
async def test_a_second_page_is_asked_for_only_when_needed(name, source, web):
    opened = await source(name)
    await opened.search(Query("wal", count=10))
    assert len(web.requests) == 1
    assert (await opened.search(Query("wal", count=15)))[-1].title == "Result 14"


async def test_addresses_are_canonical_distinct_and_on_the_web(source, web):
    opened = await source("searxng")
    urls = ["https://A.org/x?utm_source=y#top", "https://a.org/x", "javascript:alert(1)", "file:///a", None]
    web.pages["/search"] = as_json({"results": [{"url": url, "title": None} for url in urls]})
    assert [(hit.url, hit.title) for hit in await opened.search(Query("wal"))] == [("https://a.org/x", "")]


async def test_searxng_faults_are_named(source, web):
    opened = await source("searxng")
    web.pages["/search"] = Page("Forbidden", 403)
    with pytest.raises(Refused, match=r"search\.formats"):
        await opened.search(Query("wal"))
    web.pages["/search"] = as_json({"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]})
    with pytest.raises(Outage, match="engines"):
        await opened.search(Query("wal"))


async def test_a_query_cannot_steer_searxng(source, web):
    await (await source("searxng")).search(Query("!!g :fr wal"))
    assert web.queries == ["g fr wal"]


async def test_a_short_rate_limit_is_waited_out_by_every_worker(source, web, pacer):
    opened = await source("tavily")
    limited = [Page(status=429, headers={"Retry-After": "2"})]
    web.pages["/tavily"] = lambda request: limited.pop() if limited else SERVICES["tavily"](request)
    assert await opened.search(Query("wal"))
    assert pacer.back_offs == [("search:tavily", 2)]


async def test_the_keyless_cap_is_an_outage_and_is_not_asked_again(source, web):
    opened = await source("keyless")
    web.pages["/keyless"] = as_json({"error": {"code": "limit", "retry_after_seconds": 900}}, 429)
    with pytest.raises(Outage, match="SEARXNG_URL") as first:
        await opened.search(Query("wal"))
    with pytest.raises(Outage, match="SEARXNG_URL") as second:
        await opened.search(Query("wal"))
    assert 0 < second.value.retry_after <= first.value.retry_after == 900
    assert len(web.requests) == 1


async def test_another_workers_back_off_does_not_hold_a_search_for_long(source, web, monkeypatch):
    monkeypatch.setattr(api, "LONGEST_TURN", 0.05)
    shared = Pacer()
    await shared.back_off("search:exa", 600)
    assert await (await source("exa,searxng", pacer=shared)).search(Query("wal"))
    assert web.paths == ["/search"]


async def test_pace_follows_the_limit_that_the_service_states(sources, pacer):
    for opened in await sources("brave,arxiv,crossref", footnote_contact="ops@example.org"):
        await opened.search(Query("a1"))
        await opened.search(Query("b1"))
    assert [round(interval, 2) for _, interval in pacer.turns] == [1.05, 0.02, 3, 3, 1.05, 0.35]


async def test_a_hanging_or_absent_service_is_an_outage(source, web, monkeypatch):
    monkeypatch.setattr(api.SearchApi, "seconds", 0.1)
    opened = await source("searxng")
    web.pages["/search"] = Page(delay=2)
    with pytest.raises(Outage, match="did not answer"):
        await opened.search(Query("wal"))
    monkeypatch.setattr(api.SearchApi, "seconds", 20)
    with Web() as gone:
        opened = await source("searxng", searxng_url=gone.url())
    with pytest.raises(Outage, match="could not be reached"):
        await opened.search(Query("wal"))


async def test_failover_skips_a_broken_service_for_a_while(source, web):
    opened = await source("brave,exa", brave_api_key=BAD_KEY)
    assert await opened.search(Query("wal")) and await opened.search(Query("log"))
    assert web.paths == ["/brave", "/exa", "/exa"]
    assert (opened.name, opened.fee_usd) == ("web", 0.007)


async def test_finding_nothing_does_not_fail_over(source, web):
    assert await (await source("exa,brave")).search(Query("nothing")) == []
    assert web.paths == ["/exa"]


async def test_failover_is_an_outage_while_any_service_may_come_back(source, web):
    with pytest.raises(Refused, match=r"BRAVE_API_KEY.*credit"):
        await (await source("brave,exa", brave_api_key=BAD_KEY, exa_api_key=SPENT_KEY)).search(Query("wal"))
    web.pages["/exa"] = Page(status=503)
    with pytest.raises(Outage, match=r"BRAVE_API_KEY.*down"):
        await (await source("brave,exa", brave_api_key=BAD_KEY)).search(Query("wal"))


async def test_the_health_check_sees_past_failover(sources):
    broken, working = singly(await sources("brave,exa", brave_api_key=BAD_KEY))
    assert await try_source(working) == "Exa answered with 3 results."
    with pytest.raises(Refused):
        await try_source(broken)


async def test_openai_gives_pointers_only_and_stores_nothing(source, web):
    hits = await (await source("openai")).search(Query("wal"))
    assert all(
        hit.url.startswith("https://example.org/") and not hit.snippet and not hit.document for hit in hits
    )
    assert web.requests[0].json["store"] is False


async def test_wikipedia_edition_follows_the_query(sources, web, monkeypatch):
    monkeypatch.setattr(registry.SERVICES["wikipedia"], "endpoint", web.url("/{language}"))
    web.pages |= dict.fromkeys(["/en", "/zh", "/de"], SERVICES["wikipedia"])
    (opened,) = await sources("wikipedia")
    for text in ("os: scheduling", "预写式日志", "de: Bundesrat"):
        hit, *_ = await opened.search(Query(text))
    assert web.paths == ["/en", "/zh", "/de"]
    assert (hit.url, hit.snippet) == (web.url("/wiki/Result_0"), "A word")


async def test_papers_carry_their_abstract_or_point_at_the_full_text(source):
    with_abstract, without = await (await source("openalex")).search(Query("roses", count=2))
    document = with_abstract.document
    assert document.text.endswith("A rose is a rose") and document.abstract_only and not document.private
    assert (document.work_id, document.links[0].url) == ("doi:10.1000/x0", "https://example.org/0.pdf")
    assert (without.url, without.document) == ("https://example.org/1.pdf", None)
    (hit,) = await (await source("crossref")).search(Query("cells", count=1))
    assert hit.document.text.endswith("Aim: Count 10^6 cells.")
    (hit,) = await (await source("arxiv")).search(Query("cells", count=1))
    assert (hit.url, hit.published) == ("https://arxiv.org/pdf/2003.00000v1", date(2020, 3, 4))


CATALOGUES = ["wikipedia", "arxiv", "openalex", "crossref"]


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, ["keyless", *CATALOGUES]),
        ({"OPENAI_API_KEY": "k"}, ["openai", "keyless", *CATALOGUES]),
        (
            {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "https://api.openai.com.example/v1"},
            ["keyless", *CATALOGUES],
        ),
        ({"OPENAI_API_KEY": "k", "EXA_API_KEY": "k", "BRAVE_API_KEY": "k"}, ["brave", "exa", *CATALOGUES]),
        ({"FOOTNOTE_SEARCH": "Exa, keyless", "EXA_API_KEY": "k", "BRAVE_API_KEY": "k"}, ["exa", "keyless"]),
        ({"FOOTNOTE_SEARCH": "none", "BRAVE_API_KEY": "k"}, []),
    ],
)
async def test_which_services_are_used(environment, expected, monkeypatch, reader, pacer):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    async with registry.open_sources(SourceSettings.load(), reader, pacer) as (opened, _):
        assert [service.name for service in singly(opened)] == expected


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("FOOTNOTE_SEARCH", "bing", "any of searxng"),
        ("FOOTNOTE_SEARCH", "none,brave", "none alone"),
        ("FOOTNOTE_SEARCH", "brave", "BRAVE_API_KEY is not set"),
        ("SEARXNG_URL", "localhost:8080", "SEARXNG_URL"),
        ("BRAVE_API_KEY", "secret “quoted”", "BRAVE_API_KEY"),
        ("FOOTNOTE_ALLOW_HOSTS", "http://wiki:80/", "CIDR"),
    ],
)
def test_a_wrong_setting_is_named(name, value, cause, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(FootnoteError, match=cause) as caught:
        registry.chosen_services(SourceSettings.load())
    assert "secret" not in str(caught.value)
