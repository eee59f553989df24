"""The conversation, for any set of platforms: messages into the inbox, and the outbox back out."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from datetime import timedelta

from bots.conversation.access import Access, is_terminal, user_of
from bots.conversation.daily import DailyLimits, LimitReached
from bots.conversation.delivery import Courier
from bots.conversation.dispatch import command_of, dispatch
from bots.conversation.platform import Platform
from bots.conversation.rate import MessageCounts
from bots.conversation.settings import MAX_MESSAGE_CHARS, ChatSettings
from bots.conversation.state import now
from bots.conversation.turn import Declined, Services, Turn, is_thread, load_state, words_for
from jobs.inbox import Received
from jobs.job import ACTIVE
from jobs.loops import background
from jobs.messages import Address, Incoming, Post
from jobs.store import Store
from research_core.errors import FootnoteError
from research_core.report.markdown import escape
from research_core.toolkit import Toolkit

_ATTENTION = timedelta(minutes=10)
"""How long the bot listens to someone in a group after it asked them something."""
_SHORT_PAUSE = timedelta(seconds=30)


class Bot:
    def __init__(self, store: Store, toolkit: Toolkit, platforms: Sequence[Platform]) -> None:
        settings = ChatSettings.load()
        self._store = store
        self._platforms = {platform.name: platform for platform in platforms}
        self._services = Services(
            store, toolkit, settings, Access(store, settings), DailyLimits(store, toolkit)
        )
        self._counts = MessageCounts()

    async def run(self) -> None:
        """Handle the inbox and deliver the outbox for this bot's platforms, until cancelled."""
        async with background(Courier(self._store, self._platforms).run()):
            await self._store.inbox.serve(self._platforms, self._handle, self._apologise)

    async def pairing_code(self) -> str | None:
        """The one-time code to show the operator; None once there is an admin."""
        return await self._services.access.first_code()

    async def receive(self, message: Incoming) -> bool:
        if not (message.addressed or await self._is_listening(message)):
            return False
        message = message.model_copy(update={"text": message.text[: MAX_MESSAGE_CHARS + 1]})
        user, command = user_of(message), command_of(message)
        urgent = command is not None and command.urgent
        limit = self._services.settings.footnote_messages_per_minute
        most = 2 * limit if urgent else limit  # `stop` must get through even after a flood.
        if not is_terminal(message.address.platform) and self._counts.count(user) >= most:
            if message.addressed and self._counts.first_refusal(user):
                await self._store.outbox.post(
                    message.address, Post(text=words_for(message)("too_fast", limit=limit))
                )
            return False
        stored = await self._store.inbox.put(message.model_copy(update={"edit": ""}), urgent=urgent)
        if message.edit and not stored:
            news = message.model_copy(update={"id": f"{message.id}:{message.edit}"})
            stored = await self._store.inbox.put(news)
        if stored:
            self._counts.add(user)
        return stored

    async def moved(self, platform: str, old_chat: str, new_chat: str) -> None:
        await self._store.move_chat(platform, old_chat, new_chat)

    async def settle(self, address: Address, *, jobs: bool) -> None:
        """Wait until all has been said there and, with `jobs`, until no job will soon say more."""
        # The backlog is read again after the jobs, because a job's last act is to post.
        while (
            await self._has_backlog(address)
            or (jobs and await self._has_work(address))
            or await self._has_backlog(address)
        ):
            await asyncio.sleep(0.05)

    async def _has_backlog(self, address: Address) -> bool:
        backlog = await self._store.backlog(address)
        return bool(backlog["inbox"] or backlog["outbox"])

    async def _has_work(self, address: Address) -> bool:
        return any(
            job.state in ("queued", "running")
            or (job.state == "paused" and job.due_at and job.due_at < now() + _SHORT_PAUSE)
            for job in await self._store.jobs.find(address=address, states=ACTIVE)
        )

    async def _is_listening(self, message: Incoming) -> bool:
        """To everyone in a thread that it is part of; in a group, only to someone whom it has just asked."""
        address, user = message.address, user_of(message)
        state = await load_state(self._store, address)
        if is_thread(address):
            return bool(state.drafts or await self._store.jobs.count(address=address))
        asked = [draft.touched for draft in state.drafts.values() if draft.user == user]
        asked += [offer.made for offer in state.offers if offer.user == user]
        if any(now() - moment < _ATTENTION for moment in asked):
            return True
        return bool(await self._store.jobs.count(address=address, requester=user, states=["waiting_on_user"]))

    async def _handle(self, received: Received) -> None:
        message = received.message
        state = await load_state(self._store, message.address)
        platform, words = self._platforms[message.address.platform], words_for(message, state.language)
        turn = Turn(self._services, platform, received, state, words, AsyncExitStack())
        try:
            async with turn.closing:
                await dispatch(turn)
                return
        except Declined as declined:
            reply = declined.post
        except LimitReached as reached:
            reply = Post(text=turn.words(str(reached)))
        if state.awaiting(turn.user):  # Even words that changed nothing come between a question and a yes.
            turn = Turn(self._services, platform, received, state, words, AsyncExitStack())
            async with turn.closing:
                await (turn.post(reply) if reply.text else turn.begin())
        elif reply.text:
            async with self._store.inbox.finishing(received):
                await self._store.outbox.post(message.address, reply)

    async def _apologise(self, message: Incoming, error: Exception) -> None:
        text = escape(str(error)) if isinstance(error, FootnoteError) else words_for(message)("broke")
        await self._store.outbox.post(message.address, Post(text=text))
