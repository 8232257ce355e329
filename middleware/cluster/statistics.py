"""Exact index-wide term statistics. The engine gives them per shard, so each shard is asked and they are summed."""

import time

import numpy as np
from numpy.typing import NDArray

from middleware.cluster import items
from middleware.cluster.corpus import Corpus
from middleware.cluster.replies import Term
from middleware.cluster.session import Session
from middleware.cluster.targets import Target
from middleware.expansion import Ints
from middleware.store.terms import Statistics, Totals, Vocabulary

# Statistics go before their age is up when the field has grown or shrunk by this share.
MAX_DRIFT = 0.02
# Writes that cancel out in the totals are caught by this.
MAX_SECONDS_UNCHANGED = 3600
_ABSENT = Term()


def is_fresh(statistics: Statistics | None, max_age: float) -> bool:
    return statistics is not None and time.monotonic() - statistics.checked < max_age


async def statistics_for(
    session: Session,
    target: Target,
    corpus: Corpus,
    field: str,
    vocabulary: Vocabulary,
    ids: Ints,
    max_age: float,
) -> Statistics:
    """Statistics that cover `ids`. Known ones are kept for as long as the field's totals stand still."""
    known = vocabulary.statistics
    if known and is_fresh(known, max_age) and not len(known.unknown(ids)):
        return known

    async def fetch(wanted: Ints) -> tuple[Totals, NDArray[np.int64]]:
        return await _fetch(session, target, corpus, field, vocabulary.spell(wanted))

    async def cover(asks: list[Ints]) -> list[Statistics]:
        wanted = np.unique(np.concatenate(asks))
        known = vocabulary.statistics
        missing = known.unknown(wanted) if known else wanted
        totals, counts = await fetch(missing)
        if known is None or _is_outdated(known, totals, max_age):
            if known:
                corpus.doubt()
                await corpus.survey(session, target, max_age)
                missing = wanted
                totals, counts = await fetch(wanted)
            known = vocabulary.statistics
            if known is None or _is_outdated(
                known, totals, max_age
            ):  # unless another search just renewed them
                known = vocabulary.statistics = Statistics(totals)
        if totals == known.totals:
            known.checked = time.monotonic()
        known.put(missing, counts)
        return [known] * len(asks)

    return await session.together((target, vocabulary.serial), ids, cover)


def _is_outdated(known: Statistics, totals: Totals, max_age: float) -> bool:
    if totals == known.totals:
        return time.monotonic() - known.made > MAX_SECONDS_UNCHANGED
    return (
        not is_fresh(known, max_age)
        or abs(totals.tokens - known.totals.tokens) > MAX_DRIFT * known.totals.tokens
    )


async def _fetch(
    session: Session, target: Target, corpus: Corpus, field: str, terms: list[str]
) -> tuple[Totals, NDArray[np.int64]]:
    # The keyword analyzer leaves the terms as they are. With no term, the engine would leave out the totals.
    options = {"per_field_analyzer": {field: "keyword"}, "term_statistics": True, "field_statistics": True}
    asked = [
        items.artificial(route, target.fields[field], terms or ["-"], **options)
        for route in corpus.routes(target, field)
    ]
    sums, counts = np.zeros(3, np.int64), np.zeros((2, len(terms)), np.int64)
    # Always the same replicas: each counts its own deleted documents.
    for answer in await session.term_vectors(asked, preference="bordex"):
        shard = items.vector_in(answer, field)
        if shard.field_statistics.doc_count <= 0:
            continue
        totals = shard.field_statistics
        sums += (totals.doc_count, max(totals.sum_ttf, totals.sum_doc_freq), totals.sum_doc_freq)
        found = [shard.terms.get(term, _ABSENT) for term in terms]
        counts += np.array([[term.doc_freq for term in found], [term.ttf for term in found]], np.int64).clip(
            0
        )
    return Totals(*sums.tolist()), counts
