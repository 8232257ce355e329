"""Finished rewrites. One is used again only if its first pass, indices and statistics are unchanged."""

import hashlib
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import msgspec

from middleware.cluster import Hit
from middleware.cluster.view import View
from middleware.decision import Decision, Rewrite
from middleware.dsl import Search, dump
from middleware.job import Job
from middleware.settings import Method
from middleware.store.lru import ByteCache

_BYTES_PER_REWRITE, _BYTES_PER_BOOST = 1000, 120


class _Entry(NamedTuple):
    rewrite: Rewrite
    hits: bytes
    statistics: dict[str, int]


Rewrites = ByteCache[Hashable, _Entry]


class Memo:
    """What the cache has for one job."""

    def __init__(self, cache: Rewrites, job: Job, view: View, first_pass: Search, method: Method) -> None:
        self._cache, self._job, self._view = cache, job, view
        self._asked = dump((first_pass.target, first_pass.params, first_pass.body))
        self._key = view.target.key, self._asked, job.plan.plain_boost, tuple(job.plan.fields.items()), method
        self._hits = b""
        self._entry = cache.get(self._key) if job.use_cache else None
        self.guess = job.plan.rewrite(*self._entry.rewrite) if self._entry else None

    @property
    def computation(self) -> Hashable:
        """After `confirm`: equal for the jobs that must come to the same rewrite."""
        return self._key, self._hits

    async def confirm(self, hits: Sequence[Hit]) -> Decision | None:
        self._hits = hashlib.blake2b(msgspec.msgpack.encode(hits), digest_size=16).digest()
        entry = self._entry
        if (
            entry
            and self.guess
            and entry.hits == self._hits
            and await self._view.still_holds(entry.statistics, hits)
        ):
            self._job.watch.lap("vectors")
            return Decision(
                "expanded", None, self.guess, self._job.method_name, entry.rewrite, scored_by="cache"
            )
        return None

    def keep(self, rewrite: Rewrite, statistics: dict[str, int] | None) -> None:
        if self._job.use_cache and statistics:
            size = _BYTES_PER_REWRITE + _BYTES_PER_BOOST * len(rewrite.boosts) + len(self._asked)
            self._cache.put(self._key, _Entry(rewrite, self._hits, statistics), size)
