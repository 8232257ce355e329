"""The Prometheus metrics. Every label's values come from a fixed list, never from a request."""

import os
from functools import cache
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

REQUESTS = Counter("bordex_requests", "Requests answered.", ["route", "code"])
SEARCHES = Counter("bordex_searches", "Decisions on searches.", ["status", "reason", "method"])
SCORED = Counter("bordex_scored", "Where expansions were scored: workers, proxy or cache.", ["by"])
STAGES = Histogram("bordex_stage_seconds", "Time in each stage of a search.", ["stage"], buckets=_SECONDS)
SHADOW = Counter(
    "bordex_shadow_searches", "What shadow mode would have decided.", ["status", "reason", "method"]
)
NEWCOMERS = Histogram(
    "bordex_shadow_top10_new", "Documents that expansion would bring into the top 10.", buckets=range(10)
)
LOOKUPS = Counter("bordex_cache_lookups", "Cache look-ups.", ["cache", "result"])
CACHE_BYTES = Gauge("bordex_cache_bytes", "The caches' size.", ["cache"], multiprocess_mode="livesum")
UNDER_WAY = Gauge("bordex_expansions_under_way", "Requests being expanded.", multiprocess_mode="livesum")
CONNECTIONS = Gauge("bordex_connections", "Open client connections.", multiprocess_mode="livesum")
BREAKERS = Gauge(
    "bordex_breaker_open", "1 while open in any process.", ["breaker"], multiprocess_mode="livemax"
)
QUEUES = Gauge("bordex_queue_tasks", "Tasks that wait for a worker.", ["queue"], multiprocess_mode="livemax")
RELOADS = Counter("bordex_reloads", "Reloads of the settings, by each process.", ["result"])


@cache
def child(metric: Counter | Histogram, *labels: str) -> Any:
    """`labels()` takes a lock and checks its arguments; this is quicker."""
    return metric.labels(*labels)


def exposition() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
