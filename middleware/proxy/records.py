"""What a decision leaves behind: response headers, metrics and a line in the log."""

import logging
from collections.abc import Sequence
from typing import Any

from middleware.decision import Decision
from middleware.job import Job
from middleware.proxy import metrics
from middleware.proxy.policy import Visit
from middleware.settings import Settings

log = logging.getLogger("bordex")


def headers(decisions: Sequence[Decision], visit: Visit) -> list[tuple[str, str]]:
    """For an `_msearch`, each header has a value for each item, and `-` where there is none."""
    found = [("Bordex-Status", ", ".join(decision.status for decision in decisions))]
    if any(decision.reason for decision in decisions):
        found.append(("Bordex-Reason", ", ".join(decision.reason or "-" for decision in decisions)))
    if any(decision.method for decision in decisions):
        found.append(("Bordex-Arm", ", ".join(decision.method or "-" for decision in decisions)))
    stages = [f"{stage};dur={seconds * 1000:.2f}" for stage, seconds in visit.watch.items()]
    if scored_by := decisions[0].scored_by:
        stages.append(f"scored;desc={scored_by}")
    return [*found, ("Server-Timing", ", ".join(stages))]


def answered(decisions: Sequence[Decision], visit: Visit, settings: Settings) -> None:
    for place, decision in enumerate(decisions):
        metrics.child(metrics.SEARCHES, *_labels(decision)).inc()
        if decision.scored_by:
            metrics.child(metrics.SCORED, decision.scored_by).inc()
        if log.isEnabledFor(logging.DEBUG):
            log.debug("search", extra={"fields": _fields(decision, visit.jobs.get(place), settings)})
    for stage, seconds in visit.watch.items():
        metrics.child(metrics.STAGES, stage).observe(seconds)


def shadowed(decision: Decision, job: Job, newcomers: int | None, settings: Settings) -> None:
    metrics.child(metrics.SHADOW, *_labels(decision)).inc()
    if newcomers is not None:
        metrics.NEWCOMERS.observe(newcomers)
    log.info("shadow", extra={"fields": _fields(decision, job, settings) | {"top10_new": newcomers}})


def _labels(decision: Decision) -> tuple[str, str, str]:
    return decision.status, decision.reason or "", decision.method or ""


def _fields(decision: Decision, job: Job | None, settings: Settings) -> dict[str, Any]:
    fields: dict[str, Any] = {"status": decision.status, "reason": decision.reason, "method": decision.method}
    if job:
        fields |= {
            "index": job.search.target,
            "ms": {stage: round(s * 1000, 2) for stage, s in job.watch.items()},
        }
        fields |= {
            name.lower(): value for name, value in job.session.caller.headers if name.lower() == "traceparent"
        }
        if settings.log_queries:
            boosts = decision.rewrite.boosts if decision.rewrite else ()
            fields |= {"query": job.plan.words, "terms": [term for _, term, _ in boosts]}
    return fields
