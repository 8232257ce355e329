"""Fields inside `nested` objects. An artificial document can't reach them, so everything comes from real ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import quote

import numpy as np

from middleware.cluster import items
from middleware.cluster.errors import ClusterError
from middleware.cluster.evidence import Evidence
from middleware.cluster.replies import FieldStatistics, FieldVector, Hit, Term
from middleware.cluster.session import Session, path_of
from middleware.cluster.targets import Target
from middleware.store.terms import Statistics, Totals, Vocabulary

_MAX_SUFFIX = 7
_UNSTEMMED = re.compile(r"[a-z]{3,}(ies|ity|ry|ly)")  # endings that Porter's stemmers don't leave


async def read_nested(
    session: Session, target: Target, fields: Sequence[str], hits: Sequence[Hit], words: str
) -> list[Evidence]:
    evidence = []
    for field in fields:
        vectors = await _vectors(session, target, field, hits)
        # The engine hands out no stored vector of a nested object, but makes a new one if told an analyzer.
        if not any(vector.terms for vector in vectors) and (
            analyzer := await _analyzer(session, target.address(hits[0].index), field)
        ):
            vectors = await _vectors(session, target, field, hits, per_field_analyzer={field: analyzer})
        if not any(map(_has_word_parts, vectors)):
            evidence.append(_evidence(field, vectors, words))
    return evidence


async def _vectors(
    session: Session, target: Target, field: str, hits: Sequence[Hit], **more: object
) -> list[FieldVector]:
    options = {"offsets": True, "term_statistics": True, "field_statistics": True, **more}
    answers = await session.term_vectors(
        [items.stored(target.address(h.index), h, [field], **options) for h in hits]
    )
    return [
        items.vector_in(answer, field) if answer.error or answer.version == hit.version else FieldVector()
        for hit, answer in zip(hits, answers, strict=True)
    ]


async def _analyzer(session: Session, index: str, field: str) -> str | None:
    """None for a caller who may not read the mapping."""
    try:
        answer = await session.call("GET", path_of(index, f"_mapping/field/{quote(field, safe='')}"))
    except ClusterError as error:
        if error.status != 403:
            raise
        return None
    entries = [own["mappings"].get(field, {}) for own in answer.values()]
    found = [mapping for entry in entries for mapping in entry.get("mapping", {}).values()]
    return str(found[0].get("analyzer", "default")) if found else None


def _evidence(field: str, vectors: list[FieldVector], words: str) -> Evidence:
    vocabulary = Vocabulary()
    documents = [vocabulary.vector(v.terms, (term.term_freq for term in v.terms.values())) for v in vectors]
    spoken = re.findall(r"\w+", words.lower())
    query = dict(sorted(Counter(filter(None, (_term_of(word, vocabulary) for word in spoken))).items()))
    vocabulary.statistics = _pooled(vectors, vocabulary)
    stemmed = not any(map(_UNSTEMMED.fullmatch, vocabulary.terms))
    return Evidence(field, vocabulary, documents, vocabulary.vector(query, query.values()), stemmed, False)


def _has_word_parts(vector: FieldVector) -> bool:
    """Shingles and n-grams overlap in the text; words, with a few synonyms, hardly do."""
    spans = sorted((t.start_offset, t.end_offset) for term in vector.terms.values() for t in term.tokens)
    return sum(after[0] < before[1] for before, after in pairwise(spans)) > 0.3 * len(spans)


def _term_of(word: str, vocabulary: Vocabulary) -> str | None:
    """The feedback's term for a query word: the word itself, or its longest likely stem (`pony`: `poni`)."""
    stems = (
        word[:end] + tail
        for end in range(len(word), max(2, len(word) - _MAX_SUFFIX), -1)
        for tail in ("", "i", "e")
    )
    return next((stem for stem in (word, *stems) if stem in vocabulary), None)


def _pooled(vectors: list[FieldVector], vocabulary: Vocabulary) -> Statistics:
    """Exact on one shard. On several, a term's rate in the shards where it was seen stands for all of them."""
    shards: dict[FieldStatistics, dict[str, Term]] = defaultdict(dict)
    for vector in vectors:
        if vector.terms:
            shards[vector.field_statistics] |= vector.terms
    documents = sum(shard.doc_count for shard in shards)
    counts, seen_in = np.zeros((2, len(vocabulary.terms))), np.zeros(len(vocabulary.terms))
    for shard, terms in shards.items():
        for name, term in terms.items():
            if (number := vocabulary[name]) >= 0:
                counts[:, number] += (term.doc_freq, term.ttf)
                seen_in[number] += shard.doc_count
    statistics = Statistics(
        Totals(documents, sum(s.sum_ttf for s in shards), sum(s.sum_doc_freq for s in shards))
    )
    ids = np.arange(len(vocabulary.terms), dtype=np.int32)
    statistics.put(ids, np.rint(counts * documents / seen_in.clip(1)).astype(np.int64))
    return statistics
