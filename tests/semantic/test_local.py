"""`semantic` in a command's own process, and the text that it reads for each kind of field."""

import asyncio
import json

import pytest

from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.dsl import Search
from middleware.settings import Profile, Settings, UserError
from tests.semantic.world import CATS, WORDS, documents, query, similarities
from tests.support import QUERIES, bordex, corpus, http, make_index

TEXT = {"type": "text", "term_vector": "yes"}
COPIED = TEXT | {"copy_to": "content"}
CATCH_ALL = {"title": COPIED, "text": COPIED, "content": TEXT}


class Counted(dict):
    writes = 0

    def __setitem__(self, name, embedding):
        self.writes += 1
        super().__setitem__(name, embedding)


def opened(engine, index, kept=None, **profile):
    return open_pipeline(Settings(upstream=(engine,), profiles={index: Profile(**profile)}), kept)


async def explain(pipeline, index, body=None, method="semantic"):
    session = pipeline.cluster.session(Caller())
    return (await pipeline.decide(Search(index, {}, body or query()), session, method)).explain()


def cosine(model, text):
    return pytest.approx(model.embed_document(text) @ model.embed_query(WORDS), abs=0.003)


async def test_meaning_chooses_the_feedback(engine, jaguars):
    async with opened(engine, jaguars, fields=("title", "text")) as pipeline:
        by_words, by_meaning = [await explain(pipeline, jaguars, method=m) for m in ("bordex", "semantic")]
    assert [item["_id"][:3] for item in by_words["feedback"]] == ["car"] * 3 + ["cat"] * 3
    assert [item["_id"][:3] for item in by_meaning["feedback"]] == ["cat"] * 3 + ["car"] * 3
    assert "similarity" not in by_words["feedback"][0]

    def weight(explanation, start):
        return sum(term["weight"] for term in explanation["terms"] if term["term"].startswith(start))

    assert weight(by_meaning, "predat") > weight(by_meaning, "engin")
    assert weight(by_words, "predat") < weight(by_words, "engin")


async def test_each_document_is_embedded_once(engine, jaguars):
    kept = Counted()
    for _ in range(2):
        async with opened(engine, jaguars, kept, fields=("text",)) as pipeline:
            for words in (WORDS, "jaguar", "jaguar engine"):
                assert (await explain(pipeline, jaguars, query(words)))["method"] == "semantic"
    assert kept.writes == 6


@pytest.mark.contract
@pytest.mark.parametrize(
    ("properties", "profile", "text"),
    [
        ({"title": TEXT, "text": TEXT}, {"fields": ("text", "title")}, f"Note {CATS[0]}"),
        ({"text": {"type": "text", "fields": {"en": TEXT}}}, {"fields": ("text.en",)}, CATS[0]),
        (CATCH_ALL, {"fields": ("content",)}, f"Note {CATS[0]}"),
        (CATCH_ALL, {"fields": ("content", "title", "text")}, f"Note {CATS[0]}"),
        (CATCH_ALL, {"fields": ("content",), "text_from": {"content": ("text",)}}, CATS[0]),
    ],
    ids=["two fields", "multi-field", "copy_to", "copy_to with its sources", "text_from"],
)
async def test_the_text_that_stands_for_a_document(engine, model, properties, profile, text):
    routed = [document | {"_routing": document["_id"][-1]} for document in documents()]
    index = make_index(engine, routed, {"properties": properties}, shards=2)
    async with opened(engine, index, **profile) as pipeline:
        explanation = await explain(pipeline, index, query(field=profile["fields"][0]))
    assert similarities(explanation)["cat0"] == cosine(model, text)


async def test_concurrent_searches_of_a_catch_all(engine):
    index = make_index(engine, corpus(60), {"properties": CATCH_ALL})
    async with opened(engine, index, fields=("content",)) as pipeline:
        searches = [explain(pipeline, index, query(words, "content")) for words in [*QUERIES.values()] * 3]
        for explanation in await asyncio.gather(*searches):
            assert all(similarities(explanation).values())


async def test_nested_text(engine, model):
    nested = [{"_id": d["_id"], "parts": [{"text": d["text"]}, {"text": "End"}]} for d in documents()]
    index = make_index(
        engine, nested, {"properties": {"parts": {"type": "nested", "properties": {"text": TEXT}}}}
    )
    body = {"query": {"nested": {"path": "parts", **query(field="parts.text")}}}
    async with opened(engine, index, fields=("parts.text",)) as pipeline:
        assert similarities(await explain(pipeline, index, body))["cat0"] == cosine(model, f"{CATS[0]} End")


@pytest.mark.contract
async def test_a_recreated_index_is_read_again(engine, model):
    index, mappings = make_index(engine, documents()), {"properties": {"text": TEXT}}
    async with opened(engine, index, fields=("text",)) as pipeline:
        assert similarities(await explain(pipeline, index))["cat0"] == cosine(model, CATS[0])
        http("DELETE", f"{engine}/{index}").ok()
        http("PUT", f"{engine}/{index}", {"settings": {"number_of_replicas": 0}, "mappings": mappings}).ok()
        # The same id and sequence number as before.
        http("PUT", f"{engine}/{index}/_doc/cat0?refresh=true", {"text": "Jaguar tyres"}).ok()
        assert similarities(await explain(pipeline, index))["cat0"] == cosine(model, "Jaguar tyres")


@pytest.mark.parametrize("source", [{"enabled": False}, {"excludes": ["text"]}])
async def test_an_index_without_its_text_is_an_error(engine, source):
    index = make_index(engine, documents(), {"_source": source, "properties": {"text": TEXT}})
    async with opened(engine, index, fields=("text",)) as pipeline:
        with pytest.raises(UserError, match="_source, which has none for text"):
            await explain(pipeline, index)


def test_explain_shows_scores_similarities_and_progress(engine, jaguars):
    flags = ("--upstream", engine, "--expand", f"{jaguars}:text", "--method", "semantic")
    finished = bordex("explain", *flags, "--json", WORDS)
    assert json.loads(finished.stdout)["feedback"][0].keys() == {
        "_index",
        "_id",
        "score",
        "similarity",
        "weight",
    }
    assert finished.stderr.startswith("Embedding documents")
