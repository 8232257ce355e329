"""The relevance benchmark's hybrid peer."""

import json
from contextlib import closing

from benchmarks.hybrid import EmbeddingFile, Hybrid, fuse
from bordex.evaluation.target import Target
from bordex.formats import Query, Template
from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.dsl import Search
from middleware.settings import Profile, Settings
from tests.semantic.world import documents, query
from tests.support import make_index


def test_reciprocal_rank_fusion():
    # b: 1/3 + 1/2; a: 1/2; d: 1/3; c: 1/4
    assert fuse([["a", "b", "c"], ["b", "d"]], constant=1) == ["b", "a", "d", "c"]


async def test_it_finds_by_meaning_and_shares_its_embeddings_with_semantic(engine, tmp_path):
    index = make_index(engine, [document | {"topic": document["_id"]} for document in documents()])
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text("\n".join(map(json.dumps, documents())))
    settings = Settings(upstream=(engine,), profiles={index: Profile(fields=("title", "text"))})
    with closing(EmbeddingFile(tmp_path / "embeddings.sqlite")) as kept:
        system = await Hybrid().system(settings, corpus, kept)
        names = set(kept)
        async with open_pipeline(settings, kept) as pipeline:
            session = pipeline.cluster.session(Caller())
            target = Target(session, index, Template.default(["text"]), id_field="topic")
            rewrite = await system(target, Query(1, "1", "wildlife"))  # a word that no document has
            assert set((await target.ranking(rewrite.search))[:3]) == {"cat0", "cat1", "cat2"}
            assert (await pipeline.decide(Search(index, {}, query()), session, "semantic")).reason is None
        assert set(kept) == names
