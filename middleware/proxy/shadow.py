"""Shadow mode: after the caller has the original's answer, find out what expansion would have changed."""

import asyncio
from dataclasses import replace

from middleware.cluster import ClusterError, Session
from middleware.cluster.session import path_of
from middleware.dsl import Search
from middleware.job import Job
from middleware.pipeline import MAX_SECONDS
from middleware.proxy import records
from middleware.proxy.policy import Policy

DEPTH = 10
# What doesn't change which hits come first.
_UNNEEDED = (
    "aggs",
    "aggregations",
    "highlight",
    "suggest",
    "fields",
    "docvalue_fields",
    "script_fields",
    "stored_fields",
)
_KEPT_PARAMETERS = ("routing", "preference", "search_type", "sort", "q", "df", "default_operator", "analyzer")


class Shadow:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._tasks: set[asyncio.Task[None]] = set()

    def follow(self, jobs: list[Job]) -> None:
        jobs = [replace(job, on_guess=None) for job in jobs if not job.plan.later_page]
        if jobs and len(self._tasks) < self._policy.pipeline.settings.max_expansions:
            task = asyncio.create_task(self._compare(jobs))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _compare(self, jobs: list[Job]) -> None:
        for job, decision in zip(jobs, await self._policy.expand(jobs, None), strict=True):
            newcomers = None
            if decision.status == "expanded" and not job.search.counting:
                try:
                    async with asyncio.timeout(MAX_SECONDS):
                        before, after = (
                            await _top(job.session, job.search),
                            await _top(job.session, decision.search),
                        )
                    newcomers = len(set(after) - set(before))
                except (ClusterError, TimeoutError):
                    decision = decision.unexpanded(job.search, "cluster_error", decision.method)
            records.shadowed(decision, job, newcomers, self._policy.pipeline.settings)


async def _top(session: Session, search: Search) -> list[tuple[str, str]]:
    body = {key: value for key, value in search.body.items() if key not in _UNNEEDED}
    body |= {"size": DEPTH, "_source": False, "track_total_hits": False}
    params = {name: value for name, value in search.params.items() if name in _KEPT_PARAMETERS}
    answer = await session.call("POST", path_of(search.target, "_search"), params, body)
    return [(hit["_index"], hit["_id"]) for hit in answer["hits"]["hits"]]
