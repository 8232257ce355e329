"""The tables and sentences that the terminal and the HTML report share."""

from typing import Any, NamedTuple

from bordex.evaluation import statistics
from bordex.evaluation.experiment import Row, Table
from bordex.evaluation.metrics import AT_CUTOFFS, CURVE, HEADLINE
from bordex.evaluation.sweep import Sweep, describe
from bordex.formats import Query
from middleware import dsl


class Grid(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def percent(gain: float | None) -> str:
    return "n/a" if gain is None else f"{gain:+.1%}"


def p_value(p: float) -> str:
    return "<.001" if p < 0.001 else f"{p:.3f}"


def label(query: Query) -> str:
    return query.text or dsl.dump((query.body or {}).get("query")).decode()


def caption(about: dict[str, object]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in about.items())


def grids(table: Table) -> list[Grid]:
    baseline, *others = table.rows
    main = [
        [baseline.name, *(cell for metric in HEADLINE for cell in (f"{baseline.mean(metric):.3f}", "", ""))]
    ]
    main[0] += ["", ""]
    main += [[row.name, *_against_baseline(row), f"{row.helped:.0%}", f"{row.hurt:.0%}"] for row in others]
    cutoffs = [[row.name, *(f"{row.mean(metric):.3f}" for metric in AT_CUTOFFS)] for row in table.rows]
    costs = [[row.name, f"{row.share('expanded'):.0%}", *_latency(row)] for row in table.rows]
    return [
        Grid("Relevance", ["method", "MAP", "gain", "p", "nDCG@10", "gain", "p", "helped", "hurt"], main),
        Grid("Precision, recall and F", ["method", *AT_CUTOFFS], cutoffs),
        Grid("Coverage and latency", ["method", "expanded", "p50 ms", "p95 ms", "timed"], costs),
    ]


def _against_baseline(row: Row) -> list[str]:
    return [
        cell for m in HEADLINE for cell in (f"{row.mean(m):.3f}", percent(row.gain[m]), p_value(row.p[m]))
    ]


def _latency(row: Row) -> list[str]:
    times = row.latency_ms
    return (
        [f"{times['p50']:.1f}", f"{times['p95']:.1f}", f"{times['searches']:.0f}"] if times else ["", "", "0"]
    )


LEGEND = (
    "p: two-sided paired t-test against off, with Holm's correction for the number of methods. "
    "Helped, hurt: average precision moves by over 10%. "
    "Latency: decision and search, one query at a time, with warm caches."
)


def summary(table: Table) -> dict[str, Any]:
    """Everything measured, as JSON."""
    methods = {
        row.name: {
            "metrics": {metric: row.mean(metric) for metric in HEADLINE + AT_CUTOFFS},
            "curve": [row.mean(point) for point in CURVE],
            "gain": row.gain,
            "p": row.p,
            "helped": row.helped,
            "hurt": row.hurt,
            "expanded": row.share("expanded"),
            "latency_ms": row.latency_ms,
            "queries": {
                id: {"status": answer.status, "reason": answer.reason}
                | {metric: float(row.scores[metric][place]) for metric in HEADLINE + AT_CUTOFFS}
                | {
                    "terms": [
                        dict(zip(("field", "term", "weight"), term, strict=True)) for term in answer.terms
                    ]
                }
                for place, (id, answer) in enumerate(row.run.items())
            },
        }
        for row in table.rows
    }
    return {"queries": len(table.judged.queries), "methods": methods, "notes": table.judged.notes}


def sweep_grids(sweep: Sweep) -> list[Grid]:
    tuning = sweep.tuning
    runs = {
        "off": sweep.baseline,
        "current settings": tuning.at_start,
        "tuned, cross-validated": tuning.held_out,
    }
    gains = [
        [name, f"{run.mean():.3f}", percent(statistics.gain(run, sweep.baseline))]
        for name, run in runs.items()
    ]
    gains[0][2] = ""
    settings = {"current": tuning.start, "all queries": tuning.best}
    settings |= {f"without fold {fold}": setting for fold, setting in enumerate(tuning.by_fold, 1)}
    chosen = [[name, *(f"{value:g}" for value in setting.values())] for name, setting in settings.items()]
    return [
        Grid("Result", [sweep.method, sweep.metric, "gain over off"], gains),
        Grid("Settings chosen", ["", *tuning.start], chosen),
    ]


def verdict(sweep: Sweep) -> str:
    tuning = sweep.tuning
    test = f"p {p_value(tuning.p)}, {tuning.tried} settings tried"
    evidence = f"{percent(tuning.gain)} {sweep.metric} on held-out queries ({test})"
    if tuning.wins:
        return f"Tuning helps: {evidence}. The profile has {describe(tuning.best)}."
    kept = "current settings are" if sweep.profile.tuning.model_fields_set else "default is"
    return f"The {kept} as good on these queries: tuning gives {evidence}. No setting is changed."


def sweep_summary(sweep: Sweep) -> dict[str, Any]:
    tuning = sweep.tuning
    return {
        "method": sweep.method,
        "metric": sweep.metric,
        "queries": len(sweep.baseline),
        "off": float(sweep.baseline.mean()),
        "current": float(tuning.at_start.mean()),
        "cross_validated": float(tuning.held_out.mean()),
        **{key: getattr(tuning, key) for key in ("gain", "p", "wins", "start", "best", "by_fold", "sweeps")},
        "notes": sweep.notes,
    }
