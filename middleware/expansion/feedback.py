"""Which first-pass hits are feedback, and how much each counts."""

import numpy as np

from middleware.expansion.arrays import Floats, Ints, best_first
from middleware.settings import Method


def choose_feedback(
    scores: Floats, method: Method, similarities: Floats | None = None
) -> tuple[Ints, Floats]:
    """The rows of the feedback documents, and their weights p, which sum to 1.

    `scores` are the text query's, best first, and `similarities` the hits' cosines with the query.

        merit = (s / s_top − 1) / temperature + semantic_weight · cosine
        p     = softmax(merit) over the best `documents`
    """
    scores = np.asarray(scores, dtype=np.float64)
    if not len(scores):
        return np.zeros(0, dtype=np.intp), scores
    top = scores.max()
    relative = np.maximum(scores, 0) / top if top > 0 else np.ones(len(scores))
    merit = (relative - 1) / method.temperature
    if similarities is not None:
        merit += method.semantic_weight * np.asarray(similarities, dtype=np.float64)
    rows = best_first(merit)[: method.documents]
    if method.feedback_weights == "softmax":
        weights = np.exp(merit[rows] - merit[rows[0]])
    elif method.feedback_weights == "score" and relative[rows].any():
        weights = relative[rows]
    else:
        weights = np.ones(len(rows))
    return rows, weights / weights.sum()
