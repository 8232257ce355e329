"""Whether a live search is expanded: the switch, the arms, later pages, the deadline and shedding."""

import asyncio
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast, get_args

import msgspec

from middleware.cluster import Session
from middleware.decision import Decision, Rewrite, Stopwatch
from middleware.dsl import Search, Skip, dump
from middleware.job import Job
from middleware.pipeline import MAX_SECONDS, Pipeline
from middleware.settings import MethodName
from middleware.store.breaker import Breaker
from middleware.store.pages import Pages

_FAULTS = ("deadline", "cluster_error", "cluster_busy")
_Page = tuple[MethodName | None, Rewrite | None]
_PAGE = msgspec.msgpack.Decoder(_Page)


@dataclass(slots=True)
class Visit:
    """One HTTP request, which may hold many searches."""

    session: Session
    method: str | None = None  # from `Bordex-Method`
    client: str | None = None  # from the sticky header
    on_guess: Callable[[Search], None] | None = None
    watch: Stopwatch = field(default_factory=Stopwatch)
    jobs: dict[int, Job] = field(default_factory=dict)  # by position, the searches that hold a text query
    writes: list[asyncio.Task[None]] = field(default_factory=list)
    deadline: float = 0  # on the event loop's clock

    async def share_pages(self) -> None:
        """The next page may reach another proxy at once, so Redis gets until the deadline to learn of this one."""
        if self.writes:
            await asyncio.wait(self.writes, timeout=self.deadline - asyncio.get_running_loop().time())


class Policy:
    def __init__(self, pipeline: Pipeline, pages: Pages) -> None:
        self.pipeline = pipeline
        self.breaker = Breaker("feedback")
        self.breakers = [self.breaker]  # with those of Redis and the workers, for the admin port
        self.under_way = 0
        self._pages = pages

    async def decide(self, searches: Sequence[Search | Skip], visit: Visit) -> list[Decision]:
        """A decision for each search, within the deadline. A `Skip` stands for one that couldn't be read."""
        decisions = [self._screen(position, search, visit) for position, search in enumerate(searches)]
        if visit.jobs and not self.pipeline.settings.shadow:
            expanded = await self.expand(list(visit.jobs.values()), visit)
            for position, decision in zip(visit.jobs, expanded, strict=True):
                decisions[position] = decision
        return decisions

    async def explain(self, search: Search, visit: Visit) -> Decision:
        """A fresh decision with its explanation, whatever the switch and shadow mode say."""
        try:
            job = self._job(search, visit)
        except Exception as error:
            return Decision.unexpanded(search, error)
        job.use_cache = False
        return await self._expand(job, None, asyncio.get_running_loop().time() + MAX_SECONDS, None)

    def _job(self, search: Search, visit: Visit) -> Job:
        job = self.pipeline.find_text_query(search, visit.session)
        job.asked_method, job.on_guess = self._arm(visit, job.plan.words), visit.on_guess
        if not visit.jobs:
            job.watch = visit.watch  # of an `_msearch`, the first search's stages are reported
        return job

    def _screen(self, position: int, search: Search | Skip, visit: Visit) -> Decision:
        """Makes a job of the search, or says why not. A job's decision here is that of shadow mode."""
        if isinstance(search, Skip):
            return Decision.unexpanded(Search("", {}, {}), search)
        if not self.pipeline.settings.enabled:
            return Decision.unexpanded(search, "disabled")
        try:
            job = visit.jobs[position] = self._job(search, visit)
        except Exception as error:
            return Decision.unexpanded(search, error)
        return Decision("shadow", "shadow", search, job.method_name)

    def _arm(self, visit: Visit, words: str) -> MethodName | None:
        """The method that was asked for or drawn, or None for the profile's own."""
        if visit.method is not None:
            if visit.method not in get_args(MethodName):
                raise Skip("unknown_method")
            return cast(MethodName, visit.method)
        if split := self.pipeline.settings.split:
            draw = zlib.crc32((visit.client or words.casefold()).encode(errors="replace")) % 10_000 / 100
            for method, percentage in split.items():
                if (draw := draw - percentage) < 0:
                    return method
        return None

    async def expand(self, jobs: list[Job], visit: Visit | None) -> list[Decision]:
        """Without a visit, as in shadow mode, no page is remembered."""
        settings = self.pipeline.settings
        deadline = asyncio.get_running_loop().time() + settings.deadline_ms / 1000
        if visit:
            visit.deadline = deadline
        refusal = None
        if max(self.under_way, len(self.pipeline.flights)) >= settings.max_expansions:
            refusal = "overloaded"
        elif not self.breaker.allows():
            refusal = "breaker_open"
        self.under_way += 1
        try:
            work = [self._expand(job, visit, deadline, refusal) for job in jobs]
            decisions = [await work[0]] if len(work) == 1 else await asyncio.gather(*work)
        finally:
            self.under_way -= 1
        reasons = {decision.reason for decision in decisions}
        if "cluster_busy" in reasons or reasons.issubset(_FAULTS):
            self.breaker.failed(at_once="cluster_busy" in reasons)
        elif any(decision.scored_by or decision.reason == "no_hits" for decision in decisions):
            self.breaker.succeeded()
        return decisions

    async def _expand(self, job: Job, visit: Visit | None, deadline: float, refusal: str | None) -> Decision:
        key = _page_key(job, visit) if visit else b""
        try:
            async with asyncio.timeout_at(deadline):
                decision = await self._repeat(job, key) if visit and job.plan.later_page else None
                if decision is None:
                    if refusal:
                        raise Skip(refusal)
                    decision = await self.pipeline.run(job)
        except Exception as error:
            decision = Decision.unexpanded(job.search, error, job.method_name)
            job.watch.lap("wasted")
        if visit:
            self.remember(job, visit, decision, key)
        return decision

    async def _repeat(self, job: Job, key: bytes) -> Decision | None:
        """What the first page did, if that is known. It needs no feedback, so it is never shed."""
        page = await self._pages.recall(job.session.caller.identity, key)
        if page is None:
            return None
        method, rewrite = _PAGE.decode(page)
        if rewrite is None:
            return Decision.unexpanded(job.search, "off" if method == "off" else "first_page", method)
        if not job.is_settled:
            await self.pipeline.settle(job)
        if any(field not in job.plan.fields for field, _, _ in rewrite.boosts):
            return None  # the enrolment has changed since
        return Decision("expanded", None, job.plan.rewrite(*rewrite), method, rewrite)

    def remember(self, job: Job, visit: Visit, decision: Decision, key: bytes | None = None) -> None:
        # A search that is skipped by design is skipped again. A fault on a later page must not undo the first.
        if (
            decision.rewrite
            or decision.reason == "off"
            or (decision.status == "fallback" and not job.plan.later_page)
        ):
            page = msgspec.msgpack.encode((decision.method, decision.rewrite))
            identity, seconds = job.session.caller.identity, self.pipeline.settings.page_age
            if write := self._pages.keep(identity, key or _page_key(job, visit), page, seconds):
                visit.writes.append(write)


def _page_key(job: Job, visit: Visit) -> bytes:
    """The same for all pages of one search by one client, and made without asking the cluster."""
    body = job.search.body
    pit = body["pit"].get("id") if isinstance(body.get("pit"), dict) else None
    scope = [job.search.params.get(name) for name in ("q", "df", "default_operator", "routing")]
    client = ascii((visit.method, visit.client))
    return dump((job.search.target, scope, body.get("query"), body.get("post_filter"), pit, client))
