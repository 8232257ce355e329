"""How one system's scores compare with another's on the same queries."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from bordex.evaluation.metrics import Floats

SIGNIFICANT = 0.05
NOTICEABLE = 0.1
"""A query is helped or hurt if its average precision moves by more than this share."""


def gain(values: Floats, baseline: Floats) -> float | None:
    """The relative change of the mean; None from a mean of 0."""
    return float(values.mean() / baseline.mean() - 1) if baseline.any() else None


def helped(values: Floats, baseline: Floats) -> float:
    return float(np.mean(values > baseline * (1 + NOTICEABLE)))


def hurt(values: Floats, baseline: Floats) -> float:
    return float(np.mean(values < baseline * (1 - NOTICEABLE)))


def paired_t(values: Floats, baseline: Floats) -> float:
    """The two-sided p-value of Student's paired t-test; 1 where there is no evidence to weigh."""
    differences = values - baseline
    if len(differences) < 2 or np.allclose(differences, 0):
        return 1.0
    if np.allclose(differences, differences[0]):
        return 0.0
    return float(stats.ttest_rel(values, baseline).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down correction: the i-th smallest of m is multiplied by m − i + 1, kept in order."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in corrected]
