"""A run: what one system returns for each query."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bordex.evaluation.target import Target
from bordex.formats import Query
from middleware.cluster import ClusterError
from middleware.dsl import Search
from middleware.pipeline import Pipeline
from middleware.settings import Method, MethodName, UserError

_AT_ONCE = 16


@dataclass(frozen=True)
class Rewrite:
    search: Search
    status: str = "expanded"
    reason: str | None = None
    terms: Sequence[tuple[str, str, float]] = ()
    """Each term's field, text and weight."""


System = Callable[[Target, Query], Awaitable[Rewrite]]
"""Whatever turns a query into the search to send: a method, the baseline or a peer."""

Progress = Callable[[str, int], Callable[[], None]]
"""Given a stage's name and length, returns what to call after each step."""


@dataclass(frozen=True)
class Answer:
    status: str
    """A decision's status, or `failed` if the cluster didn't answer the search."""
    reason: str | None = None
    terms: Sequence[tuple[str, str, float]] = ()
    ranking: list[str] = field(default_factory=list)


Run = dict[str, Answer]


def quietly(stage: str, steps: int) -> Callable[[], None]:
    return lambda: None


async def unexpanded(target: Target, query: Query) -> Rewrite:
    return Rewrite(target.search_for(query), "off")


def expanding(pipeline: Pipeline, method: MethodName, tuning: Method | None = None) -> System:
    async def system(target: Target, query: Query) -> Rewrite:
        decision = await pipeline.decide(
            target.search_for(query), target.session, method=method, tuning=tuning
        )
        terms = decision.expansion.boosts if decision.expansion else ()
        return Rewrite(decision.search, decision.status, decision.reason, terms)

    return system


async def run(system: System, target: Target, queries: Mapping[str, Query], step: Callable[[], None]) -> Run:
    async def answer(query: Query) -> Answer:
        try:
            rewrite = await system(target, query)
            return Answer(rewrite.status, rewrite.reason, rewrite.terms, await target.ranking(rewrite.search))
        except ClusterError as error:
            return Answer("failed", str(error))
        finally:
            step()

    listed, answers = list(queries.values()), []
    for start in range(0, len(listed), _AT_ONCE):  # in step, so that the session groups their sub-requests
        group = await asyncio.gather(*map(answer, listed[start : start + _AT_ONCE]))
        answers += group
        if start == 0 and all(one.status == "failed" for one in group):
            raise UserError(f"the first {len(group)} searches all failed: {group[0].reason}")
    return dict(zip(queries, answers, strict=True))


async def latencies(
    system: System, target: Target, queries: Sequence[Query], step: Callable[[], None]
) -> list[float]:
    """Milliseconds for the decision and the search as the application sends it, one query at a time."""
    times = []
    for query in queries:
        start = time.perf_counter()
        try:
            await target.send((await system(target, query)).search, request_cache="false")
            times.append(1000 * (time.perf_counter() - start))
        except ClusterError:
            pass  # a failure has no latency, and the count of timed searches shows it
        step()
    return times
