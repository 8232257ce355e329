"""A batch in this process, with no Redis."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator

from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.settings import Settings
from workers.batch.expander import LANES, Expander
from workers.batch.records import Chunk, unpack_records
from workers.batch.spec import Pace, Spec
from workers.batch.spool import Spool


async def stream(
    settings: Settings, spec: Spec, pace: Pace, spool: Spool, first: int
) -> AsyncGenerator[Chunk, None]:
    """The chunks from `first` on, in order."""
    async with open_pipeline(spec.applied_to(settings)) as pipeline:
        expander = Expander(pipeline, pipeline.cluster.session(Caller.of(settings)), spec, pace)

        async def expand(number: int) -> Chunk:
            records = unpack_records(spool.chunk(number))
            return records, await expander.expand(records)

        under_way: deque[asyncio.Task[Chunk]] = deque()
        try:
            for number in range(first, len(spool)):
                under_way.append(asyncio.create_task(expand(number)))
                if len(under_way) == LANES:
                    yield await under_way.popleft()
            while under_way:
                yield await under_way.popleft()
        finally:
            for task in under_way:
                task.cancel()
            await asyncio.gather(*under_way, return_exceptions=True)
