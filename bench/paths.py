"""Time what people do with a deep job in chat, at the usual size and at ten times that.

    python -m bench.paths [SCALE...]

The real bot, worker and research, with a chat service and a model that answer at once, so only Footnote's own
time is left. At scale 1 the job holds 140 pages and 220 claims, asks for 2,000 words and follows 100 other
jobs in its chat. Large files and folders are timed by bench.documents, and longer reports by bench.formats.
"""

import asyncio
import gc
import io
import json
import os
import random
import sys
import tempfile
import time
import zipfile
from contextlib import chdir, contextmanager
from datetime import date
from itertools import accumulate, product
from pathlib import Path
from typing import get_args

import pytest

from bench.speed import FOOTNOTE
from bots.conversation.access import user_of
from jobs.messages import Incoming
from research_core.brief import Brief, Format
from research_core.ledger import Appraisal, Claim, Ledger, StoredSource
from research_core.passages import split_sentences
from research_core.sources.base import Document
from research_core.state import Course, State
from tests.conversation.rig import rigged
from tests.standins.researcher import Researcher

PAGES, CLAIMS, WORDS, EARLIER_JOBS = 140, 220, 2_000, 100
SECTIONS_PER_PAGE, PATIENCE_SECONDS = 24, 300
VOCABULARY = ["".join(parts) for parts in product("bdfgklmnprst", "aeiou", "bdfgklmnprst", "aeiou", "klmnt")]
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def prose(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(VOCABULARY, cum_weights=FREQUENCIES, k=words)).capitalize()


def evidence(scale: int) -> list:
    """Pages of about 20 kB, whose words are as unevenly common as a language's, and claims from them."""
    chance, entries = random.Random(0), []
    for n in range(1, PAGES * scale + 1):
        sections = (
            f"## {prose(chance, 3)}\n\n" + " ".join(f"{prose(chance, 17)}." for _ in range(8))
            for _ in range(SECTIONS_PER_PAGE)
        )
        page = Document(url=f"https://s{n}.example/", title=prose(chance, 4), text="\n\n".join(sections))
        entries.append(StoredSource(id=f"s{n}", document=page, fetched=date.today(), origin=f"s{n}.example"))
    for n, source in enumerate(chance.choices(entries, k=CLAIMS * scale), 1):
        spans = [span for span in split_sentences(source.document.text) if span.end - span.start > 60]
        quote = source.cut(*chance.choice(spans))
        known = {"text": quote.quote, "evidence": [quote], "angle": f"Angle {n % 6}", "borne_out": True}
        entries += [
            Claim(id=f"c{n}", importance="supporting", **known),
            Appraisal(id=source.id, grade="blog"),
        ]
    return entries


async def stopped_job(rig, chat, scale: int):
    """A deep job that was stopped with its evidence collected, after many others."""
    jobs = rig.store.jobs
    user = user_of(Incoming.model_construct(address=chat.address, user=chat.user))
    brief = Brief(question=f"Compare {' and '.join(VOCABULARY[50:53])}", preset="deep", words=WORDS * scale)
    for _ in range(EARLIER_JOBS * scale + 1):
        async with rig.store.transaction():
            job = await jobs.create(brief, requester=user, address=chat.address)
            await jobs.change(job, state="cancelled")
    unset = {"criteria": [], "cutoff": None, "playbooks": [], "materials": []}
    state = State(
        question=brief.question, language="en", course=Course(planned=True, collected=True), **unset
    )
    await Ledger(rig.store.workspace(job.id)).save(
        *evidence(scale), along={"unit/state": state.model_dump_json()}
    )
    return job


@contextmanager
def timed(times: dict, name: str):
    gc.collect()
    began, cpu = time.monotonic(), sum(os.times()[:4])
    yield
    times[name] = {"seconds": round(time.monotonic() - began, 2), "cpu": round(sum(os.times()[:4]) - cpu, 2)}
    print(name, times[name], file=sys.stderr)


async def converse(rig, scale: int) -> dict:
    chat, times = rig.service.chat(private=True), {}
    job = await stopped_job(rig, chat, scale)

    async def step(name, text, wanted, **how):
        seen = len(chat.messages)
        with timed(times, name):
            await chat.say(text, **how)
            reply = await chat.wait_for(lambda m: wanted(m) and m in chat.messages[seen:], PATIENCE_SECONDS)
        await rig.bot.settle(chat.address, jobs=True)
        return reply

    def has_file(ending):
        return lambda message: message.file and message.file.name.endswith(ending)

    report = await step("resume", f"retry {job.name}", has_file(".md"))
    times["report_words"] = len(report.file.content.split())
    await step("status", "status", lambda message: job.name in message.text)
    await step("source", "source 3", lambda message: message.links)
    question = f"And {VOCABULARY[60]} with {VOCABULARY[200]}?"
    await step("follow_up", question, lambda message: message.links, reply_to=report)
    for format in reversed(get_args(Format)):
        await step(format, f"format {format}", has_file(f".{format}"))
    exported = await step("export", "export", has_file(".zip"))
    zipfile.ZipFile(io.BytesIO(exported.file.content)).extractall("exported")
    with timed(times, "check"):
        check = await asyncio.create_subprocess_exec(*FOOTNOTE, "check", "exported", stdout=sys.stderr)
        assert await check.wait() == 0
    await chat.say(f"go deeper on {VOCABULARY[70]}")
    await chat.wait_for(lambda message: "Go" in message.buttons)
    await step("continue", "yes", has_file(".md"))
    await step("interview", "/research Compare heat pumps with gas boilers", lambda m: "Go" in m.buttons)
    return times


async def measure(scale: int) -> dict:
    with tempfile.TemporaryDirectory() as home, chdir(home), pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("FOOTNOTE_", "OPENAI_")) or name in ("DATABASE_URL", "REDIS_URL"):
                patch.delenv(name)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        async with rigged("telegram", patch) as rig:
            rig.interviewer.otherwise = Researcher()
            await rig.start(real_research=True, FOOTNOTE_HOME=home)
            return await converse(rig, scale)


if __name__ == "__main__":
    print(json.dumps({f"x{scale}": asyncio.run(measure(int(scale))) for scale in sys.argv[1:] or (1, 10)}))
