import numpy as np

from middleware.expansion.arrays import TINY, Floats
from middleware.expansion.table import Table
from middleware.settings import Method


def score(table: Table, method: Method) -> Floats:
    """Information gain: what the term's presence tells about the class C, feedback or not, in bits.

        H(C) − P(t) · H(C | t) − P(¬t) · H(C | ¬t)

    That is symmetric, so a term that is rarer in the feedback documents than outside gets 0.

    Yang and Pedersen, "A comparative study on feature selection in text categorization", 1997.
    """
    n, rest = table.n, table.documents - table.n
    r, outside = table.r, table.outside
    # The same quantity as the mutual information of the 2 × 2 table, which takes one logarithm.
    cells = np.maximum([[r, n - r], [outside, rest - outside]], 0)
    expected = cells.sum(axis=0) * (np.array([n, rest]) / table.documents)[:, None, None]
    gain = (cells * np.log2((cells + TINY) / (expected + TINY))).sum(axis=(0, 1)) / table.documents
    return np.where(r * rest > outside * n, np.maximum(gain, 0), 0)
