import numpy as np

from middleware.expansion.arrays import Floats
from middleware.expansion.table import Table
from middleware.settings import Method


def score(table: Table, method: Method) -> Floats:
    """The Bose-Einstein model of divergence from randomness.

        tf_R · log2((1 + λ) / λ) + log2(1 + λ)

    tf_R counts the term in the feedback documents, and λ = ttf / N.

    Amati, "Probability models for information retrieval based on divergence from randomness", 2003.
    """
    mean = np.maximum(table.ttf, 1) / table.documents
    in_feedback = table.n * table.mean(table.tf)
    return np.where(in_feedback > 0, in_feedback * np.log2(1 + 1 / mean) + np.log2(1 + mean), 0)
