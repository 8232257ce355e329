"""`_search` and `_count`: send the rewrite, and the original if the cluster refuses that."""

import asyncio
import re
from urllib.parse import quote, urlencode

from middleware.cluster import ClusterError
from middleware.decision import Decision
from middleware.dsl import Search, Skip, dump
from middleware.proxy.policy import Policy, Visit
from middleware.proxy.relay import Answer, Exchange

# `_shards` comes before the hits, after at most a point in time's id.
_HEAD_BYTES = 16384
_FAILED_SHARDS = re.compile(rb'"_shards"\s*:\s*\{[^{}]*?"failed"\s*:\s*[1-9]')


async def answer_search(
    exchange: Exchange, search: Search | Skip, visit: Visit, policy: Policy
) -> tuple[list[Decision], Answer]:
    rewrites = _Rewrites(exchange, search)
    visit.on_guess = rewrites.begin
    try:
        [decision] = await policy.decide([search], visit)
        answer = await rewrites.send(decision.search) if decision.status == "expanded" else None
    finally:
        rewrites.abandon()
    if answer and _is_sound(answer):
        return [decision], answer
    if answer:
        answer.response.close()
        if answer.response.status == 429:
            policy.breaker.failed(at_once=True)
    original = await exchange.send(repeatable=True)
    if decision.status == "expanded":
        job = visit.jobs[0]
        decision = Decision.unexpanded(job.search, "rewrite_refused", decision.method)
        if original.response.ok:
            policy.remember(job, visit, decision)
    return [decision], original


def _is_sound(answer: Answer) -> bool:
    """A rewrite can also fail on some shards only, which would lose their matches in silence."""
    head = answer.unpacked(_HEAD_BYTES).partition(b'"hits"')[0]
    return answer.response.ok and not _FAILED_SHARDS.search(head)


class _Rewrites:
    """Sends a rewrite, or takes over the request that was begun with a guess of it."""

    def __init__(self, exchange: Exchange, original: Search | Skip) -> None:
        self._exchange = exchange
        self._original = original
        self._guess: Search | None = None
        self._task: asyncio.Task[Answer | None] | None = None

    def begin(self, guess: Search) -> None:
        self.abandon()
        self._guess, self._task = guess, asyncio.create_task(self._send(guess))

    async def send(self, search: Search) -> Answer | None:
        if self._task is None or search != self._guess:
            self.abandon()
            return await self._send(search)
        task, self._task = self._task, None
        return await task

    def abandon(self) -> None:
        task, self._task = self._task, None
        if task and not task.cancel() and not task.exception() and (answer := task.result()):
            answer.response.close()

    async def _send(self, search: Search) -> Answer | None:
        raw_path = None
        if isinstance(self._original, Search) and search.params != self._original.params:
            path = self._exchange.raw_path.partition("?")[0]
            raw_path = f"{path}?{urlencode(search.params, quote_via=quote)}" if search.params else path
        try:
            return await self._exchange.send_instead(dump(search.body), raw_path)
        except ClusterError:
            return None
