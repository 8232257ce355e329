"""Indices as people have them: shards, routing, aliases, streams and every kind of text field."""

import pytest

from tests.proxy.asking import EXPANDED, explain, match, search, terms, verdict
from tests.proxy.tap import tap
from tests.support import TOPICS, corpus, http, make_index, serve, unique_name
from tests.support.indices import default_mappings

pytestmark = pytest.mark.contract
QUERY = match("aircraft wing")
TEXT = {"type": "text"}
WORDS = {word.strip(".").lower() for doc in corpus() for word in doc["text"].split()}


def alias(engine, index, name=None, **options):
    name = name or unique_name(engine)
    http("PUT", f"{engine}/{index}/_alias/{name}", options).ok()
    return name


def same(explanation, expected):
    """The weights hang on 32-bit scores, which shards may round differently."""
    return terms(explanation) == pytest.approx(terms(expected), rel=2e-3) and len(expected["terms"]) > 10


@pytest.mark.parametrize("routed", [False, True])
def test_five_shards_give_the_terms_of_one(engine, articles, proxy, routed):
    docs = [doc | {"_routing": doc["tenant"]} if routed else doc for doc in corpus()]
    index = make_index(engine, docs, default_mappings(engine) | {"_routing": {"required": routed}}, shards=5)
    exact = {"search_type": "dfs_query_then_fetch"}
    assert same(explain(proxy, index, QUERY, params=exact), explain(proxy, articles, QUERY))


def test_two_indices_give_the_terms_of_their_union(engine, articles, proxy):
    halves = ",".join(make_index(engine, docs) for docs in (corpus()[:150], corpus()[150:]))
    exact = {"search_type": "dfs_query_then_fetch"}
    assert same(explain(proxy, halves, QUERY, params=exact), explain(proxy, articles, QUERY))


def test_every_way_to_hold_a_text_gives_the_same_terms(engine):
    fields = {
        "plain": TEXT,
        "array": TEXT,
        "parent": {"type": "keyword", "fields": {"words": TEXT}},
        "object": {"properties": {"inner": TEXT}},
        "hidden": TEXT | {"term_vector": "yes"},
        "stored": TEXT | {"store": True},
        "copied": TEXT | {"copy_to": "catch_all"},
        "catch_all": TEXT,
        "notes": {"type": "nested", "properties": {"body": TEXT, "kept": TEXT | {"term_vector": "yes"}}},
    }
    docs = [
        dict.fromkeys(("plain", "parent", "hidden", "stored", "copied"), doc["text"])
        | {
            "array": doc["text"].split("."),
            "object": {"inner": doc["text"]},
            "notes": [{"body": doc["text"], "kept": doc["text"]}],
        }
        for doc in corpus()
    ]
    mappings = {"dynamic": "strict", "_source": {"excludes": ["hidden", "stored"]}, "properties": fields}
    index = make_index(engine, docs, mappings)
    names = ["array", "parent.words", "object.inner", "hidden", "stored", "catch_all"]
    config = f"""[profiles.{index}]
        fields = {[*names, "plain", "notes.body", "notes.kept"]}
        text_from = {{ catch_all = ["copied"] }}"""
    with serve(engine, config=config) as proxy:
        expected = explain(proxy, index, match("aircraft wing", "plain"))
        for name in names:
            assert same(explain(proxy, index, match("aircraft wing", name)), expected), name
        for name in ("notes.body", "notes.kept"):
            nested = {"query": {"nested": {"path": "notes", **match("aircraft wing", name)}}}
            assert terms(explain(proxy, index, nested)).keys() == terms(expected).keys()


@pytest.mark.needs("analysis-common")
def test_shingles_and_ngrams_are_never_added(engine):
    filters = {
        "glued": {"type": "shingle", "token_separator": ""},
        "spaced": {"type": "shingle"},
        "edges": {"type": "edge_ngram", "min_gram": 2, "max_gram": 15},
        "grams": {"type": "ngram", "min_gram": 3, "max_gram": 4},
    }
    analyzers = {name: {"tokenizer": "standard", "filter": ["lowercase", "stop", name]} for name in filters}
    mappings = {"properties": {name: TEXT | {"analyzer": name} for name in filters}}
    docs = [dict.fromkeys(filters, doc["text"]) for doc in corpus(120)]
    index = make_index(engine, docs, mappings, {"analysis": {"filter": filters, "analyzer": analyzers}})
    with serve(engine, "--expand", f"{index}:{','.join(filters)}") as proxy:
        found = {name: explain(proxy, index, match("aircraft wing", name)) for name in filters}
    for name in ("glued", "spaced"):
        assert {"pilot", "flight"} <= terms(found[name]).keys() <= WORDS
    assert found["edges"]["reason"] == found["grams"]["reason"] == "no_usable_field"


def test_wordnet_keeps_out_of_german(engine, proxy):
    topics = ["flugzeug flügel rumpf triebwerk landebahn gift", "geige klavier orchester dirigent oper noten"]
    docs = [
        {"text": f"der {topics[n % 2]} und die wird nicht von einem nummer{'abcdefg'[n % 7]}"}
        for n in range(40)
    ]
    index = make_index(engine, docs, {"properties": {"text": TEXT}})
    explanation = explain(proxy, index, match("flugzeug"), headers={"Bordex-Method": "borda-wordnet"})
    assert {"flügel", "triebwerk"} <= terms(explanation).keys()
    assert not explanation["dropped"]


def test_a_filtered_alias_gives_feedback_from_behind_its_filter(engine, articles, proxy):
    name = alias(engine, articles, f"acme-of-{articles}", filter={"term": {"tenant": "acme"}})
    with (
        serve(engine, "--expand", f"{articles}:text") as by_index,
        serve(engine, "--expand", f"{name}:text") as by_alias,
    ):
        explanations = [explain(server, name, QUERY) for server in (by_index, by_alias)]
    acme = {doc["_id"] for doc in corpus() if doc["tenant"] == "acme"}
    for explanation in explanations:
        assert explanation["status"] == "expanded"
        assert {item["_id"] for item in explanation["feedback"]} <= acme


def test_nothing_of_ours_reaches_what_is_not_enrolled(engine, articles):
    secret = make_index(engine, corpus(30))
    both = alias(engine, secret, alias(engine, articles))
    with tap(engine) as wire, serve(wire.url, "--expand", f"{articles}:text") as proxy:
        for target in (secret, f"{articles},{secret}"):
            assert verdict(search(proxy, target, QUERY)) == ("skipped", "not_enrolled")
        assert len(wire.paths(secret)) == 2
        for target in (both, "test-*"):
            assert verdict(search(proxy, target, QUERY)) == ("skipped", "not_enrolled")
        assert not any(seen.is_first_pass for seen in wire.seen)

        two_fields = {"query": {"multi_match": {"query": "aircraft wing", "fields": ["title", "text"]}}}
        assert {term["field"] for term in explain(proxy, articles, two_fields)["terms"]} == {"text"}
        assert not any(b"title" in seen.body for seen in wire.paths("_mtermvectors"))
        assert verdict(search(proxy, f"{articles[:-1]}*", QUERY)) == EXPANDED


@pytest.mark.needs("analysis-common")  # the minimal Elasticsearch, which lacks it, has no data streams either
def test_a_data_stream(engine, proxy):
    name = unique_name(engine)
    template = {
        "index_patterns": [name],
        "data_stream": {},
        "template": {"mappings": default_mappings(engine)},
    }
    http("PUT", f"{engine}/_index_template/{name}", template).ok()
    try:
        for part in (corpus()[:150], corpus()[150:]):
            docs = [{"text": doc["text"], "@timestamp": "2024-01-01"} for doc in part]
            http(
                "POST", f"{engine}/{name}/_bulk?refresh", [x for doc in docs for x in ({"create": {}}, doc)]
            ).ok()
            http("POST", f"{engine}/{name}/_rollover").ok()
        explanation = explain(proxy, name, QUERY)
    finally:
        http("DELETE", f"{engine}/_data_stream/{name}")
        http("DELETE", f"{engine}/_index_template/{name}")
    assert len({item["_index"] for item in explanation["feedback"]}) == 2
    assert len(terms(explanation).keys() & set(TOPICS["aviation"])) > 5
