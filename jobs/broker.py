"""Redis, real or in-process. It holds nothing that the database cannot give again."""

import asyncio
import json
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from arq.connections import ArqRedis
from redis.asyncio import BlockingConnectionPool
from redis.exceptions import RedisError

from jobs.errors import StoreDown
from jobs.loops import background, forever
from jobs.settings import JobSettings
from jobs.wakeups import Bell, Wakeups
from research_core.errors import FootnoteError
from research_core.pacing import Pacer

WAKE_CHANNEL = "footnote:wake"
QUEUE_KEY = "footnote:queue:{runner}"
OFFER_KEY = "footnote:offer:{job}:{fence}"
PACE_KEY = "footnote:pace:{service}"

# Books the next free moment, no sooner than ARGV[1] ms from now, for ARGV[2] ms; returns the wait in ms.
_BOOK = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local start = math.max(now + ARGV[1], tonumber(redis.call('GET', KEYS[1]) or 0))
local free = start + ARGV[2]
if free > now then
    redis.call('SET', KEYS[1], string.format('%d', free), 'PX', string.format('%d', free - now))
end
return start - now
"""


def serialize(data: dict[str, Any]) -> bytes:
    return json.dumps(data, default=str).encode()  # Pickle would turn access to Redis into code execution.


def connect(settings: JobSettings) -> ArqRedis:
    if settings.redis_url is None:
        from fakeredis import FakeAsyncRedis, FakeServer

        pool: Any = FakeAsyncRedis(server=FakeServer()).connection_pool
    else:
        try:
            pool = BlockingConnectionPool.from_url(
                settings.redis_url.get_secret_value().strip(),
                max_connections=8,
                timeout=3,
                socket_timeout=3,
                socket_connect_timeout=3,
                socket_keepalive=True,
                health_check_interval=30,
            )
        except ValueError:
            raise FootnoteError(
                "The setting REDIS_URL is not valid: it must look like redis://HOST:PORT or rediss://HOST:PORT."
            ) from None
    return ArqRedis(pool, job_serializer=serialize, job_deserializer=json.loads)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise StoreDown(f"Redis is not available ({str(error).rstrip('.')}); check REDIS_URL.") from error


@asynccontextmanager
async def relaying(redis: ArqRedis, wakeups: Wakeups, me: str) -> AsyncIterator[None]:
    """Carry wake-ups between processes, without ever making the one who rings wait for Redis."""
    unsent: set[str] = set()
    bell = Bell()

    def relay(topics: Collection[str]) -> None:
        unsent.update(topics)
        bell.ring()

    async def publish() -> None:
        if unsent:
            message = " ".join([me, *unsent])
            unsent.clear()
            with explained():
                await redis.publish(WAKE_CHANNEL, message)

    async def subscribe() -> None:
        with explained():
            async with redis.pubsub() as channel:
                await channel.subscribe(WAKE_CHANNEL)
                while True:
                    if message := await channel.get_message(ignore_subscribe_messages=True, timeout=30):
                        sender, *topics = message["data"].decode().split()
                        if sender != me:
                            wakeups.ring_here(set(topics))

    wakeups.relay = relay
    async with background(forever("publish", publish, bell), forever("subscribe", subscribe)):
        yield
    with suppress(StoreDown):
        await publish()  # A short command's last change.


class SharedPacer(Pacer):
    """Paces every process together; while Redis is away, each paces itself."""

    def __init__(self, redis: ArqRedis) -> None:
        super().__init__()
        self._script = redis.register_script(_BOOK)
        self._redis = redis
        self._asked: set[str] = set()
        self._next_look: asyncio.Task[dict[str, float]] | None = None
        self._looking = asyncio.Lock()

    async def back_off(self, service: str, seconds: float) -> None:
        await super().back_off(service, seconds)
        await self._book_shared(service, seconds, 0)

    async def _book(self, service: str, interval: float) -> float:
        own = await super()._book(service, interval)
        return max(own, await (self._book_shared(service, 0, interval) if interval else self._peek(service)))

    async def _peek(self, service: str) -> float:
        """Every page and model call asks, so those that ask together share one trip and one connection."""
        self._asked.add(service)
        self._next_look = self._next_look or asyncio.create_task(self._look())
        return (await asyncio.shield(self._next_look)).get(service, 0.0)

    async def _look(self) -> dict[str, float]:
        async with self._looking, self._redis.pipeline(transaction=False) as trip:
            services, self._asked, self._next_look = self._asked, set(), None
            for service in services:
                trip.pttl(PACE_KEY.format(service=service))
            try:
                return {each: ms / 1000 for each, ms in zip(services, await trip.execute(), strict=True)}
            except RedisError:
                return {}

    async def _book_shared(self, service: str, delay: float, interval: float) -> float:
        try:
            wait = await self._script(
                [PACE_KEY.format(service=service)], [int(delay * 1000), int(interval * 1000)]
            )
        except RedisError:
            return 0.0
        return int(wait) / 1000
