"""Holds what is known about each corpus within one budget of bytes, and lends it to searches."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from middleware.cluster.corpus import Corpus
from middleware.cluster.errors import ClusterError, Outdated
from middleware.cluster.evidence import Evidence
from middleware.cluster.nested import read_nested
from middleware.cluster.reader import Reader, VectorCache
from middleware.cluster.replies import Hit
from middleware.cluster.session import Session
from middleware.cluster.statistics import is_fresh, statistics_for
from middleware.cluster.targets import Target
from middleware.dsl import Search, Skip
from middleware.expansion import Ints
from middleware.store.lru import ByteCache
from middleware.store.terms import Statistics, Vocabulary

MAX_CORPORA = 1024
# A vocabulary can only be dropped whole, with its vectors, so vocabularies may take most of the budget first.
_VOCABULARY_SHARE = 0.7


class Library:
    def __init__(self, capacity: int) -> None:
        self.vectors: VectorCache = ByteCache(capacity)
        self.vocabulary_size = 0
        self._capacity = capacity
        self._corpora: dict[Hashable, Corpus] = {}

    @property
    def is_full(self) -> bool:
        vectors_fill = self.vectors.size + self.vocabulary_size > 0.97 * self._capacity
        return vectors_fill or self.vocabulary_size >= 0.95 * _VOCABULARY_SHARE * self._capacity

    def view(self, session: Session, target: Target, statistics_age: float) -> "View":
        # Taken out and put back, so that the first in the dictionary is the least recently used.
        known = self._corpora.pop(target.corpus, None)
        corpus = self._corpora[target.corpus] = known or Corpus()
        if len(self._corpora) > MAX_CORPORA:
            self.forget(next(iter(self._corpora)))
        return View(session, target, corpus, self.vectors, statistics_age)

    def forget(self, key: Hashable) -> None:
        if corpus := self._corpora.pop(key, None):
            self.vocabulary_size -= corpus.counted_size
            self._drop_vectors(list(corpus.vocabularies.values()))

    def trim(self, key: Hashable) -> None:
        """Call it after reading from this corpus."""
        if corpus := self._corpora.get(key):
            self._count(corpus)
        while self.vocabulary_size > _VOCABULARY_SHARE * self._capacity:
            oldest = next(corpus for corpus in self._corpora.values() if corpus.counted_size)
            self._drop_vectors(list(oldest.vocabularies.values()))
            oldest.vocabularies.clear()
            self._count(oldest)
        self.vectors.resize(self._capacity - self.vocabulary_size)

    def _count(self, corpus: Corpus) -> None:
        size = sum(vocabulary.size for vocabulary in corpus.vocabularies.values())
        self.vocabulary_size += size - corpus.counted_size
        corpus.counted_size = size

    def _drop_vectors(self, vocabularies: list[Vocabulary]) -> None:
        serials = {vocabulary.serial for vocabulary in vocabularies}
        self.vectors.drop(lambda key: key[0] in serials)


@dataclass(slots=True)
class View:
    """One caller's view of one corpus, for the length of a search."""

    session: Session
    target: Target
    corpus: Corpus
    cache: VectorCache
    statistics_age: float

    async def first_pass(self, search: Search) -> Sequence[Hit]:
        body = search.body | {"version": True, "seq_no_primary_term": True}
        found = await self.session.search(Search(search.target, search.params, body))
        if found.shards.failed or found.timed_out:
            raise ClusterError(500, "some shards did not answer the first pass")
        if not found.hits.hits:
            raise Skip("no_hits")
        if any(hit.index not in self.target.indices for hit in found.hits.hits):
            raise Outdated
        return found.hits.hits

    async def read(self, fields: Sequence[str], hits: Sequence[Hit], words: str) -> list[Evidence]:
        """The vectors of the fields that can give terms."""
        if self.target.fields[fields[0]].nested:
            evidence = await read_nested(self.session, self.target, fields, hits, words)
        else:
            await self.corpus.survey(self.session, self.target, self.statistics_age)
            evidence = await self._reader(fields).read(hits, words)
        if not evidence:
            raise Skip("no_usable_field")
        return evidence

    async def statistics(self, evidence: Evidence, ids: Ints) -> Statistics:
        field, vocabulary = evidence.field, evidence.vocabulary
        if self.target.fields[field].nested and vocabulary.statistics:
            return vocabulary.statistics
        return await statistics_for(
            self.session, self.target, self.corpus, field, vocabulary, ids, self.statistics_age
        )

    async def never_add(self, field: str) -> frozenset[str]:
        return await self.corpus.terms_of(self.session, self.target, field, self.target.profile.never_add)

    async def gain(self, fields: Sequence[Evidence]) -> float:
        for field in fields:
            for document in field.documents:
                if len(document.ids):
                    term = field.vocabulary.terms[document.ids[0]]
                    return await self.corpus.gain(
                        self.session, self.target, self.target.fields[field.field], term
                    )
        return 1.0

    async def still_holds(self, serials: dict[str, int], hits: Sequence[Hit]) -> bool:
        """Whether the statistics with these serial numbers, and the indices, are still the current ones."""
        for field, serial in serials.items():
            statistics = self.corpus.vocabularies[field].statistics
            if not statistics or statistics.serial != serial or not is_fresh(statistics, self.statistics_age):
                return False
        return await self._reader(list(serials)).confirm(hits)

    async def warm(self, search: Search) -> int:
        fields = [field.name for field in self.target.fields.values() if not field.nested]
        try:
            hits = await self.first_pass(search)
        except Skip:  # deleted since they were listed
            return 0
        for evidence in await self.read(fields, hits, "") if fields else ():
            await self.statistics(evidence, np.concatenate([vector.ids for vector in evidence.documents]))
        return len(hits)

    def _reader(self, fields: Sequence[str]) -> Reader:
        return Reader(self.session, self.target, self.corpus, self.cache, fields)
