"""The text of documents, for a field whose vectors the engine can't give."""

from collections.abc import Iterator, Sequence
from typing import Any

from middleware.cluster.errors import ClusterError
from middleware.cluster.replies import Hit
from middleware.cluster.session import Session
from middleware.cluster.targets import Target


async def texts_of(
    session: Session, target: Target, wanted: Sequence[tuple[Hit, Sequence[str]]]
) -> list[list[str] | None]:
    """The strings under the named `_source` fields of each hit, or None if it has changed since it was found."""
    if not wanted:
        return []
    docs = [
        {"_index": target.address(hit.index), "_id": hit.id, "_source": list(fields)}
        | ({} if hit.routing is None else {"routing": hit.routing})
        for hit, fields in wanted
    ]
    answers = (await session.call("POST", "/_mget", {"realtime": "false"}, {"docs": docs}))["docs"]
    for answer in answers:
        if "error" in answer:
            raise ClusterError.of_error(answer["error"])
    return [
        list(_strings(answer.get("_source"))) if answer.get("_version") == hit.version else None
        for (hit, _), answer in zip(wanted, answers, strict=True)
    ]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
    elif isinstance(value, str):
        yield value
