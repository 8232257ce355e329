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
    scoring += _restored_siblings(node, original_boost)
    core = node.query
    if opening and finding:
        if opening.conditions:  # on the terms alone: the original may also match by another branch
            finding = [{"bool": {"should": finding, "minimum_should_match": 1, "filter": opening.conditions}}]
        widened = {"should": [core, *finding], "minimum_should_match": 1}
        if not scoring:
            return {"bool": {**widened, "boost": original_boost}}
        core = {"bool": widened}
    return {"bool": {"must": [core], "should": scoring, "minimum_should_match": 0, "boost": original_boost}}


def _restored_siblings(node: Node, original_boost: float) -> list[Json]:
    """Gives back the weight that `original_boost` takes from other clauses in the text query's own `bool`."""
    others = [child.query for child in node.children if not child.is_text]
    if node.kind != "bool" or not others or original_boost >= 1:
        return []
    boost = boost_of(node.body) * (1 - original_boost) / original_boost
    return [{"bool": {"should": without_inner_hits(others), "boost": round(boost, 6)}}]


def in_place(text: TextQuery, query: Json, pin_highlights: bool) -> Json:
    """The caller's whole query, with `query` where the text query was."""
    child = text.node
    for parent in reversed(text.ancestors):
        body = with_child(parent, child, query)
        if parent.kind == "nested" and pin_highlights:
            body = pinned_inner_hits(body, child.query)
        query, child = {parent.kind: body}, parent
    return query
