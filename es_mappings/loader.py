"""Creates an index from a template and fills it."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from itertools import chain
from typing import Any, Literal

from es_mappings.client import Client, LoadError, reason
from es_mappings.documents import Document, Rejected

Existing = Literal["refuse", "append", "replace"]
_ONE_INDEX = re.compile(r'[^-_+\s\\/*?"<>|,#:][^\s\\/*?"<>|,#:]*')
_PATIENCE = 1000  # bad lines before the first good one


def definition(shards: int = 1, analyzer: str = "english") -> dict[str, Any]:
    """The body that creates an index like `articles.json`."""
    body: dict[str, Any] = json.loads((files("es_mappings") / "articles.json").read_bytes())["template"]
    body["settings"]["number_of_shards"] = shards
    for field in body["mappings"]["properties"].values():
        field["analyzer"] = analyzer
    return body


def load(
    client: Client,
    index: str,
    items: Iterable[Document | Rejected],
    on_rejected: Callable[[Rejected], None],
    *,
    shards: int = 1,
    analyzer: str = "english",
    existing: Existing = "refuse",
) -> int:
    """Loads the documents in order, and returns how many went in. No document overwrites another."""
    if not _ONE_INDEX.fullmatch(index) or index != index.lower() or index in (".", ".."):
        raise LoadError(f"{index!r} cannot name an index: use lower-case letters, digits, - and _")
    items = _with_a_document(iter(items))  # before anything is created or deleted
    _prepare(client, index, shards, analyzer, existing)

    lines_in_flight: dict[str, deque[int]] = {}

    def documents() -> Iterator[Document]:
        for item in items:
            if isinstance(item, Rejected):
                on_rejected(item)
            else:
                lines_in_flight.setdefault(item.id, deque()).append(item.line)
                yield item

    loaded = 0
    for created, answer in client.streaming_bulk(
        documents(),
        expand_action_callback=lambda document: ({"create": {"_id": document.id}}, document.source),
        index=index,
        chunk_size=2000,
        max_chunk_bytes=5 << 20,
        max_retries=5,  # of documents refused with 429
        raise_on_error=False,
    ):
        outcome = answer["create"]
        lines = lines_in_flight[outcome["_id"]]
        line = lines.popleft()
        if not lines:
            del lines_in_flight[outcome["_id"]]
        if created:
            loaded += 1
        elif outcome["status"] == 409:
            on_rejected(Rejected(line, f"_id {outcome['_id']!r} is already in the index"))
        else:
            on_rejected(Rejected(line, reason(outcome)))
    client.indices.refresh(index=index)
    return loaded


def _with_a_document(items: Iterator[Document | Rejected]) -> Iterator[Document | Rejected]:
    """The same items, once it is known that they are documents at all."""
    bad: list[Rejected] = []
    for item in items:
        if isinstance(item, Document):
            return chain(bad, [item], items)
        bad.append(item)
        if len(bad) == _PATIENCE:
            break
    cause = f"line {bad[0].line}: {bad[0].reason}" if bad else "it is empty"
    raise LoadError(
        f'the file should have a JSON object with "_id", "title" and "text" on each line; {cause}'
    )


def _prepare(client: Client, index: str, shards: int, analyzer: str, existing: Existing) -> None:
    if client.indices.exists(index=index):
        if existing == "refuse":
            raise LoadError(f"the index {index!r} exists: add --append or --replace, or choose another name")
        if existing == "append":
            return
        client.indices.analyze(body={"analyzer": analyzer, "text": "a"})  # a typo must not cost the old index
        client.indices.delete(index=index)
    client.indices.create(index=index, body=definition(shards, analyzer))
