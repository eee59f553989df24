"""The whole bot on one platform: real adapter, store and worker; a scripted model and research."""

import asyncio
import io
import os
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt
from rich.console import Console

from bots.conversation.bot import Bot
from bots.conversation.daily import DailyLimits
from bots.terminal import Terminal
from jobs.job import SERVICE
from jobs.loops import background
from jobs.store import open_store
from jobs.worker import Worker
from research_core.ledger import Claim, Evidence, Ledger, Note, StoredSource, load_reports
from research_core.report.model import Citation, Finding, Reference, Report, Sentence
from research_core.requester import Progress, Question
from research_core.sources.base import Document
from research_core.toolkit import open_toolkit
from research_core.usage import Spend, Usage
from tests.adapters.rig import STAND_INS, adapter
from tests.standins.chat import Chat, File, Message, until
from tests.standins.interviewer import Interviewer
from tests.standins.model import ModelStandin

QUOTE = "Heat pumps cut heating bills by 30% in a typical house."
REQUEST = "Compare heat pumps with gas boilers"
WHICH = Question(
    id="which",
    text="Air or ground source?",
    options=["Air source", "Ground source"],
    recommended="Air source",
    on_silence="Air source",
)


@dataclass
class Research:
    """Stands where `research_core.research` does, and reports what it was told."""

    question: Question | None = None
    failures: list[Exception] = field(default_factory=list)
    private: bool = False
    forecast: str = ""
    changes: bool = False
    may_finish: asyncio.Event = field(default_factory=asyncio.Event)
    running: int = 0

    async def __call__(self, brief, toolkit, *, workspace, requester):
        document = Document(url="https://example.org/pumps", title="Pumps", text=QUOTE, private=self.private)
        await Ledger(workspace).save(
            StoredSource(id="s1", document=document, fetched=date(2026, 1, 5), origin="example.org"),
            Claim(
                id="c1",
                text=QUOTE,
                importance="central",
                evidence=[Evidence(source="s1", start=0, end=len(QUOTE), quote=QUOTE)],
            ),
            *([Note(id="forecast.yaml", text=self.forecast)] if self.forecast else []),
        )
        usage = Usage(lines=[Spend(stage="read", model="m", calls=1, tokens_in=2000, usd=0.05)], seconds=12)
        requester.show(
            Progress(
                stage="collecting",
                angles=["running costs"],
                pages_read=3,
                claims=7,
                usage=usage,
                limits=brief.limits,
            )
        )
        if self.failures:
            raise self.failures.pop(0)
        answer = await requester.ask(self.question) if self.question else ""
        self.running += 1
        try:
            while not self.may_finish.is_set() and not any(
                i.kind == "wrap_up" for i in await requester.instructions()
            ):
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.25):
                        await self.may_finish.wait()
        finally:
            self.running -= 1
        told, earlier = await requester.instructions(), await load_reports(workspace)
        cited = Sentence(
            text="Bills fall by 30%.",
            citations=[Citation(n=1, claim="c1", label="single-source", quotes=[QUOTE])],
        )
        follow_up = bool(earlier and told and told[-1].kind == "follow_up")
        report = Report(
            kind="answer" if follow_up or brief.mode == "answer" else "report",
            title=brief.question[:80],
            language=brief.language or "en",
            written=date(2026, 1, 5),
            version=len(earlier) + 1,
            summary=[cited, Sentence(text=f"Heard: {answer} {' '.join(i.text for i in told)}.")],
            changes=[cited] if self.changes else [],
            findings=[] if follow_up else [Finding(sentence=cited, confidence="medium")],
            references=[
                Reference(
                    n=1,
                    source="s1",
                    title="Pumps",
                    url=document.url,
                    grade="primary",
                    fetched=date(2026, 1, 5),
                    private=self.private,
                )
            ],
            usage=usage,
            heard=len(told),
        )
        await workspace.save({f"report/{len(earlier) + 1:06}": report.model_dump_json()})
        return report


class WatchedTerminal(Terminal):
    """Notes what it shows, in the stand-ins' terms."""

    chat: "TerminalChat"

    def incoming(self, text):
        self.chat.typed.append(text)
        return super().incoming(text)

    async def send(self, to, post):
        id = await super().send(to, post)
        self.chat.history.append(Message(id, None, _as_read(post.text), buttons=_labels(post)))
        return id

    async def edit(self, to, message_id, post):
        await super().edit(to, message_id, post)
        self.chat.find(message_id).rewrite(_as_read(post.text), [], _labels(post))

    async def upload(self, to, name, content):
        await super().upload(to, name, content)
        self.chat.history.append(Message(f"file{len(self.chat.history)}", None, file=File(name, content)))


def _as_read(markdown):
    blocks = [token.children for token in MarkdownIt().parse(markdown) if token.children]
    return "\n".join("".join("\n" if "break" in t.type else t.content for t in block) for block in blocks)


def _labels(post):
    return {button.label: button.action for button in post.buttons}


class TerminalChat(Chat):
    """Types into a pseudo-terminal."""

    def __init__(self, terminal, keys):
        super().__init__(None, True, "local")
        self.terminal, self.keys, self.typed, self.bot = terminal, keys, [], None
        terminal.chat = self

    @property
    def address(self):
        return self.terminal.address

    async def say(self, text="", *, mention=False, user=None, reply_to=None, file=None):
        if file:
            Path(file[0]).write_bytes(file[1])
            text = f"/attach {file[0]} {text}"
        before = len(self.typed)
        os.write(self.keys, f"{text}\n".encode())
        await until(lambda: len(self.typed) > before)

    async def press(self, message, action, user):
        offered = [button.action for button in self.terminal.choices]
        if action in offered:
            await self.say(str(offered.index(action) + 1))
        else:
            await self.bot.receive(self.terminal.incoming("").model_copy(update={"action": action}))

    async def edit(self, message, text, *, mention=False):
        raise AssertionError("a terminal has no edits")


class Rig:
    def __init__(self, name, stack, monkeypatch):
        self.name, self._stack, self.monkeypatch = name, stack, monkeypatch
        self.research, self.interviewer = Research(), Interviewer(questions=[])
        self.service = None
        self._running = AsyncExitStack()

    async def start(self, *, model=True, real_research=False, speed=1000, **env):
        """Returns a new thread or topic, or the terminal."""
        enter = self._stack.enter_async_context
        self.model = await enter(ModelStandin(lambda request: self.interviewer(request)))
        if self.name != "terminal":
            self.service = await enter(STAND_INS[self.name](speed))
        settings = {"FOOTNOTE_SEARCH": "none", "FOOTNOTE_MESSAGES_PER_MINUTE": "1000"}
        settings |= (self.service.env if self.service else {}) | (self.model.env if model else {})
        for key, value in (settings | env).items():
            self.monkeypatch.setenv(key, str(value))
        self.store = await enter(open_store())
        self.toolkit = await enter(open_toolkit())
        self._real = real_research
        if self.service:
            self.platform = await enter(adapter(self.name, self.service.env))
            self.chat = self.service.chat()
        else:
            keys, line = os.openpty()
            self.platform = WatchedTerminal(
                self.store.settings.footnote_home, Console(file=io.StringIO()), line
            )
            self.chat = TerminalChat(self.platform, keys)
            for close in (lambda: os.close(line), lambda: os.close(keys), self.platform.close):
                self._stack.callback(close)
        self.bot = self.chat.bot = Bot(self.store, self.toolkit, [self.platform])
        await enter(background(self.platform.listen(self.bot)))
        self._stack.push_async_callback(self._running.aclose)
        await self.restart()
        return self.chat

    async def restart(self):
        """A new bot and worker, which know only what the store holds."""
        await self._running.aclose()
        worker = Worker(
            self.store,
            self.toolkit,
            runner=SERVICE if self.service else self.platform.name,
            research=None if self._real else self.research,
            may_spend=DailyLimits(self.store, self.toolkit).may_spend,
        )
        bot = Bot(self.store, self.toolkit, [self.platform])
        await self._running.enter_async_context(background(bot.run(), worker.run()))

    async def running_job(self, request=REQUEST, chat=None, user=None):
        chat = chat or self.chat
        before = await self.store.jobs.count()
        await chat.say(
            f"/research {request}" if before and chat.private else request, mention=True, user=user
        )
        await chat.tap(
            "Go", on=await chat.wait_for(lambda m: request in m.text and "Go" in m.buttons), user=user
        )
        await self.eventually(lambda: self.store.jobs.count(), lambda count: count > before)
        [job] = await self.store.jobs.find(limit=1)
        await chat.wait_for(lambda m: job.name in m.text and "Pages read" in m.text)
        return job

    async def finished_job(self, request=REQUEST, chat=None):
        self.research.may_finish.set()
        job = await self.running_job(request, chat)
        await (chat or self.chat).wait_for(lambda message: message.file)
        return job

    async def quiet(self, chat=None):
        """Wait until the bot has dealt with all that was said."""
        if self.service:
            await self.service.settled()
        await self.bot.settle((chat or self.chat).address, jobs=False)

    async def told(self, job):
        return [(each.kind, each.text) for each in await self.store.jobs.instructions(job.id)]

    async def state(self, job):
        return (await self.store.jobs.require(job.id)).state

    @staticmethod
    async def eventually(read, holds=bool):
        async with asyncio.timeout(20):
            while not holds(await read()):
                await asyncio.sleep(0.02)


@asynccontextmanager
async def rigged(name, monkeypatch):
    async with AsyncExitStack() as stack:
        yield (rig := Rig(name, stack, monkeypatch))
        if rig.service:
            assert not rig.service.rejections and not rig.service.mentions and not rig.service.unfurls
