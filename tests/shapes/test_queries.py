"""Every shape of text query, through the proxy and a real engine."""

import pytest

from tests.shapes.site import ALL, hits, scores, timeless, total, verdict
from tests.support import http

pytestmark = pytest.mark.contract

WORDS = "aircraft wing"
FIELDS = ["title^2", "text"]
MATCH = {"match": {"text": WORDS}}
PHRASE = {"match_phrase": {"text": {"query": WORDS.upper(), "slop": 4, "boost": 2}}}
ACME = {"term": {"tenant": "acme"}}
RECENT = {"range": {"year": {"gte": 2018}}}


def multi(**options):
    return {"multi_match": {"query": WORDS, "fields": FIELDS, **options}}


OR_QUERIES = {
    "match": MATCH,
    "long form": {"match": {"text": {"query": WORDS, "operator": "Or", "boost": "2", "lenient": "true"}}},
    "fuzzy": {"match": {"text": {"query": "aircraft wimg", "fuzziness": "AUTO"}}},
    "analyzer": {"match": {"text": {"query": WORDS, "analyzer": "standard"}}},
    "best_fields": multi(tie_breaker=0.3),
    "most_fields": multi(type="most_fields"),
    "cross_fields": multi(type="cross_fields"),
    "patterns": multi(fields=["ti*^3", "*xt"]),
    "unenrolled too": multi(fields=["text", "tenant", "missing"]),
    "no fields": {"multi_match": {"query": WORDS}},
    "combined_fields": {"combined_fields": {"query": WORDS, "fields": FIELDS}},
    "query_string": {"query_string": {"query": r"(aircraft wing\?)"}},
    "field prefix": {"query_string": {"query": "text:(aircraft OR wing)"}},
    "simple_query_string": {"simple_query_string": {"query": f"({WORDS})", "fields": FIELDS}},
    "exact, phrase, prefix": {"bool": {"should": [multi(), PHRASE, multi(type="bool_prefix")]}},
    "dis_max": {"dis_max": {"queries": [MATCH, {"match": {"title": WORDS}}, {"ids": {"values": ["d1"]}}]}},
    "function_score": {"function_score": {"query": MATCH, "field_value_factor": {"field": "year"}}},
    "boosting": {
        "boosting": {"positive": MATCH, "negative": {"match": {"text": "jet"}}, "negative_boost": 0.5}
    },
    "nested": {"nested": {"path": "notes", "query": {"match": {"notes.body": WORDS}}, "score_mode": "max"}},
}
STRICT_QUERIES = {
    "operator": {"match": {"text": {"query": WORDS, "operator": "AND"}}},
    "minimum_should_match": multi(minimum_should_match="100%"),
    "phrase": multi(type="phrase", slop=10),
    "AND": {"query_string": {"query": "(aircraft AND wing)", "default_field": "text"}},
    "both required": {"bool": {"must": [MATCH, {"match": {"title": WORDS}}]}},
    "two of three": {"bool": {"should": [MATCH, PHRASE, ACME], "minimum_should_match": 2}},
    "optional": {"bool": {"should": MATCH, "filter": ACME}},
}
RELAYED = [
    ("no_text_query", {"query": {"match": {"tenant": "acme"}}}),
    ("no_text_query", {"query": {"bool": {"filter": MATCH}}}),
    ("no_text_query", {"query": {"boosting": {"positive": ACME, "negative": MATCH, "negative_boost": 0.1}}}),
    ("ambiguous", {"query": {"bool": {"should": [MATCH, {"match": {"title": "bank"}}]}}}),
    ("query_syntax", {"query": {"query_string": {"query": "aircraft -wing"}}}),
    ("search_as_you_type", {"query": multi(type="phrase_prefix")}),
    ("empty_query", {"query": {"match": {"text": ""}}}),
    ("min_score", {"query": MATCH, "min_score": 1}),
    ("min_score", {"query": {"function_score": {"query": MATCH, "min_score": 1}}}),
    ("terminate_after", {"query": MATCH, "terminate_after": 3}),
    ("malformed", '{"query": {"match": {"text": "wing"}} /* the engine takes comments */ }'),
]


def compare(site, query, widens):
    body = {"query": query, "size": ALL, "_source": False}
    before, after = site.direct(body), site.expanded(body)
    assert after.ids != before.ids
    assert set(after.ids) > set(before.ids) if widens else set(after.ids) == set(before.ids)
    assert site.proxied({"query": query}, "_count").json["count"] == total(after)
    return set(after.ids)


@pytest.mark.parametrize("name", OR_QUERIES)
def test_an_or_query_is_reordered_or_widened(site, name):
    if name == "combined_fields" and site.direct({"query": OR_QUERIES[name]}).status == 400:
        pytest.skip("OpenSearch 2 has no combined_fields")
    compare(site, OR_QUERIES[name], site.widens)


@pytest.mark.parametrize("name", STRICT_QUERIES)
def test_any_other_query_is_only_reordered(site, name):
    compare(site, STRICT_QUERIES[name], widens=False)


@pytest.mark.needs("lang-painless")
def test_script_score(site):
    compare(site, {"script_score": {"query": MATCH, "script": {"source": "_score * 2"}}}, site.widens)


def test_pinned(site):
    query = {"pinned": {"ids": ["d1"], "organic": MATCH}}
    if site.direct({"query": query}).status == 400:
        pytest.skip("only Elasticsearch's full build has pinned queries")
    assert site.expanded({"query": query}).ids[0] == "d1"


@pytest.mark.parametrize(
    "text", [{"must": MATCH}, {"must": [MATCH], "should": PHRASE}], ids=["outside", "inside"]
)
def test_conditions_hold_outside_and_inside_the_wrapped_subtree(site, text):
    conditions = {"filter": RECENT, "must_not": ACME}
    found = compare(site, {"bool": text | conditions}, site.widens)
    assert found <= site.matches({"bool": conditions})


def test_a_field_is_only_widened_under_the_conditions_of_its_own_branch(site):
    branches = [{"match": {"title": WORDS}}, {"bool": {"must": MATCH, "filter": ACME}}]
    body = {"query": {"bool": {"should": branches}}, "size": ALL}
    terms = site.proxied(body, "_bordex/explain").ok().json["terms"]
    titles = {"terms": {"title": [term["term"] for term in terms if term["field"] == "title"]}}
    assert set(site.expanded(body).ids) <= site.matches({"bool": {"should": [*branches, titles, ACME]}})


@pytest.mark.parametrize(("reason", "body"), RELAYED)
def test_a_relayed_search_gets_the_engines_answer(site, reason, body):
    response = site.proxied(body)
    assert (response.headers["Bordex-Status"], verdict(response)) == ("skipped", reason)
    assert timeless(response) == timeless(site.direct(body))


@pytest.mark.parametrize(
    ("body", "params"),
    [
        ({"query": {"match": {"text": {"query": WORDS, "no_such_option": 1}}}}, {}),
        ({"query": {"bool": {"must": MATCH, "should": [{"no_such_query": {}}]}}}, {}),
        ({"query": {"bool": {"must": MATCH, "boost": -1}}}, {}),
        ({"query": MATCH, "highlight": {"no_such_option": 1}}, {}),
        ({"query": MATCH, "from": 20_000}, {}),
        ({"query": MATCH}, {"no_such_parameter": "1"}),
        ('{"query": {"match": {"text": "wing"}}, "size": 1, "size": 2}', {}),
        (None, {"q": WORDS, "default_operator": "sometimes"}),
        (None, {"q": f"{WORDS} AND"}),
        ({"query": {"no_such_query": {}}}, {"q": WORDS}),
    ],
)
def test_what_the_engine_refuses_gets_its_own_error(site, body, params):
    direct = site.direct(body, **params)
    assert direct.status == 400
    assert timeless(site.proxied(body, **params)) == timeless(direct)


def test_a_query_in_the_url(site):
    expected = site.expanded(
        {"query": {"query_string": {"query": WORDS, "default_field": "text"}}, "size": 20}
    )
    url = f"{site.proxy}/{site.index}"
    response = http("GET", f"{url}/_search", params={"q": WORDS, "df": "text", "size": 20})
    assert (verdict(response), hits(response)) == ("expanded", hits(expected))
    assert http("GET", f"{url}/_count", params={"q": WORDS, "df": "text"}).json["count"] == total(expected)
    strict = {"q": WORDS, "default_operator": "AND", "df": "text"}
    assert total(site.expanded(None, **strict)) == total(site.direct(None, **strict))


def test_msearch_gives_each_item_its_own_decision(site):
    bodies = [{"query": MATCH}, {"query": ACME}, {"query": multi(), "from": 5}]
    lines = [line for body in bodies for line in ({"index": site.index}, body)]
    response = http("POST", f"{site.proxy}/_msearch", lines).ok()
    assert response.headers["Bordex-Status"].replace(" ", "") == "expanded,skipped,expanded"
    assert [item["hits"] for item in response.json["responses"]] == [
        site.proxied(b).json["hits"] for b in bodies
    ]


@pytest.mark.parametrize(
    "query",
    [
        MATCH,
        {"match": {"text": {"query": WORDS, "boost": 10}}},
        multi(fields=["title^5", "text^3"]),
        {"bool": {"should": [multi(), multi(fuzziness=1), PHRASE]}},
    ],
)
def test_the_text_query_keeps_its_scale(site, query):
    body = {"query": query, "size": 15}
    before, after = (sum(scores(search(body)).values()) for search in (site.direct, site.expanded))
    assert 0.75 < after / before < 1.35


@pytest.mark.parametrize("text", [[MATCH], [MATCH, PHRASE]], ids=["outside", "inside"])
def test_a_sibling_keeps_its_weight(site, text):
    def scored(bonus):
        sibling = {"constant_score": {"filter": ACME, "boost": bonus}}
        query = {"bool": {"must": text[0], "should": [*text[1:], sibling]}}
        return scores(site.expanded({"query": query, "size": ALL}))

    low, high = scored(1), scored(101)
    acme = site.matches(ACME)
    for name in site.matches(MATCH):
        assert high[name] - low[name] == pytest.approx(100 if name in acme else 0, abs=0.01)


@pytest.mark.parametrize("text", [[MATCH], [MATCH, PHRASE]], ids=["outside", "inside"])
def test_a_rival_in_dis_max_keeps_its_score(site, text):
    rival = {"constant_score": {"filter": {"ids": {"values": ["d1"]}}, "boost": 100}}
    best = hits(site.expanded({"query": {"dis_max": {"queries": [*text, rival]}}}))[0]
    assert (best["_id"], best["_score"]) == ("d1", 100)
