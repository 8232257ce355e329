"""Expands chunks of queries: in groups, each distinct query once, and again after any fault."""

import asyncio
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from middleware.cluster import ClusterError, Session
from middleware.cluster.session import path_of
from middleware.decision import Decision
from middleware.dsl import Search, Skip, parse
from middleware.pipeline import Pipeline
from middleware.settings import UserError
from middleware.store.lru import ByteCache
from workers.batch.pacing import Backoff, Reserve, Throttle
from workers.batch.records import Found, Outcome, Record
from workers.batch.spec import Pace, Spec, enrolled_profile

# Chunks under way in a process: while the engine answers for one, Python works on another.
LANES = 3
MEMO_BYTES = 32 * 2**20
_BYTES_PER_MEMO = 350
# A cluster that is starting can refuse what it will accept a moment later.
_TRIES_WHEN_REFUSED = 4
_TRIES_FOR_A_BAD_QUERY = 3
_REFUSALS = ("unauthorized", "forbidden", "index_missing", "refused", "not_enrolled", "mixed_profiles")
_PASSING = (0, 401, 408, 429, 502, 503, 504)
_ANY_SEARCH = {"size": 1, "_source": False, "track_total_hits": False}
_NOT_FOR_RANKING = ("aggs", "aggregations", "highlight", "suggest", "explain", "profile", "from")


class _Fault(NamedTuple):
    reason: str
    detail: str | None = None

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason

    @classmethod
    def of(cls, decision: Decision) -> "_Fault":
        return cls(decision.reason or "", decision.detail)


class Expander:
    """`expand` raises `UserError` when the cluster refuses the batch, or outlasts its patience."""

    def __init__(
        self, pipeline: Pipeline, session: Session, spec: Spec, pace: Pace, reserve: Reserve | None = None
    ) -> None:
        self._pipeline, self._session, self._spec = pipeline, session, spec
        self._patience = pace.patience
        self._throttle = Throttle(pace, reserve)
        self._memo: ByteCache[bytes, Outcome] = ByteCache(MEMO_BYTES)
        self._under_way: dict[bytes, asyncio.Task[dict[bytes, Outcome]]] = {}

    async def expand(self, records: Sequence[Record]) -> list[Outcome]:
        known = {record.body: self._memo.get(record.body) for record in records if not record.error}
        unknown = [body for body, outcome in known.items() if outcome is None]
        tasks = {self._under_way[body] for body in unknown if body in self._under_way}
        if own := [body for body in unknown if body not in self._under_way]:
            task = asyncio.create_task(self._expand_all(own))
            self._under_way |= dict.fromkeys(own, task)
            tasks.add(task)
        for found in await asyncio.gather(*tasks):
            known |= found
        return [known.get(record.body) or Outcome("error", record.error) for record in records]

    async def _expand_all(self, bodies: list[bytes]) -> dict[bytes, Outcome]:
        outcomes: dict[bytes, Outcome] = {}
        waiting, backoff = deque(bodies), Backoff(self._patience)
        strikes: Counter[bytes] = Counter()
        refusals = 0
        while waiting:
            group = [waiting.popleft() for _ in range(min(self._throttle.group, len(waiting)))]
            await self._throttle.admit(len(group))
            answers = dict(zip(group, await asyncio.gather(*map(self._try, group)), strict=True))
            faults = {body: fault for body, fault in answers.items() if isinstance(fault, _Fault)}
            outcomes |= {body: outcome for body, outcome in answers.items() if isinstance(outcome, Outcome)}
            outcomes |= await self._bad_queries(faults, strikes)
            again = [body for body in faults if body not in outcomes]
            if len(again) < len(group):
                backoff, refusals = Backoff(self._patience), 0
            if not again:
                self._throttle.advance()
                continue
            waiting.extendleft(reversed(again))
            if all(strikes[body] for body in again):
                await asyncio.sleep(0.1)  # the cluster is well, so the others needn't wait
                continue
            fault = next(faults[body] for body in again if not strikes[body])
            refusals = refusals + 1 if fault.reason in _REFUSALS else 0
            if refusals == _TRIES_WHEN_REFUSED:
                raise UserError(f"the cluster refuses the batch ({fault})")
            self._throttle.retreat(backoff.pause_after(str(fault)))
        for body, outcome in outcomes.items():
            self._memo.put(body, outcome, _BYTES_PER_MEMO + len(body) + len(outcome.found))
            del self._under_way[body]
        return outcomes

    async def _try(self, body: bytes) -> Outcome | _Fault:
        try:
            search = Search(self._spec.index, {}, parse(body))
        except Skip as skip:
            return Outcome("error", f"the search body is not strict JSON ({skip.reason})")
        decision = await self._pipeline.decide(search, self._session)
        if decision.status == "fallback" or decision.reason in _REFUSALS:
            return _Fault.of(decision)
        found = Found()
        if decision.rewrite:
            found = Found(decision.rewrite.original_boost, *zip(*decision.rewrite.boosts, strict=True))
        try:
            if decision.reason == "no_usable_field":  # the query's own fields, unless the index has gone
                await enrolled_profile(self._pipeline.targets, self._session, self._spec.index)
            if self._spec.depth:
                found.ranking = await self._ranking(decision.search.body, self._spec.depth)
        except UserError as error:
            return _Fault("index_changed", str(error))
        except ClusterError as error:
            return _Fault.of(Decision.unexpanded(search, error))
        return Outcome(
            "expanded" if decision.rewrite else "skipped", decision.reason, msgspec.json.encode(found)
        )

    async def _ranking(self, body: Mapping[str, Any], depth: int) -> list[str]:
        kept = {key: value for key, value in body.items() if key not in _NOT_FOR_RANKING}
        answer = await self._session.call(
            "POST",
            path_of(self._spec.index, "_search"),
            {"filter_path": "timed_out,_shards,hits.hits._id"},
            kept | _ANY_SEARCH | {"size": depth},
        )
        shards = answer["_shards"]
        if answer.get("timed_out") or shards["successful"] < shards["total"]:
            causes = [failure.get("reason") for failure in shards.get("failures", ())]
            raise (
                ClusterError.of_error(causes[0], 500)
                if causes
                else ClusterError(503, "some shards did not answer")
            )
        return list(dict.fromkeys(hit["_id"] for hit in answer.get("hits", {}).get("hits", ())))

    async def _bad_queries(
        self, faults: Mapping[bytes, _Fault], strikes: Counter[bytes]
    ) -> dict[bytes, Outcome]:
        """A fault is the query's own if the query fails unexpanded too, while another search succeeds."""
        errors = {}
        suspects = [body for body, fault in faults.items() if fault.reason != "cluster_busy"]
        is_well = suspects and not await self._error_of({})
        for body, fault in faults.items():
            error = None
            if is_well and fault.reason != "cluster_busy":
                error = await self._error_of(parse(body))
            if fault.reason == "internal_error" or (error and error.status not in _PASSING):
                strikes[body] += 1
            else:
                del strikes[body]
            if strikes[body] >= _TRIES_FOR_A_BAD_QUERY or (error and error.status == 400):
                errors[body] = Outcome(
                    "error", f"the cluster refuses this search: {error}" if error else str(fault)
                )
        # The cluster may have failed between the two searches.
        return {} if errors and await self._error_of({}) else errors

    async def _error_of(self, body: Mapping[str, Any]) -> ClusterError | None:
        try:
            await self._ranking(body, self._spec.depth or 1)
        except ClusterError as error:
            return error
        return None
