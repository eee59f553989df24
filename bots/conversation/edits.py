"""Progress messages are edited in the background, so that a wait for the rate limit holds up nothing else."""

import asyncio

import structlog

from bots.conversation.platform import MessageGone, Platform
from jobs.loops import cancel
from jobs.messages import Address, Post
from research_core.errors import FootnoteError, Outage

log = structlog.get_logger()
_Key = tuple[Address, str]
_PATIENCE_SECONDS = 0.05
_RETRY_SECONDS, _TRIES = 5, 60


class Edits:
    def __init__(self) -> None:
        self._newest: dict[_Key, Post] = {}
        self._tasks: dict[_Key, asyncio.Task[None]] = {}
        self._gone: set[_Key] = set()

    async def show(self, platform: Platform, address: Address, message_id: str, post: Post) -> bool:
        """The newest state wins. False once the message is known to be gone."""
        key = address, message_id
        if key not in self._gone:
            self._newest[key] = post
            if key not in self._tasks:
                self._tasks[key] = asyncio.create_task(self._catch_up(platform, key))
            await asyncio.wait([self._tasks[key]], timeout=_PATIENCE_SECONDS)
        gone = key in self._gone
        self._gone.discard(key)
        return not gone

    async def close(self) -> None:
        await cancel(self._tasks.values())

    async def _catch_up(self, platform: Platform, key: _Key) -> None:
        outages = 0
        try:
            while outages < _TRIES and (post := self._newest.pop(key, None)):
                try:
                    await platform.edit(*key, post)
                except Outage as outage:
                    outages += 1
                    self._newest.setdefault(key, post)
                    await asyncio.sleep(outage.retry_after or _RETRY_SECONDS)
        except MessageGone:
            self._gone.add(key)
        except FootnoteError as error:
            log.warning("progress not shown", cause=str(error))
        finally:
            self._newest.pop(key, None)
            del self._tasks[key]
