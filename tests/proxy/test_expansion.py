"""The main job: a search through the proxy comes back expanded, and can be explained."""

import json
import math

import pytest

from tests.proxy.asking import EXPANDED, explain, match, scored, search, terms, verdict
from tests.support import QUERIES, TOPICS, bordex, corpus, http, make_index, serve

pytestmark = pytest.mark.contract
QUERY = match(QUERIES["aviation"], size=300)


def test_keep_reorders_the_same_matches(engine, articles, proxy):
    before, after = search(engine, articles, QUERY), search(proxy, articles, QUERY)
    assert verdict(after) == EXPANDED
    assert sorted(after.ids) == sorted(before.ids)
    assert after.ids != before.ids
    assert "first_pass;dur=" in after.headers["Server-Timing"]


def test_widen_finds_the_topic_without_the_words(engine, articles):
    topic = {doc["_id"] for doc in corpus() if doc["topic"] == "aviation"}
    with serve(engine, "--expand", f"{articles}:text", "--matching", "widen") as proxy:
        after = search(proxy, articles, QUERY)
        count = http("POST", f"{proxy.url}/{articles}/_count", {"query": QUERY["query"]})
    before = set(search(engine, articles, QUERY).ids)
    assert before < set(after.ids)
    assert len(topic & set(after.ids[: len(topic)]) - before) >= 5
    assert count.json["count"] == len(after.ids)


def test_the_explanation_is_what_the_proxy_sends(engine, articles, proxy):
    explanation = explain(proxy, articles, QUERY)
    assert [item["_id"] for item in explanation["feedback"]] == search(engine, articles, QUERY).ids[:15]
    assert scored(search(engine, articles, explanation["dsl"])) == scored(search(proxy, articles, QUERY))
    for term in explanation["terms"]:
        assert set(term["scores"]) == {"kld", "cooccurrence", "ig", "rsv"}
        assert term["borda"] == sum(term["votes"].values())
        assert term["wordnet"]["verdict"]
    best = list(terms(explanation))[:8]
    assert all(any(word[:4] == term[:4] for word in TOPICS["aviation"]) for term in best)


def test_the_command_explains_as_the_proxy_does(engine, articles, proxy):
    flags = "--upstream", engine, "--expand", f"{articles}:text"
    printed = json.loads(bordex("explain", *flags, "--json", "aircraft wing").stdout)
    assert printed["terms"] == explain(proxy, articles, match("aircraft wing"))["terms"]
    table = bordex("explain", *flags, "--method", "borda-wordnet", "aircraft [/wing]").stdout
    assert "expanded by borda-wordnet" in table and "pilot" in table
    missing = bordex("explain", "--upstream", engine, "--expand", "no-such-index:text", "wing")
    assert (missing.returncode, missing.stderr.count("\n")) == (2, 1) and "no such index" in missing.stderr


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("off", ("skipped", "off")),
        ("RM3", EXPANDED),
        ("borda-wordnet", EXPANDED),
        ("x", ("skipped", "unknown_method")),
    ],
)
def test_a_header_chooses_the_method(articles, proxy, method, expected):
    response = search(proxy, articles, QUERY, headers={"Bordex-Method": method})
    assert verdict(response) == expected
    assert scored(response) != scored(search(proxy, articles, QUERY))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (match("zzzz"), "no_hits"),
        (match(""), "empty_query"),
        (match("acme", "tenant"), "no_text_query"),
        ('{"query": {"match": ', "malformed"),
        ('{"query": {"match": {"text": "wing"}}, "size": 1, "size": 2}', "malformed"),
        ({"query": {"bool": {"must": match("wing")["query"], "filter": {"nonsense": {}}}}}, "refused"),
        (match("wing", nonsense=1), "rewrite_refused"),
    ],
)
def test_an_edge_gets_the_clusters_own_answer(engine, articles, proxy, body, reason):
    direct, proxied = search(engine, articles, body), search(proxy, articles, body)
    assert verdict(proxied)[1] == reason
    assert (proxied.status, proxied.json | {"took": 0}) == (direct.status, direct.json | {"took": 0})


def test_only_stop_words_and_a_missing_index(engine, articles, proxy):
    stop = match("the of", size=300)
    assert sorted(search(proxy, articles, stop).ids) == sorted(search(engine, articles, stop).ids)
    missing = search(proxy, "test-missing", QUERY)
    assert verdict(missing) == ("skipped", "index_missing")
    assert (missing.status, missing.body) == (404, search(engine, "test-missing", QUERY).body)


@pytest.mark.parametrize("size", [1, 2, 15])
def test_a_tiny_index_gets_sound_boosts(engine, proxy, size):
    index = make_index(engine, [{"text": f"wing pilot {word}"} for word in TOPICS["aviation"][:size]])
    explanation = explain(proxy, index, match("wing"))
    assert explanation["status"] == "expanded" or explanation["reason"] == "no_terms"
    assert all(0 < weight < math.inf for weight in terms(explanation).values())
    assert len(search(proxy, index, match("wing", size=20)).ids) == size


def test_editorial_control(engine, articles):
    config = f'[profiles.{articles}]\nfields = ["text"]\nnever_add = ["Pilot"]\nnever_expand = ["violin*"]'
    with serve(engine, config=config) as proxy:
        explanation = explain(proxy, articles, QUERY)
        assert verdict(search(proxy, articles, match("Violins piano"))) == ("skipped", "never_expand")
    assert "pilot" not in terms(explanation)
    assert ("pilot", "never_add") in [(term["term"], term["reason"]) for term in explanation["dropped"]]


def test_an_msearch_shares_its_feedback_requests(articles, proxy, wire):
    queries = [match(f"{words[2]} {words[5]} {words[7]}") for words in TOPICS.values()]
    search(proxy, articles, QUERY).ok()
    wire.seen.clear()
    response = http("POST", f"{proxy.url}/{articles}/_msearch", [x for q in queries for x in ({}, q)])
    assert response.headers["Bordex-Status"] == ", ".join(["expanded"] * 6)
    assert len(wire.seen) <= 4
    for query, item in zip(queries, response.json["responses"], strict=True):
        assert [hit["_id"] for hit in item["hits"]["hits"]] == search(proxy, articles, query).ids
