"""The fields' parts in the rewrite, and boosts on the scale of the caller's query."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from middleware.expansion.arrays import TINY, Floats, best_first
from middleware.expansion.ranking import Ranking
from middleware.expansion.table import Table
from middleware.expansion.weighting import WEIGHTINGS
from middleware.settings import Method


class Scale(NamedTuple):
    """What the text query's scores are like, so that the added terms can be put on the same scale."""

    observed: Floats  # its scores of the feedback documents
    gain: float = 1.0  # the engine's BM25 over Lucene's: 2.2 where it keeps the factor k1 + 1
    plain_boost: float | None = None  # its boost if it is one plain match on one field, whose scale is known


def weigh(rankings: Sequence[Ranking], method: Method, scale: Scale) -> tuple[float, list[Floats]]:
    """The original's boost and, for each ranking, its terms', with 0 for those that get no place.

    The feedback documents score on average what they did before.
    """
    tables = [ranking.source.table for ranking in rankings]
    plain = [_plain_score(table) for table in tables]
    boosts = [WEIGHTINGS[method.weighting](ranking, method) for ranking in rankings]
    shares = _shares([ranking.source.boost for ranking in rankings], plain)
    boosts = _heaviest([share * boost for share, boost in zip(shares, boosts, strict=True)], method)

    # What the terms and the original score in a mean feedback document, in units of plain BM25.
    added = sum(
        float((table.mean_bm25[ranking.columns] * boost).sum())
        for table, ranking, boost in zip(tables, rankings, boosts, strict=True)
    )
    if not added:
        return 1.0, [boost * 0 for boost in boosts]
    # A fuzzy or prefix query may have none of its terms in the documents.
    before = sum(share * score for share, score in zip(shares, plain, strict=True)) or added
    unit = scale.plain_boost
    if unit is None:
        observed = sum(
            share * float((table.weights * scale.observed).sum())
            for share, table in zip(shares, tables, strict=True)
        )
        unit = observed / (scale.gain * before)
    original = before / (before + added)
    unit = unit if math.isfinite(unit) else 0
    return original, [boost * (original * unit) for boost in boosts]


def _plain_score(table: Table) -> float:
    """What a plain `match` on this field scores in a mean feedback document."""
    return float((table.mean_bm25[: table.query_terms] * table.query_counts).sum())


def _shares(boosts: Sequence[float], plain: Sequence[float]) -> list[float]:
    """Each field's part in the added weight, by how well the query matches it.

    The caller's boost stays whole in the original and counts little here: a title^3 says where the query's
    own words matter, but most of the evidence about other words is in the longer field.
    """
    claims = [boost**0.25 * (score if any(plain) else 1) for boost, score in zip(boosts, plain, strict=True)]
    return [claim / (sum(claims) + TINY) for claim in claims]


def _heaviest(boosts: list[Floats], method: Method) -> list[Floats]:
    """Zero all but the `method.terms` heaviest of all fields. In a mixture they inherit the rest's weight."""
    joined = np.concatenate(boosts)
    whole = joined.sum()
    joined[best_first(joined)[method.terms :]] = 0
    if method.weighting == "mixture":
        joined *= whole / (joined.sum() + TINY)
    ends = accumulate(map(len, boosts))
    return [joined[end - len(boost) : end] for boost, end in zip(boosts, ends, strict=True)]
