"""The HTML reports: one file each, with no script and nothing to fetch."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bordex.evaluation import views
from bordex.evaluation.charts import chart
from bordex.evaluation.experiment import Row, Table
from bordex.evaluation.metrics import CURVE, RECALLS
from bordex.evaluation.sweep import Sweep

_WORST = 10
_pages = Environment(
    loader=PackageLoader("bordex.evaluation"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def evaluation_page(table: Table, about: Mapping[str, object]) -> str:
    curves = {row.name: list(zip(RECALLS, map(row.mean, CURVE), strict=True)) for row in table.rows}
    return _pages.get_template("evaluation.html").render(
        title="Bordex evaluation",
        about=about,
        faulty=table.faulty,
        grids=views.grids(table),
        legend=views.LEGEND,
        notes=table.judged.notes,
        curve=chart(curves, "recall", "interpolated precision", 920, 380),
        methods=[_by_query(row, table) for row in table.rows[1:]],
    )


def _by_query(row: Row, table: Table) -> dict[str, Any]:
    before, after = table.rows[0].scores["MAP"], row.scores["MAP"]
    queries: list[dict[str, Any]] = [
        {"id": id, "text": views.label(query), "before": old, "after": new, "terms": row.run[id].terms}
        for (id, query), old, new in zip(table.judged.queries.items(), before, after, strict=True)
    ]
    queries.sort(key=lambda query: query["before"] - query["after"])
    gains = [(place, query["after"] - query["before"]) for place, query in enumerate(queries)]
    return {
        "name": row.name,
        "queries": queries,
        "chart": chart(
            {"": [*gains, (len(gains), 0)]}, "queries, by gain", "change in average precision", 920, 260
        ),
        "worst": [query for query in reversed(queries[-_WORST:]) if query["after"] < query["before"]],
    }


def tuning_page(sweep: Sweep, about: Mapping[str, object], profile: str) -> str:
    off = float(sweep.baseline.mean())
    plots = [
        chart(
            {"off": [(min(at), off), (max(at), off)], sweep.method: list(at.items())},
            axis,
            sweep.metric,
            450,
            270,
        )
        for axis, at in sweep.tuning.sweeps.items()
    ]
    return _pages.get_template("tuning.html").render(
        title="Bordex tuning",
        about=about,
        verdict=views.verdict(sweep),
        grids=views.sweep_grids(sweep),
        notes=sweep.notes,
        plots=plots,
        profile=profile,
    )
