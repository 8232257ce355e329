"""Redis as an optional friend: every call is short, and a fault is an answer of None."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from middleware.store.breaker import Breaker

T = TypeVar("T")

SECONDS_TO_ANSWER = 0.25


class SharedStore:
    def __init__(self, url: str) -> None:
        # One retry, for a pooled connection that a restarted Redis has closed.
        self.redis: Redis = Redis.from_url(
            url, retry=Retry(NoBackoff(), 1), socket_timeout=None, max_connections=1024, protocol=2
        )
        self.breaker = Breaker("redis")

    async def attempt(self, command: Callable[[Redis], Awaitable[T]]) -> T | None:
        if not self.breaker.allows():
            return None
        try:
            async with asyncio.timeout(SECONDS_TO_ANSWER):
                answer = await command(self.redis)
        except (RedisError, OSError):
            self.breaker.failed()
            return None
        self.breaker.succeeded()
        return answer

    async def close(self) -> None:
        await self.redis.aclose()
