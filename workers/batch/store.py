"""Jobs in Redis. `store.lua` makes the changes; this sends them, and waits while Redis is away."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, TypeVar

from redis import RedisError, exceptions

from middleware.settings import Settings, UserError
from middleware.store.shared import SharedStore
from workers.batch.pacing import Backoff
from workers.messages import task_message
from workers.queues import BATCH

T = TypeVar("T")

# The number is the version of all that is stored, and of the task that reads it.
PREFIX = "bordex:batch:1:"
TASK = "bordex.batch.1"
FULL = "Redis is full: raise its maxmemory, or fetch or delete older jobs"
_JOB = PREFIX + "job:"
_SECONDS_TO_ANSWER = 10


class Unavailable(UserError):
    """Redis is away or full."""


class Store:
    """Patience begins once Redis has answered: a wrong address is refused at once."""

    def __init__(self, settings: Settings, patience: float = 0) -> None:
        if not settings.broker:
            raise Unavailable("jobs need Redis: add --broker redis://127.0.0.1:6379/0")
        self._redis = SharedStore(settings.broker.get_secret_value()).redis
        self._script = self._redis.register_script((files("workers.batch") / "store.lua").read_text("utf-8"))
        self._patience, self._has_answered = patience, False

    async def run(self, operation: str, job: str, *arguments: str | bytes | float) -> Any:
        """None if there is no such job."""
        keys = [_JOB + job, PREFIX + "ages", PREFIX + "running"]
        return await self._ask(lambda: self._script(keys, [operation, *arguments]))

    async def jobs(self, running: bool = False) -> list[str]:
        """Also deletes the jobs that have reached their age."""
        return [key.decode().removeprefix(_JOB) for key in (await self.run("sweep", ""))[running]]

    async def salt(self) -> bytes:
        """One for all jobs, so that listing them stretches a credential once."""
        await self._ask(lambda: self._redis.set(PREFIX + "salt", os.urandom(16), nx=True))
        salt = await self._ask(lambda: self._redis.get(PREFIX + "salt"))
        return salt if isinstance(salt, bytes) else os.urandom(16)

    async def room(self) -> float:
        """The bytes left under `maxmemory`, as far as Redis will say."""
        try:
            memory = await self._redis.info("memory")
        except (RedisError, OSError):
            return float("inf")
        return float(memory["maxmemory"] - memory["used_memory"]) if memory.get("maxmemory") else float("inf")

    async def call_worker(self) -> None:
        """Queues a task, unless one is waiting already."""
        if not await self._ask(lambda: self._redis.llen(BATCH)):
            await self._ask(lambda: self._redis.lpush(BATCH, task_message(TASK, BATCH)))

    async def aclose(self) -> None:
        await self._redis.aclose()

    async def _ask(self, command: Callable[[], Awaitable[T]]) -> T:
        backoff = Backoff(self._patience if self._has_answered else 0)
        while True:
            try:
                async with asyncio.timeout(_SECONDS_TO_ANSWER):
                    answer = await command()
            except exceptions.OutOfMemoryError:
                raise Unavailable(FULL) from None
            except (RedisError, OSError) as error:
                try:
                    await asyncio.sleep(backoff.pause_after(f"Redis fails: {str(error) or 'no answer'}"))
                except UserError as given_up:
                    raise Unavailable(str(given_up)) from error
            else:
                self._has_answered = True
                return answer
