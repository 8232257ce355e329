"""An experiment: systems and judged queries in, a table out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from bordex.evaluation import statistics
from bordex.evaluation.metrics import HEADLINE, Scores, score
from bordex.evaluation.runs import Progress, Run, System, latencies, quietly, run
from bordex.evaluation.target import Target
from bordex.formats.judged import Judged, Notes
from middleware.settings import UserError


@dataclass(frozen=True)
class Row:
    name: str
    run: Run
    scores: Scores
    latency_ms: dict[str, float]
    """`p50`, `p95` and the number of `searches`; empty if none was timed."""
    gain: dict[str, float | None] = field(default_factory=dict)
    p: dict[str, float] = field(default_factory=dict)
    """Against the baseline, corrected for the number of systems compared with it."""
    helped: float = 0
    hurt: float = 0

    def mean(self, metric: str) -> float:
        return float(self.scores[metric].mean())

    def share(self, status: str) -> float:
        return sum(answer.status == status for answer in self.run.values()) / len(self.run)


@dataclass(frozen=True)
class Table:
    judged: Judged
    """The queries that were scored, with notes on all others."""
    rows: list[Row]
    """The baseline first."""
    faulty: bool
    """A search failed or fell back, so the figures aren't those of a healthy system."""


async def experiment(
    systems: Mapping[str, System],
    target: Target,
    judged: Judged,
    timed: int = 0,
    progress: Progress = quietly,
) -> Table:
    """Run each system on audited judgments and compare it with the first. `timed` queries are also timed."""
    runs = {
        name: await run(system, target, judged.queries, progress(name, len(judged.queries)))
        for name, system in systems.items()
    }
    answers = [(id, answer) for one in runs.values() for id, answer in one.items()]
    failed = {id for id, answer in answers if answer.status == "failed"}
    kept = {id: query for id, query in judged.queries.items() if id not in failed}
    if not kept:
        raise UserError(
            f"no query was answered by every method: {next(a.reason for _, a in answers if a.reason)}"
        )
    scored = Judged(kept, {id: judged.qrels[id] for id in kept}, judged.notes | run_notes(runs))

    sample = list(kept.values())[:: max(1, len(kept) // timed)][:timed] if timed else []
    step = progress("latency", len(sample) * len(systems)) if sample else quietly("", 0)
    times = {name: await latencies(system, target, sample, step) for name, system in systems.items()}
    rows = _compare({name: {id: one[id] for id in kept} for name, one in runs.items()}, scored, times)
    return Table(scored, rows, any(answer.status in ("failed", "fallback") for _, answer in answers))


def run_notes(runs: Mapping[str, Run]) -> Notes:
    notes: Notes = defaultdict(list)
    for name, answers in runs.items():
        for id, answer in answers.items():
            if answer.status == "failed":
                notes[f"Searches that failed under {name}, left out for every method"].append(
                    f"{id} ({answer.reason})"
                )
            elif answer.status == "fallback":
                notes[f"Queries on which {name} fell back ({answer.reason}), scored unexpanded"].append(id)
            elif answer.status == "skipped":
                notes[f"Queries that {name} skipped ({answer.reason}), scored unexpanded"].append(id)
            if answer.status != "failed" and not answer.ranking:
                notes[f"Queries that found nothing under {name}, scored 0"].append(id)
    return dict(notes)


def _compare(runs: Mapping[str, Run], judged: Judged, times: Mapping[str, list[float]]) -> list[Row]:
    scores = {
        name: score(judged.qrels, {id: a.ranking for id, a in one.items()}) for name, one in runs.items()
    }
    first, *others = runs
    base = scores[first]
    p_values = {
        metric: statistics.holm([statistics.paired_t(scores[name][metric], base[metric]) for name in others])
        for metric in HEADLINE
    }
    return [Row(first, runs[first], base, _percentiles(times[first]))] + [
        Row(
            name,
            runs[name],
            scores[name],
            _percentiles(times[name]),
            gain={metric: statistics.gain(scores[name][metric], base[metric]) for metric in HEADLINE},
            p={metric: p_values[metric][place] for metric in HEADLINE},
            helped=statistics.helped(scores[name]["MAP"], base["MAP"]),
            hurt=statistics.hurt(scores[name]["MAP"], base["MAP"]),
        )
        for place, name in enumerate(others)
    ]


def _percentiles(times: list[float]) -> dict[str, float]:
    if not times:
        return {}
    return {"p50": float(np.median(times)), "p95": float(np.percentile(times, 95)), "searches": len(times)}
