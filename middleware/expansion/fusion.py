"""From several rankings to one.

Each function takes `places`, ballots × candidates, where 0 is a ballot's first and `UNLISTED` marks those
it leaves out. Every candidate is on some ballot. It returns the points that each ballot gives each candidate.
"""

from collections.abc import Callable

import numpy as np

from middleware.expansion.arrays import Floats, Ints

UNLISTED = 1 << 30


def borda(places: Ints) -> Floats:
    """Of m candidates, the first gets m points, the second m − 1. Those left out share the rest equally.

    Aslam and Montague, "Models for metasearch", 2001.
    """
    unlisted = places == UNLISTED
    shared = (unlisted.sum(axis=1, keepdims=True) + 1) / 2
    points: Floats = np.where(unlisted, shared, places.shape[1] - places)
    return points


def condorcet(places: Ints) -> Floats:
    """A point for each rival that more ballots put below the candidate than above, and a half for a draw.

    Counting wins (Copeland's rule) settles cycles. A candidate also draws with itself, so all have points.
    The ballots decide together, and each is credited with an equal part.

    Montague and Aslam, "Condorcet fusion for improved retrieval", 2002.
    """
    margins = np.zeros((places.shape[1],) * 2, dtype=np.int8)
    for ballot in places:
        margins += ballot[:, None] < ballot
    wins = (np.sign(margins - margins.T) + 1).sum(axis=1) / 2
    return np.tile(wins / len(places), (len(places), 1))


def reciprocal_rank(places: Ints) -> Floats:
    """1 / (60 + rank), the first having rank 1.

    Cormack, Clarke and Büttcher, "Reciprocal rank fusion outperforms Condorcet and individual rank learning
    methods", 2009.
    """
    return np.where(places == UNLISTED, 0, 1 / (61 + places))


def intersection(places: Ints) -> Floats:
    """Borda's points, for the candidates that are on every ballot.

    Pérez-Agüera and Araujo, "Comparing and combining methods for automatic query expansion", 2008.
    """
    return np.where((places != UNLISTED).all(axis=0), borda(places), 0)


FUSIONS: dict[str, Callable[[Ints], Floats]] = {
    "borda": borda,
    "condorcet": condorcet,
    "reciprocal-rank": reciprocal_rank,
    "intersection": intersection,
}
