import ssl

import pytest
import trustme

from research_core.errors import Unreadable
from research_core.sources.http import tls_context
from tests.sources.conftest import PUBLIC_HOST, TEXT
from tests.standins.web import Web, article, redirect

NAME = "docs.example"


@pytest.fixture
def site(dns, tmp_path, monkeypatch):
    """An HTTPS site for NAME, signed by the only authority that is trusted."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(NAME).configure_cert(context)
    dns[NAME] = dns["other.example"] = [PUBLIC_HOST]
    tls_context.cache_clear()
    with Web({"/wal": article("WAL", TEXT)}).secure(context) as server:
        yield server
    tls_context.cache_clear()


async def test_a_page_is_fetched_over_https_after_a_redirect_from_http(site, web, open_fetcher):
    address = f"https://{NAME}:{site.port}/wal"
    web.pages["/old"] = redirect(address, 301)
    document = await (await open_fetcher()).fetch(web.url("/old"))
    assert document.url == address and TEXT in document.text
    assert site.paths == ["/robots.txt", "/wal"]


async def test_a_certificate_for_another_name_is_refused(site, open_fetcher):
    with pytest.raises(Unreadable, match="certificate"):
        await (await open_fetcher()).fetch(f"https://other.example:{site.port}/wal")
    assert not site.requests


async def test_a_certificate_from_an_unknown_authority_is_refused(site, open_fetcher, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "authority.pem")
    with pytest.raises(Unreadable, match="certificate"):
        await (await open_fetcher()).fetch(f"https://{NAME}:{site.port}/wal")
    assert not site.requests
