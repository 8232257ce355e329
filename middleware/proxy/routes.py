"""Which requests are searches. Paths are matched exactly: `POST /idx/_doc/_search` writes a document."""

from typing import Literal, NamedTuple
from urllib.parse import unquote

Kind = Literal["search", "count", "msearch", "explain", "nodes", "other"]
_ACTIONS: dict[tuple[str, ...], Kind] = {
    ("_search",): "search",
    ("_count",): "count",
    ("_msearch",): "msearch",
    ("_bordex", "explain"): "explain",
}


class Route(NamedTuple):
    kind: Kind
    target: str = ""


def route_of(method: str, raw_path: str) -> Route:
    """`raw_path` is still percent-encoded, and has no query string."""
    if method not in ("GET", "POST"):
        return Route("other")
    first, *rest = parts = raw_path.removeprefix("/").removesuffix("/").split("/")
    if kind := _ACTIONS.get(tuple(parts)):
        return Route(kind)
    if first == "_nodes" and method == "GET" and 0 < len(rest) < 3 and "stats" not in rest:
        return Route("nodes" if "http" in unquote(rest[-1]).split(",") else "other")
    # A name that starts with "_" is an API, as in `POST /_scripts/_search`.
    if first and (first == "_all" or not first.startswith("_")) and (kind := _ACTIONS.get(tuple(rest))):
        return Route(kind, unquote(first))
    return Route("other")
