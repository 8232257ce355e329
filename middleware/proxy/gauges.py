"""Copies the state of the caches, breakers and queues into the metrics, once a second."""

import asyncio
from collections.abc import Sequence, Sized
from operator import methodcaller

from middleware.proxy import metrics
from middleware.proxy.policy import Policy
from middleware.store.shared import SharedStore


async def keep_gauges(
    policy: Policy, connections: Sized, shared: SharedStore | None, queues: Sequence[str]
) -> None:
    library = policy.pipeline.library
    while True:
        for name, cache in (("vectors", library.vectors), ("rewrites", policy.pipeline.rewrites)):
            metrics.CACHE_BYTES.labels(name).set(cache.size)
            metrics.LOOKUPS.labels(name, "hit").inc(cache.hits)
            metrics.LOOKUPS.labels(name, "miss").inc(cache.misses)
            cache.hits = cache.misses = 0
        metrics.CACHE_BYTES.labels("terms").set(library.vocabulary_size)
        metrics.UNDER_WAY.set(policy.under_way)
        metrics.CONNECTIONS.set(len(connections))
        for breaker in policy.breakers:
            metrics.BREAKERS.labels(breaker.name).set(breaker.is_open)
        if shared:
            for queue in queues:
                metrics.QUEUES.labels(queue).set(await shared.attempt(methodcaller("llen", queue)) or 0)
        await asyncio.sleep(1)
