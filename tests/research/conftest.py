from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from research_core import research
from research_core.brief import Brief
from research_core.citations import LedgerRecord, faults
from research_core.ledger import Ledger
from research_core.requester import Requester
from research_core.sources.base import Document, Hit, Source
from research_core.toolkit import open_toolkit
from research_core.workspace import MemoryWorkspace
from tests.standins.model import ModelStandin
from tests.standins.researcher import Researcher, name_of
from tests.standins.web import Web, article

QUESTION = "How long does the Kestrel battery last and what does the Kestrel cost"
LASTS = "The Kestrel battery will last 14 hours on one charge."
UNQUOTED = "Visitors may park behind our warehouse on weekdays, next to the river gate."
FILLER = [
    "Delivery vans leave every morning, and most parcels arrive within the same week.",
    "Our workshop repairs older machines too, provided that spare parts are still made.",
]
PAGES = {
    "/battery": article(
        "Kestrel battery",
        LASTS,
        "The Kestrel battery takes 3 hours to charge from empty.",
        "In cold weather the Kestrel battery does not last as long.",
        "The Kestrel battery can be replaced by its owner.",
        *FILLER,
        UNQUOTED,
    ),
    "/price": article(
        "Kestrel price",
        "The Kestrel will cost $480 in the basic version.",
        "A spare Kestrel battery will cost $65 from the maker.",
        "Schools pay less for the Kestrel than the listed cost.",
        "The cost of the Kestrel includes a warranty of 2 years.",
        *FILLER,
        published="2026-03-01",
    ),
}


class Person(Requester):
    def __init__(self):
        self.said, self.asked, self.progress, self.reply = [], [], [], None

    def show(self, progress):
        self.progress.append(progress)

    async def ask(self, question):
        self.asked.append(question)
        return self.reply(question) if self.reply else question.on_silence

    async def instructions(self):
        return self.said


class Shelf(Source):
    """A caller's own retrieval tool."""

    name, kind = "shelf", "team"

    def __init__(self, text, paid=False):
        self.document, self.paid, self.queries = Document(url="memo", title="Memo", text=text), paid, []

    async def search(self, query):
        self.queries.append(query.text)
        return [Hit(url="memo", document=self.document)]


class Lab:
    """A web, a model and a requester around one workspace."""

    def __init__(self, web, model, stack):
        self.web, self.model, self._stack = web, model, stack
        self.person, self.workspace, self.extra_sources, self.toolkit = Person(), MemoryWorkspace(), [], None
        self.brief = Brief(question=QUESTION, words=400)

    def script(self, **overrides):
        self.model.respond = Researcher(**overrides)

    async def run(self, **changes):
        self.brief = Brief.model_validate(self.brief.model_dump() | changes)
        self.toolkit = self.toolkit or await self._stack.enter_async_context(open_toolkit())
        toolkit = replace(self.toolkit, sources=self.toolkit.sources + self.extra_sources)
        report = await research(self.brief, toolkit, workspace=self.workspace, requester=self.person)
        await self.assert_citations_hold(report)
        return report

    async def ledger(self):
        return await Ledger.open(self.workspace)

    async def assert_citations_hold(self, report):
        ledger = await self.ledger()
        references = {reference.n: reference for reference in report.references}
        for sentence in report.sentences():
            assert not faults(sentence, LedgerRecord(ledger))
            for citation in sentence.citations:
                text = ledger.sources[references[citation.n].source].document.text
                assert citation.quotes and all(quote in text for quote in citation.quotes)
        assert all(finding.sentence.citations for finding in report.findings)

    def requests(self, *names):
        return [request for request in self.model.requests if name_of(request) in names]


@pytest.fixture
async def lab(monkeypatch):
    async with AsyncExitStack() as stack:
        web = stack.enter_context(Web(PAGES))
        model = await stack.enter_async_context(ModelStandin(Researcher()))
        for name, value in (web.env | model.env | {"FOOTNOTE_ALLOW_HOSTS": "127.0.0.0/8"}).items():
            monkeypatch.setenv(name, value)
        yield Lab(web, model, stack)


def text_of(report):
    return " ".join(sentence.text for sentence in report.sentences())
