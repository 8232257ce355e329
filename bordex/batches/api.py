"""Batches from Python. The commands are thin shells around this."""

import hashlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from bordex.batches import local
from bordex.batches.inputs import records_of, template_of
from bordex.batches.output import Output, Summary, open_output
from bordex.commands.options import only_index
from bordex.formats import Query
from bordex.formats.query import text_query
from middleware.cluster import Caller, Cluster, Session
from middleware.settings import Matching, MethodName, Settings, UserError
from workers.batch.records import Chunk, LineStatus, Record
from workers.batch.rendering import Format, Renderer, Term
from workers.batch.spec import DEFAULT_PATIENCE, Pace, Spec, cluster_uuid, make_spec
from workers.batch.spool import spooled

if TYPE_CHECKING:  # a batch in this process starts sooner without Redis's client
    from workers.batch.jobs import Jobs
    from workers.batch.status import Job, Order

Progress = Callable[[int, int], None]
"""Is told how many lines are done, and of how many."""


@dataclass(frozen=True)
class Batch:
    """Queries, and what to do with them. `bordex.formats.read_queries` reads them from a file."""

    queries: Iterable[str | Query]
    index: str | None = None
    template: dict[str, Any] | None = None
    method: MethodName | None = None
    matching: Matching | None = None
    depth: int = 0
    """How many results to fetch for each query. The format `trec` needs some."""
    pace: Pace = field(default_factory=Pace)


class Result(msgspec.Struct, frozen=True):
    id: str
    query: str
    status: LineStatus
    reason: str | None
    terms: list[Term]
    dsl: dict[str, Any] | None
    line: int | None = None


class Batches:
    """Every fault that the user can mend is a `UserError`."""

    def __init__(self, settings: Settings, jobs: "Jobs | None") -> None:
        self._settings, self._jobs = settings, jobs

    @property
    def jobs(self) -> "Jobs":
        """Has `list`, `status`, `watch`, `cancel`, `resume` and `delete`."""
        if self._jobs is None:
            raise UserError("jobs need Redis: add --broker redis://127.0.0.1:6379/0")
        return self._jobs

    async def run(
        self,
        batch: Batch,
        out: Path,
        format: Format = "jsonl",
        force: bool = False,
        progress: Progress | None = None,
    ) -> Summary:
        """Expands into a file, on the workers if there is a broker. It resumes an interrupted call."""
        with open_output(out, force) as output:
            spec = await self._spec(batch)
            renderer = Renderer(spec, format)
            async with spooled(_records(batch, spec), output.folder) as spool:
                output.begin(
                    _fingerprint(spool.digest.digest(), spec, format, self._settings.username),
                    renderer.header,
                )
                first, left = output.at.chunks, spool.lines - output.at.summary.lines
                if self._jobs:
                    chunks = self._jobs.stream(await self._order(spec, batch.pace), spool, first, left)
                else:
                    chunks = local.stream(self._settings, spec, batch.pace, spool, first)
                return await _write(chunks, renderer, output, spool.lines, progress)

    async def submit(self, batch: Batch) -> "Job":
        """Leaves the batch to the workers."""
        from workers.batch.jobs import MAX_DETACHED_LINES

        jobs, spec = self.jobs, await self._spec(batch)
        async with spooled(_records(batch, spec), most=MAX_DETACHED_LINES) as spool:
            return await jobs.submit(await self._order(spec, batch.pace), spool)

    async def wait(self, id: str) -> "Job":
        """Until the job is done, stopped or cancelled."""
        async for job in self.jobs.watch(id):  # noqa: B007
            pass
        return job

    async def results(self, id: str) -> AsyncIterator[Result]:
        """A finished job's results, in order. They stay in Redis."""
        opened = await self.jobs.finished(id)
        renderer = Renderer(opened.order.spec, "jsonl")
        async for chunk in self.jobs.chunks(opened):
            for line in map(renderer.render, *chunk):
                yield msgspec.json.decode(line, type=Result)

    async def fetch(
        self,
        id: str,
        out: Path,
        format: Format = "jsonl",
        force: bool = False,
        keep: bool = False,
        progress: Progress | None = None,
    ) -> Summary:
        """Writes a finished job's results. Once the file is whole and on the disk, deletes the job."""
        opened = await self.jobs.finished(id)
        renderer = Renderer(opened.order.spec, format)
        with open_output(out, force) as output:
            output.begin(f"{id} {format}", renderer.header)
            chunks = self.jobs.chunks(opened, output.at.chunks)
            summary = await _write(chunks, renderer, output, opened.job.lines, progress)
        if output.folder and not keep:  # what became of standard output is unknown
            await self.jobs.delete(id)
        return summary

    async def _spec(self, batch: Batch) -> Spec:
        if not self._settings.upstream or not self._settings.profiles:
            raise UserError("a batch needs an upstream and an enrolled field")
        async with self._session() as session:
            spec = await make_spec(
                self._settings, session, only_index(self._settings, batch.index), batch.depth
            )
        return spec.with_choices(batch.method, batch.matching)

    async def _order(self, spec: Spec, pace: Pace) -> "Order":
        from workers.batch.status import Order

        async with self._session() as session:
            return Order(spec=spec, pace=pace, cluster_uuid=await cluster_uuid(session))

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Session]:
        cluster = Cluster(self._settings)
        try:
            yield cluster.session(Caller.of(self._settings))
        finally:
            await cluster.close()


@asynccontextmanager
async def open_batches(settings: Settings, patience: float = DEFAULT_PATIENCE) -> AsyncIterator[Batches]:
    """`patience` is how many seconds to wait for a Redis that has gone away."""
    if not settings.broker:
        yield Batches(settings, None)
        return
    from workers.batch.jobs import Jobs
    from workers.batch.store import Store

    async with aclosing(Store(settings, patience)) as store:
        yield Batches(settings, Jobs(store, Caller.of(settings)))


def _records(batch: Batch, spec: Spec) -> Iterator[Record]:
    if isinstance(batch.queries, str):
        raise TypeError("queries is a string; pass a list of them, or read_queries(path)")
    queries = (
        text_query(place, str(place), query) if isinstance(query, str) else query
        for place, query in enumerate(batch.queries, 1)
    )
    return records_of(queries, template_of(batch.template, spec.profile.fields))


def _fingerprint(queries: bytes, spec: Spec, format: Format, user: str | None) -> str:
    return hashlib.blake2b(
        queries + f"{spec.model_dump_json()} {format} {user}".encode(), digest_size=16
    ).hexdigest()


async def _write(
    chunks: AsyncGenerator[Chunk, None],
    renderer: Renderer,
    output: Output,
    lines: int,
    progress: Progress | None,
) -> Summary:
    summary, report = output.at.summary, progress or (lambda *_: None)
    report(summary.lines, lines)
    async with aclosing(chunks):
        async for chunk in chunks:
            output.add(chunk, b"".join(map(renderer.render, *chunk)))
            report(summary.lines, lines)
    return summary
