"""The first pass: the caller's matches, ranked by the text query alone."""

from typing import Any

from middleware.dsl.codec import Json
from middleware.dsl.conditions import conditions_of, shoulds_needed, text_children, without_inner_hits
from middleware.dsl.request import Search
from middleware.dsl.tree import Node, TextQuery

# What decides which shards are searched, and with which statistics.
_PARAMS = frozenset(
    [
        "routing",
        "preference",
        "search_type",
        "ignore_unavailable",
        "allow_no_indices",
        "expand_wildcards",
        "ignore_throttled",
    ]
)


def first_pass(search: Search, text: TextQuery, size: int, widens: bool) -> Search:
    source = search.body
    query = _text_alone(text.node)
    for ancestor in reversed(text.ancestors):
        if ancestor.kind == "bool":
            query = _filtered(query, conditions_of(ancestor))
        elif ancestor.kind == "nested":
            place = {key: ancestor.body[key] for key in ("path", "ignore_unmapped") if key in ancestor.body}
            query = {"nested": {**place, "query": query, "score_mode": "max"}}
    body: Json = {
        "query": query,
        "size": size,
        "_source": False,
        "track_total_hits": False,
        "seq_no_primary_term": True,
    }
    # A widened search must get the terms of its `_count`, which has neither a post filter nor a collapse.
    if not widens:
        if "post_filter" in source:
            body["query"] = _filtered(query, [without_inner_hits(source["post_filter"])])
        if isinstance(collapse := source.get("collapse"), dict) and "field" in collapse:
            body["collapse"] = {"field": collapse["field"]}
    for key in ("runtime_mappings", "derived"):
        if key in source:
            body[key] = source[key]
    if isinstance(pit := source.get("pit"), dict):
        body["pit"] = {"id": pit.get("id")}
    return Search(
        search.target, {name: value for name, value in search.params.items() if name in _PARAMS}, body
    )


def _filtered(query: Json, conditions: list[Any]) -> Json:
    return {"bool": {"must": [query], "filter": conditions}} if conditions else query


def _text_alone(node: Node) -> Json:
    """The text query's subtree, in which the words have to match and the clauses beside them don't score."""
    if node.kind == "dis_max":
        return {
            "dis_max": {**node.body, "queries": [child.query for child in text_children(node, "queries")]}
        }
    if node.kind != "bool":
        return dict(node.query)
    must, should = ([child.query for child in text_children(node, role)] for role in ("must", "should"))
    if len(must) + len(should) == len(node.children) and (must or shoulds_needed(node.body) == 1):
        return dict(node.query)
    body = {
        "must": must,
        "should": should,
        "minimum_should_match": 0 if must else 1,
        "filter": conditions_of(node),
        "boost": node.body.get("boost", 1),
    }
    return {"bool": body}
