"""The six steps from a search to its rewrite. The proxy, batches, explain and evaluation all come through here."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from middleware.cluster import Cluster, Hit, Session
from middleware.cluster.library import Library
from middleware.cluster.targets import Target, Targets
from middleware.cluster.view import View
from middleware.decision import Decision, Feedback, Rewrite
from middleware.dsl import Search, Skip
from middleware.expansion import SCORES, Candidates, Expansion, Floats, Scale, Table, choose_feedback, expand
from middleware.job import Job
from middleware.rewrites import Memo, Rewrites
from middleware.semantic import Embeddings, Unready
from middleware.settings import Method, MethodName, Settings, UserError
from middleware.store.flights import Flights

# An expansion that has missed its deadline goes on this long, to fill the caches for the next search.
MAX_SECONDS = 60
_STAND_IN: MethodName = "bordex"  # for `semantic`, until its embeddings are there
_REWRITES_SHARE = 1 / 16


class Scorer(Protocol):
    async def score(self, tables: Sequence[Table], method: Method) -> Sequence[Mapping[str, Floats]] | None:
        """Each table's scores by name, or None to have them computed in this process."""


class Embedder(Protocol):
    capacity: int  # the bytes of `cache_mb` that it takes

    def expect(self, view: View, words: str) -> None:
        """Told of the query before the first pass, so that both can be under way at once."""

    async def embeddings(self, view: View, words: str, hits: Sequence[Hit]) -> Embeddings:
        """What `semantic` chooses the feedback by. Raises `Unready`."""


class _Terms(NamedTuple):
    expansion: Expansion
    feedback: list[Feedback]
    scored_by: Literal["proxy", "workers"]
    statistics: dict[str, int] | None  # what they were made from, or None if they may not be cached


class Pipeline:
    def __init__(
        self,
        settings: Settings,
        cluster: Cluster,
        scorer: Scorer | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        budget = settings.cache_mb * 2**20
        self.cluster = cluster
        self.flights: Flights[_Terms] = Flights(MAX_SECONDS)
        self.rewrites = Rewrites(int(budget * _REWRITES_SHARE))
        self.library = Library(
            budget - self.rewrites.capacity - (embedder.capacity if embedder else 0), settings
        )
        self.settings, self._scorer, self._embedder = settings, scorer, embedder

    @property
    def targets(self) -> Targets:
        return self.library.targets

    def configure(self, settings: Settings) -> None:
        self.settings, self.cluster.nodes.urls = settings, settings.upstream
        self.library.configure(settings)

    async def decide(
        self, search: Search, session: Session, method: MethodName | None = None, tuning: Method | None = None
    ) -> Decision:
        """All six steps, for a decision with its whole explanation."""
        try:
            job = self.find_text_query(search, session)
        except Exception as error:
            return Decision.unexpanded(search, error, method)
        job.asked_method, job.tuning, job.use_cache = method, tuning, False
        return await self.run(job)

    def find_text_query(self, search: Search, session: Session) -> Job:
        """Step 1, without I/O. Raises `Skip`."""
        return Job.of(search, session, self.settings, self.targets)

    async def settle(self, job: Job) -> Target:
        """Asks what stands behind the search's index names."""
        target = await self.targets.resolve(job.search, job.session)
        job.settle(target.profile)
        return target

    async def run(self, job: Job) -> Decision:
        """Steps 2 to 6. A fault is a `fallback`; only a `UserError` is raised."""
        try:
            if job.is_settled and job.method_name == "off":
                raise Skip("off")
            return await self.library.visit(job.search, job.session, lambda view: self._rewrite(job, view))
        except UserError:  # a command's model is missing: to go on without it would give wrong results
            raise
        except Exception as error:
            return Decision.unexpanded(job.search, error, job.method_name)

    async def _rewrite(self, job: Job, view: View) -> Decision:
        job.settle(view.target.profile)
        name, reason = job.method_name, None
        method, fields = job.method(name), view.target.usable(job.plan)
        first_pass = job.plan.first_pass(max(method.documents, method.semantic_pool))
        memo = Memo(self.rewrites, job, view, first_pass, method)
        if not memo.guess:
            view.expect(fields, job.plan.words)
            if method.semantic_pool and self._embedder:
                self._embedder.expect(view, job.plan.words)
        elif job.on_guess:
            job.on_guess(memo.guess)
        job.watch.lap("plan")

        # 2. The best documents by the text query alone, as the caller sees them.
        hits = await view.first_pass(first_pass)
        job.watch.lap("first_pass")
        if cached := await memo.confirm(hits):
            return cached
        try:
            feedback = await self._feedback(job, view, hits, method)
        except Unready as unready:
            name, reason, method = _STAND_IN, unready.reason, job.method(_STAND_IN)
            feedback = await self._feedback(job, view, hits, method)

        # 3 to 5, once for all identical searches in flight.
        terms = await self.flights.share(
            (memo.computation, reason), lambda: self._terms(job, view, fields, feedback, method)
        )
        rewrite = Rewrite(terms.expansion.original_boost, terms.expansion.boosts)
        if not rewrite.boosts:
            return Decision("skipped", "no_terms", job.search, name, None, terms.expansion, terms.feedback)
        memo.keep(rewrite, None if reason else terms.statistics)

        # 6. The text query, wrapped in place.
        search = job.plan.rewrite(*rewrite)
        job.watch.lap("terms")
        return Decision(
            "expanded", reason, search, name, rewrite, terms.expansion, terms.feedback, terms.scored_by
        )

    async def _feedback(self, job: Job, view: View, hits: Sequence[Hit], method: Method) -> list[Feedback]:
        """Which hits count, and how much: by their scores and, for `semantic`, their likeness to the query."""
        similarities = vectors = None
        if method.semantic_pool:
            if self._embedder is None:
                raise Unready("no_model")
            embeddings = await self._embedder.embeddings(view, job.plan.words, hits)
            similarities, vectors = embeddings.similarities, embeddings.documents
            job.watch.lap("embeddings")
        rows, weights = choose_feedback(np.array([hit.score for hit in hits]), method, similarities, vectors)
        return [
            Feedback(hits[row], weight, None if similarities is None else float(similarities[row]))
            for row, weight in zip(rows.tolist(), weights.tolist(), strict=True)
        ]

    async def _terms(
        self, job: Job, view: View, fields: list[str], feedback: list[Feedback], method: Method
    ) -> _Terms:
        plan, language = job.plan, job.profile.language
        hits, weights = [item.hit for item in feedback], np.array([item.weight for item in feedback])

        # 3. The term vectors, and the likely terms' index-wide statistics: a candidate table for each field.
        evidence = await view.read(fields, hits, plan.words)
        job.watch.lap("vectors")
        found = [await view.tabulate(field, weights, method) for field in evidence]
        gain = await view.gain(evidence) if plan.plain_boost is None else 1.0
        await job.session.take_turn()
        job.watch.lap("statistics")

        # 4. KLD, co-occurrence, information gain and RSV: on the workers, if they are there and in time.
        tables = [field.table for field in found]
        remote = await self._scorer.score(tables, method) if self._scorer else None
        scores = remote or [{name: SCORES[name](table, method) for name in method.scores} for table in tables]
        job.watch.lap("scores")

        # 5. Borda fusion, the WordNet filter and the weights.
        candidates = [
            Candidates(f.name, plan.fields[f.name], f.terms, f.table, own, f.stemmed, language, f.never_add)
            for f, own in zip(found, scores, strict=True)
        ]
        expansion = expand(
            candidates, method, Scale(np.array([hit.score for hit in hits]), gain, plan.plain_boost)
        )
        lasting = {f.name: f.statistics for f in found} if all(field.lasting for field in evidence) else None
        used = (
            np.add.reduce([table.weights for table in tables]) / len(tables)
        ).tolist()  # each table refines them
        feedback = [
            Feedback(item.hit, weight, item.similarity) for item, weight in zip(feedback, used, strict=True)
        ]
        return _Terms(expansion, feedback, "workers" if remote else "proxy", lasting)
