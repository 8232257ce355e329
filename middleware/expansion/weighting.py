"""The boost that each of a field's winning terms deserves, against an original query of weight 1."""

import numpy as np

from middleware.expansion.arrays import TINY, Floats
from middleware.expansion.ranking import Ranking
from middleware.expansion.wordnet import MEASURES
from middleware.settings import Method

USUAL_LENGTH = 10  # of a query, in terms; the settings hold as they stand at this length
ROOT_LETTERS = 5  # words that start with so many equal letters are taken for forms of one word


def rocchio(ranking: Ranking, method: Method) -> Floats:
    """qtf / qtf_max + β · w / w_max, times qtf_max. w is the fused points, or the score if there is one."""
    strength = (ranking.votes if len(method.scores) > 1 else ranking.scores).sum(axis=0) * ranking.elected
    most = ranking.source.table.query_counts.max(initial=1)
    boosts: Floats = strength / (strength.max(initial=0) + TINY) * (method.beta * most)
    return boosts


def mixture(ranking: Ranking, method: Method) -> Floats:
    """|q| · (κ · importance + (1 + κ) · λ / (1 − λ) · w), where the importances and the w each sum to 1.

    κ is `query_weight` and λ `expansion_weight`. A long query has more words to tell apart and less need
    of new ones, so κ grows with |q| and the odds of λ fall.
    """
    table = ranking.source.table
    length = int(table.query_counts.sum()) or table.query_length or 1
    verbosity = (length / USUAL_LENGTH) ** method.length_power
    kappa = method.query_weight * verbosity
    odds = method.expansion_weight / (1 - method.expansion_weight) / verbosity
    strength = _strength(ranking, method)
    boosts: Floats = strength * (length * (1 + kappa) * odds / (strength.sum() + TINY))
    own = ranking.columns < table.query_terms
    boosts[own] += (length * kappa) * table.importance[ranking.columns[own]]
    return boosts * ranking.passed


def _strength(ranking: Ranking, method: Method) -> Floats:
    """A power of the mean scaled score, raised for terms close to a query word in meaning or in form."""
    table = ranking.source.table
    scores = ranking.scores * ranking.elected
    scaled = scores / (scores.max(axis=1, keepdims=True, initial=0) + TINY)
    strength: Floats = scaled.sum(axis=0) ** method.weight_power * ranking.elected
    new = ranking.columns >= table.query_terms
    closeness = ranking.similarities / MEASURES[method.similarity].usual - 1
    strength *= np.exp(method.wordnet_weight * closeness * (new & (ranking.similarities >= 0)))
    roots = {term[:ROOT_LETTERS] for term in ranking.source.query}
    variants = np.array([term[:ROOT_LETTERS] in roots for term in ranking.terms], dtype=np.bool_)
    strength[new & variants] *= method.variant_boost
    strength[table.outside[ranking.columns] < 1] *= method.exclusive_boost
    return strength


WEIGHTINGS = {"mixture": mixture, "rocchio": rocchio}
