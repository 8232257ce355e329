"""From scored candidates to the boosts of a rewrite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from middleware.expansion.explanation import Explanation, explain
from middleware.expansion.ranking import Candidates, rank
from middleware.expansion.scaling import Scale, weigh
from middleware.expansion.sentiment import related_words
from middleware.settings import Method

# The engine reads a boost as a 32-bit float, and multiplies it further.
MIN_BOOST, MAX_BOOST = 1e-30, 1e30


class Boost(NamedTuple):
    field: str
    term: str
    weight: float


@dataclass(frozen=True)
class Expansion:
    """A document's new score is `original_boost` · its old one + Σ weight · the term's BM25.

    `explain()` says how each term fared. It holds on to the candidate tables, so cache only the boosts.
    """

    original_boost: float
    boosts: tuple[Boost, ...]
    explain: Callable[[], Explanation] = field(compare=False, repr=False)


def expand(fields: Sequence[Candidates], method: Method, scale: Scale) -> Expansion:
    """Fuse each field's scores, filter the winners, and weigh the `method.terms` best, heaviest first."""
    rankings = [rank(source, method) for source in fields if source.boost > 0]
    original, weights = weigh(rankings, method, scale) if rankings else (1.0, [])
    boosts = [
        Boost(ranking.source.field, term, _rounded(weight))
        for ranking, values in zip(rankings, weights, strict=True)
        for term, weight in zip(ranking.terms, values.tolist(), strict=True)
        if MIN_BOOST < weight < MAX_BOOST
    ]
    boosts.sort(key=lambda boost: -boost.weight)
    if method.sentiment and boosts:
        boosts = _with_sentiment(boosts, fields, method.terms)
    original = _rounded(original) if boosts else 1.0
    return Expansion(original, tuple(boosts), partial(explain, rankings, boosts, method))


def _with_sentiment(boosts: list[Boost], fields: Sequence[Candidates], places: int) -> list[Boost]:
    """Related sentiment words take up to a third of the places, the last, at the lightest term's weight."""
    taken = {boost[:2] for boost in boosts}
    related = [
        Boost(source.field, word, boosts[-1].weight)
        for source in fields
        if source.language != "other" and source.boost > 0
        for word in related_words(source.query, source.stemmed)
        if word not in source.never_add and (source.field, word) not in taken
    ][: places // 3]
    return boosts[: places - len(related)] + related


def _rounded(weight: float) -> float:
    return float(f"{weight:.4g}")
