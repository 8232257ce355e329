"""One field's election: the scores' ballots, their fusion, and the filters on the winners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from middleware.expansion.arrays import Bools, Floats, Ints, best_first
from middleware.expansion.fusion import FUSIONS, UNLISTED
from middleware.expansion.language import is_english
from middleware.expansion.screening import PASSES, Verdict, judge, unjudged
from middleware.expansion.table import Table
from middleware.settings import Method

SPARE = 10  # candidates judged beyond the places, so that one round of the filter is mostly enough


@dataclass(frozen=True)
class Candidates:
    """One field's scored shortlist."""

    field: str
    boost: float  # the caller's, on this field
    terms: Sequence[str]  # the table's columns
    table: Table
    scores: Mapping[str, Floats]
    stemmed: bool  # by an English Porter or Snowball stemmer
    language: Literal["auto", "english", "other"] = "auto"
    never_add: frozenset[str] = frozenset()

    @property
    def query(self) -> Sequence[str]:
        return self.terms[: self.table.query_terms]


@dataclass(frozen=True)
class Ranking:
    """The leading candidates of a field, best first. Every array has one column for each."""

    source: Candidates
    columns: Ints  # in the table
    scores: Floats
    votes: Floats
    verdicts: Ints
    similarities: Floats
    passed: Bools


def rank(source: Candidates, method: Method) -> Ranking:
    """Rank the candidates, and filter down the ranking until `method.terms` have passed."""
    scores = np.array([source.scores[name] for name in method.scores])
    columns, votes = _elect(scores * _eligible(source.table, method), method)
    for count in (method.terms + SPARE, len(columns)):
        verdicts, similarities, passed = _screen(source, columns[:count], method)
        if count >= len(columns) or np.count_nonzero(passed) >= method.terms:
            break
    columns = columns[:count]
    return Ranking(source, columns, scores[:, columns], votes[:, :count], verdicts, similarities, passed)


def _eligible(table: Table, method: Method) -> Bools:
    eligible = (table.df <= method.max_document_share * table.documents) & (table.r > 0)
    if not method.reweight_query:
        eligible[: table.query_terms] = False
    return eligible


def _elect(scores: Floats, method: Method) -> tuple[Ints, Floats]:
    """The columns that win points, best first, and each ballot's points for them."""
    ballots = best_first(scores)[:, : max(method.ballot, method.terms)]
    places = np.full(scores.shape, UNLISTED)
    places[np.arange(len(scores))[:, None], ballots] = np.arange(ballots.shape[1])
    places[scores <= 0] = UNLISTED
    listed = (places.min(axis=0) != UNLISTED).nonzero()[0]
    votes = FUSIONS[method.fusion](places[:, listed])
    points = votes.sum(axis=0)
    order = best_first(points)[: np.count_nonzero(points)]
    return listed[order], votes[:, order]


def _screen(source: Candidates, columns: Ints, method: Method) -> tuple[Ints, Floats, Bools]:
    terms = [source.terms[column] for column in columns.tolist()]
    own = source.table.query_terms
    if method.wordnet == "off" or not terms:
        verdicts, similarities = unjudged(len(terms), Verdict.OFF)
    elif source.language == "english" or (
        source.language == "auto" and is_english(source.terms[own:], source.stemmed)
    ):
        verdicts, similarities = judge(terms, source.query, source.stemmed, method)
        verdicts[columns < own] = int(Verdict.QUERY_TERM)
    else:
        verdicts, similarities = unjudged(len(terms), Verdict.NOT_ENGLISH)
    passed = PASSES[method.wordnet][verdicts]
    if source.never_add:
        passed &= np.array([term not in source.never_add for term in terms], dtype=np.bool_)
    return verdicts, similarities, passed
