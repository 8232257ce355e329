import numpy as np

from middleware.expansion.arrays import TINY, Floats
from middleware.expansion.table import Table
from middleware.settings import Method


def score(table: Table, method: Method) -> Floats:
    """The term's part of the Kullback-Leibler divergence of the feedback documents from the index.

        max(0, P_R(t) · ln(P_R(t) / P_C(t)))

    P is the term's share of the tokens. With weighted documents, P_R = Σ p · tf / length.

    Carpineto et al., "An information-theoretic approach to automatic query expansion", 2001.
    """
    if method.feedback_weights == "equal":
        in_feedback = table.tf.sum(axis=0) / max(table.lengths.sum(), 1)
    else:
        in_feedback = table.mean(table.tf / np.maximum(table.lengths, 1)[:, None])
    in_index = table.ttf / table.tokens + TINY
    divergence: Floats = in_feedback * np.log(np.maximum(in_feedback / in_index, 1))
    return divergence
