import pytest

from middleware.dsl import Search, Skip, parse, plan
from middleware.dsl.reasons import MAX_CHARACTERS, MAX_CLAUSES, MAX_QUERY_DEPTH, MAX_WORDS
from middleware.settings import Profile

MATCH = {"match": {"title": "jet wing"}}
PHRASE = {"match_phrase": {"title": "Jet wing"}}
ACME = {"term": {"tenant": "acme"}}
TERMS = [("title", "flap", 0.5)]
FLAP = {"term": {"title": {"value": "flap", "boost": 1.0}}}
KEPT = {"bool": {"must": [MATCH], "should": [FLAP], "minimum_should_match": 0, "boost": 0.5}}


def planned(query=MATCH, matching="keep", params=None, counting=False, profile=None, **body):
    body = body if query is None else {"query": query, **body}
    enrolled = Profile(fields=("title", "text", "notes.body"), **profile or {})
    return plan(Search("articles", params or {}, body, counting), enrolled, matching)


def reason(*arguments, **options):
    try:
        planned(*arguments, **options)
    except Skip as skip:
        return skip.reason
    return None


def test_keep_requires_the_original_and_widen_offers_it():
    assert planned().rewrite(0.5, TERMS).body == {"query": KEPT}
    assert planned(matching="widen").rewrite(0.5, TERMS).body["query"] == {
        "bool": {"should": [MATCH, FLAP], "minimum_should_match": 1, "boost": 0.5}
    }


@pytest.mark.parametrize(
    "around",
    [
        lambda text: {"bool": {"must": text, "filter": ACME}},
        lambda text: {"bool": {"should": [ACME, text, ACME], "must_not": {"match": {"title": "other"}}}},
        lambda text: {"dis_max": {"queries": [ACME, text], "tie_breaker": 0.2}},
        lambda text: {"function_score": {"query": text, "functions": [{"filter": MATCH, "weight": 2}]}},
        lambda text: {"script_score": {"query": text, "script": "_score"}},
        lambda text: {"boosting": {"positive": text, "negative": MATCH, "negative_boost": 0.1}},
        lambda text: {"pinned": {"ids": ["1"], "organic": text}},
        lambda text: {"bool": {"must": [text, {"no_such_query": 1}, 7, {}]}},
    ],
)
def test_the_text_query_is_wrapped_in_place(around):
    assert planned(around(MATCH)).rewrite(0.5, TERMS).body == {"query": around(KEPT)}


@pytest.mark.parametrize(
    ("query", "fields", "plain_boost"),
    [
        ({"match": {"title": {"query": "jet", "boost": "2.5"}}}, {"title": 1}, 2.5),
        ({"match": {"title": {"query": "jet", "fuzziness": 1, "boost": 2}}}, {"title": 2}, None),
        ({"multi_match": {"query": "jet", "fields": "title^3", "boost": 2}}, {"title": 1}, 6),
        ({"multi_match": {"query": "jet", "fields": ["title^3", "tenant"]}}, {"title": 3}, None),
        ({"multi_match": {"query": "jet", "fields": ["t*^2", "n?tes.*"]}}, {"title": 2, "text": 2}, None),
        ({"combined_fields": {"query": "jet", "fields": ["title^0", "text"]}}, {"text": 1}, None),
        ({"query_string": {"query": "jet"}}, {"title": 1, "text": 1, "notes.body": 1}, None),
        ({"query_string": {"query": "text:(jet wing)", "default_field": "title"}}, {"text": 1}, 1),
        (
            {
                "bool": {
                    "should": [MATCH, {"multi_match": {"query": "jet wing", "type": "phrase", "boost": 9}}]
                }
            },
            {"title": 1, "text": 9, "notes.body": 9},
            None,
        ),
        ({"bool": {"should": [MATCH, {"match_bool_prefix": {"text": "jet wing"}}]}}, {"title": 1}, None),
    ],
)
def test_fields_and_boosts(query, fields, plain_boost):
    found = planned(query)
    assert (found.fields, found.plain_boost) == (fields, plain_boost)


def test_without_a_field_list_the_default_fields_decide():
    query = {"simple_query_string": {"query": "jet"}}
    assert planned(query, profile={"default_fields": ("text", "tenant")}).fields == {"text": 1}
    assert reason(query, profile={"default_fields": ("tenant",)}) == "no_text_query"


@pytest.mark.parametrize(
    ("kind", "text", "words", "widens"),
    [
        ("query_string", "((jet) (wing))", "jet wing", True),
        ("query_string", r"c\+\+ wi-fi what\? a\:b", "c++ wi-fi what? a:b", True),
        ("query_string", "jet - wing, and not flap.", "jet wing, and not flap.", True),
        ("query_string", "(jet OR wing)", "jet wing", True),
        ("query_string", "(jet AND wing)", "jet wing", False),
        ("query_string", "(title:(jet) && title:wing)", "jet wing", False),
        ("simple_query_string", r"(jet) wi-fi? a\|b AND", "jet wi-fi? a|b AND", True),
    ],
)
def test_plain_words_in_a_query_string(kind, text, words, widens):
    found = planned({kind: {"query": text}}, "widen")
    assert (found.words, found.widens) == (words, widens)


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (
            "query_string",
            ["a -b", "+a b", "a !b", "a NOT b", '"a b"', "a*", "a?", "a~", "a^2", "/a/", "[a TO b]",
             "title:>a", "a tenant:b", "tenant:a b", "(a", "a)", "a\\", "_exists_:title", "*:*", r"\u0041"],
        ),
        ("simple_query_string", ["a -b", "-a", "(-a)", "a+b", "a|b", '"a b"', "a*", "a~1"]),
    ],
)  # fmt: skip
def test_operators_are_relayed(kind, texts):
    assert {text: reason({kind: {"query": text}}) for text in texts} == dict.fromkeys(texts, "query_syntax")


def test_operators_that_are_turned_off_are_words():
    assert planned({"query_string": {"query": "jet* -wing?", "escape": "true"}}).words == "jet* -wing?"
    assert planned({"simple_query_string": {"query": "jet -wing", "flags": "NONE"}}).words == "jet -wing"
    assert reason({"simple_query_string": {"query": r"jet\*", "flags": "PREFIX"}}) == "query_syntax"


@pytest.mark.parametrize(
    ("expected", "query"),
    [
        ("no_text_query", None),
        ("no_text_query", {"match": {"tenant": "acme"}}),
        ("no_text_query", {"query_string": {"query": "tenant:acme"}}),
        ("no_text_query", {"bool": {"filter": MATCH, "must_not": MATCH}}),
        ("no_text_query", {"constant_score": {"filter": MATCH}}),
        ("no_text_query", {"boosting": {"positive": ACME, "negative": MATCH}}),
        ("no_text_query", {"match": {"title": {"query": "jet", "boost": 0}}}),
        ("empty_query", {"match": {"title": " ?! "}}),
        ("ambiguous", {"bool": {"must": [MATCH, {"match": {"text": "flap"}}]}}),
        ("search_as_you_type", {"match_phrase_prefix": {"title": "jet wi"}}),
        ("search_as_you_type", {"multi_match": {"query": "jet wi", "type": "bool_prefix"}}),
        ("min_score", {"bool": {"must": {"function_score": {"query": MATCH, "min_score": 1}}}}),
        ("hybrid", {"bool": {"should": [MATCH, {"knn": {"vector": {}}}]}}),
        ("unsupported", {"bool": {"must": MATCH, "mustNot": ACME}}),
    ],
)
def test_queries_that_are_relayed(expected, query):
    assert reason(query) == reason(query, "widen") == expected


@pytest.mark.parametrize(
    ("expected", "request_"),
    [
        (None, {"sort": "_score"}),
        (None, {"sort": [{"_score": {"order": "DESC"}}, "year"]}),
        (None, {"sort": {"_score": {}}, "params": {"sort": "year"}}),
        (None, {"sort": [], "params": {"sort": "_score:desc,year:asc"}}),
        (None, {"size": 0, "params": {"size": "5"}}),
        (None, {"terminate_after": 0}),
        ("not_ranked", {"size": "0"}),
        ("not_ranked", {"size": 5, "params": {"size": "0"}}),
        ("not_ranked", {"sort": ["year", "_score"]}),
        ("not_ranked", {"sort": {"_score": "asc"}}),
        ("not_ranked", {"params": {"sort": "year:desc"}}),
        ("not_ranked", {"counting": True}),
        ("sampled", {"aggs": {"a": {"terms": {}, "aggregations": {"b": {"sampler": {}}}}}}),
        ("scroll", {"params": {"scroll": "1m"}}),
        ("min_score", {"min_score": 0.1}),
        ("min_score", {"counting": True, "params": {"min_score": "1"}}),
        ("terminate_after", {"terminate_after": 5, "params": {"terminate_after": "0"}}),
        ("hybrid", {"knn": {}}),
        ("hybrid", {"params": {"search_pipeline": "p"}}),
        ("unsupported", {"params": {"source": "{}"}}),
        ("ambiguous", {"params": {"q": "flap"}}),
    ],
)
def test_the_rest_of_the_request_decides_too(expected, request_):
    assert reason(**request_) == expected


def test_a_query_in_the_url_moves_into_the_body():
    params = {"q": "jet", "df": "title", "default_operator": "AND", "lenient": "true", "size": "3"}
    sent = planned(None, params=params, _source=False).rewrite(0.5, TERMS)
    clause = {"query": "jet", "default_field": "title", "default_operator": "AND", "lenient": "true"}
    assert sent.params == {"size": "3"}
    assert sent.body == {
        "_source": False,
        "query": {"bool": KEPT["bool"] | {"must": [{"query_string": clause}]}},
    }


def test_a_query_in_the_url_is_not_repaired():
    assert (
        reason(None, params={"q": "jet \ufffd"}) == reason(None, params={"q": "jet \udcff"}) == "unsupported"
    )
    assert reason(None, params={"q": "jet", "lenient": "maybe"}) == "unsupported"
    with pytest.raises(Skip, match="ambiguous"):
        plan(Search("articles", {"q": "jet"}, parse(b"{}"), True), Profile(fields=("title",)), "widen")


@pytest.mark.parametrize(
    "query",
    [
        {"match": {"title": {"query": "jet wing", "operator": "And"}}},
        {"match": {"title": {"query": "jet wing", "minimum_should_match": "75%"}}},
        PHRASE,
        {"bool": {"must": [MATCH, {"match": {"text": "jet wing"}}]}},
        {"bool": {"must": PHRASE, "should": MATCH}},
        {"bool": {"should": [MATCH, PHRASE], "minimum_should_match": 2}},
        {"bool": {"should": MATCH, "filter": ACME}},
    ],
)
def test_what_is_not_an_or_query_is_kept_under_widen(query):
    assert planned(query, "widen").rewrite(0.5, TERMS) == planned(query).rewrite(0.5, TERMS)
    assert reason(query, "widen", counting=True) == "not_ranked"


def test_the_first_pass_is_the_same_for_every_view_of_a_widened_search():
    query = {"bool": {"must": MATCH, "filter": [ACME], "should": {"term": {"featured": True}}}}
    views = [
        {"counting": True},
        {"size": 0, "aggs": {"a": {"sampler": {}}}},
        {"sort": "year", "from": 20, "post_filter": ACME, "collapse": {"field": "tenant"}},
        {"params": {"from": "10", "filter_path": "hits"}, "highlight": {}, "rescore": {}},
    ]
    expected = {
        "query": {"bool": {"must": [MATCH], "filter": [ACME]}},
        "size": 15,
        "_source": False,
        "track_total_hits": False,
        "seq_no_primary_term": True,
    }
    for view in views:
        assert planned(query, "widen", **view).first_pass(15) == Search("articles", {}, expected)


def test_the_first_pass_sees_what_a_kept_search_sees():
    first = planned(
        params={"routing": "a", "preference": "b", "stored_fields": "c"},
        post_filter=ACME,
        collapse={"field": "tenant", "inner_hits": {"name": "more"}},
        runtime_mappings={"r": {"type": "long"}},
        pit={"id": "p", "keep_alive": "1m"},
    ).first_pass(15)
    assert first.params == {"routing": "a", "preference": "b"}
    assert first.body["query"] == {"bool": {"must": [MATCH], "filter": [ACME]}}
    assert (first.body["collapse"], first.body["pit"]) == ({"field": "tenant"}, {"id": "p"})
    assert first.body["runtime_mappings"] == {"r": {"type": "long"}}


def test_later_pages():
    assert planned(**{"from": "10"}).later_page
    assert planned(search_after=[1.5, "a"]).later_page
    assert not planned(params={"from": "0"}, **{"from": 10}).later_page


def test_the_text_query_stays_inside_one_nested_query():
    notes = {"nested": {"path": "notes", "query": {"match": {"notes.body": "jet wing"}}}}
    assert (planned(notes).nested, planned(notes).fields) == ("notes", {"notes.body": 1})
    both = planned({"bool": {"should": [notes, MATCH]}})
    assert both.nested is None
    assert both.rewrite(0.5, TERMS).body["query"] == {"bool": {"should": [notes, KEPT]}}


def test_highlights_are_left_alone_if_the_profile_asks_for_added_terms():
    highlight = {"fields": {"title": {}}}
    assert planned(highlight=highlight).rewrite(0.5, TERMS).body["highlight"]["highlight_query"] == MATCH
    asked = planned(highlight=highlight, profile={"highlight_added": True})
    assert asked.rewrite(0.5, TERMS).body["highlight"] == {"fields": {"title": {}}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [("New  YORK!", "never_expand"), ("part sku123", "never_expand"), ("york new", None), ("risku", None)],
)
def test_never_expand(text, expected):
    assert reason({"match": {"title": text}}, profile={"never_expand": ("new york", "SKU*", "(")}) == expected


@pytest.mark.parametrize("weight", [0, -1, float("nan"), float("inf")])
def test_no_bad_boost_is_written(weight):
    with pytest.raises(ValueError, match="boost"):
        planned().rewrite(weight, TERMS)
    with pytest.raises(ValueError, match="weight"):
        planned().rewrite(1, [("title", "flap", weight)])


def test_no_term_is_written_on_another_field():
    with pytest.raises(ValueError, match="tenant"):
        planned().rewrite(1, [("tenant", "acme", 1)])


def deep(levels):
    return MATCH if levels == 1 else {"bool": {"must": deep(levels - 1)}}


@pytest.mark.parametrize(
    ("limit", "query", "expected"),
    [
        (MAX_QUERY_DEPTH, deep, "too_deep"),
        (MAX_CLAUSES, lambda n: {"bool": {"should": [MATCH] + [ACME] * (n - 2)}}, "too_many_clauses"),
        (MAX_WORDS, lambda n: {"match": {"title": "a " * n}}, "too_many_words"),
        (MAX_CHARACTERS, lambda n: {"match": {"title": "a" * n}}, "too_many_words"),
    ],
)
def test_limits(limit, query, expected):
    assert reason(query(limit)) is None
    assert reason(query(limit + 1)) == expected
