"""What a query asks of a document besides the words. The first pass and a widened query must ask it too."""

from typing import Any, NamedTuple

from middleware.dsl.codec import Json, listed
from middleware.dsl.tree import Node

_JOINS = ("nested", "has_child", "has_parent")
_SEVERAL = 2


class Opening(NamedTuple):
    """Where added terms may find new documents: on `fields`, among those that pass `conditions`."""

    fields: frozenset[str]
    conditions: list[Any]


def without_inner_hits(query: Any) -> Any:
    """A copy that can stand beside the original: the engine refuses two `inner_hits` of one name."""
    if isinstance(query, list):
        return [without_inner_hits(item) for item in query] if query and isinstance(query[0], dict) else query
    if not isinstance(query, dict):
        return query
    copy = {key: without_inner_hits(value) for key, value in query.items()}
    for join in _JOINS:
        if isinstance(copy.get(join), dict):
            copy[join].pop("inner_hits", None)
    return copy


def shoulds_needed(body: Json) -> int:
    """How many `should` clauses of a `bool` have to match: 0, 1, or 2 for any other rule."""
    minimum = body.get("minimum_should_match")
    if minimum in (None, 0, "0"):
        return 0 if body.get("must") or body.get("filter") else 1
    return 1 if minimum in (1, "1") else _SEVERAL


def text_children(node: Node, role: str) -> list[Node]:
    return [child for child in node.children if child.is_text and child.role == role]


def conditions_of(node: Node) -> list[Any]:
    """What else a `bool` requires of a document that matches its text."""
    body = node.body
    found = [child.query for child in node.children if child.role == "must" and not child.is_text]
    found += listed(body.get("filter"))
    if body.get("must_not"):
        found.append({"bool": {"must_not": body["must_not"]}})
    if shoulds_needed(body) > (0 if text_children(node, "must") else 1):
        minimum = body["minimum_should_match"]
        found.append({"bool": {"should": body.get("should") or [], "minimum_should_match": minimum}})
    return list(without_inner_hits(found))


def opening_of(node: Node) -> Opening | None:
    """How a subtree may be widened. None unless it is an OR query, in which one of the words is enough."""
    if node.clause:
        fields = frozenset(node.clause.fields)
        return Opening(fields, []) if fields and node.clause.style == "any" else None
    if node.kind != "bool":
        return _either([child for child in node.children if child.is_text])
    required = text_children(node, "must")
    needed = shoulds_needed(node.body)
    if required:
        others_decide = node.body.get("should") and not text_children(node, "should")
        alone = len(required) == 1 and (not needed or others_decide)
        inner = opening_of(required[0]) if alone else None
    else:
        inner = _either(text_children(node, "should")) if needed == 1 else None
    return inner and Opening(inner.fields, inner.conditions + conditions_of(node))


def _either(branches: list[Node]) -> Opening | None:
    """Of several alternatives, a field is only as open as those that search it."""
    openings = [opening for branch in branches if (opening := opening_of(branch))]
    if not openings:
        return None
    if free := [opening.fields for opening in openings if not opening.conditions]:
        return Opening(frozenset().union(*free), [])
    fields = openings[0].fields
    choices = [{"bool": {"filter": opening.conditions}} for opening in openings if opening.fields >= fields]
    return Opening(fields, [{"bool": {"should": choices, "minimum_should_match": 1}}])


def is_optional(ancestors: tuple[Node, ...], node: Node) -> bool:
    """Whether the node only adds to the scores of documents that match without it."""
    return any(
        child.role == "should" and not shoulds_needed(parent.body)
        for parent, child in zip(ancestors, (*ancestors, node)[1:], strict=True)
    )
