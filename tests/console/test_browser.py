import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.console.conftest import TOKEN
from tests.console.samples import CHINESE, ENGLISH, HOSTILE, MARKUP, change, researched

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=30_000)


@asynccontextmanager
async def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not installed")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=OFFLINE)
        yield await browser.new_page()
        await browser.close()


async def test_an_operators_visit(store, url):
    running = await researched(store, state="running")
    hostile = await researched(store, HOSTILE)
    chinese = await researched(store, CHINESE)
    async with chromium() as page:
        complaints, requests = [], []
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))

        await page.goto(f"{url}/login#{TOKEN}")
        await page.get_by_role("searchbox").fill("concurrent writers")
        await page.keyboard.press("Enter")
        await expect(page.locator("a.title")).to_have_count(1)
        await page.locator("a.title").click()
        await page.locator("#claim-c1 summary").click()

        # The page follows the job by itself, and what was opened stays open.
        await store.workspace(running.id).save({"claim/c7": await _another_claim(store, running)})
        await change(store, running, state="failed", error="The key was refused.")
        await expect(page.get_by_text("The key was refused.")).to_be_visible()
        await expect(page.locator("#claim-c7")).to_be_visible()
        await expect(page.locator("#claim-c1 mark")).to_be_visible()
        await expect(page.locator("#claim-c1 mark")).to_have_text(ENGLISH["quote"])

        await page.get_by_role("button", name="Retry").click()
        await page.get_by_role("button", name="Cancel").click()
        await expect(page.locator("#state .tag")).to_have_text("cancelled")
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Markdown").click()
        assert (await download.value).suggested_filename.endswith(".md")
        page.once("dialog", lambda dialog: dialog.dismiss())
        await page.get_by_role("button", name="Delete").click()
        assert await store.jobs.get(running.id)
        page.once("dialog", lambda dialog: dialog.accept())
        await page.get_by_role("button", name="Delete").click()
        await expect(page.locator("a.title")).to_have_count(2)

        await page.goto(f"{url}/jobs/{hostile.id}")
        await expect(page.locator("#state h1")).to_have_text(MARKUP)
        assert await page.title() == f"{hostile.name} · Footnote"

        await page.set_viewport_size({"width": 375, "height": 700})
        for path in ("/", "/spend", f"/jobs/{hostile.id}", f"/jobs/{chinese.id}"):
            await page.goto(url + path)
            assert await page.evaluate("document.documentElement.scrollWidth") <= 375, path
        await page.get_by_role("link", name="Read", exact=True).click()
        await expect(page.locator("h1")).to_have_text(CHINESE["question"])
        assert await page.evaluate("origin") == "null"

    assert complaints == []
    assert all(each.startswith((url, "data:")) for each in requests)


async def _another_claim(store, job):
    return (await store.workspace(job.id).load("claim/c1"))["claim/c1"].replace('"c1"', '"c7"')
