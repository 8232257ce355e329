"""The places that each field gets, and the boosts of the terms in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from middleware.expansion.arrays import TINY, Floats, Ints, best_first
from middleware.expansion.ranking import Ranking
from middleware.expansion.table import Table
from middleware.settings import Method


class Scale(NamedTuple):
    """What the text query's scores are like, so that the added terms can be put on the same scale."""

    observed: Floats  # its scores of the feedback documents
    gain: float = 1.0  # the engine's BM25 over Lucene's: 2.2 where it keeps the factor k1 + 1
    plain_boost: float | None = None  # its boost if it is one plain match on one field, whose scale is known


class Weights(NamedTuple):
    original: float
    places: list[Ints]  # for each field, the chosen places in its ranking
    boosts: list[Floats]


def weigh(rankings: Sequence[Ranking], method: Method, scale: Scale) -> Weights:
    """Choose and boost the terms, so that the feedback documents score on average what they did before."""
    tables = [ranking.source.table for ranking in rankings]
    plain = np.array([_plain_score(table) for table in tables])
    shares = np.array([ranking.source.boost for ranking in rankings]) * (plain if plain.any() else 1)
    shares = shares / (shares.sum() + TINY)
    places = _share_places(rankings, shares, method.terms)
    rule = _mixture if method.weighting == "mixture" else _rocchio
    boosts = [
        share * rule(ranking, chosen, method)
        for share, ranking, chosen in zip(shares, rankings, places, strict=True)
    ]

    # What the original and the terms score in a mean feedback document, in units of plain BM25.
    added = sum(
        float((ranking.source.table.mean_bm25[ranking.columns[chosen]] * boost).sum())
        for ranking, chosen, boost in zip(rankings, places, boosts, strict=True)
    )
    # A fuzzy or prefix query may have none of its terms in the documents.
    before = float((shares * plain).sum()) or added
    if not added:
        return Weights(1.0, [chosen[:0] for chosen in places], [boost[:0] for boost in boosts])
    unit = scale.plain_boost
    if unit is None:
        unit = float((tables[0].weights * scale.observed).sum()) / (scale.gain * before)
    original = before / (before + added)
    return Weights(original, places, [boost * (original * unit) for boost in boosts])


def _plain_score(table: Table) -> float:
    """What a plain `match` on this field scores in a mean feedback document."""
    return float((table.mean_bm25[: table.query_terms] * table.query_counts).sum())


def _share_places(rankings: Sequence[Ranking], shares: Floats, count: int) -> list[Ints]:
    """Give the fields places in proportion to their shares, by Sainte-Laguë's rule."""
    passed: list[Ints] = [ranking.passed.nonzero()[0][:count] for ranking in rankings]
    if len(passed) == 1:
        return passed
    claims = [share / (np.arange(len(places)) + 0.5) for share, places in zip(shares, passed, strict=True)]
    owners = np.arange(len(passed)).repeat([len(places) for places in passed])
    won = np.bincount(owners[best_first(np.concatenate(claims))[:count]], minlength=len(passed))
    return [places[:seats] for places, seats in zip(passed, won, strict=True)]


def _mixture(ranking: Ranking, places: Ints, method: Method) -> Floats:
    """Against an original of weight 1: λ / (1 − λ) · |q| · w, with w the mean scaled score, summing to 1."""
    scores = ranking.scores[:, places]
    strength = (scores / (scores.max(axis=1, keepdims=True, initial=0) + TINY)).sum(
        axis=0
    ) ** method.weight_power
    odds = method.expansion_weight / (1 - method.expansion_weight)
    boosts: Floats = strength * (odds * ranking.source.table.query_length / (strength.sum() + TINY))
    return boosts


def _rocchio(ranking: Ranking, places: Ints, method: Method) -> Floats:
    """qtf / qtf_max + β · w / w_max, times qtf_max. w is the fused points, or the score if there is one."""
    strength = (ranking.votes if len(method.scores) > 1 else ranking.scores)[:, places].sum(axis=0)
    most = ranking.source.table.query_counts.max(initial=1)
    boosts: Floats = strength / (strength.max(initial=0) + TINY) * (method.beta * most)
    return boosts
