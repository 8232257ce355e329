import pytest

from bordex.evaluation.experiment import experiment
from bordex.evaluation.runs import expanding, quietly, unexpanded
from bordex.evaluation.study import Study
from bordex.evaluation.sweep import sweep
from bordex.formats.judgments import read_judged
from middleware.settings import UserError, load


@pytest.fixture
async def broken(engine, articles, sheet, rows, monkeypatch):
    """The real pipeline, with a fault in its last step."""
    monkeypatch.setattr("middleware.pipeline.expand", lambda *_: 1 / 0)
    settings = load(expand=[f"{articles}:text"], upstream=[engine])
    study = Study(settings, articles, read_judged(sheet(rows)), None, 100, "_id", 1)
    async with study.open(["bordex"]) as opened:
        yield study, *opened


async def test_a_fallback_is_named_and_marks_the_table(broken):
    _, pipeline, target, judged = broken
    table = await experiment({"off": unexpanded, "bordex": expanding(pipeline, "bordex")}, target, judged)
    [(kind, names)] = table.judged.notes.items()
    assert table.faulty
    assert "bordex fell back" in kind
    assert names == list(judged.queries)
    assert (table.rows[1].share("expanded"), table.rows[1].gain["MAP"]) == (0, 0)


async def test_a_fallback_stops_tuning(broken):
    study, pipeline, target, judged = broken
    with pytest.raises(UserError, match=r"query aircraft .*fallback"):
        await sweep(pipeline, target, judged, study.profile, "bordex", "MAP", 5, quietly)
