"""The time of reading, selecting, indexing and calculating, on real pages and on large files.

    python -m bench.documents DIR [--only NAME...]

DIR is a folder of HTML pages. `job` reads the 100 pages that a fixed set of searches finds there, indexes
them and makes 100 selections; `folder` indexes all of DIR. The other cases make their own input.
"""

import argparse
import asyncio
import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from research_core.calculate import calculate, tables_of
from research_core.origins import Origins
from research_core.passages import PassageIndex
from research_core.reading.reader import Reader
from research_core.sources.base import Query
from research_core.sources.folder import Folder
from tests.reading.samples import PROSE, lines, pdf, workbook

SUBJECTS = ("write-ahead log", "transaction isolation", "json functions", "string methods", "file system")
ASPECTS = ("limits", "concurrent writers", "default setting", "errors and exceptions", "performance")
QUERIES = [f"{subject} {aspect}" for subject in SUBJECTS for aspect in ASPECTS]
results: dict[str, dict[str, float]] = {}


@contextmanager
def timed(name: str) -> Iterator[None]:
    """CPU includes the helper processes that end within the block."""
    began, cpu = time.monotonic(), sum(os.times()[:4])
    yield
    results[name] = {
        "seconds": round(time.monotonic() - began, 2),
        "cpu": round(sum(os.times()[:4]) - cpu, 2),
    }
    print(name, results[name])


async def search(name: str, path: Path, cache: Path) -> None:
    for run in ("first", "again"):
        with timed(f"{name}_{run}"):
            async with Reader() as reader:
                assert await Folder(path, reader, cache).search(Query("lock"))


async def folder(pages: Path, scratch: Path) -> None:
    await search("folder", pages, scratch / "index")


async def job(pages: Path, scratch: Path) -> None:
    async with Reader() as reader:
        source = Folder(pages, reader, scratch / "index")
        hits = [hit for query in QUERIES for hit in await source.search(Query(query, count=15))]
    contents = {
        name: (pages / name).read_bytes() for name in list(dict.fromkeys(hit.url for hit in hits))[:100]
    }
    print(f"{len(contents)} pages, {sum(map(len, contents.values())) / 1e6:.1f} MB")
    with timed("job_read"):
        async with Reader() as reader:
            documents = [
                await reader.read(data, url=f"https://x.test/{name}") for name, data in contents.items()
            ]
    index, origins = PassageIndex(), Origins()
    with timed("job_origins"):
        for document in documents:
            origins.assign(document)
    with timed("job_index"):
        for document in documents:
            index.add(document.url, document.title, document.text)
    with timed("job_select"):
        for query, word in product(QUERIES, ("", "example", "version", "memory")):
            assert index.select(f"{query} {word}", 2000)


async def files(_: Path, scratch: Path) -> None:
    (scratch / "files").mkdir()
    for n in range(10_000):
        (scratch / f"files/{n}.md").write_text(f"# Note {n}\n\n{PROSE * 10}")
    await search("files_10000", scratch / "files", scratch / "index")


async def long_pdf(*_: Path) -> None:
    content = pdf(*(lines(*(f"{PROSE[:80]} {n * row}" for row in range(50))) for n in range(500)))
    with timed("pdf_500"):
        async with Reader() as reader:
            assert len((await reader.read(content, url="a.pdf")).page_starts) == 500


async def table(*_: Path) -> None:
    rows = [["id", "city", "day", "amount"]]
    rows += [[str(n), f"City {n % 50}", f"{n % 28 + 1:02}.02.2024", f"{n},25"] for n in range(200_000)]
    for name, content in (("xlsx", workbook(rows)), ("csv", "\n".join(map(";".join, rows)).encode())):
        with timed(f"{name}_200000"):
            async with Reader() as reader:
                document = await reader.read(content, url=f"a.{name}")
    with timed("type_200000"):
        (found,) = tables_of(document.text)
    with timed("calculate_200000"):
        result = await calculate("print(sum(row['amount'] for row in tables['t']))", {"t": found}, "Sum")
    assert str(sum(range(200_000)) + 50_000) in result.text


CASES = {case.__name__: case for case in (folder, job, files, long_pdf, table)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for case in arguments.only:
            asyncio.run(CASES[case](arguments.pages, Path(scratch)))
    print(json.dumps(results))
