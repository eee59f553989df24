"""The documents that a job holds: each stored once, indexed, and remembered as read or not."""

import asyncio
import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from research_core.job import Job, next_number
from research_core.ledger import Claim, Evidence, StoredSource
from research_core.origins import Origins
from research_core.passages import Passage, PassageIndex, Span
from research_core.sources.base import Document


class Holdings:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.index = PassageIndex()
        self.read: defaultdict[str, set[Span]] = defaultdict(set)
        self._origins = Origins()
        self._uncompared: deque[Document] = deque()
        """Saved documents. Their origins are known, so they matter only once a new one arrives."""
        self._by_address: dict[tuple[str, object], StoredSource] = {}
        self._storing = asyncio.Lock()

    async def load(self) -> None:
        for source in self.job.ledger.sources.values():
            await asyncio.to_thread(self.index.add, source.id, source.document.title, source.document.text)
            self._uncompared.append(source.document)
            self._by_address[source.document.url, source.document.archived] = source
        for key, text in self.job.units.items():
            if key.startswith("unit/read/"):
                reading = json.loads(text)
                self.read[reading["source"]].update(Span(*span) for span in reading["spans"])

    @contextmanager
    def reading(self, name: str, spans: list[Span]) -> Iterator[None]:
        """Other angles pass over these sentences, unless the reading is cut short."""
        self.read[name].update(spans)
        try:
            yield
        except BaseException:
            self.read[name].difference_update(spans)
            raise

    async def store(self, document: Document, unit: str | None = None, origin: str | None = None) -> str:
        """Its source id, which is also saved as the result of `unit`."""
        async with self._storing:
            address = (document.url, document.archived)
            source = earlier = self._by_address.get(address)
            changed = []
            if source is None or source.document.text != document.text:
                name = f"s{next_number(self.job.ledger.sources)}"
                own_origin = await asyncio.to_thread(self._take_in, name, document)
                today = self.job.state.edition.today
                source = StoredSource(id=name, document=document, fetched=today, origin=origin or own_origin)
                self._by_address[address] = source
                self.job.ledger.hold(source)
                changed.append(source)
                if earlier:
                    earlier.replaced_by = name
                    changed.append(earlier)
        await self.job.finish({unit: source.id} if unit else {}, *changed)
        return source.id

    def current(self) -> list[str]:
        return [
            source.id
            for source in self.job.ledger.sources.values()
            if not source.replaced_by and not self.job.state.too_late(source.document.published)
        ]

    def best(self, query: str, tokens: int, within: Collection[str] | None = None) -> list[Passage]:
        return self.index.select(query, tokens, self.current() if within is None else within)

    def evidence(self, passage: Passage) -> list[Evidence]:
        source = self.job.ledger.sources[passage.source]
        whole = Span(passage.sentences[0].start, passage.sentences[-1].end)
        header = [passage.header] if passage.header and passage.header.start < whole.start else []
        return [source.cut(*span) for span in (*header, whole)]

    def as_claims(self, passages: Iterable[Passage]) -> list[Claim]:
        """Passages that can be cited directly, held in the ledger but not yet saved."""
        ledger = self.job.ledger
        claims = []
        for passage in passages:
            evidence = self.evidence(passage)
            text = evidence[-1].quote
            same = (old for old in ledger.citable() if old.text == text and old.own_evidence == evidence)
            claim = next(same, None) or Claim(
                id=f"c{next_number(ledger.claims)}",
                text=text,
                importance="tangential",
                evidence=evidence,
                round=0,
                borne_out=True,
                private=ledger.sources[passage.source].document.private,
            )
            ledger.hold(claim)
            claims.append(claim)
        return claims

    def _take_in(self, name: str, document: Document) -> str:
        self.index.add(name, document.title, document.text)
        while self._uncompared:
            self._origins.assign(self._uncompared.popleft())
        return self._origins.assign(document)
