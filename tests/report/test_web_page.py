from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from research_core.reading.formats import parse
from research_core.report import model as m
from research_core.report.render import render
from research_core.report.text import passage_link
from tests.report.samples import ENGLISH, crowded, in_words, sample
from tests.standins.web import Web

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


async def test_a_phone_shows_every_column_of_a_narrow_table(opened):
    report = sample("zh")
    cells = ["`autovacuum_vacuum_scale_factor_for_big_tables`", "0.2", "建议按表调低，具体数值需实测"]
    table = m.Table(header=["参数", "默认值", "建议"], rows=[[m.Sentence(text=cell) for cell in cells]])
    report.sections = [m.Section(heading="配置", blocks=[table])]
    async with opened(report, **PHONE) as page:
        box = await page.locator("td").last.bounding_box()
        assert box["width"] > 80 and box["x"] + box["width"] <= 360


async def test_a_passage_link_scrolls_the_original_to_the_stored_words(chromium_path):
    blocks = [
        "<p>A <b>well-known</b> rule, R&amp;D says, holds in\n<a href=/x>every case</a> that it tried.</p>",
        "<p>Avoid <code>SELECT *</code> and <code>count(*)</code> on the largest of the tables.</p>",
        "<p>Up to 2<sup>30</sup> pages fit in one file, which is more than most will need.</p>",
        "<ol><li>Don\u2019t copy the file while a writer holds its lock.</li></ol>",
        "<table><tr><th>Size<th>Meaning<tr><td>12<td>The default size of the cache, in pages</table>",
        "<p>检查点会把日志中的更改写回主数据库文件，此后日志可以从头重复使用。</p>",
    ]
    spaced = "".join(f"<div style='height:2000px'></div>{block}" for block in blocks)
    original = f"<!doctype html><meta charset=utf-8><title>Notes</title><article>{spaced}</article>"
    stored = parse(original.encode(), "notes.html", "")["text"].split("\n\n")
    assert len(stored) == len(blocks)
    with Web({"/notes": original}) as web:
        async with async_playwright() as playwright:
            offline = [*OFFLINE[:-1], f"{OFFLINE[-1]}, EXCLUDE {web.host}"]
            browser = await playwright.chromium.launch(executable_path=chromium_path, args=offline)
            page = await browser.new_page()
            for n, passage in enumerate(stored):
                await page.goto("about:blank")
                await page.goto(passage_link(web.url("/notes"), passage, None))
                await expect(page.locator("article > :not(div)").nth(n)).to_be_in_viewport(timeout=15_000)
            await browser.close()
