"""Throw-away indices."""

from contextlib import suppress
from functools import cache
from uuid import uuid4

from tests.support.web import http

_made = []


def unique_name(engine, headers=None):
    """A name for an index that the test creates itself. It is dropped when the run ends."""
    name = f"test-{uuid4().hex[:12]}"
    _made.append((engine, name, headers))
    return name


def drop_indices():
    while _made:
        engine, name, headers = _made.pop()
        with suppress(OSError):  # a test's own engine is gone by now
            http("DELETE", f"{engine}/{name}", headers=headers)


def node_info(engine, headers=None):
    [node, *_] = http("GET", f"{engine}/_nodes/plugins", headers=headers).ok().json["nodes"].values()
    return node


@cache
def modules(engine):
    """The engine's modules. The one engine here that wants a password is the minimal Elasticsearch."""
    if http("GET", f"{engine}/_cluster/health").status == 401:
        return frozenset()
    return frozenset(module["name"] for module in node_info(engine)["modules"])


def default_mappings(engine):
    analyzer = "english" if "analysis-common" in modules(engine) else "standard"
    text = {"type": "text", "analyzer": analyzer, "term_vector": "yes"}
    exact = {"tenant": {"type": "keyword"}, "topic": {"type": "keyword"}, "year": {"type": "integer"}}
    return {"properties": {"title": text, "text": text, **exact}}


def make_index(engine, docs, mappings=None, settings=None, shards=1, *, headers=None):
    """Creates, fills and refreshes an index. A document may have `_id` (else its position) and `_routing`."""
    name = unique_name(engine, headers)
    definition = {
        "settings": {"number_of_shards": shards, "number_of_replicas": 0, **(settings or {})},
        "mappings": default_mappings(engine) if mappings is None else mappings,
    }
    http("PUT", f"{engine}/{name}", definition, headers=headers).ok()
    lines = []
    for position, doc in enumerate(docs):
        source = dict(doc)
        action = {"_id": str(source.pop("_id", position))}
        if "_routing" in source:
            action["routing"] = source.pop("_routing")
        lines += [{"index": action}, source]
    if lines:
        answer = http("POST", f"{engine}/{name}/_bulk?refresh=true", lines, headers=headers).ok().json
        assert not answer["errors"], next(item for item in answer["items"] if "error" in item["index"])
    return name
