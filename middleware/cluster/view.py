"""What a search asks of the cluster: its first pass, vectors and statistics."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
from middleware.cluster.witnesses import Witnesses
from middleware.dsl import Search, Skip, dump
from middleware.expansion import Floats, Ints, Table, shortlist
from middleware.settings import Method
from middleware.store.terms import Statistics


class FieldTable(NamedTuple):
    name: str
    terms: list[str]  # the table's columns
    table: Table
    stemmed: bool
    never_add: frozenset[str]
    statistics: int  # their serial number


@dataclass(slots=True)
class View:
    """One caller's view of one corpus, for the length of a search."""

    session: Session
    target: Target
    corpus: Corpus
    cache: VectorCache
    statistics_age: float
    _ahead: Reader | None = None

    def expect(self, fields: Sequence[str], words: str) -> None:
        """Told before the first pass of what `read` will be asked, so that both can be under way at once."""
        if self.corpus.is_surveyed(self.target, self.statistics_age):
            self._ahead = self._reader(fields)
            self._ahead.ask_ahead(words)

    def _reader(self, fields: Sequence[str]) -> Reader:
        return Reader(self.session, self.target, self.corpus, self.cache, fields)

    async def first_pass(self, search: Search) -> Sequence[Hit]:
        body = search.body | {"version": True, "seq_no_primary_term": True}
        params = search.params
        if "preference" not in params and "pit" not in body:
            # Replicas score a little differently, and a search and its count must get the same feedback.
            params = {**params, "preference": f"bordex{zlib.crc32(dump(body.get('query'))) % 1000}"}
        found = await self.session.search(Search(search.target, params, body))
        # An unassigned shard does not count as failed.
        if found.shards.successful < found.shards.total or found.timed_out:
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
            evidence = await (self._ahead or self._reader(fields)).read(hits, words)
        if not evidence:
            raise Skip("no_usable_field")
        return evidence

    async def tabulate(self, evidence: Evidence, weights: Floats, method: Method) -> FieldTable:
        listed = shortlist(evidence.documents, evidence.query, weights, method)
        known = await self.statistics(evidence, listed.ids)
        table = Table.of(listed, *known.of(listed.ids), known.totals.documents, known.totals.tokens)
        target, terms = self.target, evidence.vocabulary.spell(listed.ids)
        never_add = await self.corpus.terms_of(self.session, target, evidence.field, target.profile.never_add)
        return FieldTable(evidence.field, terms, table, evidence.stemmed, never_add, known.serial)

    async def statistics(self, evidence: Evidence, ids: Ints) -> Statistics:
        field, vocabulary = evidence.field, evidence.vocabulary
        if self.target.fields[field].nested and vocabulary.statistics:
            return vocabulary.statistics
        return await statistics_for(
            self.session, self.target, self.corpus, field, vocabulary, ids, self.statistics_age
        )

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
        return await self.confirm(hits)

    async def confirm(self, hits: Sequence[Hit]) -> bool:
        """Raises `Outdated` if the hits' indices have been recreated, and is False if that can't be told."""
        witnesses = Witnesses(self.target, hits)
        return witnesses.agree(self.corpus.uuids, await self.session.term_vectors(witnesses.items))

    async def warm(self, search: Search) -> int:
        fields = [field.name for field in self.target.fields.values() if not field.nested]
        try:
            hits = await self.first_pass(search)
        except Skip:  # deleted since they were listed
            return 0
        for evidence in await self.read(fields, hits, "") if fields else ():
            await self.statistics(evidence, np.concatenate([vector.ids for vector in evidence.documents]))
        return len(hits)
