"""The paper's aside: a query's sentiment words gain related words of the same polarity, by SentiWordNet."""

import gzip
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files


def related_words(query: Sequence[str], stemmed: bool) -> list[str]:
    """Words, or stems for a stemmed field, that are not in the query."""
    table = _load()["stems" if stemmed else "words"]
    related = dict.fromkeys(word for term in query for word in table.get(term, ()))
    return [word for word in related if word not in query]


@cache
def _load() -> dict[str, dict[str, list[str]]]:
    packed = (files(__package__) / "data" / "sentiment.json.gz").read_bytes()
    tables: dict[str, dict[str, list[str]]] = json.loads(gzip.decompress(packed))
    return tables
