"""The six steps from a search to its rewrite. The proxy, batches, explain and evaluation all come through here."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import msgspec
import numpy as np

from middleware.cluster import Cluster, ClusterError, Hit, Session
from middleware.cluster.errors import Outdated
from middleware.cluster.library import Library, View
from middleware.cluster.targets import Target, Targets
from middleware.decision import Decision, Feedback, Rewrite, Stopwatch
from middleware.dsl import Plan, Search, Skip, dump, plan
from middleware.expansion import (
    SCORES,
    Candidates,
    Expansion,
    Floats,
    Scale,
    Table,
    choose_feedback,
    expand,
    method_for,
    shortlist,
)
from middleware.semantic import Embeddings, Unready
from middleware.settings import Method, MethodName, Profile, Settings, UserError
from middleware.store.flights import Flights
from middleware.store.lru import ByteCache

# An expansion that has missed its deadline goes on this long, to fill the caches for the next search.
MAX_SECONDS = 60
_STAND_IN: MethodName = "bordex"  # for `semantic`, until its embeddings are there
_REWRITES_SHARE = 1 / 16
_BYTES_PER_REWRITE, _BYTES_PER_BOOST = 1000, 120


class Scorer(Protocol):
    async def score(self, tables: Sequence[Table], method: Method) -> Sequence[Mapping[str, Floats]] | None:
        """Each table's scores by name, or None to have them computed in this process."""


class Embedder(Protocol):
    capacity: int  # the bytes of `cache_mb` that it takes

    def expect(self, view: View, words: str) -> None:
        """Told of the query before the first pass, so that both can be under way at once."""

    async def embeddings(self, view: View, words: str, hits: Sequence[Hit]) -> Embeddings:
        """What `semantic` chooses the feedback by. Raises `Unready`."""


@dataclass(slots=True)
class Job:
    """One search on its way through the steps."""

    search: Search
    session: Session
    plan: Plan
    profile: Profile
    is_settled: bool  # False while only the cluster can say which profile applies
    method: MethodName | None = None
    tuning: Method | None = None
    use_cache: bool = True
    # Told of a cached rewrite before the first pass confirms it, so that both can be under way at once.
    on_guess: Callable[[Search], None] | None = None
    watch: Stopwatch = field(default_factory=Stopwatch)


class _Outcome(NamedTuple):
    expansion: Expansion
    feedback: list[Feedback]
    scored_by: Literal["proxy", "workers"]
    statistics: dict[str, int] | None  # what it was made from, or None if it may not be cached


class _Cached(NamedTuple):
    rewrite: Rewrite
    hits: bytes
    statistics: dict[str, int]


class Pipeline:
    def __init__(
        self,
        settings: Settings,
        cluster: Cluster,
        scorer: Scorer | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        self.cluster = cluster
        self.flights: Flights[_Outcome] = Flights()
        self.rewrites: ByteCache[Hashable, _Cached] = ByteCache(
            int(settings.cache_mb * 2**20 * _REWRITES_SHARE)
        )
        taken = self.rewrites.capacity + (embedder.capacity if embedder else 0)
        self.library = Library(settings.cache_mb * 2**20 - taken)
        self._scorer, self._embedder = scorer, embedder
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        self.targets = Targets(settings)
        self.cluster.nodes = settings.upstream

    async def decide(
        self, search: Search, session: Session, method: MethodName | None = None, tuning: Method | None = None
    ) -> Decision:
        """A decision with its whole explanation. A fault is a `fallback`; only a `UserError` is raised."""
        try:
            job = self.find_text_query(search, session)
        except Exception as error:
            return Decision.unexpanded(search, error, method)
        return await self.run(replace(job, method=method, tuning=tuning, use_cache=False))

    def find_text_query(self, search: Search, session: Session) -> Job:
        """Step 1, without I/O. Raises `Skip`."""
        profiles, named = self.targets.likely_profiles(search)
        reason = "not_enrolled"
        for profile in profiles:
            try:
                return Job(search, session, self._plan(search, profile), profile, named)
            except Skip as skip:
                reason = skip.reason if named or skip.reason != "no_text_query" else reason
        raise Skip(reason)

    async def settle(self, job: Job) -> Target:
        """Asks what stands behind the search's index names, and plans again if another profile applies."""
        target = await self.targets.resolve(job.search, job.session)
        if target.profile is not job.profile:
            job.profile, job.plan = target.profile, self._plan(job.search, target.profile)
        return target

    def method_of(self, job: Job) -> MethodName:
        return job.method or job.profile.method or self.settings.method

    async def run(self, job: Job) -> Decision:
        """Steps 2 to 6. They start again, once, if what was remembered about the index turns out wrong."""
        try:
            for _ in range(2):
                if job.is_settled and self.method_of(job) == "off":
                    raise Skip("off")
                target = await self.settle(job)
                try:
                    return await self._steps(
                        job, self.library.view(job.session, target, self.settings.statistics_age)
                    )
                except (Outdated, ClusterError) as error:
                    if not self._learn_from(error, job.search, job.session, target):
                        raise
            raise Skip("index_changed")
        except UserError:  # a command's model is missing: to go on without it would give wrong results
            raise
        except Exception as error:
            return Decision.unexpanded(job.search, error, self.method_of(job))

    async def _steps(self, job: Job, view: View) -> Decision:
        name = self.method_of(job)
        if name == "off":
            raise Skip("off")
        method = method_for(name, job.tuning or self._tuning(job.profile, name))
        fields = view.target.usable(job.plan)
        first_pass = job.plan.first_pass(max(method.documents, method.semantic_pool))
        key = (
            view.target.key,
            _key_of(first_pass),
            job.plan.plain_boost,
            tuple(job.plan.fields.items()),
            method,
        )
        cached = self.rewrites.get(key) if job.use_cache else None
        guess = cached and job.plan.rewrite(*cached.rewrite)
        if guess and job.on_guess:
            job.on_guess(guess)
        if method.semantic_pool and self._embedder and not cached:
            self._embedder.expect(view, job.plan.words)
        job.watch.lap("plan")

        # 2. The best documents by the text query alone, as the caller sees them.
        hits = await view.first_pass(first_pass)
        seen = hashlib.blake2b(msgspec.msgpack.encode(hits), digest_size=16).digest()
        job.watch.lap("first_pass")
        if cached and guess and cached.hits == seen and await view.still_holds(cached.statistics, hits):
            job.watch.lap("vectors")
            return Decision("expanded", None, guess, name, cached.rewrite, scored_by="cache")

        try:
            embeddings, reason = await self._embeddings(job, view, hits, method), None
        except Unready as unready:
            embeddings, reason, name = None, unready.reason, _STAND_IN
            method = method_for(name, self._tuning(job.profile, name))

        outcome = await self.flights.share(
            (key, seen, reason), lambda: self._terms(job, view, fields, hits, method, embeddings)
        )
        rewrite = Rewrite(outcome.expansion.original_boost, outcome.expansion.boosts)
        if not rewrite.boosts:
            return Decision(
                "skipped", "no_terms", job.search, name, None, outcome.expansion, outcome.feedback
            )
        if job.use_cache and outcome.statistics and not reason:
            size = _BYTES_PER_REWRITE + _BYTES_PER_BOOST * len(rewrite.boosts) + len(key[1])
            self.rewrites.put(key, _Cached(rewrite, seen, outcome.statistics), size)

        # 6. The text query, wrapped in place.
        search = job.plan.rewrite(*rewrite)
        job.watch.lap("terms")
        return Decision("expanded", reason, search, name, rewrite, *outcome[:3])

    async def _embeddings(
        self, job: Job, view: View, hits: Sequence[Hit], method: Method
    ) -> Embeddings | None:
        if not method.semantic_pool:
            return None
        if self._embedder is None:
            raise Unready("no_model")
        try:
            return await self._embedder.embeddings(view, job.plan.words, hits)
        finally:
            job.watch.lap("embeddings")

    async def _terms(
        self,
        job: Job,
        view: View,
        fields: list[str],
        hits: Sequence[Hit],
        method: Method,
        embeddings: Embeddings | None,
    ) -> _Outcome:
        similarities = embeddings.similarities if embeddings else None
        rows, weights = choose_feedback(np.array([hit.score for hit in hits]), method, similarities)
        feedback = [
            Feedback(hits[row], weight, None if similarities is None else float(similarities[row]))
            for row, weight in zip(rows.tolist(), weights.tolist(), strict=True)
        ]

        # 3. Their term vectors, and the index-wide statistics of the likely terms: a table for each field.
        async with asyncio.timeout(MAX_SECONDS):
            evidence = await view.read(fields, [item.hit for item in feedback], job.plan.words)
            self.library.trim(view.target.corpus)
            job.watch.lap("vectors")
            lists = [shortlist(field.documents, field.query, weights, method) for field in evidence]
            statistics = [
                await view.statistics(field, ids.ids) for field, ids in zip(evidence, lists, strict=True)
            ]
            never_add = [await view.never_add(field.field) for field in evidence]
            gain = await view.gain(evidence) if job.plan.plain_boost is None else 1.0
        tables = [
            Table.of(listed, *known.of(listed.ids), known.totals.documents, known.totals.tokens)
            for listed, known in zip(lists, statistics, strict=True)
        ]
        job.watch.lap("statistics")

        # 4. The scores, on the workers if they are there and in time.
        remote = await self._scorer.score(tables, method) if self._scorer else None
        scores = remote or [{name: SCORES[name](table, method) for name in method.scores} for table in tables]
        job.watch.lap("scores")

        # 5. Borda fusion, the WordNet filter and the weights.
        boosts, language = job.plan.fields, job.profile.language
        candidates = [
            Candidates(
                e.field,
                boosts[e.field],
                e.vocabulary.spell(listed.ids),
                table,
                score,
                e.stemmed,
                language,
                never,
            )
            for e, listed, table, score, never in zip(evidence, lists, tables, scores, never_add, strict=True)
        ]
        observed = np.array([item.hit.score for item in feedback])
        expansion = expand(candidates, method, Scale(observed, gain, job.plan.plain_boost))
        serials = {field.field: known.serial for field, known in zip(evidence, statistics, strict=True)}
        lasting = all(field.lasting for field in evidence)
        return _Outcome(expansion, feedback, "workers" if remote else "proxy", serials if lasting else None)

    async def warm(
        self,
        index: str,
        ids: Sequence[str],
        session: Session,
        read: Callable[[View, Search], Awaitable[int]] = View.warm,
    ) -> int:
        """Reads these documents and their terms' statistics into the caches. Returns how many were found."""
        search = Search(index, {}, {"query": {"ids": {"values": ids}}, "size": 10_000, "_source": False})
        for _ in range(2):
            target = await self.targets.resolve(search, session)
            try:
                return await read(self.library.view(session, target, self.settings.statistics_age), search)
            except Outdated as error:
                self._learn_from(error, search, session, target)
            finally:
                self.library.trim(target.corpus)
        raise Skip("index_changed")

    def _tuning(self, profile: Profile, name: MethodName) -> Method | None:
        """A profile's tuning is for its own method."""
        return profile.tuning if name == (profile.method or self.settings.method) else None

    def _plan(self, search: Search, profile: Profile) -> Plan:
        return plan(search, profile, profile.matching or self.settings.matching)

    def _learn_from(self, error: Exception, search: Search, session: Session, target: Target) -> bool:
        """Whether another try may go better."""
        status = error.status if isinstance(error, ClusterError) else None
        if status == 403 and len(target.indices) == 1 and not target.through_alias and "*" not in target.name:
            target.through_alias = True  # the caller may have rights to the alias alone
            return target.indices != (target.name,)
        if status in (None, 404):
            self.targets.forget(search, session)
            self.library.forget(target.corpus)
            return True
        return False


def _key_of(search: Search) -> bytes:
    return dump((search.target, search.params, search.body))
