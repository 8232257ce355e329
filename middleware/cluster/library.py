"""Holds what is known about each corpus within one budget of bytes, and lends it to searches."""

from collections.abc import Awaitable, Callable, Hashable
from typing import TypeVar

from middleware.cluster.corpus import Corpus
from middleware.cluster.errors import ClusterError, Outdated
from middleware.cluster.reader import VectorCache
from middleware.cluster.session import Session
from middleware.cluster.targets import Target, Targets
from middleware.cluster.view import View
from middleware.dsl import Search, Skip
from middleware.settings import Settings
from middleware.store.lru import ByteCache
from middleware.store.terms import Vocabulary

T = TypeVar("T")

MAX_CORPORA = 1024
# A vocabulary can only be dropped whole, with its vectors, so vocabularies may take most of the budget first.
_VOCABULARY_SHARE = 0.7


class Library:
    def __init__(self, capacity: int, settings: Settings) -> None:
        self.vectors: VectorCache = ByteCache(capacity)
        self.vocabulary_size = 0
        self._capacity = capacity
        self._corpora: dict[Hashable, Corpus] = {}
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.targets, self._statistics_age = Targets(settings), settings.statistics_age

    async def visit(self, search: Search, session: Session, work: Callable[[View], Awaitable[T]]) -> T:
        """Works on what the search names. It starts again, once, if what was remembered turns out wrong."""
        for _ in range(2):
            target = await self.targets.resolve(search, session)
            try:
                return await work(self.view(session, target))
            except (Outdated, ClusterError) as error:
                status = error.status if isinstance(error, ClusterError) else None
                if status == 403 and target.is_alias and not target.through_alias:
                    target.through_alias = True  # the caller may have rights to the alias alone
                elif status in (None, 404):
                    self.targets.forget(search, session)
                    self._forget(target.corpus)
                else:
                    raise
            finally:
                self._trim(target.corpus)
        raise Skip("index_changed")

    @property
    def is_full(self) -> bool:
        vectors_fill = self.vectors.size + self.vocabulary_size > 0.97 * self._capacity
        return vectors_fill or self.vocabulary_size >= 0.95 * _VOCABULARY_SHARE * self._capacity

    def view(self, session: Session, target: Target) -> View:
        # Taken out and put back, so that the first in the dictionary is the least recently used.
        known = self._corpora.pop(target.corpus, None)
        corpus = self._corpora[target.corpus] = known or Corpus()
        if len(self._corpora) > MAX_CORPORA:
            self._forget(next(iter(self._corpora)))
        return View(session, target, corpus, self.vectors, self._statistics_age)

    def _forget(self, key: Hashable) -> None:
        if corpus := self._corpora.pop(key, None):
            self.vocabulary_size -= corpus.counted_size
            self._drop_vectors(list(corpus.vocabularies.values()))

    def _trim(self, key: Hashable) -> None:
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
