"""The parts of a request around its query keep their meaning."""

import re

import pytest

from tests.shapes.site import ALL, hits, scores, timeless, total, verdict
from tests.support import http

pytestmark = pytest.mark.contract

MATCH = {"match": {"text": "aircraft wing"}}
ACME = {"term": {"tenant": "acme"}}
TENANTS = {"tenants": {"terms": {"field": "tenant"}}}
HIGHLIGHT = {"fields": {"text": {"number_of_fragments": 0}}}


def marked(response):
    return set(re.findall(r"<em>(\w+)</em>", response.text))


def test_totals_facets_and_field_sorts_agree(site):
    ranked = site.expanded({"query": MATCH, "aggs": TENANTS, "size": ALL})
    facets = site.proxied({"query": MATCH, "aggs": TENANTS, "size": 0})
    by_year = site.proxied({"query": MATCH}, sort="year:desc", size=ALL)
    count = site.proxied({"query": MATCH}, "_count")
    assert {verdict(facets), verdict(by_year), verdict(count)} == {
        "expanded" if site.widens else "not_ranked"
    }
    assert facets.json["aggregations"] == ranked.json["aggregations"]
    assert set(by_year.ids) == set(ranked.ids)
    assert count.json["count"] == total(facets) == total(ranked)


def test_a_post_filter_narrows_the_hits_but_not_the_facets(site):
    whole = site.expanded({"query": MATCH, "aggs": TENANTS, "size": ALL})
    narrowed = site.expanded({"query": MATCH, "aggs": TENANTS, "size": ALL, "post_filter": ACME})
    assert narrowed.json["aggregations"] == whole.json["aggregations"]
    assert set(narrowed.ids) == set(whole.ids) & site.matches(ACME)


def test_a_sampler_keeps_its_sample_unless_the_query_is_widened(site):
    body = {"query": MATCH, "aggs": {"best": {"sampler": {"shard_size": 5}, "aggs": TENANTS}}}
    assert verdict(site.proxied(body)) == ("expanded" if site.widens else "sampled")


def test_rescoring_adds_to_the_expanded_scores(site):
    bonus = {"rescore_query": {"constant_score": {"filter": ACME, "boost": 50}}}
    plain = scores(site.expanded({"query": MATCH, "size": ALL}))
    rescored = scores(
        site.expanded({"query": MATCH, "size": ALL, "rescore": {"window_size": ALL, "query": bonus}})
    )
    acme = site.matches(ACME)
    assert rescored == pytest.approx({name: score + 50 * (name in acme) for name, score in plain.items()})


def test_collapse_and_its_inner_hits(site):
    collapse = {"field": "year", "inner_hits": [{"name": "more", "size": 3, "highlight": HIGHLIGHT}]}
    response = site.expanded({"query": MATCH, "collapse": collapse, "size": ALL})
    years = [hit["_source"]["year"] for hit in hits(response)]
    assert len(years) == len(set(years))
    assert all(hit["inner_hits"]["more"]["hits"]["hits"][0]["_id"] == hit["_id"] for hit in hits(response))
    assert marked(response) == {"aircraft", "wing"}
    assert total(response) == site.proxied({"query": MATCH}, "_count").json["count"]


@pytest.mark.parametrize("highlighter", ["unified", "plain"])
def test_highlights_are_those_of_the_original(site, highlighter):
    body = {"query": MATCH, "size": ALL, "highlight": HIGHLIGHT | {"type": highlighter}}
    before, after = (
        {hit["_id"]: hit["highlight"] for hit in hits(search(body)) if "highlight" in hit}
        for search in (site.direct, site.expanded)
    )
    assert after == before != {}


def test_the_callers_highlight_query_wins(site):
    own = {"highlight_query": {"match": {"text": "pilot"}}}
    assert marked(site.expanded({"query": MATCH, "highlight": HIGHLIGHT | own})) == {"pilot"}
    assert marked(site.expanded({"query": MATCH, "highlight": {"fields": [{"text": own}]}})) == {"pilot"}


def test_highlights_in_top_hits(site):
    aggs = {"tenants": TENANTS["tenants"] | {"aggs": {"best": {"top_hits": {"highlight": HIGHLIGHT}}}}}
    assert marked(site.expanded({"query": MATCH, "aggs": aggs})) == {"aircraft", "wing"}


def test_highlights_in_nested_inner_hits(site):
    inner = {
        "bool": {
            "must": {"match": {"notes.body": "aircraft wing"}},
            "filter": {"term": {"notes.approved": True}},
        }
    }
    nested = {"path": "notes", "query": inner, "inner_hits": {"highlight": {"fields": {"notes.body": {}}}}}
    response = site.expanded({"query": {"nested": nested}, "size": ALL})
    assert marked(response) == {"aircraft", "wing"}
    notes = [note for hit in hits(response) for note in hit["inner_hits"]["notes"]["hits"]["hits"]]
    assert {note["_source"]["approved"] for note in notes} == {True}


def test_named_queries_name_what_they_named(site):
    clauses = {
        "must": {"match": {"text": {"query": "aircraft wing", "_name": "words"}}},
        "should": [
            {"match": {"title": {"query": "aircraft wing", "_name": "title"}}},
            {"term": {"tenant": {"value": "acme", "_name": "acme"}}},
        ],
    }
    body = {"query": {"bool": clauses | {"_name": "all"}}, "size": ALL}
    before, after = (
        {hit["_id"]: set(hit.get("matched_queries", ())) for hit in hits(search(body))}
        for search in (site.direct, site.expanded)
    )
    assert {name: after[name] for name in before} == before
    assert not any("words" in after[name] for name in after.keys() - before.keys())


def test_suggestions_and_filter_path(site):
    body = {"query": MATCH, "suggest": {"spelling": {"text": "aircrafy", "term": {"field": "text"}}}}
    shown = site.expanded(body, filter_path="suggest,hits.hits._id").json
    assert shown == {
        "suggest": site.direct(body).json["suggest"],
        "hits": {"hits": [{"_id": name} for name in site.expanded({"query": MATCH}).ids]},
    }


def test_the_source_parameter_is_relayed(site):
    params = {"source": '{"query":{"match":{"text":"wing"}}}', "source_content_type": "application/json"}
    assert timeless(site.proxied(None, **params)) == timeless(site.direct(None, **params))


def test_a_scroll_is_relayed(site):
    response = site.proxied({"query": MATCH}, scroll="5s")
    assert (verdict(response), hits(response)) == ("scroll", hits(site.direct({"query": MATCH})))


def test_paging_with_from(site):
    whole = site.expanded({"query": MATCH, "size": ALL}).ids
    starts = range(0, len(whole), 7)
    assert [
        name for at in starts for name in site.expanded({"query": MATCH, "from": at, "size": 7}).ids
    ] == whole
    assert site.expanded({"query": MATCH}, **{"from": 7, "size": 7}).ids == whole[7:14]


def page_through(url, body):
    found, after = [], {}
    while True:
        response = http("POST", url, body | {"size": 7} | after)
        assert verdict(response) == "expanded"
        if not response.ids:
            return found
        found += response.ids
        after = {"search_after": hits(response)[-1]["sort"]}


def test_paging_with_search_after(site):
    body = {"query": MATCH, "sort": ["_score", {"number": "asc"}]}
    assert page_through(f"{site.proxy}/{site.index}/_search", body) == site.expanded(body | {"size": ALL}).ids


def test_paging_in_a_point_in_time(site):
    opened = site.proxied(None, "_search/point_in_time", keep_alive="1m")
    if opened.status != 200:
        opened = site.proxied(None, "_pit", keep_alive="1m").ok()
    pit = {"id": opened.json.get("pit_id") or opened.json["id"], "keep_alive": "1m"}
    body = {"query": MATCH, "sort": [{"_score": "desc"}, {"number": "asc"}]}
    assert (
        page_through(f"{site.proxy}/_search", body | {"pit": pit}) == site.expanded(body | {"size": ALL}).ids
    )
