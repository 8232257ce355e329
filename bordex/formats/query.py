"""One record of a query file."""

from typing import Any, NamedTuple


class Query(NamedTuple):
    """Has an `error`, or else `text` or a whole search `body`. The default id is its position, from 1."""

    line: int
    id: str
    text: str = ""
    body: dict[str, Any] | None = None
    error: str | None = None


def text_query(line: int, id: str, text: str) -> Query:
    words = " ".join(text.split())
    return Query(line, id, words) if words else Query(line, id, error="the query is empty")
