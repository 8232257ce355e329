"""The items of an `_mtermvectors` request, and how to read their answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from middleware.cluster.errors import ClusterError
from middleware.cluster.replies import FieldVector, Hit, TermVectors

_BARE = {"positions": False, "offsets": False, "field_statistics": False}
_FIELD_VECTOR = msgspec.json.Decoder(FieldVector)

Item = dict[str, Any]


class Route(NamedTuple):
    """A way to one shard."""

    address: str  # the index, or the alias through which the caller may reach it
    routing: str


class TextField(NamedTuple):
    name: str
    source: str  # where a document holds its text: `title` for the multi-field `title.english`
    nested: str | None


def stored(index: str, hit: Hit, fields: Sequence[str], **options: object) -> Item:
    """A real document. `index` is the hit's own, unless the caller only has rights to an alias."""
    item = {"_index": index, "_id": hit.id, "fields": fields, **_BARE, **options}
    return item if hit.routing is None else item | {"routing": hit.routing}


def artificial(route: Route, field: TextField, text: str | Sequence[str], **options: object) -> Item:
    """Text that the engine analyses as this field. Unlike `_analyze`, it needs only the `read` privilege."""
    document = {field.source: text}
    if route.address.startswith(".ds-"):
        document["@timestamp"] = "2000-01-01T00:00:00Z"  # a data stream parses no document without one
    return {
        "_index": route.address,
        "routing": route.routing,
        "doc": document,
        "fields": [field.name],
        **_BARE,
        **options,
    }


def vector_in(answer: TermVectors, field: str) -> FieldVector:
    if answer.error:
        raise ClusterError.of_error(answer.error)
    raw = answer.term_vectors.get(field)
    return FieldVector() if raw is None else _FIELD_VECTOR.decode(raw)
