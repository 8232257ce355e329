import numpy as np

from middleware.expansion.arrays import TINY, Floats
from middleware.expansion.table import Table
from middleware.settings import Method


def score(table: Table, method: Method) -> Floats:
    """How much the term keeps company with all the query's terms in the feedback documents.

        codegree(q, t) = log10(co(q, t) + 1) · log10(N / df) / log10(n)
        score(t)       = Π over q of (0.1 + codegree(q, t)), or the geometric mean

    With c documents holding both terms, co is Jaccard's c / (r_q + r_t − c), Dice's 2c / (r_q + r_t)
    or the cosine c / √(r_q · r_t). One document counts as n = 2.

    Xu and Croft, "Improving the effectiveness of information retrieval with local context analysis", 2000.
    """
    own = table.query_terms
    if not own:
        return np.zeros(len(table.df))
    both = np.einsum("dq,dt->qt", table.present[:, :own] * (table.n * table.weights)[:, None], table.present)
    r_query, r_term = table.r[:own, None], table.r
    if method.cooccurrence == "jaccard":
        either = r_query + r_term - both
    elif method.cooccurrence == "dice":
        either = (r_query + r_term) / 2
    else:
        either = np.sqrt(r_query * r_term)
    rarity = np.log10(table.documents / np.maximum(table.df, 1)) / np.log10(max(table.n, 2))
    logarithm = np.log(0.1 + np.log10(1 + both / (either + TINY)) * rarity).sum(axis=0)
    if method.cooccurrence_over_query == "mean":
        logarithm /= own
    else:
        # A product of hundreds of factors leaves a float's range. A common factor changes no rank or weight.
        top = logarithm.max()
        logarithm += np.clip(top, -300, 300) - top
    degree: Floats = np.exp(logarithm)
    return degree
