"""What Bordex decided about one search, and why."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from middleware.cluster import ClusterError, Hit
from middleware.dsl import Search, Skip
from middleware.expansion import Boost, Expansion
from middleware.settings import MethodName

log = logging.getLogger("bordex")

Status = Literal["expanded", "skipped", "fallback", "shadow"]

# The codes that `middleware.dsl.REASONS` doesn't hold. A skip is by design; a fallback follows a fault.
SKIPS = {
    "disabled": "`enabled` is false.",
    "shadow": "Shadow mode is on.",
    "off": "The method is `off`.",
    "unknown_method": "`Bordex-Method` names no method.",
    "not_enrolled": "The search reaches an index that is not enrolled.",
    "mixed_profiles": "The search reaches indices whose profiles differ in more than their fields, or share none.",
    "remote_cluster": "The search names another cluster.",
    "no_usable_field": "The enrolled fields are unmapped, hidden from the caller, not text, or made of n-grams.",
    "too_many_shards": "The search reaches over 256 shards.",
    "too_large": "The body is over 4 MB, unpacked, or an `_msearch` has over 256 searches.",
    "not_json": "The body is CBOR, SMILE or YAML, or is packed with something other than gzip or deflate.",
    "signed": "The request has an AWS signature, which covers its body.",
    "no_hits": "The first pass found nothing.",
    "no_terms": "The feedback documents gave no term. `bordex check` says if a field has no vectors.",
    "index_missing": "The index does not exist.",
    "unauthorized": "The cluster did not accept the caller's credentials.",
    "refused": "The cluster refused the first pass, as it will the search.",
}
FALLBACKS = {
    "forbidden": "The caller lacks the `read` privilege that feedback needs.",
    "deadline": "The expansion took longer than `deadline_ms`.",
    "overloaded": "The proxy had `max_expansions` under way.",
    "cluster_busy": "The cluster answered 429.",
    "cluster_error": "A feedback request failed, or some of its shards did.",
    "breaker_open": "Feedback requests have been failing, and are paused for two seconds.",
    "index_changed": "The index was replaced twice during the expansion.",
    "rewrite_refused": "The cluster refused the rewrite, so the original was sent.",
    "first_page": "The search's first page went unexpanded, so this one does too.",
    "internal_error": "A fault in Bordex. The log has its trace.",
}
# Why a search that asked for `semantic` was expanded by the default method.
STAND_INS = {
    "not_embedded": "Some of the hits have no embedding yet, or Redis is down.",
    "embedding_late": "The query's embedding or the hits' text would have taken too much of `deadline_ms`.",
    "no_text": "`_source` has no text for the enrolled fields. Set `text_from`.",
    "no_model": "The proxy was started without `semantic` or `semantic_model` in its settings.",
}
REASONS = SKIPS | FALLBACKS | STAND_INS
_BY_STATUS = {
    400: "refused",
    401: "unauthorized",
    403: "forbidden",
    404: "index_missing",
    429: "cluster_busy",
}


class Feedback(NamedTuple):
    hit: Hit
    weight: float
    similarity: float | None = None  # its cosine with the query, under `semantic`


class Rewrite(NamedTuple):
    """The new score is `original_boost` times the old one, plus the boosted terms."""

    original_boost: float
    boosts: Sequence[Boost]


class Stopwatch(dict[str, float]):
    """Seconds by stage."""

    def __init__(self) -> None:
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self[stage] = self.get(stage, 0.0) + now - self._last
        self._last = now


@dataclass(frozen=True, slots=True)
class Decision:
    """`search` is what to send: the rewrite, or the original. A rewrite from a cache has no `expansion`."""

    status: Status
    reason: str | None
    search: Search
    method: MethodName | None = None
    rewrite: Rewrite | None = None
    expansion: Expansion | None = None
    feedback: Sequence[Feedback] = ()
    scored_by: Literal["proxy", "workers", "cache"] | None = None
    detail: str | None = field(default=None, compare=False)  # the cluster's own words, for this caller only

    @classmethod
    def unexpanded(
        cls, search: Search, cause: str | Exception, method: MethodName | None = None
    ) -> "Decision":
        reason = cause if isinstance(cause, str) else _reason_for(cause)
        detail = str(cause) if isinstance(cause, ClusterError) else None
        return cls("fallback" if reason in FALLBACKS else "skipped", reason, search, method, detail=detail)

    def explain(self) -> dict[str, Any]:
        feedback = [
            {"_index": item.hit.index, "_id": item.hit.id, "score": item.hit.score}
            | ({} if item.similarity is None else {"similarity": item.similarity})
            | {"weight": item.weight}
            for item in self.feedback
        ]
        return {
            "status": self.status,
            "reason": self.reason,
            **({"detail": self.detail} if self.detail else {}),
            "method": self.method,
            "feedback": feedback,
            **(self.expansion.explain() if self.expansion else {"terms": [], "dropped": []}),
            "original_boost": self.rewrite.original_boost if self.rewrite else 1.0,
            "dsl": self.search.body,
        }


def _reason_for(error: Exception) -> str:
    if isinstance(error, Skip):
        return error.reason
    if isinstance(error, ClusterError):
        return _BY_STATUS.get(error.status, "cluster_error")
    if isinstance(error, TimeoutError):
        return "deadline"
    log.error("expansion failed", exc_info=error)
    return "internal_error"
