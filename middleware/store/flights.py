"""Identical work in flight is done once."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Flights(Generic[T]):
    """The work outlives a waiter that gives up, so a late computation still fills the caches."""

    def __init__(self, seconds: float = 10) -> None:
        self._seconds = seconds  # work that hangs would hold up everyone who joins it
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}

    def __len__(self) -> int:
        return len(self._tasks)

    async def share(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        task = self._tasks.get(key)
        if task is None:
            task = self._tasks[key] = asyncio.create_task(self._fly(work))
            task.add_done_callback(lambda _: self._land(key))
        return await asyncio.shield(task)

    async def _fly(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        async with asyncio.timeout(self._seconds):
            return await work()

    def _land(self, key: Hashable) -> None:
        task = self._tasks.pop(key)
        if not task.cancelled():
            task.exception()  # retrieved here, as no waiter may be left
