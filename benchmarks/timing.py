"""Times searches as a client sees them: ours and the peers', taking turns on the same queries."""

import asyncio
import dataclasses
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import aiohttp
import msgspec
import numpy as np

from benchmarks.peers import MoreLikeThis, Peer, SignificantText, plain

Searcher = Callable[[str], Awaitable[object]]
Json = dict[str, Any]

# The engine's request cache is off for everyone: it would hold the peer's aggregation and no search with hits.
_PARAMS = {"request_cache": "false"}
_PAGE = {"size": 10, "_source": False}
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity"}


@dataclasses.dataclass
class Client:
    """Searches one field of one index, at any address."""

    http: aiohttp.ClientSession
    index: str
    field: str = "text"
    outcomes: Counter[str] = dataclasses.field(default_factory=Counter)

    async def post(self, url: str, body: bytes, action: str = "_search") -> Json:
        params = _PARAMS if action == "_search" else {}
        async with self.http.post(
            f"{url}/{self.index}/{action}", data=body, params=params, headers=_HEADERS
        ) as response:
            answer: Json = msgspec.json.decode(await response.read())
        response.raise_for_status()
        if "Bordex-Status" in response.headers:
            scored_by = response.headers["Server-Timing"].partition("desc=")[2]
            self.outcomes[response.headers.get("Bordex-Reason", scored_by)[:30]] += 1
        return answer

    def plain(self, url: str, query: Callable[[str, str], Json] = plain) -> Searcher:
        return lambda text: self.post(url, msgspec.json.encode({"query": query(self.field, text), **_PAGE}))

    def peers(self, url: str) -> dict[str, Searcher]:
        """Each with 15 documents and 30 terms."""
        significant = SignificantText(documents=15, terms=30, source_fields=(self.field,))
        return {
            "significant_text": self._peer(url, significant),
            "more_like_this": self._peer(url, MoreLikeThis(documents=15, terms=30)),
        }

    def _peer(self, url: str, peer: Peer) -> Searcher:
        async def search(text: str) -> Json:
            first = await self.post(url, msgspec.json.encode(peer.first(self.field, text)))
            return await self.post(url, msgspec.json.encode(peer.second(self.field, text, first) | _PAGE))

        return search


async def latencies(searchers: Mapping[str, Searcher], queries: Sequence[str]) -> dict[str, Any]:
    """Each one's p50 and p95 in ms. Every query has a new order, since whoever is first warms the engine."""
    shuffled, seconds = random.Random(0), {name: [] for name in searchers}
    for query in queries:
        for name in shuffled.sample(list(searchers), len(searchers)):
            start = time.perf_counter()
            await searchers[name](query)
            seconds[name].append(time.perf_counter() - start)
    return {name: np.percentile(values, [50, 95]) * 1000 for name, values in seconds.items()}


async def throughputs(
    searchers: Mapping[str, Searcher], queries: Sequence[str], clients: int
) -> dict[str, float]:
    """Searches a second, in five turns each."""
    seconds = dict.fromkeys(searchers, 0.0)

    async def client(search: Searcher, left: list[str]) -> None:
        while left:
            await search(left.pop())

    for turn in range(5):
        for name, search in searchers.items():
            left, start = list(queries[turn::5]), time.perf_counter()
            await asyncio.gather(*(client(search, left) for _ in range(clients)))
            seconds[name] += time.perf_counter() - start
    return {name: len(queries) / total for name, total in seconds.items()}
