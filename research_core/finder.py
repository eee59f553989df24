"""Searching and fetching. Each search and page is paid for once per job, however many angles want it."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any

from research_core.brief import Material
from research_core.errors import Outage, OverBudget, Refused, Unreadable
from research_core.holdings import Holdings
from research_core.job import Job, dropped, unit_key
from research_core.sources.base import Document, Query, Source
from research_core.sources.folder import Folder
from research_core.sources.settings import SourceSettings
from research_core.sources.urls import canonical
from research_core.state import Lookup, Page
from research_core.together import Ahead, together
from research_core.toolkit import Toolkit

STRAGGLER_SECONDS, CHOSEN_PAGE_SECONDS = 1.5, 8


class Finder:
    def __init__(self, job: Job, toolkit: Toolkit) -> None:
        self.job = job
        self.toolkit = toolkit
        self.holdings = Holdings(job)
        self.sources = {source.name: source for source in toolkit.sources}
        self.failures: dict[str, Outage | Refused] = {}
        """By source: why its last search failed."""
        for n, path in enumerate(job.brief.docs, 1):
            folder = Folder(Path(path), toolkit.reader, SourceSettings.load().footnote_home / "index")
            self.sources[f"docs{n}"] = folder
        self.choices = Ahead[list[tuple[str, str]]]()
        """Which search results the model chose, by angle."""
        self._tasks: dict[str, asyncio.Task[str]] = {}
        self._early: list[asyncio.Task[object]] = []

    async def close(self) -> None:
        tasks = [*self._early, *self._tasks.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def general_lookups(self, queries: Sequence[str], *, public: bool = True) -> list[Lookup]:
        """Each query put to the team's sources and, if public, to the web or what stands in for it."""
        free = {name: source for name, source in self.sources.items() if self.may_use(name)}
        names = [name for name, source in free.items() if source.kind == "team"]
        if public:
            open_to_all = [name for name in free if name not in names]
            names += [name for name in open_to_all if free[name].kind == "web"] or open_to_all[:1]
        return [Lookup(source=name, query=query) for name in names for query in queries if query.strip()]

    def may_use(self, name: str) -> bool:
        return not self.sources[name].paid or self.job.state.paid.get(name, self.job.brief.allow_paid_sources)

    def start_early(self, lookups: Sequence[Lookup], pages: Sequence[Page]) -> None:
        """Begin while the plan is being written. Whoever needs the result later meets any error."""
        self._early.append(asyncio.create_task(self.gather(lookups, pages)))

    async def gather(self, lookups: Sequence[Lookup], pages: Sequence[Page] = ()) -> dict[str, list[str]]:
        """By query, the ids of the usable sources that it led to, best first. The pages come under ''."""
        fetched, *results = await together([self._fetch_enough(pages), *map(self._look_up, lookups)])
        found = {"": fetched} if fetched else {}
        for lookup, names in zip(lookups, results, strict=True):
            found[lookup.query] = list(dict.fromkeys(found.get(lookup.query, []) + names))
        return found

    async def search(self, lookup: Lookup) -> list[dict[str, str]]:
        """Pointers, with `source` set where the text came too. A failure is noted in `failures`."""
        if lookup.source not in self.sources or not self.may_use(lookup.source):
            return []
        key = unit_key("search", lookup.source, lookup.query, self.job.state.refreshes)
        try:
            saved = await self._once(key, lambda: self._search(key, lookup))
        except (Outage, Refused) as error:
            self.failures[lookup.source] = error
            self.job.state.edition.failed[lookup.source] = str(error)
            return []
        except OverBudget:
            self.job.state.edition.capped = True
            return []
        pointers: list[dict[str, str]] = json.loads(saved)
        return pointers

    async def fetch_soon(self, page: Page) -> list[str]:
        """Its source id; nothing if it is unusable, or too slow to wait for."""
        done, _ = await asyncio.wait([self._page(page)], timeout=CHOSEN_PAGE_SECONDS)
        return [task.result() for task in done if task.result()]

    async def take(self, material: Material) -> str:
        """The source id of something that the user supplied. Raises `Unreadable`."""
        key = unit_key("material", material.model_dump_json(), material.url and self.job.state.refreshes)
        return self.job.units.get(key) or await self.holdings.store(await self._read(material), key)

    async def _read(self, material: Material) -> Document:
        if material.url:
            document = await self.toolkit.fetcher.fetch(material.url)
            public = await self.toolkit.fetcher.is_public(document.url)
            return document.model_copy(update={"private": not public})
        if material.file:
            content = await self.job.ledger.workspace.file(material.file)
            document = await self.toolkit.reader.read(content, url=material.name or "attachment")
            return document.model_copy(update={"private": True})
        title = material.name or self.job.say("pasted_text")
        name = f"pasted-{self.job.state.materials.index(material) + 1}"
        return Document(url=name, title=title, text=material.text or "", private=True)

    async def _look_up(self, lookup: Lookup) -> list[str]:
        pointers = await self.search(lookup)
        wanted = self.job.preset.pages_per_query
        found = [pointer["source"] for pointer in pointers if pointer["source"]]
        pages = [Page(url=pointer["url"]) for pointer in pointers if not pointer["source"]]
        found += await self._fetch_enough(pages[:wanted])
        if len(found) < wanted / 2:  # mostly walls or dead links: try the next results
            found += await self._fetch_enough(pages[wanted:])
        return found

    async def _fetch_enough(self, pages: Sequence[Page]) -> list[str]:
        """A slow page is left to arrive for a later round, once most of the others are in."""
        tasks = [self._page(page) for page in pages]
        waiting = set(tasks)
        while waiting and sum(bool(task.result()) for task in tasks if task.done()) < 0.6 * len(tasks):
            _, waiting = await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        if waiting:
            await asyncio.wait(waiting, timeout=STRAGGLER_SECONDS)
        return [task.result() for task in tasks if task.done() and task.result()]

    def _page(self, page: Page) -> asyncio.Task[str]:
        key = self._page_key(page, self.job.state.refreshes)
        return self._once(key, lambda: self._fetch(key, page))

    def _page_key(self, page: Page, refreshes: int) -> str:
        return unit_key("page", canonical(page.url), page.as_of, refreshes)

    def _once(self, key: str, work: Callable[[], Coroutine[Any, Any, str]]) -> asyncio.Task[str]:
        """One task for each unit, shared by all who want it."""

        async def result() -> str:
            return self.job.units[key] if key in self.job.units else await work()

        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(result())
        return self._tasks[key]

    async def _search(self, key: str, lookup: Lookup) -> str:
        source, too_late = self.sources[lookup.source], self.job.state.too_late
        async with self.job.budget.tool_call("search", source.name, source.fee_usd):
            hits = await source.search(Query(lookup.query, before=self.job.state.past_cutoff))
        pointers = []
        for hit in hits:
            if too_late(hit.published) or (hit.document and too_late(hit.document.published)):
                continue
            held = await self._store_found(hit.document, source) if hit.document else ""
            pointers.append(
                {"url": hit.url, "title": hit.title, "snippet": hit.snippet[:200], "source": held}
            )
        unread = source.unreadable.items() if isinstance(source, Folder) else ()
        result = json.dumps(pointers)
        await self.job.finish({key: result}, *(dropped("source", name, cause) for name, cause in unread))
        return result

    async def _store_found(self, document: Document, source: Source) -> str:
        private = document.private or source.kind == "team"
        return await self.holdings.store(document.model_copy(update={"private": private}))

    async def _fetch(self, key: str, page: Page) -> str:
        try:
            async with self.job.budget.tool_call("fetch", "fetch", 0):
                before = page.as_of or self.job.state.past_cutoff
                document = await self.toolkit.fetcher.fetch(page.url, before=before)
            if self.job.state.too_late(document.published):
                raise Unreadable(f"It was published on {document.published}, after the cutoff.")
        except OverBudget:
            self.job.state.edition.capped = True
            return ""
        except (Unreadable, Outage) as error:
            if self._page_key(page, self.job.state.refreshes - 1) in self.job.units:
                self.job.state.edition.failed[page.url] = str(error)  # a watch could read it last time
            # A failure is not saved as finished, so that `retry` tries the page again.
            await self.job.finish({}, dropped("source", page.url, str(error)))
            return ""
        return await self.holdings.store(document, key)
