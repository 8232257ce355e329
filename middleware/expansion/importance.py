"""Which of the query's terms say what it is about. BM25 only knows which are rare."""

from middleware.expansion.arrays import TINY, Floats, Ints


def importance(query_counts: Ints, r: Ints, df: Ints, ttf: Ints) -> Floats:
    """Each query term's share of the query. Terms that the index lacks get none.

        qtf · b · (b − 0.95)^0.35 / (r + 1)^0.4,   b = (ttf + 2) / (df + 2)

    b is burstiness: a word that names a topic is repeated in the documents that use it, and one such as
    "possible" is not (Church and Gale, "Poisson mixtures", 1995). The second factor tells words apart in
    short documents, where every b is near 1. A term in few of the feedback documents (r) is a part of the
    query that they would otherwise drown.
    """
    burstiness = (ttf + 2) / (df + 2)
    shares = query_counts * (df > 0) * burstiness * (burstiness - 0.95) ** 0.35 / (r + 1) ** 0.4
    normalised: Floats = shares / (shares.sum() + TINY)
    return normalised
