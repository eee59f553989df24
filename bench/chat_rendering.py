"""Send real reports through both adapters: `python -m bench.chat_rendering FOLDER` (with reports.jsonl.gz).

What should arrive is taken from markdown-it's own HTML, so the check shares no code with the renderers.
"""

import asyncio
import gzip
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

import lxml.html
from markdown_it import MarkdownIt

from bots.chat.splitting import WORD_JOINER
from jobs.messages import Post
from research_core.errors import FootnoteError
from tests.adapters.rig import STAND_INS, running

MENTIONS = "\n\n<!channel> <!here> <@U012AB3CD> @everyone @some_user [me](tg://user?id=1)"


def expected(markdown: str) -> tuple[str, set[str]]:
    page = lxml.html.fromstring(f"<div>{MarkdownIt('js-default').render(markdown)}</div>")
    return page.text_content(), {url for url in page.xpath("//a/@href") if url.startswith("http")}


def is_within(wanted: str, shown: str) -> bool:
    """Whether every visible character arrives, in order. Tables repeat their headers, so more may."""
    arriving = iter(shown)
    return all(char in arriving for char in wanted if not char.isspace())


def without_table_headers(markdown: str) -> str:
    """A record shows each header beside its cell, so headers are checked apart from the order."""
    page = lxml.html.fromstring(f"<div>{MarkdownIt('js-default').render(markdown)}</div>")
    for head in page.xpath("//thead"):
        head.drop_tree()
    return page.text_content()


async def measure(name: str, reports: list[str]) -> dict[str, float]:
    counts = Counter(messages=0, failed=0, lost_text=0, lost_links=0, links=0)
    slowest = 0.0
    async with running(name, speed=10_000) as rig:
        for report in reports:
            chat, markdown = await rig.open_chat(), report + MENTIONS
            started = time.process_time()
            parts = rig.platform.split(Post(text=markdown))
            slowest = max(slowest, time.process_time() - started)
            try:
                for part in parts:
                    await rig.platform.send(chat.address, part)
            except FootnoteError:
                counts["failed"] += 1
            shown = "".join(message.text for message in chat.messages).replace(WORD_JOINER, "")
            linked = {link for message in chat.messages for link in message.links}
            text, links = expected(markdown)
            missing = Counter(re.sub(r"\s", "", text)) - Counter(shown)
            counts["lost_text"] += bool(missing) or not is_within(without_table_headers(markdown), shown)
            counts["lost_links"] += sum(link not in linked and link not in shown for link in links)
            counts.update(messages=len(parts), links=len(links))
            rig.service.chats.clear()
        service = rig.service
        faults = {"rejections": service.rejections, "mentions": service.mentions, "unfurls": service.unfurls}
    return {**counts, **{k: len(v) for k, v in faults.items()}, "slowest_split_cpu_ms": round(slowest * 1000)}


def main() -> int:
    with gzip.open(Path(sys.argv[1]) / "reports.jsonl.gz", "rt", encoding="utf-8") as lines:
        reports = [json.loads(line)["markdown"] for line in lines]
    results = {name: asyncio.run(measure(name, reports)) for name in STAND_INS}
    print(json.dumps({"reports": len(reports), **results}))
    faults = ("failed", "lost_text", "lost_links", "rejections", "mentions", "unfurls")
    return int(any(result[fault] for result in results.values() for fault in faults))


if __name__ == "__main__":
    sys.exit(main())
