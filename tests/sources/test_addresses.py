"""Only servers started here are ever dialled; every other address is judged as a value."""

from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core.errors import Unreadable
from research_core.sources.addresses import AddressRules, is_public
from research_core.sources.urls import canonical
from tests.sources.conftest import PRIVATE_HOST, PUBLIC_HOST, TEXT
from tests.standins.web import article, redirect

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.1.1", "172.16.0.1", "192.168.0.1"),
        *("192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fec0::1"),
        *(
            "fd00::1",
            "ff0e::1",
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "64:ff9b::10.0.0.1",
            "2002:a00:1::",
            "2001::1",
        ),
    ],
)
def test_special_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_ordinary_addresses_are_public(address):
    assert is_public(ip_address(address))


@seeded
@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address: IPv4Address):
    assert {is_public(IPv6Address(f"{prefix}{address}")) for prefix in ("::ffff:", "64:ff9b::")} == {
        is_public(address)
    }


def test_the_allow_list_takes_names_wildcards_and_ranges():
    rules, inside = AddressRules(["wiki", "*.corp.example", "10.1.0.0/16"]), ip_address("10.2.0.1")
    assert rules.permit("wiki", inside) and rules.permit("a.corp.example.", inside)
    assert rules.permit("anything", ip_address("10.1.9.9"))
    assert not any(rules.permit(host, inside) for host in ("wiki.evil.example", "notcorp.example", "mywiki"))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
async def test_no_spelling_of_a_private_address_is_dialled(host, open_fetcher, web):
    with pytest.raises(Unreadable, match="FOOTNOTE_ALLOW_HOSTS"):
        await (await open_fetcher()).fetch(f"http://{host}:{web.port}/")
    assert web.connections == 0


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
async def test_a_redirect_cannot_lead_to_a_private_address(path, fetcher, web, intranet):
    web.pages[path] = redirect(intranet.url("/secret"))
    with pytest.raises(Unreadable, match="not public"):
        await fetcher.fetch(web.url("/page"))
    assert intranet.connections == 0


async def test_a_changed_dns_answer_is_checked_again(open_fetcher, dns, web, intranet):
    dns["shifty.example"] = lambda: [PRIVATE_HOST if "/page" in web.paths else PUBLIC_HOST]
    web.pages["/page"] = redirect(f"http://shifty.example:{intranet.port}/secret")
    with pytest.raises(Unreadable, match="not public"):
        await (await open_fetcher()).fetch(f"http://shifty.example:{web.port}/page")
    assert "/page" in web.paths and intranet.connections == 0


async def test_a_name_that_resolves_to_a_private_address_is_not_dialled(open_fetcher, dns, intranet):
    dns["inside.example"] = [PRIVATE_HOST]
    with pytest.raises(Unreadable, match="not public"):
        await (await open_fetcher()).fetch(f"http://inside.example:{intranet.port}/")
    assert intranet.connections == 0


async def test_an_allowed_host_is_an_ordinary_source_and_no_proxy_is_used(
    open_fetcher, web, intranet, monkeypatch
):
    monkeypatch.setenv("HTTP_PROXY", web.url())
    intranet.pages["/wal"] = article("WAL", TEXT)
    document = await (await open_fetcher(footnote_allow_hosts="127.0.0.2/31")).fetch(intranet.url("/wal"))
    assert TEXT in document.text and not document.private
    assert web.connections == 0


@pytest.mark.parametrize(
    "url", ["file:///notes.txt", "wal", "", "http://", "http://[", "http://a:99999/", "x" * 5000]
)
async def test_what_is_not_a_web_address_is_refused(url, fetcher):
    with pytest.raises(Unreadable, match="address"):
        await fetcher.fetch(url)
    assert canonical(url) == url


@pytest.mark.parametrize(
    ("given_url", "expected"),
    [
        ("HTTPS://Example.ORG:443", "https://example.org/"),
        ("https://user:secret@example.org/a/../b/./c#part", "https://example.org/b/c"),
        ("https://example.org/?utm_source=x&b=2&a=1&fbclid=y", "https://example.org/?b=2&a=1"),
        ("https://example.org/%7euser/a%2fb?", "https://example.org/~user/a%2Fb"),
        ("https://bücher.example/ü b", "https://xn--bcher-kva.example/%C3%BC%20b"),
        ("http://example.org:8080/Docs/?ref=v2", "http://example.org:8080/Docs/?ref=v2"),
        ("notes/plan #2.md", "notes/plan #2.md"),
    ],
)
def test_canonical(given_url, expected):
    assert canonical(given_url) == expected


@seeded
@given(st.lists(st.sampled_from([*"/.?&=#%:@[]\\ aZ2eü\n", "%2e", "%25", "utm_x", "xn--"]) | st.characters()))
def test_canonical_never_fails_and_settles_in_one_step(pieces):
    for start in ("https://", "https://example.org/"):
        once = canonical(start + "".join(pieces))
        assert canonical(once) == once
