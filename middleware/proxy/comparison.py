"""One search before and after expansion, with enough of each document's text to recognise it."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from middleware import decision, dsl
from middleware.cluster import Session
from middleware.cluster.items import TextField
from middleware.cluster.session import path_of
from middleware.dsl import Search

SHOWN, DEPTH = 10, 100
_TITLE_LETTERS, _TEXT_LETTERS = 160, 280
_TITLES = ("title", "headline", "name", "subject")

Json = dict[str, Any]
_Key = tuple[str, str]


def search_for(index: str, fields: Sequence[TextField], words: str) -> Search:
    """A plain search of the fields outside `nested` objects or, if there are none, of one such object's."""
    path = min(field.nested or "" for field in fields)
    names = [field.name for field in fields if (field.nested or "") == path]
    query: Json = {"match": {names[0]: words}}
    if len(names) > 1:
        query = {"multi_match": {"query": words, "fields": names}}
    return Search(index, {}, {"query": {"nested": {"path": path, "query": query}} if path else query})


async def compare(
    session: Session, original: Search, made: decision.Decision, fields: Sequence[TextField]
) -> Json:
    """The explanation, with `before` and `after`. Each hit has its rank on the other side, if within `depth`."""
    before, after = await asyncio.gather(_ranking(session, original), _ranking(session, made.search))
    explanation = made.explain()
    feedback = [(item["_index"], item["_id"]) for item in explanation["feedback"]]
    texts = await _texts(
        session, original.target, [*list(before)[:SHOWN], *list(after)[:SHOWN], *feedback], fields
    )

    def side(own: dict[_Key, Any], other: dict[_Key, Any]) -> list[Json]:
        ranks = {key: rank for rank, key in enumerate(other, 1)}
        return [
            {
                "_index": key[0],
                "_id": key[1],
                "score": score,
                "other_rank": ranks.get(key),
                **texts.get(key, {}),
            }
            for key, score in list(own.items())[:SHOWN]
        ]

    return explanation | {
        "meaning": (dsl.REASONS | decision.REASONS).get(made.reason or ""),
        "feedback": [
            item | texts.get(key, {}) for item, key in zip(explanation["feedback"], feedback, strict=True)
        ],
        "before": side(before, after),
        "after": side(after, before),
        "depth": DEPTH,
        "dsl": dsl.dump(made.search.body).decode(),  # as text, since JavaScript would round big numbers
    }


async def _hits(session: Session, index: str, body: Json) -> list[Json]:
    answer = await session.call("POST", path_of(index, "_search"), body=body | {"track_total_hits": False})
    hits: list[Json] = answer["hits"]["hits"]
    return hits


async def _ranking(session: Session, search: Search) -> dict[_Key, Any]:
    hits = await _hits(session, search.target, search.body | {"from": 0, "size": DEPTH, "_source": False})
    return {(hit["_index"], hit["_id"]): hit.get("_score") for hit in hits}


async def _texts(
    session: Session, index: str, keys: list[_Key], fields: Sequence[TextField]
) -> dict[_Key, Json]:
    if not keys:
        return {}
    clauses = [
        {"bool": {"filter": [{"term": {"_index": name}}, {"term": {"_id": id_}}]}} for name, id_ in set(keys)
    ]
    hits = await _hits(session, index, {"query": {"bool": {"should": clauses}}, "size": len(clauses)})
    enrolled = {field.source for field in fields}
    return {(hit["_index"], hit["_id"]): _excerpt(hit.get("_source", {}), enrolled) for hit in hits}


def _excerpt(source: Json, enrolled: set[str]) -> Json:
    """The title, and the longest enrolled text. A catch-all field isn't in `_source`: then any longest text."""
    strings = list(_strings(source))
    title = next((text for name in _TITLES for path, text in strings if path == name), "")
    others = [(path in enrolled, len(text), text) for path, text in strings if text != title]
    return {
        "title": _cut(title, _TITLE_LETTERS),
        "text": _cut(max(others)[2] if others else "", _TEXT_LETTERS),
    }


def _strings(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _strings(child, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for child in value:
            yield from _strings(child, path)
    elif isinstance(value, str):
        yield path, value


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[:letters].rstrip() + "…"
