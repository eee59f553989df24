"""Main-text extraction through the product's own reader.

    python -m bench.reading DIR

DIR holds `gold.jsonl` (url, file, text) and the gzipped pages it names. Precision and recall are over
four-word shingles, averaged over pages; a refused page scores nothing. With an `index.jsonl` (file, and
optionally encoding, must_contain, must_not_contain) instead, each file's outcome is listed.
"""

import argparse
import asyncio
import gzip
import json
import os
import re
from collections import Counter
from pathlib import Path
from statistics import mean

from research_core.errors import Unreadable
from research_core.reading.reader import Reader


def shingles(text: str) -> Counter:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[n : n + 4]) for n in range(max(len(words) - 3, bool(words))))


def load(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def records(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


async def text_of(reader: Reader, content: bytes, url: str, content_type: str = "") -> str:
    try:
        return (await reader.read(content, url=url, content_type=content_type)).text
    except Unreadable as error:
        print(f"refused {url}: {error}")
        return ""


async def score_articles(reader: Reader, folder: Path) -> dict:
    precisions, recalls, refused = [], [], 0
    for page in records(folder / "gold.jsonl"):
        text = await text_of(reader, load(folder / page["file"]), page["url"], "text/html; charset=utf-8")
        found, gold = shingles(text), shingles(page["text"])
        precisions.append((found & gold).total() / max(found.total(), 1))
        recalls.append((found & gold).total() / max(gold.total(), 1))
        refused += not text
    precision, recall = mean(precisions), mean(recalls)
    scores = {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall)}
    return {"pages": len(recalls), "refused": refused} | {name: round(x, 3) for name, x in scores.items()}


async def check_files(reader: Reader, folder: Path) -> dict:
    counts: Counter[str] = Counter(read=0, refused=0)
    for entry in records(folder / "index.jsonl"):
        content, name = load(folder / entry["file"]), entry["file"].removesuffix(".gz")
        text = await text_of(reader, content, name)
        counts["read" if text else "refused"] += 1
        if text and "encoding" in entry:
            # Behind a byte-order mark, which outranks any declaration, the same page is surely read right.
            expected = await text_of(reader, content.decode(entry["encoding"]).encode("utf-8-sig"), name)
            counts["misdecoded"] += text != expected
        for key, wanted in (("must_contain", True), ("must_not_contain", False)):
            for snippet in entry.get(key, ()):
                counts["snippets"] += 1
                counts["snippets_right"] += (" ".join(snippet.split()) in " ".join(text.split())) == wanted
    return dict(counts)


async def main(folder: Path) -> None:
    async with Reader() as reader:
        result = await (score_articles if (folder / "gold.jsonl").exists() else check_files)(reader, folder)
    times = os.times()
    print(json.dumps(result | {"parser_cpu_seconds": round(times.children_user + times.children_system, 2)}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    asyncio.run(main(parser.parse_args().folder))
