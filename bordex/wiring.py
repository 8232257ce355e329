"""Puts the pipeline together for a command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from middleware.cluster import Cluster
from middleware.pipeline import Pipeline
from middleware.settings import Settings


@asynccontextmanager
async def open_pipeline(settings: Settings) -> AsyncIterator[Pipeline]:
    """A pipeline that scores in this process, with no deadline and no memory of pages."""
    cluster = Cluster(settings)
    try:
        yield Pipeline(settings, cluster)
    finally:
        await cluster.close()
