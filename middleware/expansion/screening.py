"""The WordNet filter: does a term's meaning bear out what the statistics suggest?"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from middleware.expansion.arrays import Floats, Ints
from middleware.expansion.wordnet import INCOMPARABLE, MEASURES, UNKNOWN, load_wordnet
from middleware.settings import Method


class Verdict(IntEnum):
    """Explanations give these names in lower case."""

    RELATED = 0
    UNRELATED = 1
    UNKNOWN = 2  # not in WordNet
    INCOMPARABLE = 3  # no sense under the same root as a query word's
    QUERY_TERM = 4
    QUERY_UNKNOWN = 5  # no query word is a noun or a verb in WordNet
    NOT_ENGLISH = 6
    OFF = 7


# For each setting of `wordnet`, whether a term with each verdict stays.
PASSES = {
    mode: np.array([verdict not in dropped for verdict in Verdict])
    for mode, dropped in {
        "off": (),
        "gentle": (Verdict.UNRELATED,),
        "strict": (Verdict.UNRELATED, Verdict.UNKNOWN, Verdict.INCOMPARABLE),
    }.items()
}


def unjudged(count: int, verdict: Verdict) -> tuple[Ints, Floats]:
    return np.full(count, int(verdict)), np.full(count, INCOMPARABLE)


def judge(terms: Sequence[str], query: Sequence[str], stemmed: bool, method: Method) -> tuple[Ints, Floats]:
    """Each term's verdict and its similarity to the query.

    That is the best over the query's words if the filter is gentle. If strict, it is the mean over those
    that the term can be compared with.
    """
    wordnet = load_wordnet()
    found = wordnet.look_up([*terms, *query], stemmed)
    entries, query_entries = found[: len(terms)], found[len(terms) :]
    query_entries = query_entries[query_entries > 0]
    if not len(query_entries):
        return unjudged(len(terms), Verdict.QUERY_UNKNOWN)
    if method.wordnet == "gentle":
        similarity = wordnet.similarity(entries, [query_entries], method.similarity)[0]
    else:
        each = wordnet.similarity(entries, list(query_entries[:, None]), method.similarity)
        compared = (each >= 0).sum(axis=0)
        similarity = np.where(
            compared, np.maximum(each, 0).sum(axis=0) / np.maximum(compared, 1), INCOMPARABLE
        )
    threshold = (
        MEASURES[method.similarity].threshold if method.min_similarity is None else method.min_similarity
    )
    verdicts = np.where(similarity < threshold, int(Verdict.UNRELATED), int(Verdict.RELATED))
    verdicts[similarity < 0] = int(Verdict.INCOMPARABLE)
    verdicts[entries == UNKNOWN] = int(Verdict.UNKNOWN)
    return verdicts, similarity
