from math import log2

import numpy as np
import pytest
from pytest import approx

from bordex.evaluation import statistics
from bordex.evaluation.charts import ticks
from bordex.evaluation.metrics import CURVE, score


def test_metrics_worked_by_hand():
    # Of four relevant documents, three are found, at ranks 1, 3 and 12.
    ranking = ["a", "x", "b", *(f"y{n}" for n in range(8)), "c"]
    scores = score({"none": {"a": 1}, "q": {"a": 1, "b": 3, "c": 1, "d": 1.5}}, {"q": ranking, "none": []})
    ideal = 3 + 1.5 / log2(3) + 1 / 2 + 1 / log2(5)
    expected = {
        "MAP": (1 + 2 / 3 + 3 / 12) / 4,
        "nDCG@10": (1 + 3 / 2) / ideal,
        **{"P@10": 2 / 10, "P@25": 3 / 25, "P@50": 3 / 50},
        **{"R@10": 2 / 4, "R@25": 3 / 4, "R@50": 3 / 4},
        **{"F@10": 4 / 14, "F@25": 6 / 29, "F@50": 6 / 54},
        **dict(zip(CURVE, [1, 1, 1, 2 / 3, 2 / 3, 2 / 3, 1 / 4, 1 / 4, 0, 0, 0], strict=True)),
    }
    assert {name: values[1] for name, values in scores.items()} == approx(expected)
    assert not any(values[0] for values in scores.values())


def test_a_run_that_finds_nothing_scores_zero():
    assert not any(values.any() for values in score({"q": {"a": 1}}, {"q": []}).values())


def test_paired_t_worked_by_hand():
    # Differences 1, 2, 3 give t = 2√3, and with two degrees of freedom p = 1 − t / √(2 + t²).
    baseline = np.array([5.0, 1.0, 3.0])
    assert statistics.paired_t(baseline + np.array([1, 2, 3]), baseline) == approx(1 - (12 / 14) ** 0.5)
    assert statistics.paired_t(baseline, baseline) == 1
    assert statistics.paired_t(baseline[:1] + 1, baseline[:1]) == 1


def test_holm_keeps_the_order_and_stops_at_one():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == approx([0.09, 0.04, 0.09, 0.9])
    assert statistics.holm([0.6, 0.7]) == [1, 1]
    assert statistics.holm([]) == []


def test_helped_hurt_and_gain():
    before, after = np.array([0.5, 0.5, 0.5, 0, 0]), np.array([0.6, 0.47, 0.4, 0.33, 0])
    assert (statistics.helped(after, before), statistics.hurt(after, before)) == (0.4, 0.2)
    assert statistics.gain(after, before) == approx(0.2)
    assert statistics.gain(after, 0 * before) is None


@pytest.mark.parametrize("values", [[0, 1], [0.3, 0.3], [-0.21, 0.48], [0, 0], [5, 50]])
def test_an_axis_spans_its_values(values):
    marks = ticks(values)
    assert marks[0] <= min(values) <= max(values) <= marks[-1]
    assert 2 <= len(marks) <= 8
