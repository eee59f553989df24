import os
import shutil
import socket

import pytest

from research_core.errors import FootnoteError, Unreadable
from research_core.sources import browser
from tests.sources.conftest import PRIVATE_HOST, TEXT
from tests.standins.web import Page, as_json, redirect

SHELL = '<!doctype html><title>App</title><div id="app"></div><script src="/app.js"></script>'
APP = """fetch("/data").then(r => r.json()).then(data => {
  document.getElementById("app").innerHTML = `<article><h1>Журнал</h1><p>${data.text}</p></article>`})
"""


def script(source):
    return Page(source, content_type="text/javascript; charset=utf-8")


@pytest.fixture
def chromium():
    program = next(filter(shutil.which, ["chromium", "chromium-browser", "google-chrome"]), None)
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    return program


async def test_scripts_run_but_reach_no_other_private_host(
    chromium, open_fetcher, web, intranet, monkeypatch
):
    """The second server is even on the allow list: a job may read it, a page's script may not."""
    monkeypatch.setattr(browser, "SETTLE_SECONDS", 25)
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind((PRIVATE_HOST, 0))
        datagrams.setblocking(False)
        inside = intranet.url("/secret")
        reach_out = f"""
            fetch("{inside}"); fetch("/detour"); fetch("/hidden"); navigator.sendBeacon("{inside}");
            new Image().src = "{inside}"; new WebSocket("{inside.replace("http", "ws")}");
            document.head.insertAdjacentHTML("beforeend", '<link rel="preconnect" href="{inside}">');
            const peer = new RTCPeerConnection(
              {{iceServers: [{{urls: "stun:{PRIVATE_HOST}:{datagrams.getsockname()[1]}"}}]}});
            peer.createDataChannel(""); peer.setLocalDescription();
        """
        web.pages |= {"/": SHELL, "/app.js": script(reach_out + APP), "/data": as_json({"text": TEXT})}
        web.pages |= {"/detour": redirect(inside), "/robots.txt": "User-agent: *\nDisallow: /hidden"}
        fetcher = await open_fetcher(footnote_browser=chromium, footnote_allow_hosts="127.0.0.0/30")
        document = await fetcher.fetch(web.url("/"))
        with pytest.raises(BlockingIOError):
            datagrams.recv(1)
    assert TEXT in document.text and "Журнал" in document.text
    assert intranet.connections == 0
    assert sorted(web.paths) == ["/", "/app.js", "/data", "/detour", "/robots.txt"]

    monkeypatch.setattr(browser, "MAX_SECONDS", 1.5)
    web.pages["/app.js"] = script("while (true) {}")
    with pytest.raises(Unreadable, match="scripts ran for more than"):
        await fetcher.fetch(web.url("/"))


async def test_a_bot_check_is_not_run(chromium, open_fetcher, web):
    web.pages["/"] = (
        "<title>Just a moment...</title><p>Checking your browser before accessing the site. "
        'Verify you are human. Enable JavaScript and cookies to continue.</p><script src="/app.js"></script>'
    )
    with pytest.raises(Unreadable, match="robots"):
        await (await open_fetcher(footnote_browser=chromium, footnote_allow_hosts=web.host)).fetch(
            web.url("/")
        )
    assert "/app.js" not in web.paths


async def test_with_no_browser_the_cause_is_named(fetcher, open_fetcher, web):
    web.pages["/"] = SHELL
    with pytest.raises(Unreadable, match="JavaScript"):
        await fetcher.fetch(web.url("/"))
    with pytest.raises(FootnoteError, match="FOOTNOTE_BROWSER"):
        await open_fetcher(footnote_browser="no-such-browser")
