"""Turns calls that concurrent searches make in the same moment into one call for all of them."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any, TypeVar

Ask = TypeVar("Ask")
Answer = TypeVar("Answer")

MAX_GROUP = 50


class Groups:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self._open: dict[Hashable, _Group] = {}

    async def join(
        self, key: Hashable, ask: Ask, answer_all: Callable[[list[Ask]], Awaitable[Sequence[Answer]]]
    ) -> Answer:
        """Calls with one key must have interchangeable `answer_all` functions: the first one's is used."""
        group = self._open.get(key)
        if group is None or group.sent or len(group.asks) == MAX_GROUP:
            group = self._open[key] = _Group(answer_all)
            group.task.add_done_callback(lambda _: self._open.get(key) is group and self._open.pop(key))
        place = len(group.asks)
        group.asks.append(ask)
        group.waiting += 1
        try:
            answer: Answer = (await asyncio.shield(group.task))[place]
        finally:
            group.waiting -= 1
            if not group.waiting:
                group.sent = True
                group.task.cancel()
        return answer


class _Group:
    def __init__(self, answer_all: Callable[[list[Any]], Awaitable[Sequence[Any]]]) -> None:
        self.asks: list[Any] = []
        self.waiting = 0
        self.sent = False

        async def send() -> Sequence[Any]:
            await asyncio.sleep(0)  # lets the others of this moment join
            self.sent = True
            return await answer_all(self.asks)

        self.task = asyncio.create_task(send())
