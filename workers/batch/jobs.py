"""One submitter's jobs. The commands, the HTTP routes and the Python API all come through here."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress

from middleware.cluster import Caller
from middleware.settings import UserError
from workers.batch.records import Chunk, unpack_outcomes, unpack_records
from workers.batch.sealing import Seal, WrongKey
from workers.batch.spool import Spool
from workers.batch.status import NO_WORKER, Job, NoSuchJob, Opened, Order, open_job
from workers.batch.store import FULL, Store, Unavailable

log = logging.getLogger("bordex")

DAYS_KEPT = 14
MAX_JOBS = 1000
MAX_DETACHED_LINES = 5_000_000
# An attached job has this many chunks in Redis, however long its input.
WINDOW = 128
# What a result and a ranked document take in Redis, with room to spare.
BYTES_PER_LINE, _BYTES_PER_HIT = 400, 8
# How long a job outlives a submitter that is still needed.
_SECONDS_ABANDONED = 120
_SECONDS_DECLINED = 5


class NotReady(UserError):
    """The job's state does not allow this."""


class _Lost(Exception):
    """Redis no longer has what it was sent."""


class Jobs:
    def __init__(self, store: Store, caller: Caller) -> None:
        self._store, self._caller = store, caller

    async def submit(self, order: Order, spool: Spool) -> Job:
        """Once this returns, the job needs nothing but Redis and a worker."""
        needed = spool.size + spool.lines * (BYTES_PER_LINE + _BYTES_PER_HIT * order.spec.depth)
        if needed > (room := await self._store.room()):
            raise Unavailable(
                f"the job may need {needed / 2**20:,.0f} MB of Redis, which has {max(room, 0) / 2**20:,.0f} MB "
                "left: raise its maxmemory, or run the batch attached"
            )
        while True:
            id, seal = await self._create(order, spool.lines, len(spool), attached=False)
            with suppress(_Lost):
                for number in range(len(spool)):
                    await self._put(id, seal, number, spool.chunk(number))
                if await self._store.run("start", id, DAYS_KEPT * 86400):
                    await self._store.call_worker()
                    return await self.status(id)
            await self._store.run("delete", id)

    async def stream(self, order: Order, spool: Spool, first: int, lines: int) -> AsyncGenerator[Chunk, None]:
        """Runs the chunks from `first` on, which hold `lines`, and yields them in order as they are done."""
        while first < len(spool):
            chunks, sent = len(spool) - first, 0
            id, seal = await self._create(order, lines, chunks, attached=True)
            try:
                await self._store.call_worker()
                for number in range(chunks):
                    while sent < min(chunks, number + WINDOW):
                        await self._put(id, seal, sent, spool.chunk(first - number + sent))
                        sent += 1
                    chunk = _unseal(seal, number, await self._take(id, number, sent, order.pace.patience))
                    yield chunk
                    first, lines = first + 1, lines - len(chunk[0])
            except (_Lost, NoSuchJob):
                log.warning("Redis no longer has the job; sending the rest of it again")
            finally:
                with suppress(Unavailable, TimeoutError):  # otherwise it goes by its age
                    await asyncio.wait_for(self._store.run("delete", id), 1)

    async def open(self, id: str) -> Opened:
        return await open_job(self._store, id, self._caller)

    async def status(self, id: str) -> Job:
        return (await self.open(id)).job

    async def list(self) -> list[Job]:
        found = []
        for id in await self._store.jobs():
            with suppress(NoSuchJob):
                found.append(await self.status(id))
        return sorted(found, key=lambda job: (job.created, job.id))

    async def watch(self, id: str, every: float = 0.25) -> AsyncIterator[Job]:
        """Its status again and again, until it is done, stopped or cancelled."""
        while (job := await self.status(id)).state in ("receiving", "running"):
            yield job
            await asyncio.sleep(every)
        yield job

    async def cancel(self, id: str) -> Job:
        """What is done is kept, so it can be resumed."""
        await self._store.run("halt", (await self.status(id)).id, "cancelled", "")
        return await self.status(id)

    async def resume(self, id: str) -> Job:
        await self._store.run("resume", (await self._detached(id)).job.id)
        await self._store.call_worker()
        return await self.status(id)

    async def delete(self, id: str) -> None:
        await self._store.run("delete", (await self._detached(id, unless="cancelled")).job.id)

    async def finished(self, id: str) -> Opened:
        opened = await self._detached(id)
        job = opened.job
        if job.state != "done":
            why = f": {job.reason}" if job.reason else ""
            remedy = "watch" if job.state in ("receiving", "running") else "resume"
            raise NotReady(
                f"the job is {job.state} at {job.done:,} of {job.lines:,} queries{why}; see bordex jobs {remedy}"
            )
        return opened

    async def chunks(self, opened: Opened, first: int = 0) -> AsyncGenerator[Chunk, None]:
        for number in range(first, opened.chunks):
            sealed = await self._store.run("read", opened.job.id, number)
            if not sealed or not all(sealed):
                raise NotReady("the job was deleted, or Redis lost part of it, while it was being fetched")
            yield _unseal(opened.seal, number, sealed)

    async def _detached(self, id: str, unless: str = "") -> Opened:
        opened = await self.open(id)
        if opened.job.attached and opened.job.state != unless:
            raise NotReady("the job belongs to a bordex batch command: cancel it, or run that command again")
        return opened

    async def _create(self, order: Order, lines: int, chunks: int, attached: bool) -> tuple[str, Seal]:
        if len(await self._store.jobs()) >= MAX_JOBS:
            raise Unavailable(f"Redis holds {MAX_JOBS:,} jobs already: fetch or delete some")
        id, salt = os.urandom(8).hex(), await self._store.salt()
        seal = await Seal.of(self._caller, salt, id)
        await self._store.run(
            *("create", id, "running" if attached else "receiving"),
            *("order", seal.close("order", order.model_dump_json(exclude_unset=True).encode()), "salt", salt),
            *("lines", lines, "chunks", chunks, "attached", int(attached), "age", _SECONDS_ABANDONED),
        )
        return id, seal

    async def _put(self, id: str, seal: Seal, number: int, chunk: bytes) -> None:
        if not await self._store.run("put", id, number, seal.close(f"in:{number}", chunk)):
            raise _Lost

    async def _take(self, id: str, number: int, sent: int, patience: float) -> tuple[bytes, bytes]:
        since, told = time.monotonic(), None
        while sealed := await self._store.run("take", id, number, sent):
            if all(sealed):
                return sealed[0], sealed[1]
            if not sealed[0]:
                break
            job = await self.status(id)
            if job.state in ("stopped", "cancelled"):
                raise UserError(job.reason or f"the job {id} was cancelled")
            if not job.reason:
                since = time.monotonic()
            elif time.monotonic() - since > (
                patience if job.reason in (NO_WORKER, FULL) else _SECONDS_DECLINED
            ):
                raise UserError(job.reason)
            elif job.reason != told:
                log.warning("waiting, as %s", told := job.reason)
            await asyncio.sleep(0.05)
        raise _Lost


def _unseal(seal: Seal, number: int, sealed: tuple[bytes, bytes]) -> Chunk:
    try:
        records, outcomes = seal.open(f"in:{number}", sealed[0]), seal.open(f"out:{number}", sealed[1])
    except WrongKey:
        raise UserError("the job was altered in Redis; submit it again") from None
    return unpack_records(records), unpack_outcomes(outcomes)
