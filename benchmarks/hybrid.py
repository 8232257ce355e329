"""Hybrid search as a peer: BM25 and a vector search by `semantic`'s own model, fused by reciprocal rank.

The vector search is exact, over the whole corpus, so no approximate index could do better. The engine gives BM25's
ranking, and is then asked for the fused one by id, so that this row is scored as all the others are.
"""

import json
import sqlite3
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bordex.evaluation.runs import Rewrite, System
from bordex.evaluation.target import Target
from bordex.formats import Query
from bordex.wiring import EmbeddingProgress
from middleware.dsl import Search
from middleware.semantic.local import LocalEmbedder
from middleware.semantic.texts import joined
from middleware.semantic.vectors import unpack
from middleware.settings import Settings


class EmbeddingFile(MutableMapping[str, bytes]):
    """Embeddings on disk. Their names hold the model and the content, so the file never goes stale."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute("CREATE TABLE IF NOT EXISTS embeddings (name TEXT PRIMARY KEY, vector BLOB)")

    def __getitem__(self, name: str) -> bytes:
        for (vector,) in self._database.execute("SELECT vector FROM embeddings WHERE name = ?", (name,)):
            return vector
        raise KeyError(name)

    def __setitem__(self, name: str, vector: bytes) -> None:
        self._database.execute("REPLACE INTO embeddings VALUES (?, ?)", (name, vector))

    def __delitem__(self, name: str) -> None:
        if not self._database.execute("DELETE FROM embeddings WHERE name = ?", (name,)).rowcount:
            raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self._database.execute("SELECT name FROM embeddings"))

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM embeddings").fetchone()[0]

    def close(self) -> None:
        self._database.close()


def fuse(rankings: Sequence[Sequence[str]], constant: int) -> list[str]:
    """score = Σ 1 / (constant + rank) (Cormack, Clarke and Büttcher, 2009). Ties go to the earlier ranking."""
    scores: dict[str, float] = {}
    for ranking in rankings:
        for rank, document in enumerate(ranking, 1):
            scores[document] = scores.get(document, 0) + 1 / (constant + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


@dataclass(frozen=True)
class Hybrid:
    rank_constant: int = 60

    async def system(self, settings: Settings, corpus: Path, kept: MutableMapping[str, bytes]) -> System:
        """Embeds whichever of the corpus's documents `kept` lacks."""
        embedder = LocalEmbedder(settings, EmbeddingProgress(), kept)
        model = embedder.model
        records = [json.loads(line) for line in corpus.read_bytes().splitlines() if line.strip()]
        excerpts = [model.excerpt(joined((record.get("title", ""), record["text"]))) for record in records]
        embedded = await embedder.embed({model.name_of(excerpt): excerpt for excerpt in excerpts if excerpt})
        documents = unpack(
            [embedded.get(model.name_of(excerpt), b"") for excerpt in excerpts], model.dimensions
        )

        async def search(target: Target, query: Query) -> Rewrite:
            nearest = np.argsort(-(documents @ model.embed_query(query.text)), kind="stable")[: target.depth]
            by_words = await target.ranking(target.search_for(query))
            fused = fuse([by_words, [str(records[row]["_id"]) for row in nearest]], self.rank_constant)
            clauses = [
                {
                    "constant_score": {
                        "filter": {"term": {target.id_field: document}},
                        "boost": target.depth - rank,
                    }
                }
                for rank, document in enumerate(fused[: target.depth])
            ]
            return Rewrite(Search(target.index, {}, {"query": {"bool": {"should": clauses}}}))

        return search
