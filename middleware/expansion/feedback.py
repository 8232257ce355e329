"""Which first-pass hits are feedback, and how much each counts."""

import numpy as np

from middleware.expansion.arrays import Floats, Ints, best_first
from middleware.settings import Method

USUAL_SPREAD = (
    0.1  # the standard deviation of a pool's cosines, at which `semantic_weight` holds as it stands
)
LEAST_SPREAD = 0.01  # below this, differences are noise and are not stretched further


def choose_feedback(
    scores: Floats, method: Method, similarities: Floats | None = None, embeddings: Floats | None = None
) -> tuple[Ints, Floats]:
    """The rows of the feedback documents, and their weights p, which sum to 1.

    `scores` are the text query's, best first. With a sentence model, `similarities` are the hits' cosines
    with the query, and `embeddings` their unit vectors.

        merit = (s / s_top − 1) / temperature + what the model adds
        p     = softmax(merit) over the best `documents`
    """
    scores = np.asarray(scores, dtype=np.float64)
    if not len(scores):
        return np.zeros(0, dtype=np.intp), scores
    top = scores.max()
    relative = np.maximum(scores, 0) / top if top > 0 else np.ones(len(scores))
    merit = (relative - 1) / method.temperature
    if similarities is not None:
        merit += _semantic_merit(np.asarray(similarities, dtype=np.float64), embeddings, method)
    rows = best_first(merit)[: method.documents]
    if method.feedback_weights == "softmax":
        weights = np.exp(merit[rows] - merit[rows[0]])
    elif method.feedback_weights == "score" and relative[rows].any():
        weights = relative[rows]
    else:
        weights = np.ones(len(rows))
    return rows, weights / weights.sum()


def _semantic_merit(cosines: Floats, embeddings: Floats | None, method: Method) -> Floats:
    """semantic_weight · cosine · √(0.1 / σ) − hub_penalty · the mean cosine with the pool.

    Cosines lie closer together for some queries and models than for others, which σ evens out in part.
    A document that is like all the others is like any query on the subject, so its cosine says less
    (Conneau et al., "Word translation without parallel data", 2018).
    """
    merit: Floats = (
        method.semantic_weight * cosines * np.sqrt(USUAL_SPREAD / max(cosines.std(), LEAST_SPREAD))
    )
    if embeddings is not None:
        merit -= method.hub_penalty * np.einsum("de,e->d", embeddings, embeddings.mean(axis=0))
    return merit
