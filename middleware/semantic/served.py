"""Embeddings for the proxy. It embeds queries, in a thread, and leaves documents to the workers."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from cachetools import LRUCache, TTLCache

from middleware.cluster import Hit
from middleware.cluster.view import View
from middleware.dsl import Search, Skip
from middleware.expansion import Floats
from middleware.semantic.contents import Contents
from middleware.semantic.model import Model
from middleware.semantic.vectors import NO_TEXT, Embeddings, Unready, unpack
from middleware.settings import Settings
from middleware.store.flights import Flights
from middleware.store.lru import ByteCache

# Of `cache_mb`. To miss a content costs a request to the cluster, and to miss an embedding only one to Redis.
_CONTENTS_SHARE, _EMBEDDINGS_SHARE = 3 / 16, 1 / 16
_BYTES_PER_EMBEDDING = 300  # beside its own
# The rest of the deadline is left for the default method.
_DEADLINE_SHARE = 0.4
_MAX_QUERIES_WAITING = 64
_MAX_BACKGROUND_READS = 4
_SECONDS_TO_READ = 30
_SECONDS_BETWEEN_ORDERS = 5  # for one embedding


class Depot(Protocol):
    """Where the workers leave embeddings, and take orders for more."""

    @property
    def is_down(self) -> bool: ...

    async def fetch(self, names: Sequence[str]) -> Sequence[bytes | None]: ...

    async def order(self, excerpts: Mapping[str, str]) -> None:
        """An order for which there is no room is dropped."""

    async def backlog(self) -> int: ...


class ServedEmbedder:
    def __init__(self, settings: Settings, model: Model, depot: Depot) -> None:
        budget = settings.cache_mb * 2**20
        self.capacity = int(budget * (_CONTENTS_SHARE + _EMBEDDINGS_SHARE))
        self.deadline_ms = settings.deadline_ms
        self.depot = depot
        self._model = model
        self._contents = Contents(model, int(budget * _CONTENTS_SHARE))
        self._near: ByteCache[str, bytes] = ByteCache(int(budget * _EMBEDDINGS_SHARE))
        self._ordered: TTLCache[str, bool] = TTLCache(16384, _SECONDS_BETWEEN_ORDERS)
        self._reads: Flights[dict[Hit, bytes | None]] = Flights()
        self._background: set[asyncio.Task[None]] = set()
        self._thread = ThreadPoolExecutor(1, "bordex-model")
        self._queries: LRUCache[tuple[bytes, str], asyncio.Future[Floats]] = LRUCache(256)
        self._unanswered: set[asyncio.Future[Floats]] = set()

    def expect(self, view: View, words: str) -> None:
        self._query(view, words)

    async def embeddings(self, view: View, words: str, hits: Sequence[Hit]) -> Embeddings:
        query = self._query(view, words)
        if query is None:
            raise Unready("embedding_late")
        try:
            async with asyncio.timeout(self.deadline_ms / 1000 * _DEADLINE_SHARE):
                packed = await self._documents(view, hits)
                if len(packed) < len(hits):
                    raise Unready("not_embedded")
                if not any(packed):
                    raise Unready("no_text")
                return Embeddings(await asyncio.shield(query), unpack(packed, self._model.dimensions))
        except TimeoutError:
            raise Unready("embedding_late") from None

    async def warm(self, view: View, search: Search) -> int:
        """Orders the embeddings that a search's hits lack. Returns how many hits still wait for theirs."""
        try:
            hits = await view.first_pass(search)
        except Skip:  # deleted since they were listed
            return 0
        return len(hits) - len(await self._documents(view, hits))

    def _query(self, view: View, words: str) -> asyncio.Future[Floats] | None:
        # By caller, so that a quick answer tells nobody what others search for.
        key = view.session.caller.identity, self._model.excerpt(words)
        if key not in self._queries:
            if len(self._unanswered) >= _MAX_QUERIES_WAITING:
                return None
            future = asyncio.get_running_loop().run_in_executor(self._thread, self._model.embed_query, words)
            self._queries[key] = future
            self._unanswered.add(future)
            future.add_done_callback(self._unanswered.discard)
        return self._queries[key]

    async def _documents(self, view: View, hits: Sequence[Hit]) -> list[bytes]:
        """The embeddings that exist, in the hits' order. The others get ordered."""
        names = await self._contents.recall(view, hits)
        packed = await self._look_up(names)
        if not self.depot.is_down:
            lost = [hit for hit, name in names.items() if packed[hit] is None and name not in self._ordered]
            if lost and len(self._background) < _MAX_BACKGROUND_READS:
                task = asyncio.create_task(self._order_again(view, lost))
                self._background.add(task)
                task.add_done_callback(self._background.discard)
            # Worth waiting for: another process or caller may have had the same content embedded.
            if unread := [hit for hit in hits if hit not in names]:
                packed |= await self._read(view, unread)
        return [vector for hit in hits if (vector := packed.get(hit)) is not None]

    async def _order_again(self, view: View, hits: Sequence[Hit]) -> None:
        with suppress(Exception):  # nobody waits for it, and the next search tries again
            await self._read(view, hits)

    async def _read(self, view: View, hits: Sequence[Hit]) -> dict[Hit, bytes | None]:
        async def read_and_order() -> dict[Hit, bytes | None]:
            async with asyncio.timeout(_SECONDS_TO_READ):
                names, excerpts = await self._contents.read(view, hits)
            packed = await self._look_up(names)
            if wanted := {name: excerpts[name] for hit, name in names.items() if packed[hit] is None}:
                self._ordered.update(dict.fromkeys(wanted, True))
                await self.depot.order(wanted)
            return packed

        return await self._reads.share((view.target.key, id(view.corpus), *hits), read_and_order)

    async def _look_up(self, names: Mapping[Hit, str]) -> dict[Hit, bytes | None]:
        found = {name: b"" if name == NO_TEXT else self._near.get(name) for name in names.values()}
        if far := [name for name, vector in found.items() if vector is None]:
            for name, vector in zip(far, await self.depot.fetch(far), strict=True):
                if vector and len(vector) == self._model.dimensions:
                    found[name] = vector
                    self._near.put(name, vector, _BYTES_PER_EMBEDDING + len(vector))
        return {hit: found[name] for hit, name in names.items()}
