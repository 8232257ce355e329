"""A worker's time on the running jobs. It leases chunks, so another takes them over seconds after it dies."""

import asyncio
import logging
import math
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import cache

from cachetools import LRUCache

from middleware.cluster import Cluster
from middleware.pipeline import Pipeline
from middleware.semantic.local import LocalEmbedder
from middleware.settings import Settings, UserError
from workers.batch.admission import Admission, Admitted
from workers.batch.expander import LANES, Expander
from workers.batch.records import STATUSES, pack, unpack_records
from workers.batch.sealing import WrongKey
from workers.batch.store import Store, Unavailable

log = logging.getLogger("bordex")

LEASE_SECONDS = 6
MAX_JOBS_AT_ONCE = 4
_MAX_DEATHS = 10
_SECONDS_BETWEEN_LOOKS = 0.25
# A job with nothing to claim for this long gives up its place, and its caches.
_SECONDS_IDLE = 5
# A slow job is kept to few chunks at once: more would only wait, each with its lease.
_RATE_FOR_A_LANE = 20


async def work(settings: Settings, is_stopping: Callable[[], bool]) -> None:
    """Returns when no job is left that this worker may run."""
    shifts: dict[str, asyncio.Task[None]] = {}
    waited: Counter[str] = Counter()
    async with aclosing(Store(settings, patience=math.inf)) as store:
        admission = Admission(settings, store)

        async def assign() -> None:
            nonlocal shifts, waited
            while jobs := {job.opened.job.id: job for job in await admission.running_jobs()}:
                shifts = {id: shift for id, shift in shifts.items() if not shift.done()}
                waited = Counter({id: waited[id] + 1 for id in jobs if id not in shifts})
                for id, _ in waited.most_common(MAX_JOBS_AT_ONCE - len(shifts)):
                    shifts[id] = asyncio.create_task(_Shift(store, jobs[id]).run())
                    del waited[id]
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

        assigning = asyncio.create_task(assign())
        while not is_stopping() and not assigning.done():
            await asyncio.wait([assigning], timeout=_SECONDS_BETWEEN_LOOKS)
        for task in (assigning, *shifts.values()):
            task.cancel()
        for result in await asyncio.gather(assigning, *shifts.values(), return_exceptions=True):
            if isinstance(result, Exception):
                log.warning("batch work was interrupted: %s", result)


@cache
def _embeddings(documents: int) -> LRUCache[str, bytes]:
    """Kept from job to job. Their names come from the model and the text, so only a reader of it finds one."""
    return LRUCache(documents)


class _Shift:
    def __init__(self, store: Store, admitted: Admitted) -> None:
        self._store, self._admitted = store, admitted
        self._id, self._order = admitted.opened.job.id, admitted.opened.order
        self._holder = os.urandom(8).hex()
        self._held: list[int] = []
        self._busy_at = time.monotonic()

    async def run(self) -> None:
        cluster = Cluster(self._admitted.settings)
        try:
            await self._run_lanes(cluster)
        except Exception as error:
            if not isinstance(error, UserError):
                log.exception("a batch job failed")
            reason = str(error) if isinstance(error, UserError) else "a fault in Bordex; see the worker's log"
            with suppress(Unavailable):
                await self._store.run("halt", self._id, "stopped", reason)
        finally:
            await cluster.close()
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self._store.run("renew", self._id, self._holder, 0, *self._held), 1)

    async def _run_lanes(self, cluster: Cluster) -> None:
        settings = self._admitted.settings
        pipeline = Pipeline(
            settings, cluster, embedder=LocalEmbedder(settings, kept=_embeddings(settings.semantic_documents))
        )
        session = cluster.session(self._admitted.caller)
        expander = Expander(pipeline, session, self._order.spec, self._order.pace, self._reserve)
        tasks = [asyncio.create_task(self._lane(expander)) for _ in range(LANES)]
        tasks.append(asyncio.create_task(self._keep_leases()))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _lane(self, expander: Expander) -> None:
        most = math.ceil(self._order.pace.rate / _RATE_FOR_A_LANE)
        terms = (self._holder, LEASE_SECONDS, most, _MAX_DEATHS)
        while (claim := await self._store.run("claim", self._id, *terms)) is not None:
            if claim:
                await self._expand(expander, *claim)
            elif not self._held and time.monotonic() - self._busy_at > _SECONDS_IDLE:
                return
            else:
                await asyncio.sleep(0.1)

    async def _expand(self, expander: Expander, number: int, sealed: bytes) -> None:
        seal = self._admitted.opened.seal
        self._held.append(number)
        try:
            records = unpack_records(seal.open(f"in:{number}", sealed))
        except WrongKey:
            raise UserError("the job was altered in Redis; submit it again") from None
        outcomes = await expander.expand(records)
        counts = Counter(outcome.status for outcome in outcomes)
        result = seal.close(f"out:{number}", pack(outcomes))
        await self._store.run("complete", self._id, number, result, *(counts[status] for status in STATUSES))
        self._held.remove(number)
        self._busy_at = time.monotonic()

    async def _keep_leases(self) -> None:
        while (
            await self._store.run("renew", self._id, self._holder, LEASE_SECONDS, *self._held) == b"running"
        ):
            await asyncio.sleep(LEASE_SECONDS / 12)

    async def _reserve(self, seconds: float) -> float:
        return float(await self._store.run("reserve", self._id, seconds) or 0)
