"""Each query's metrics, by ir-measures on trec_eval's code."""

from collections.abc import Mapping, Sequence

import ir_measures
import numpy as np
from ir_measures import AP, IPrec, P, R, nDCG
from numpy.typing import NDArray

from bordex.formats.judged import Qrels

Floats = NDArray[np.float64]
Scores = dict[str, Floats]
"""For each metric, one value for each query, in the order of the qrels."""

CUTOFFS = (10, 25, 50)
RECALLS = tuple(level / 10 for level in range(11))
HEADLINE = ("MAP", "nDCG@10")
AT_CUTOFFS = tuple(f"{name}@{cutoff}" for name in "PRF" for cutoff in CUTOFFS)
CURVE = tuple(f"IPrec@{recall}" for recall in RECALLS)

_MEASURES = {
    AP: "MAP",
    nDCG @ 10: "nDCG@10",
    **{P @ cutoff: f"P@{cutoff}" for cutoff in CUTOFFS},
    **{R @ cutoff: f"R@{cutoff}" for cutoff in CUTOFFS},
    **{IPrec @ recall: name for recall, name in zip(RECALLS, CURVE, strict=True)},
}


def score(qrels: Qrels, rankings: Mapping[str, Sequence[str]]) -> Scores:
    """Every document in `qrels` is relevant, and its grade is its gain. An empty ranking scores 0."""
    # trec_eval takes whole grades, and nDCG doesn't change with their scale. It also sorts by score and then by
    # id, so it is given ranks: the order to measure is the engine's. Numbers stand in for ids, as it is C.
    whole, ranked = {}, {}
    for place, (query, grades) in enumerate(qrels.items()):
        numbers = {document: f"r{number}" for number, document in enumerate(grades)}
        whole[str(place)] = {
            numbers[document]: max(1, round(100 * grade)) for document, grade in grades.items()
        }
        if ranking := rankings[query]:
            ranked[str(place)] = {
                numbers.get(doc) or str(rank): -float(rank) for rank, doc in enumerate(ranking)
            }
    scores = {name: np.zeros(len(qrels)) for name in _MEASURES.values()}
    for metric in ir_measures.pytrec_eval.iter_calc(list(_MEASURES), whole, ranked):
        scores[_MEASURES[metric.measure]][int(metric.query_id)] = metric.value
    for cutoff in CUTOFFS:
        precision, recall = scores[f"P@{cutoff}"], scores[f"R@{cutoff}"]
        scores[f"F@{cutoff}"] = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return scores
