"""The boosted `bool` that takes the text query's place."""

from collections.abc import Sequence

from middleware.dsl.clauses import boost_of
from middleware.dsl.codec import Json
from middleware.dsl.conditions import Opening, without_inner_hits
from middleware.dsl.highlights import pinned_inner_hits
from middleware.dsl.tree import Node, TextQuery, with_child

Boosts = Sequence[tuple[str, str, float]]


def wrap(node: Node, opening: Opening | None, original_boost: float, boosts: Boosts) -> Json:
    """Scores `original_boost * original + sum(weight * term)`, with the original intact inside."""
    finding: list[Json] = []
    scoring: list[Json] = []
    for field, term, weight in boosts:
        clause = {"term": {field: {"value": term, "boost": round(weight / original_boost, 6)}}}
        (finding if opening and field in opening.fields else scoring).append(clause)
    if opening and opening.conditions and finding:
        # On the terms alone: the original may also match by a branch that has no such conditions.
        finding = [{"bool": {"should": finding, "minimum_should_match": 1, "filter": opening.conditions}}]

    # Other clauses in the text query's own subtree are repeated, to give back what `original_boost` takes.
    others = [without_inner_hits(child.query) for child in node.children if not child.is_text]
    if others and node.kind == "bool" and original_boost < 1:
        lost = boost_of(node.body) * (1 - original_boost) / original_boost
        scoring.append({"bool": {"should": others, "boost": round(lost, 6)}})
    wrapped = {"bool": {**_joined(node.query, finding, scoring), "boost": original_boost}}
    if others and node.kind == "dis_max":
        return {"dis_max": {"queries": [wrapped, {"dis_max": {**_unnamed(node.body), "queries": others}}]}}
    return wrapped


def _joined(original: Json, finding: list[Json], scoring: list[Json]) -> Json:
    """The body of a `bool` in which the `finding` clauses can match a document, and `scoring` ones can't."""
    if finding:
        either = {"should": [original, *finding], "minimum_should_match": 1}
        if not scoring:
            return either
        original = {"bool": either}
    return {"must": [original], "should": scoring, "minimum_should_match": 0}


def _unnamed(body: Json) -> Json:
    return {key: value for key, value in body.items() if key != "_name"}


def in_place(text: TextQuery, query: Json, pin_highlights: bool) -> Json:
    """The caller's whole query, with `query` where the text query was."""
    child = text.node
    for parent in reversed(text.ancestors):
        body = with_child(parent, child, query)
        if parent.kind == "nested" and pin_highlights:
            body = pinned_inner_hits(body, child.query)
        query, child = {parent.kind: body}, parent
    return query
