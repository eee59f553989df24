"""What jobs work with. One toolkit serves every job in a process."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from research_core.budget import LimitSettings
from research_core.model.server import ModelServer
from research_core.model.settings import ModelSettings
from research_core.pacing import Pacer
from research_core.playbook import Playbook, PlaybookSettings, discover
from research_core.reading.reader import Reader
from research_core.sources.base import Source
from research_core.sources.fetch import Fetcher
from research_core.sources.registry import open_sources
from research_core.sources.settings import SourceSettings


@dataclass(frozen=True)
class Toolkit:
    sources: list[Source]
    model: ModelServer | None
    fetcher: Fetcher
    reader: Reader
    limits: LimitSettings
    playbooks: dict[str, Playbook]


@asynccontextmanager
async def open_toolkit(pacer: Pacer | None = None) -> AsyncIterator[Toolkit]:
    """The toolkit that the environment and `.env` describe."""
    pacer = pacer or Pacer()
    models, limits = ModelSettings.load(), LimitSettings.load()
    playbooks = discover(PlaybookSettings.load().footnote_playbooks)
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(ModelServer(models, pacer)) if models.enabled else None
        reader = await stack.enter_async_context(Reader())
        sources, fetcher = await stack.enter_async_context(open_sources(SourceSettings.load(), reader, pacer))
        yield Toolkit(sources, model, fetcher, reader, limits, playbooks)
