"""Keeps highlights on the user's words, by naming the original as each highlighter's `highlight_query`."""

from typing import Any

from middleware.dsl.codec import Json


def pinned_highlights(body: Json, original: Json) -> Json:
    """A search body in which the hits, the collapsed groups and any `top_hits` highlight `original`."""
    body = _in_aggregations(_pinned(body, original), original)
    if isinstance(body.get("collapse"), dict):
        body = {**body, "collapse": pinned_inner_hits(body["collapse"], original)}
    return body


def pinned_inner_hits(holder: Json, original: Json) -> Json:
    if "inner_hits" not in holder:
        return holder
    inner = holder["inner_hits"]
    pinned = (
        [_pinned(one, original) for one in inner] if isinstance(inner, list) else _pinned(inner, original)
    )
    return {**holder, "inner_hits": pinned}


def _pinned(holder: Any, original: Json) -> Any:
    if not isinstance(holder, dict) or not isinstance(holder.get("highlight"), dict):
        return holder
    # The caller's own `highlight_query` wins: here by coming later, and on a field by the engine's rule.
    return {**holder, "highlight": {"highlight_query": original, **holder["highlight"]}}


def _in_aggregations(parent: Json, original: Json) -> Json:
    for key in ("aggs", "aggregations"):
        if isinstance(named := parent.get(key), dict):
            parent = {**parent, key: {name: _in_aggregation(one, original) for name, one in named.items()}}
    return parent


def _in_aggregation(one: Any, original: Json) -> Any:
    if not isinstance(one, dict):
        return one
    if "top_hits" in one:
        return {**one, "top_hits": _pinned(one["top_hits"], original)}
    return _in_aggregations(one, original)
