import numpy as np

from bordex.evaluation.tuning import axes_for, tune
from middleware.expansion import METHODS

AXES = {"documents": [5, 15, 50], "terms": [10, 30, 75]}
START = {"documents": 15, "terms": 30}


def noise(setting, queries=60):
    return np.random.default_rng(list(setting.values())).uniform(0, 0.2, queries)


async def test_a_real_optimum_is_found_and_no_setting_runs_twice():
    asked = []

    async def measure(setting):
        asked.append(tuple(setting.values()))
        return noise(setting) + 0.2 * (setting["documents"] == 5) + 0.2 * (setting["terms"] == 75)

    tuning = await tune(measure, START, AXES, folds=5)
    assert tuning.wins
    assert [tuning.best, *tuning.by_fold] == [{"documents": 5, "terms": 75}] * 6
    assert len(asked) == len(set(asked)) == tuning.tried < 9


async def test_a_query_never_chooses_the_setting_that_scores_it():
    async def measure(setting):  # each rival is superb on one query and a little worse on all others
        scores = np.full(10, 0.5 if setting == {"terms": 10} else 0.49)
        scores[np.arange(10) == setting["terms"]] = 1
        return scores

    tuning = await tune(measure, {"terms": 10}, {"terms": range(11)}, folds=5)
    assert max(tuning.sweeps["terms"].values()) > 0.5
    assert list(tuning.held_out) == [0.49] * 10
    assert not tuning.wins


def test_each_method_sweeps_the_weight_that_it_uses():
    assert "beta" in axes_for(METHODS["borda"])
    axes = axes_for(METHODS["bordex"].model_copy(update={"terms": 33}))
    assert "expansion_weight" in axes
    assert axes["terms"] == [10, 20, 30, 33, 50, 75]
