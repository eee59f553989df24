import asyncio
import os
import signal
import sys

import pytest

from research_core.errors import NeedsLogin, Unreadable
from research_core.reading.helper import RETIRING_SIZE
from research_core.reading.limits import MAX_BYTES
from research_core.reading.reader import Reader
from tests.reading.samples import page, workbook


async def works(reader):
    return (await reader.read(b"Still here.", url="a.txt")).text == "Still here."


def helper_of(reader):
    (helper,) = reader._helpers
    return helper.pid


async def test_each_caller_gets_its_own_answer(reader):
    documents = await asyncio.gather(*(reader.read(f"File {n}".encode(), url=f"{n}.txt") for n in range(30)))
    assert [(each.title, each.text) for each in documents] == [(f"{n}.txt", f"File {n}") for n in range(30)]


async def test_a_large_parent_keeps_its_helper():
    ballast = b"x" * (RETIRING_SIZE + 1)
    async with Reader() as reader:
        first = helper_of(reader)
        assert await works(reader) and ballast
        assert helper_of(reader) == first


async def test_refusals_cross_the_process_boundary(reader):
    with pytest.raises(NeedsLogin):
        await reader.read(page("Please sign in to continue.").encode(), url="a.html")
    with pytest.raises(Unreadable, match="50 MiB"):
        await reader.read(bytes(MAX_BYTES + 1), url="a.pdf")


async def test_a_crash_drops_only_that_file(reader):
    os.kill(helper_of(reader), signal.SIGSTOP)
    reading = asyncio.create_task(works(reader))
    await asyncio.sleep(0.05)
    os.kill(helper_of(reader), signal.SIGKILL)
    with pytest.raises(Unreadable, match="crashed"):
        await reading
    assert await works(reader)


async def test_a_hang_is_ended():
    async with Reader(seconds=0.2) as reader:
        hung = helper_of(reader)
        os.kill(hung, signal.SIGSTOP)
        with pytest.raises(Unreadable, match=r"longer than 0.2 seconds"):
            await works(reader)
        with pytest.raises(ProcessLookupError):
            os.kill(hung, 0)


async def test_a_slow_file_holds_up_no_other_and_may_be_cancelled(reader):
    os.kill(helper_of(reader), signal.SIGSTOP)
    slow = asyncio.create_task(reader.read(b"Slow.", url="slow.txt"))
    await asyncio.sleep(0.05)
    assert await works(reader)
    slow.cancel()
    await asyncio.gather(slow, return_exceptions=True)
    assert await works(reader)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
async def test_a_small_file_that_needs_much_memory_is_dropped(reader):
    far_corner = workbook([["a"], *[[]] * 20_000, [None] * 16_000 + ["b"]])
    with pytest.raises(Unreadable, match=r"memory|limit|too large"):
        await reader.read(far_corner, url="a.xlsx")
    assert await works(reader)
