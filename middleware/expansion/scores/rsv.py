import numpy as np

from middleware.expansion.arrays import Floats
from middleware.expansion.table import Table
from middleware.settings import Method


def score(table: Table, method: Method) -> Floats:
    """Robertson's selection value.

        max(0, w(t) · (r / n − (df − r) / (N − n)))

    w is the term's BM25 weight summed over the feedback documents. If N = n, the second share is 0.

    Robertson, "On term selection for query expansion", 1990.
    """
    lead = table.r / max(table.n, 1) - table.outside / max(table.documents - table.n, 1)
    return table.n * table.mean_bm25 * np.maximum(lead, 0)
