"""Finding a method's settings by coordinate search, and measuring the gain by cross-validation."""

import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bordex.evaluation import statistics
from bordex.evaluation.metrics import Floats
from middleware.settings import Method

Setting = dict[str, float]
Measure = Callable[[Setting], Awaitable[Floats]]
"""Runs a setting, and returns the metric for each query."""

MIN_QUERIES = 10


@dataclass(frozen=True)
class Tuning:
    start: Setting
    best: Setting
    """Chosen on all queries."""
    by_fold: list[Setting]
    at_start: Floats
    held_out: Floats
    """Each query's score under the setting that the other folds chose."""
    sweeps: dict[str, dict[float, float]]
    """For each axis, the mean score at each value, with the others as at the start."""
    tried: int

    @property
    def gain(self) -> float | None:
        return statistics.gain(self.held_out, self.at_start)

    @property
    def p(self) -> float:
        return statistics.paired_t(self.held_out, self.at_start)

    @property
    def wins(self) -> bool:
        return bool(self.held_out.mean() > self.at_start.mean()) and self.p < statistics.SIGNIFICANT


def axes_for(method: Method) -> dict[str, list[float]]:
    """The values to try for each setting that this method uses, its own among them."""
    axes: dict[str, Sequence[float]] = {"documents": (5, 10, 15, 20, 30, 50), "terms": (10, 20, 30, 50, 75)}
    if method.weighting == "mixture":
        axes["expansion_weight"] = (0.2, 0.35, 0.53, 0.7, 0.85)
    else:
        axes["beta"] = (0.05, 0.1, 0.2, 0.4, 0.7, 1.0)
    if method.weighting == "mixture" and method.query_weight:
        axes["query_weight"] = (0, 0.6, 1.25, 2.5)
    if method.feedback_weights == "softmax":
        axes["temperature"] = (0.05, 0.12, 0.24, 0.6)
    return {axis: sorted({*values, getattr(method, axis)}) for axis, values in axes.items()}


async def tune(measure: Measure, start: Setting, axes: Mapping[str, Sequence[float]], folds: int) -> Tuning:
    """Each setting runs once, on all queries. A fold's search sees only the other folds' scores."""
    seen: dict[tuple[float, ...], Floats] = {}

    async def scores(setting: Setting) -> Floats:
        if (key := tuple(setting[axis] for axis in axes)) not in seen:
            seen[key] = await measure(setting)
        return seen[key]

    async def search(training: NDArray[np.bool_]) -> Setting:
        best = start
        for axis, values in axes.items():
            rivals = [best, *(best | {axis: value} for value in values)]  # a tie keeps the incumbent
            best = rivals[np.argmax([(await scores(rival))[training].mean() for rival in rivals])]
        return best

    at_start = await scores(start)
    sweeps = {
        axis: {value: float((await scores(start | {axis: value})).mean()) for value in values}
        for axis, values in axes.items()
    }
    fold_of = np.array(random.Random(0).sample(range(len(at_start)), len(at_start))) % folds
    by_fold, held_out = [], np.zeros(len(at_start))
    for fold in np.unique(fold_of):
        by_fold.append(await search(fold_of != fold))
        held_out[fold_of == fold] = (await scores(by_fold[-1]))[fold_of == fold]
    best = await search(fold_of >= 0)
    return Tuning(start, best, by_fold, at_start, held_out, sweeps, len(seen))
