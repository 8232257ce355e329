"""The terms worth asking the cluster about, chosen from the feedback documents alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from middleware.expansion.arrays import Floats, Ints, best_first
from middleware.settings import Method

STOP_WORDS = frozenset((files(__package__) / "data" / "stopwords.txt").read_text(encoding="utf-8").split())


class Vector(NamedTuple):
    """A document's or the query's candidate terms in one field, in the engine's order.

    `ids` number a vocabulary in any way: no result depends on their values. `length` counts all tokens.
    """

    ids: Ints
    counts: Ints
    length: int


@dataclass(frozen=True)
class Shortlist:
    """One field's candidates: the query's terms, then the others, the most used first.

    That order breaks every later tie.
    """

    ids: Ints
    counts: Ints  # documents × candidates
    lengths: Ints
    weights: Floats
    query_counts: Ints
    query_length: int
    refocus: float  # the method's, which needs the statistics


def is_candidate(term: str) -> bool:
    """Not a stop word, with two letters or more, and not a shingle."""
    if term.lower() in STOP_WORDS:
        return False
    if term.isalpha():
        return len(term) > 1
    return sum(map(str.isalpha, term)) > 1 and not any(map(str.isspace, term))


def shortlist(documents: Sequence[Vector], query: Vector, weights: Floats, method: Method) -> Shortlist:
    """The query's terms and the `method.candidates` others with the highest Σ p · tf / length."""
    vectors = [query, *documents]
    ids = np.concatenate([vector.ids for vector in vectors], dtype=np.intp, casting="unsafe")
    counts = np.concatenate([vector.counts for vector in vectors], dtype=np.int32, casting="unsafe")
    sizes = [len(vector.ids) for vector in vectors]
    lengths = np.array([document.length for document in documents], dtype=np.int64)
    weights = np.asarray(weights, dtype=np.float64)
    own = sizes[0]

    first = _first_places(ids)
    per_token = np.concatenate(([0], weights / np.maximum(lengths, 1)))
    use = np.bincount(first, per_token.repeat(sizes) * counts).astype(np.float64, copy=False)
    chosen = np.concatenate((np.arange(own), own + _top(use[own:], method.candidates)))

    # Terms that were not chosen land in a spare last column.
    column = np.full(len(ids), len(chosen))
    column[chosen] = np.arange(len(chosen))
    matrix = np.zeros((len(vectors), len(chosen) + 1), dtype=np.int32)
    matrix.ravel()[np.arange(0, matrix.size, len(chosen) + 1).repeat(sizes) + column[first]] = counts
    return Shortlist(
        ids[chosen], matrix[1:, :-1], lengths, weights, counts[:own], query.length, method.refocus
    )


def _first_places(ids: Ints) -> Ints:
    """Where each id first occurs: a name for the term that is free of the vocabulary's numbering."""
    # Only the cells of these ids are touched, so the vocabulary's size costs nothing, and nothing is sorted.
    first = np.empty(ids.max(initial=0) + 1, dtype=np.int32)
    first[ids] = len(ids)
    np.minimum.at(first, ids, np.arange(len(ids), dtype=np.int32))
    return first[ids].astype(np.intp)


def _top(values: Floats, count: int) -> Ints:
    """The places of the highest positive values, best first."""
    places = (values > 0).nonzero()[0]
    if len(places) > count:
        positive = values[places]
        places = places[positive >= np.partition(positive, -count)[-count]]
    return places[best_first(values[places])[:count]]
