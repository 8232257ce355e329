"""Which of the cluster's nodes to try, and in what order."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import count

SECONDS_BETWEEN_PROBES = 1.0


class Nodes:
    """Takes them in turn. One that fails a probe goes last until it passes one, so no search has to find out."""

    def __init__(self, urls: Sequence[str], answers: Callable[[str], Awaitable[bool]]) -> None:
        self.urls = urls
        self._answers = answers
        self._turn = count()
        self._dead: set[str] = set()
        self._probes: dict[str, asyncio.Task[None]] = {}

    def in_order(self) -> Sequence[str]:
        if len(self.urls) == 1:
            return self.urls
        first = next(self._turn) % len(self.urls)
        return sorted([*self.urls[first:], *self.urls[:first]], key=self._dead.__contains__)

    def suspect(self, url: str, *, is_dead: bool) -> None:
        if len(self.urls) > 1:
            if is_dead:
                self._dead.add(url)
            if url not in self._probes:
                self._probes[url] = asyncio.create_task(self._probe(url))

    async def _probe(self, url: str) -> None:
        while url in self.urls and not await self._answers(url):
            self._dead.add(url)
            await asyncio.sleep(SECONDS_BETWEEN_PROBES)
        self._dead.discard(url)
        del self._probes[url]

    def close(self) -> None:
        for probe in self._probes.values():
            probe.cancel()
