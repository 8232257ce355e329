"""The proxy's side of embedding: it reads embeddings from Redis, and queues the texts that have none.

Workers have no rights in the cluster, so the proxy hands them the text. That waits under a key that expires, and
the task only names it: with no worker, no text stays behind.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from redis.asyncio import Redis

from middleware.store.shared import SharedStore
from workers.messages import task_message
from workers.queues import EMBED

TASK = "bordex.embed.1"
EMBEDDING, TEXT = "bordex:embedding:", "bordex:text:"
OLDEST_FIRST = "bordex:embeddings"
SECONDS_FOR_TEXT = 300
MAX_QUEUED, TEXTS_PER_TASK = 128, 16


class RedisDepot:
    def __init__(self, shared: SharedStore, most: int) -> None:
        self._shared = shared
        self._most = most

    @property
    def is_down(self) -> bool:
        return self._shared.breaker.is_open

    async def fetch(self, names: Sequence[str]) -> Sequence[bytes | None]:
        found: Any = await self._shared.attempt(lambda redis: redis.mget([EMBEDDING + n for n in names]))
        return found or [None] * len(names)

    async def backlog(self) -> int:
        return await self._shared.attempt(lambda redis: redis.llen(EMBED)) or 0

    async def order(self, excerpts: Mapping[str, str]) -> None:
        await self._shared.attempt(lambda redis: self._order(redis, excerpts))

    async def _order(self, redis: Redis, excerpts: Mapping[str, str]) -> None:
        queued = await redis.llen(EMBED)
        names = list(excerpts)[: max(0, MAX_QUEUED - queued) * TEXTS_PER_TASK]
        async with redis.pipeline(transaction=False) as commands:
            for name in names:
                commands.set(TEXT + name, excerpts[name], ex=SECONDS_FOR_TEXT, nx=True)
            are_new = await commands.execute()
        # A text that waits already has its task, unless the queue is empty: then a worker may have died with it.
        names = [name for name, is_new in zip(names, are_new, strict=True) if is_new or not queued]
        tasks = [names[start : start + TEXTS_PER_TASK] for start in range(0, len(names), TEXTS_PER_TASK)]
        if tasks:
            await redis.lpush(EMBED, *(task_message(TASK, EMBED, task, self._most) for task in tasks))
