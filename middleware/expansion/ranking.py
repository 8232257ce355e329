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

SPARE = 15  # winners beyond the places: the weights make the last cut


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
    """The leading candidates of a field, best first, then the rest of the query's terms.

    Every array has one column for each.
    """

    source: Candidates
    columns: Ints  # in the table
    terms: list[str]
    scores: Floats
    votes: Floats
    verdicts: Ints
    similarities: Floats
    passed: Bools  # the filters
    elected: Bools  # among the first `method.terms` + `SPARE` that passed


def rank(source: Candidates, method: Method) -> Ranking:
    """Rank the candidates, and filter down the ranking until `method.terms` have passed."""
    scores = np.array([source.scores[name] for name in method.scores])
    order, votes = _elect(scores * _eligible(source.table, method), method)
    own = source.table.query_terms if method.reweight_query and method.query_weight else 0
    for leaders in (order[: method.terms + SPARE], order):
        trailing = np.ones(len(source.terms), dtype=np.bool_)
        trailing[leaders] = False
        columns = np.concatenate((leaders, trailing[:own].nonzero()[0]))
        terms = [source.terms[column] for column in columns.tolist()]
        verdicts, similarities, passed = _screen(source, columns, terms, method)
        winners = passed[: len(leaders)].nonzero()[0][: method.terms + SPARE]
        if len(winners) >= method.terms or len(leaders) == len(order):
            break
    elected = np.zeros(len(columns), dtype=np.bool_)
    elected[winners] = True
    return Ranking(
        source, columns, terms, scores[:, columns], votes[:, columns], verdicts, similarities, passed, elected
    )


def _eligible(table: Table, method: Method) -> Bools:
    eligible = (table.df <= method.max_document_share * table.documents) & (table.r > 0)
    if not method.reweight_query:
        eligible[: table.query_terms] = False
    return eligible


def _elect(scores: Floats, method: Method) -> tuple[Ints, Floats]:
    """The columns that win points, best first, and each ballot's points for every column."""
    ballots = best_first(scores)[:, : max(method.ballot, method.terms)]
    places = np.full(scores.shape, UNLISTED)
    places[np.arange(len(scores))[:, None], ballots] = np.arange(ballots.shape[1])
    places[scores <= 0] = UNLISTED
    listed = (places.min(axis=0) != UNLISTED).nonzero()[0]
    votes = np.zeros(scores.shape)
    votes[:, listed] = FUSIONS[method.fusion](places[:, listed])
    points = votes.sum(axis=0)
    return best_first(points)[: np.count_nonzero(points)], votes


def _screen(
    source: Candidates, columns: Ints, terms: list[str], method: Method
) -> tuple[Ints, Floats, Bools]:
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
