"""Puts the pipeline together for a command."""

import sys
import time
from collections.abc import AsyncIterator, MutableMapping
from contextlib import asynccontextmanager

from middleware.cluster import Cluster
from middleware.pipeline import Pipeline
from middleware.semantic.local import LocalEmbedder
from middleware.settings import Settings

_SECONDS_BETWEEN_REPORTS = 5


@asynccontextmanager
async def open_pipeline(
    settings: Settings, embeddings: MutableMapping[str, bytes] | None = None
) -> AsyncIterator[Pipeline]:
    """A pipeline that scores and embeds in this process, with no deadline and no memory of pages.

    `embeddings` keeps those of `semantic` beyond the pipeline's life.
    """
    cluster = Cluster(settings)
    try:
        yield Pipeline(settings, cluster, embedder=LocalEmbedder(settings, EmbeddingProgress(), embeddings))
    finally:
        await cluster.close()


class EmbeddingProgress:
    """Plain lines, as the command may be showing a bar of its own, and only the queries tell the total."""

    def __init__(self) -> None:
        self._count = 0
        self._next_report = 0.0

    def __call__(self) -> None:
        self._count += 1
        if time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            print(f"Embedding documents: {self._count:,} so far", file=sys.stderr)
