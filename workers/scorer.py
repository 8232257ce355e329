"""The proxy's side of scoring: a Celery task for each score, and a wait that never blocks the event loop."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import msgspec
import numpy as np
from redis import RedisError
from redis.asyncio import Redis

from middleware.expansion import Floats, Table
from middleware.settings import Method
from middleware.store.breaker import Breaker
from middleware.store.shared import SharedStore
from workers.messages import task_message
from workers.queues import SEARCH

# A worker of another release may score differently, so it must not know this name.
TASK = "bordex.score.1"
# With no worker, older tasks are dropped: nobody waits for them any more.
MAX_QUEUED = 1024
# Past this many searches, the workers' answer would come later than the proxy's own.
MAX_WAITING = 32
_SECONDS_OF_SILENCE = 5


class Reply(NamedTuple):
    ticket: int
    name: str
    scores: list[bytes]


_REPLY = msgspec.msgpack.Decoder(Reply)


class _Wait(NamedTuple):
    names: set[str]
    replies: dict[str, list[bytes]]
    done: asyncio.Event


class CeleryScorer:
    def __init__(self, shared: SharedStore, wait_ms: float) -> None:
        self.breaker = Breaker("workers")
        self.wait_ms = wait_ms
        self.is_listening = asyncio.Event()
        self._shared = shared
        self._channel = f"bordex:scores:{os.urandom(8).hex()}"
        self._tickets = count()
        self._waits: dict[int, _Wait] = {}

    async def score(self, tables: Sequence[Table], method: Method) -> Sequence[Mapping[str, Floats]] | None:
        is_up = self.is_listening.is_set() and not self._shared.breaker.is_open
        if not is_up or len(self._waits) >= MAX_WAITING or not self.breaker.allows():
            return None
        ticket = next(self._tickets)
        arguments = (
            [table.pack() for table in tables],
            method.model_dump_json(exclude_defaults=True),
            self._channel,
        )
        messages = [task_message(TASK, SEARCH, name, *arguments, ticket) for name in method.scores]
        wait = self._waits[ticket] = _Wait(set(method.scores), {}, asyncio.Event())
        try:
            async with asyncio.timeout(self.wait_ms / 1000):
                await self._shared.attempt(lambda redis: _enqueue(redis, messages))
                await wait.done.wait()
        except TimeoutError:
            self.breaker.failed()
            return None
        finally:
            del self._waits[ticket]
        self.breaker.succeeded()
        return [
            {name: np.frombuffer(wait.replies[name][place], "<f8") for name in method.scores}
            for place in range(len(tables))
        ]

    async def listen(self) -> None:
        """Receives the workers' replies for as long as the process lives, across restarts of Redis."""
        while True:
            with suppress(RedisError, OSError):
                async with self._shared.redis.pubsub() as subscription:
                    await subscription.subscribe(self._channel)
                    await self._receive(subscription)
            self.is_listening.clear()
            await asyncio.sleep(0.5)

    async def _receive(self, subscription: Any) -> None:
        """Returns when even a ping gets no answer."""
        pinged = False
        while True:
            message = await subscription.get_message(timeout=_SECONDS_OF_SILENCE)
            if message is None:
                if pinged:
                    return
                await subscription.ping()
            pinged = message is None
            self.is_listening.set()
            if message and message["type"] == "message":
                self._deliver(_REPLY.decode(message["data"]))

    def _deliver(self, reply: Reply) -> None:
        if wait := self._waits.get(reply.ticket):
            wait.replies[reply.name] = reply.scores
            if wait.replies.keys() >= wait.names:
                wait.done.set()


async def _enqueue(redis: Redis, messages: list[bytes]) -> None:
    if await redis.lpush(SEARCH, *messages) > MAX_QUEUED:
        await redis.ltrim(SEARCH, 0, MAX_QUEUED - 1)
