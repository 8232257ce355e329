"""The scoring clauses of a query as a tree, and the text query in it."""

from dataclasses import dataclass, field
from typing import Any

from middleware.dsl.clauses import KINDS, Clause, read_clause
from middleware.dsl.codec import Json, listed
from middleware.dsl.reasons import MAX_CLAUSES, MAX_QUERY_DEPTH, MAX_WORDS, Skip
from middleware.settings import Profile

# The keys under which a compound query scores its children. Filters and `boosting.negative` only match.
_SCORING = {
    "bool": ("must", "should"),
    "dis_max": ("queries",),
    "function_score": ("query",),
    "script_score": ("query",),
    "boosting": ("positive",),
    "nested": ("query",),
    "pinned": ("organic",),
}
_BOOL_KEYS = frozenset(
    ["must", "should", "filter", "must_not", "minimum_should_match", "boost", "_name", "adjust_pure_negative"]
)
_VECTOR_KINDS = frozenset(["knn", "neural", "hybrid"])


@dataclass(slots=True, eq=False)
class Node:
    """One scoring clause: `query` is `{kind: body}`, found at `role` and `position` in its parent's body."""

    query: Any
    role: str = ""
    position: int = 0
    kind: str = ""
    body: Json = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)
    clause: Clause | None = None
    is_text: bool = False  # it is, or holds, a clause of the text query


@dataclass(slots=True)
class TextQuery:
    """The scoring clauses that carry the same words."""

    ancestors: tuple[Node, ...]  # from the root down
    node: Node  # the smallest subtree that encloses the clauses
    clauses: list[Clause]
    lead: Clause  # the clause that gives the words


@dataclass(slots=True)
class _Found:
    clause: Clause
    path: tuple[Node, ...]
    scope: tuple[Node, ...]  # the `nested` queries around it


class _Walk:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.found: list[_Found] = []
        self.visited = 0

    def visit(self, node: Node, above: tuple[Node, ...], scope: tuple[Node, ...]) -> None:
        self.visited += 1
        if self.visited > MAX_CLAUSES:
            raise Skip("too_many_clauses")
        if len(above) >= MAX_QUERY_DEPTH:
            raise Skip("too_deep")
        # What isn't a clause stays in the rewrite as it is, for the engine to refuse.
        if not isinstance(node.query, dict) or len(node.query) != 1:
            return
        [(kind, body)] = node.query.items()
        if not isinstance(body, dict):
            return
        node.kind, node.body = kind, body
        if kind in KINDS:
            node.clause = read_clause(kind, body, self.profile)
            if node.clause:
                self.found.append(_Found(node.clause, (*above, node), scope))
        elif kind in _SCORING:
            self._descend(node, (*above, node), (*scope, node) if kind == "nested" else scope)
        elif kind in _VECTOR_KINDS:
            raise Skip("hybrid")

    def _descend(self, node: Node, path: tuple[Node, ...], scope: tuple[Node, ...]) -> None:
        if "min_score" in node.body:
            raise Skip("min_score")
        if node.kind == "bool" and not node.body.keys() <= _BOOL_KEYS:
            raise Skip("unsupported")  # it may be a condition under an older name, such as `mustNot`
        if node.kind == "nested" and not isinstance(node.body.get("path"), str):
            raise Skip("unsupported")
        for role in _SCORING[node.kind]:
            for position, query in enumerate(listed(node.body.get(role))):
                child = Node(query, role, position)
                node.children.append(child)
                self.visit(child, path, scope)


def find_text_query(query: Any, profile: Profile) -> TextQuery:
    walk = _Walk(profile)
    walk.visit(Node(query), (), ())
    lead = _lead([found for found in walk.found if found.clause.fields])
    # Terms only match inside their own `nested` query, so the text query can't reach across one.
    members = [one for one in walk.found if one.clause.key == lead.clause.key and one.scope == lead.scope]
    shared = len(lead.path)
    for member in members:
        for node in member.path:
            node.is_text = True
        while member.path[:shared] != lead.path[:shared]:
            shared -= 1
    clauses = [member.clause for member in members]
    return TextQuery(lead.path[: shared - 1], lead.path[shared - 1], clauses, lead.clause)


def _lead(enrolled: list[_Found]) -> _Found:
    """The outermost clause that searches an enrolled field for whole words, if all agree on the words."""
    if not enrolled:
        raise Skip("no_text_query")
    whole = [found for found in enrolled if found.clause.style not in ("prefix", "syntax")]
    if not whole:
        syntax = any(found.clause.style == "syntax" for found in enrolled)
        raise Skip("query_syntax" if syntax else "search_as_you_type")
    lead = min(whole, key=lambda found: len(found.scope))
    if any(found.clause.key != lead.clause.key for found in enrolled):
        raise Skip("ambiguous")
    if not lead.clause.key:
        raise Skip("empty_query")
    if len(lead.clause.key) > MAX_WORDS:
        raise Skip("too_many_words")
    return lead


def with_child(parent: Node, child: Node, query: Json) -> Json:
    """A copy of the parent's body, with `query` where the child was."""
    held = parent.body[child.role]
    if not isinstance(held, list):
        return {**parent.body, child.role: query}
    return {**parent.body, child.role: [*held[: child.position], query, *held[child.position + 1 :]]}
