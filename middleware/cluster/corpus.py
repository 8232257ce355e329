"""What Bordex has learnt about one set of indices: their shards, analyzers and terms."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from middleware.cluster import items
from middleware.cluster.analysis import PROBE, Analysis
from middleware.cluster.errors import ClusterError
from middleware.cluster.items import Route, TextField
from middleware.cluster.replies import Found
from middleware.cluster.session import Session, path_of
from middleware.cluster.targets import Target
from middleware.dsl import Search, Skip
from middleware.store.flights import Flights
from middleware.store.terms import Vocabulary

MAX_SHARDS = 256


class Corpus:
    def __init__(self) -> None:
        self.uuids: dict[str, str] = {}
        self.vocabularies: dict[str, Vocabulary] = defaultdict(Vocabulary)
        self.filled: set[str] = set()  # the fields that the first shard has shown totals for
        self.counted_size = 0  # the vocabularies' bytes, as the library last counted them
        self.analyses: dict[str, Analysis | None] = {}  # None: no index has the field
        self._indices_with: dict[str, list[str]] = {}
        self._routings: dict[str, dict[int, str | None]] = {}  # None: the shard is empty
        self._surveyed = 0.0
        self._flights: Flights[None] = Flights()
        self._analysed: dict[tuple[str, tuple[str, ...]], frozenset[str]] = {}
        self._gain: float | None = None

    def routes(self, target: Target, field: str) -> list[Route]:
        """One for each shard that holds documents and has this field."""
        return [route for index in self._indices_with[field] for route in self._routes_of(target, index)]

    def _routes_of(self, target: Target, index: str) -> list[Route]:
        return [
            Route(target.address(index), routing) for routing in self._routings[index].values() if routing
        ]

    async def survey(self, session: Session, target: Target, max_age: float) -> None:
        """Learns the shards and analyzers once, and again while a shard is empty or a field unmapped."""
        if not self.is_surveyed(target, max_age):
            await self._flights.share(target, lambda: self._survey(session.regrouped(), target))

    def is_surveyed(self, target: Target, max_age: float) -> bool:
        known = all(field.nested or field.name in self.analyses for field in target.fields.values())
        return known and not self._has_old_gaps(max_age)

    def doubt(self) -> None:
        """After many writes, a shard that was empty may not be."""
        self._surveyed = 0.0

    def _has_old_gaps(self, max_age: float) -> bool:
        return time.monotonic() - self._surveyed > max_age and (
            None in self.analyses.values()
            or any(None in shards.values() for shards in self._routings.values())
        )

    async def _survey(self, session: Session, target: Target) -> None:
        fields = [field for field in target.fields.values() if not field.nested]
        await self._find_routings(session, target)
        probed = [
            (field, index) for field in fields for index in target.indices if self._routes_of(target, index)
        ]
        answers = await session.term_vectors(
            [items.artificial(self._routes_of(target, index)[0], field, PROBE) for field, index in probed]
        )
        found: dict[str, dict[str, Analysis]] = {field.name: {} for field in fields}
        for (field, index), answer in zip(probed, answers, strict=True):
            # A strict mapping refuses the probe where the field is unmapped.
            refused = answer.error and ClusterError.of_error(answer.error).status == 400
            if not refused and (terms := items.vector_in(answer, field.name).terms):
                found[field.name][index] = Analysis.of(terms)
        for name, by_index in found.items():
            self._indices_with[name] = list(by_index)
            self.analyses[name] = max(by_index.values(), key=lambda a: (a.ngrams, a.shingles), default=None)
        self._surveyed = time.monotonic()

    async def _find_routings(self, session: Session, target: Target) -> None:
        """Any document's routing value, or else its id, leads to its shard."""

        async def sample(index: str, **params: str) -> Found:
            body = {"size": 1, "_source": False, "track_total_hits": False}
            return await session.search(Search(target.address(index), params, body))

        if len(target.indices) > MAX_SHARDS:
            raise Skip("too_many_shards")
        wholes = await asyncio.gather(*map(sample, target.indices))
        if sum(whole.shards.total for whole in wholes) > MAX_SHARDS:
            raise Skip("too_many_shards")
        shards = [
            (i, n) for i, whole in zip(target.indices, wholes, strict=True) for n in range(whole.shards.total)
        ]
        if len(shards) > len(wholes):
            wholes = await asyncio.gather(*(sample(index, preference=f"_shards:{n}") for index, n in shards))
        for index in target.indices:
            self._routings.setdefault(index, {})
        for (index, number), found in zip(shards, wholes, strict=True):
            routing = next((hit.routing or hit.id for hit in found.hits.hits), None)
            self._routings[index][number] = self._routings[index].get(number) or routing

    async def terms_of(
        self, session: Session, target: Target, field: str, words: tuple[str, ...]
    ) -> frozenset[str]:
        """A profile's words as this field's terms, so that a stemmed field knows them in every inflection."""
        if not words or target.fields[field].nested:
            return frozenset(word.lower() for word in words)
        if (field, words) not in self._analysed:
            item = items.artificial(self.routes(target, field)[0], target.fields[field], words)
            [answer] = await session.term_vectors([item])
            self._analysed[field, words] = frozenset(items.vector_in(answer, field).terms)
        return self._analysed[field, words]

    async def gain(self, session: Session, target: Target, field: TextField, term: str) -> float:
        """What the engine multiplies BM25 by: k1 + 1 on Elasticsearch and OpenSearch 2, 1 on OpenSearch 3."""
        if self._gain is None:
            query: dict[str, Any] = {"term": {field.name: term}}
            if field.nested:
                query = {"nested": {"path": field.nested, "query": query}}
            body = {"query": query, "size": 1, "explain": True, "_source": False, "track_total_hits": False}
            hits = (await session.call("POST", path_of(target.name, "_search"), body=body))["hits"]["hits"]
            if not hits:
                return 1.0
            self._gain = next(_boosts(hits[0]["_explanation"]), 1.0)
        return self._gain


def _boosts(explanation: dict[str, Any]) -> Iterator[float]:
    if explanation["description"] == "boost":
        yield round(float(explanation["value"]), 4)
    for detail in explanation.get("details", ()):
        yield from _boosts(detail)
