"""Term vectors for the hits of a first pass, from the cache where it is sure to be right.

A vector is cached under its document's sequence number, which the caller's own first pass has just shown. So an
update or a deletion is seen at once, and nobody gets the vector of a document that they can't find.
"""

import asyncio
from collections.abc import Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple

from middleware.cluster import items
from middleware.cluster.analysis import Analysis
from middleware.cluster.corpus import Corpus
from middleware.cluster.errors import Outdated
from middleware.cluster.evidence import Evidence
from middleware.cluster.replies import Hit, TermVectors
from middleware.cluster.session import Session
from middleware.cluster.sources import texts_of
from middleware.cluster.targets import Target
from middleware.cluster.witnesses import Witnesses
from middleware.expansion import Vector
from middleware.store.lru import ByteCache

# A vector's key and objects, beside its arrays.
_BYTES_PER_VECTOR = 720
# Decoding holds the event loop, so other searches get a turn after this much.
_BYTES_PER_TURN = 100_000
_term_freq = attrgetter("term_freq")

VectorCache = ByteCache[tuple[Hashable, ...], Vector]


class Wanted(NamedTuple):
    hits: Sequence[Hit]
    words: str


class Reader:
    """Reads some fields of one target, as one caller."""

    def __init__(
        self, session: Session, target: Target, corpus: Corpus, cache: VectorCache, fields: Sequence[str]
    ):
        self._session, self._target, self._corpus, self._cache = session, target, corpus, cache
        self._analyses: dict[str, Analysis] = {
            field: analysis
            for field in fields
            if (analysis := corpus.analyses.get(field)) and not analysis.ngrams
        }
        self._vocabularies = {field: corpus.vocabularies[field] for field in self._analyses}
        self._ahead: tuple[Witnesses, asyncio.Task[list[TermVectors]]] | None = None
        self._positions = any(analysis.shingles for analysis in self._analyses.values())

    def ask_ahead(self, words: str) -> None:
        """With every vector cached, the request to come won't need the hits. So it can go with the first pass."""
        if (witness := self._target.witness) and self._analyses and not self._session.is_grouped:
            witnesses = Witnesses(self._target, [witness])
            queries = self._query_items(words)
            task = asyncio.create_task(self._session.term_vectors([*witnesses.items, *queries]))
            task.add_done_callback(lambda _: task.cancelled() or task.exception())  # it may go unread
            self._ahead = witnesses, task

    async def read(self, hits: Sequence[Hit], words: str) -> list[Evidence]:
        if not self._analyses:
            return []
        key = (self._target, *self._analyses)
        return await self._session.together(key, Wanted(hits, words), self._read_all)

    async def _read_all(self, asks: list[Wanted], use_cache: bool = True) -> list[list[Evidence]]:
        hits = {_version(hit): hit for ask in asks for hit in ask.hits}
        witnesses = Witnesses(self._target, hits.values())
        vectors = {
            (field, version): self._cache.get(self._key(field, version)) if use_cache else None
            for field in self._analyses
            for version in hits
        }
        missing = [(field, hits[version]) for (field, version), vector in vectors.items() if vector is None]
        documents = await self._document_items(missing)
        queries = [item for ask in asks for item in self._query_items(ask.words)]

        if self._ahead and not missing and self._ahead[0].indices == witnesses.indices:
            witnesses, answers = self._ahead[0], await self._ahead[1]
        else:
            answers = await self._session.term_vectors([*witnesses.items, *queries, *filter(None, documents)])
        self._target.witness = None if missing else asks[0].hits[0]
        lasting = witnesses.agree(self._corpus.uuids, answers)
        if not lasting and len(missing) < len(vectors):
            return await self._read_all(asks, use_cache=False)
        self._check_shown(answers[len(witnesses.items) :])
        analysed = iter(answers[len(witnesses.items) :])
        fetched = iter(answers[len(witnesses.items) + len(queries) :])

        decoded = 0
        for (field, hit), item in zip(missing, documents, strict=True):
            answer = next(fetched) if item else None
            # A document that changed after the first pass is not the one that the caller was shown.
            if item and answer and (answer.error or "doc" in item or answer.version == hit.version):
                vectors[field, _version(hit)] = self._keep(field, hit, answer, lasting)
                decoded += len(answer.term_vectors.get(field, b""))
            if decoded > _BYTES_PER_TURN:
                decoded = 0
                await asyncio.sleep(0)
        return [
            [
                self._evidence(
                    field, [vectors[field, _version(hit)] for hit in ask.hits], next(analysed), lasting
                )
                for field in self._analyses
            ]
            for ask in asks
        ]

    def _key(self, field: str, version: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
        origin = self._target.profile.text_from.get(field)
        return self._vocabularies[field].serial, self._target.audience, origin, *version

    async def _document_items(self, missing: list[tuple[str, Hit]]) -> list[items.Item | None]:
        target, text_from = self._target, self._target.profile.text_from
        copied = [(hit, text_from[field]) for field, hit in missing if field in text_from]
        texts = iter(await texts_of(self._session, target, copied))
        found: list[items.Item | None] = []
        for field, hit in missing:
            if field in text_from:
                text = next(texts)
                found.append(None if text is None else self._artificial(field, text))
            else:
                found.append(items.stored(target.address(hit.index), hit, [field], positions=self._positions))
        return found

    def _query_items(self, words: str) -> list[items.Item]:
        return [self._artificial(field, words) | {"field_statistics": True} for field in self._analyses]

    def _check_shown(self, answers: Sequence[TermVectors]) -> None:
        """A field whose totals have vanished has been hidden from the caller since their fields were listed."""
        for field, answer in zip(self._analyses, answers, strict=False):
            query = items.vector_in(answer, field)
            if query.field_statistics.doc_count > 0:
                self._corpus.filled.add(field)
            elif query.terms and field in self._corpus.filled:
                raise Outdated

    def _artificial(self, field: str, text: str | list[str]) -> items.Item:
        route = self._corpus.routes(self._target, field)[0]
        return items.artificial(route, self._target.fields[field], text, positions=self._positions)

    def _vector(self, field: str, answer: TermVectors) -> Vector:
        terms = self._analyses[field].words(items.vector_in(answer, field).terms)
        return self._vocabularies[field].vector(terms, map(_term_freq, terms.values()))

    def _keep(self, field: str, hit: Hit, answer: TermVectors, lasting: bool) -> Vector:
        vector = self._vector(field, answer)
        if lasting and hit.seq_no >= 0:
            size = _BYTES_PER_VECTOR + len(hit.id) + vector.ids.nbytes + vector.counts.nbytes
            self._cache.put(self._key(field, _version(hit)), vector, size)
        return vector

    def _evidence(
        self, field: str, vectors: list[Vector | None], query: TermVectors, lasting: bool
    ) -> Evidence:
        vocabulary = self._vocabularies[field]
        documents = [vocabulary.vector({}, ()) if vector is None else vector for vector in vectors]
        whole = lasting and all(vector is not None for vector in vectors)
        return Evidence(
            field, vocabulary, documents, self._vector(field, query), self._analyses[field].stemmed, whole
        )


def _version(hit: Hit) -> tuple[Hashable, ...]:
    return hit.index, hit.id, hit.routing, hit.seq_no, hit.primary_term
