"""What a request says outside its query. URL parameters override the body, as they do in the engine."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from middleware.dsl.codec import EmptyBody, Json, listed, number
from middleware.dsl.reasons import Skip

# The URL parameters that describe the query in `q`, under their names in a `query_string` clause.
_URL_QUERY = {
    "q": "query",
    "df": "default_field",
    "default_operator": "default_operator",
    "analyzer": "analyzer",
    "analyze_wildcard": "analyze_wildcard",
    "lenient": "lenient",
}
_UNDECODED = re.compile(r"[\ud800-\udfff\ufffd]")
_RELAYED = {
    "scroll": "scroll",
    "slice": "scroll",
    "min_score": "min_score",
    "knn": "hybrid",
    "retriever": "hybrid",
    "rank": "hybrid",
    "sub_searches": "hybrid",
    "search_pipeline": "hybrid",
    "source": "unsupported",
}


@dataclass(frozen=True, slots=True)
class Search:
    """One `_search`, `_count` or item of an `_msearch`, decoded."""

    target: str
    params: Mapping[str, str]
    body: Json
    counting: bool = False

    def option(self, name: str) -> Any:
        return self.params.get(name, self.body.get(name))


def check_rewritable(search: Search) -> None:
    """Skips the requests whose meaning would change with new scores, whatever their query."""
    for name, reason in _RELAYED.items():
        if name in search.params or name in search.body:
            raise Skip(reason)
    if any(number(part.get("terminate_after", 0)) != 0 for part in (search.params, search.body)):
        raise Skip("terminate_after")


def with_query_in_body(search: Search) -> Search:
    """The same search, with `?q=` spelt as the `query_string` clause that the engine makes of it."""
    if "q" not in search.params:
        return search
    # The engine still validates a query that `q` overrides, and `_count` refuses `q` with any body.
    if "query" in search.body or (search.counting and (search.body or isinstance(search.body, EmptyBody))):
        raise Skip("ambiguous")
    clause = {key: search.params[name] for name, key in _URL_QUERY.items() if name in search.params}
    if any(map(_UNDECODED.search, clause.values())):
        raise Skip("unsupported")  # bytes that weren't UTF-8 can't be carried into JSON
    for flag in clause.keys() & {"lenient", "analyze_wildcard"}:
        if clause[flag] not in ("true", "false"):
            raise Skip("unsupported")
    params = {name: value for name, value in search.params.items() if name not in _URL_QUERY}
    return Search(search.target, params, {**search.body, "query": {"query_string": clause}}, search.counting)


def is_ranked(search: Search) -> bool:
    """Whether the search returns hits, best score first."""
    if search.counting or number(search.option("size")) == 0:
        return False
    # A sort in the URL is appended to the body's.
    sorts = listed(search.body.get("sort"))
    if not sorts:
        return search.params.get("sort", "_score").partition(",")[0] in ("_score", "_score:desc", "")
    first = sorts[0]
    if not isinstance(first, dict):
        return bool(first == "_score")
    if next(iter(first), None) != "_score":
        return False
    order = first["_score"]
    return str(order.get("order", "desc") if isinstance(order, dict) else order).lower() == "desc"


def is_later_page(search: Search) -> bool:
    return (number(search.option("from")) or 0) > 0 or bool(search.body.get("search_after"))


def has_sampler(parent: Json) -> bool:
    """Whether some aggregation, at any depth, works on the best-scoring documents only."""
    for key in ("aggs", "aggregations"):
        named = parent.get(key)
        for one in named.values() if isinstance(named, dict) else ():
            if isinstance(one, dict) and (
                "sampler" in one or "diversified_sampler" in one or has_sampler(one)
            ):
                return True
    return False
