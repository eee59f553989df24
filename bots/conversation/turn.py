"""The handling of one message: slow work first, then one transaction for all that it changes and says."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from bots.conversation.access import Access, user_of
from bots.conversation.commands import parse
from bots.conversation.daily import DailyLimits
from bots.conversation.platform import Platform
from bots.conversation.present import titled
from bots.conversation.settings import ChatSettings
from bots.conversation.state import Conversation, Draft, now
from bots.conversation.words import Words
from jobs.inbox import Received
from jobs.job import Job
from jobs.messages import Address, Button, Incoming, Post
from jobs.store import Store
from research_core.brief import Limits
from research_core.budget import Budget
from research_core.catalogue import guess_language
from research_core.model.client import Model
from research_core.toolkit import Toolkit
from research_core.workspace import MemoryWorkspace

_MEMORY = timedelta(days=7)
_MOST_OFFERS = 20
_TALK = Limits(tokens=80_000, usd=0.5, minutes=5)
"""The most that understanding one message may cost."""


class Declined(Exception):
    """Ends a turn with this reply."""

    def __init__(self, text: str, buttons: list[Button] | None = None) -> None:
        self.post = Post(text=text, buttons=buttons or [])


@dataclass(frozen=True)
class Services:
    store: Store
    toolkit: Toolkit
    settings: ChatSettings
    access: Access
    daily: DailyLimits


@dataclass
class Turn:
    services: Services
    platform: Platform
    received: Received
    state: Conversation
    """As it was when the turn began, until `begin` makes it current and lets it be changed."""
    words: Words
    closing: AsyncExitStack
    admin: bool = False
    _begun: bool = field(default=False, init=False)

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def toolkit(self) -> Toolkit:
        return self.services.toolkit

    @property
    def message(self) -> Incoming:
        return self.received.message

    @property
    def address(self) -> Address:
        return self.message.address

    @property
    def user(self) -> str:
        return user_of(self.message)

    @property
    def draft(self) -> Draft | None:
        return self.state.drafts.get(self.user)

    def may_decide(self, owner: str) -> bool:
        return self.admin or self.user == owner

    def require(self, owner: str) -> None:
        if not self.may_decide(owner):
            raise Declined(self.words("not_yours"))

    async def begin(self) -> None:
        """Open the transaction. No model or platform may be called after this."""
        if not self._begun:
            self._begun = True
            await self.closing.enter_async_context(self._writing())

    async def post(self, post: Post, job: Job | None = None) -> None:
        await self.begin()
        await self.store.outbox.post(self.address, post, job=job.id if job else None)

    async def say(self, text: str, *buttons: Button, job: Job | None = None) -> None:
        await self.post(Post(text=titled(job.name, text) if job else text, buttons=list(buttons)), job)

    @asynccontextmanager
    async def model(self) -> AsyncIterator[Model]:
        """What it spends counts against the sender's daily limit."""
        assert self.toolkit.model and not self._begun
        budget = await Budget.open(await self.services.daily.fit(self.user, _TALK), MemoryWorkspace())
        try:
            yield Model(self.toolkit.model, budget)
        finally:
            await self.store.spending.record(self.user, budget.usage)

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[None]:
        async with self.store.inbox.finishing(self.received):
            self.state = await load_state(self.store, self.address)
            for asked in self.state.awaiting(self.user):
                asked.passed = self.message.action is None
            yield
            self.state.language = self.words.language
            self.state.offers = self.state.offers[-_MOST_OFFERS:]
            await self.store.conversations.set(self.address, self.state.model_dump(mode="json"))


async def load_state(store: Store, address: Address) -> Conversation:
    state = Conversation.model_validate(await store.conversations.get(address) or {})
    state.drafts = {user: draft for user, draft in state.drafts.items() if now() - draft.touched < _MEMORY}
    state.offers = [offer for offer in state.offers if now() - offer.made < _MEMORY]
    return state


def words_for(message: Incoming, earlier: str = "") -> Words:
    """A command or a few Latin words, such as a product's name, do not change the conversation's language."""
    written = guess_language(message.text)
    if written != "en" or (len(message.text.split()) > 3 and not parse(message.text)):
        return Words(written)
    return Words(earlier or message.language or written)


def is_thread(address: Address) -> bool:
    """A Slack thread is about one thing; a Telegram group or topic holds many people's business."""
    return address.platform == "slack" and bool(address.thread)
