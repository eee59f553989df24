from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from research_core.report.render import render
from tests.report.samples import ENGLISH, crowded, in_words, sample

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture
def opened(chromium_path, tmp_path):
    """Opens a report's page, and checks afterwards that it asked for nothing and raised no error."""

    @asynccontextmanager
    async def open_page(report, **device):
        file = tmp_path / "report.html"
        file.write_bytes(render(report, "html").content)
        events = []
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=chromium_path, args=OFFLINE)
            page = await browser.new_page(**device)
            page.on("request", lambda request: events.append(request.url))
            page.on("console", lambda message: events.append(message.text))
            page.on("pageerror", lambda error: events.append(error.message))
            await page.goto(file.as_uri())
            yield page
            await browser.close()
        assert events == [file.as_uri()]

    return open_page


async def test_hover_and_keyboard_show_the_quote(opened):
    async with opened(sample()) as page:
        card = page.locator(".card:popover-open")
        await page.locator(".cite").first.hover()
        for words in (ENGLISH["quote"], "published 2026-06-30", "primary source", "corroborated"):
            await expect(card).to_contain_text(words)
        passage = card.get_by_text("Open this passage")
        await passage.hover()
        assert (await passage.get_attribute("href")).startswith(
            "https://transit.example/trial#:~:text=Across%2024"
        )
        await page.mouse.move(0, 0)
        await expect(card).to_have_count(0)

        await page.locator(".cite").nth(1).press("Enter")
        await expect(card).to_contain_text("page 14")
        await page.keyboard.press("Escape")
        await expect(card).to_have_count(0)


@pytest.mark.parametrize("scripts", [True, False])
async def test_a_phone_shows_the_quote_on_tap_and_never_scrolls_sideways(opened, scripts):
    async with opened(crowded(), java_script_enabled=scripts, **PHONE) as page:
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await page.locator(".cite").first.tap()
        quote = page.locator(".card:popover-open blockquote")
        await expect(quote).to_be_in_viewport(ratio=1)
        await page.touchscreen.tap(5, 5)
        await expect(quote).to_have_count(0)


async def test_dark_on_screen_and_light_in_print(opened):
    async with opened(sample(), color_scheme="dark") as page:
        await expect(page.locator("html")).to_have_css("background-color", "rgb(21, 25, 29)")
        await page.emulate_media(media="print")
        await expect(page.locator("html")).to_have_css("background-color", "rgb(255, 255, 255)")
        await expect(page.locator("#source-1 .address")).to_be_visible()


async def test_script_in_any_text_is_only_shown(opened):
    text = "</title></style><script>console.log(1)</script><img src=x onerror=console.log(2)>"
    report = sample("en", in_words(text))
    report.references[0].url = "javascript:console.log(3)"
    async with opened(report) as page:
        await page.locator(".cite").first.hover()
        await expect(page.locator(".card:popover-open blockquote")).to_have_text(text)
        assert await page.title() == text
        await expect(page.locator("img, a[href^=javascript]")).to_have_count(0)
