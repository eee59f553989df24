import stat

import pytest

from bots.console.guard import COOKIE
from bots.console.server import ConsoleServer
from bots.console.settings import TOKEN_FILE, ConsoleSettings
from jobs.errors import StoreDown
from tests.console.conftest import TOKEN
from tests.console.samples import ENGLISH, researched

PAGES = ("", "/sources/s1", "/reports/0", "/reports/0/md", "/workspace.zip")
ACTIONS = ("/cancel", "/retry", "/delete")


async def test_nothing_is_shown_or_done_without_the_token(store, stranger):
    job = await researched(store, state="running")
    for path in ("/", "/spend", "/watches", "/setup", *(f"/jobs/{job.id}{page}" for page in PAGES)):
        response = await stranger.get(path)
        assert (response.status_code, response.headers["location"]) == (303, f"/login?next={path}")
        assert ENGLISH["question"] not in response.text
    for path in (f"/watches/{job.id}/stop", *(f"/jobs/{job.id}{action}" for action in ACTIONS)):
        assert (await stranger.post(path)).headers["location"].startswith("/login")
    assert (await store.jobs.get(job.id)).state == "running"


@pytest.mark.parametrize("token", ["", "wrong", TOKEN[:-1], "令牌"])
async def test_a_wrong_token_is_refused(stranger, token):
    response = await stranger.post("/login", data={"token": token})
    assert response.status_code == 401 and "not the console" in response.text and not stranger.cookies


async def test_the_cookie_is_private_and_does_not_hold_the_token(stranger):
    response = await stranger.post("/login", data={"token": TOKEN}, headers={"x-forwarded-proto": "https"})
    cookie = response.headers["set-cookie"]
    assert all(mark in cookie for mark in ("HttpOnly", "SameSite=lax", "Secure")) and TOKEN not in cookie


async def test_an_altered_or_expired_cookie_is_no_login(operator, stranger, monkeypatch):
    expires, _, signature = operator.cookies[COOKIE].partition(".")
    for cookie in (f"{int(expires) + 1}.{signature}", "nonsense", "."):
        assert (await stranger.get("/", headers={"cookie": f"{COOKIE}={cookie}"})).status_code == 303
    assert (await operator.get("/")).status_code == 200
    monkeypatch.setattr("bots.console.guard.LOGIN_SECONDS", -1)
    login = await stranger.post("/login", data={"token": TOKEN})
    expired = login.headers["set-cookie"].partition(";")[0]
    assert (await stranger.get("/", headers={"cookie": expired})).status_code == 303


@pytest.mark.parametrize(
    ("asked", "taken"), [("/spend", "/spend"), ("//e.test", "/"), ("https://e.test", "/"), ("/\\e.test", "/")]
)
async def test_a_login_leads_only_to_the_console(stranger, asked, taken):
    assert (await stranger.post("/login", data={"token": TOKEN, "next": asked})).headers["location"] == taken


async def test_an_action_needs_the_logins_own_form(store, operator):
    job = await researched(store)
    path = f"/jobs/{job.id}/delete"
    assert (await operator.post(path)).status_code == 403
    assert (await operator.post(path, data={"proof": "0" * 64})).status_code == 403
    elsewhere = {"sec-fetch-site": "same-site"}
    assert (await operator.post(path, data=operator.proof, headers=elsewhere)).status_code == 403
    assert (await operator.get(path)).status_code == 405
    assert await store.jobs.get(job.id)


async def test_a_script_may_send_the_token_itself(stranger):
    assert (await stranger.get("/", headers={"authorization": f"Bearer {TOKEN}"})).status_code == 200
    assert (await stranger.get("/", headers={"authorization": "Bearer other"})).status_code == 303


async def test_signing_out(operator):
    await operator.post("/logout", data=operator.proof)
    assert (await operator.get("/")).status_code == 303


async def test_every_page_forbids_inline_and_outside_content(operator):
    for path in ("/", "/login", "/nowhere"):
        policy = (await operator.get(path)).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


async def test_monitors_get_numbers_and_no_content(store, stranger):
    job = await researched(store)
    assert (await stranger.get("/healthz")).text == "ok\n"
    metrics = (await stranger.get("/metrics")).text
    assert 'footnote_jobs{state="succeeded"} 1.0' in metrics and "footnote_today_usd 0.202" in metrics
    assert not any(word in metrics for word in (job.id, job.name, "U1", "SQLite", "large"))


async def test_a_database_outage_is_told_without_its_address(store, stranger, monkeypatch):
    async def down(*_):
        raise StoreDown("The database at db.internal is not available.")

    monkeypatch.setattr(store.db, "rows", down)
    for path in ("/healthz", "/metrics"):
        response = await stranger.get(path)
        assert response.status_code == 503 and "db.internal" not in response.text


def test_it_listens_on_loopback_and_keeps_its_token_out_of_what_is_logged(monkeypatch):
    monkeypatch.setenv("PORT", "0")
    monkeypatch.setenv("FOOTNOTE_CONSOLE_TOKEN", TOKEN)
    with ConsoleServer() as server:
        assert server.login_link.startswith("http://127.0.0.1:") and server.login_link.endswith(f"#{TOKEN}")
        assert TOKEN not in server.directions


def test_a_generated_token_is_kept_and_private(tmp_path):
    token = ConsoleSettings.load().token(tmp_path / "new")
    assert len(token) >= 32 and ConsoleSettings.load().token(tmp_path / "new") == token
    assert stat.S_IMODE((tmp_path / "new" / TOKEN_FILE).stat().st_mode) == 0o600
