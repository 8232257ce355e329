"""The text that stands for a document: its enrolled fields, as this caller sees them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from middleware.cluster import ClusterError, Hit, Session
from middleware.cluster.session import path_of
from middleware.cluster.targets import Target

# Decoding an answer holds the event loop, and documents can be long.
_HITS_PER_REQUEST = 50

# By enrolled field, the fields that are copied to it. Forgotten with the target, which is one caller's.
Copies = Mapping[str, Sequence[str]]
_copies: WeakKeyDictionary[Target, Copies] = WeakKeyDictionary()


class Text(NamedTuple):
    words: str
    # False if some may have been copied from other fields, which another caller may not see.
    is_own: bool = False


async def read_texts(session: Session, target: Target, hits: Sequence[Hit]) -> dict[Hit, Text]:
    """A document that has changed since it was found is left out."""
    texts: dict[Hit, Text] = {}
    for start in range(0, len(hits), _HITS_PER_REQUEST):
        some, copies = hits[start : start + _HITS_PER_REQUEST], _copies.get(target)
        try:
            found = await _read(session, target, copies or {}, some)
        except ClusterError as error:
            if "_source is disabled" not in str(error):
                raise
            return dict.fromkeys(hits, Text(""))
        is_lacking = not all(text.is_own for text in found.values())
        if is_lacking and copies is None and not session.is_elasticsearch:
            copies = _copies[target] = await _copied_fields(session, target)
            if copies:
                found = await _read(session, target, copies, some)
        texts |= found
    return texts


def joined(parts: Iterable[str]) -> str:
    """The shortest first: the model reads only the beginning, and a title says the most."""
    return " ".join(sorted(dict.fromkeys(filter(None, parts)), key=len))


async def _copied_fields(session: Session, target: Target) -> Copies:
    """Elasticsearch's `fields` follows `copy_to`. OpenSearch's doesn't, so its mapping is asked, if the caller may."""
    path, params = path_of(target.name, "_mapping/field/*"), {"filter_path": "**.copy_to"}
    try:
        indices = await session.call("GET", path, params | {"ignore_unavailable": "true"})
    except ClusterError as error:
        if error.status != 403:
            raise
        return {}
    copies = defaultdict(list)
    for index in indices.values():
        for source, described in index["mappings"].items():
            for mapping in described["mapping"].values():
                for name, field in target.fields.items():
                    if field.source in mapping["copy_to"]:
                        copies[name].append(source)
    return {name: sorted(set(sources)) for name, sources in copies.items()}


async def _read(session: Session, target: Target, copies: Copies, hits: Sequence[Hit]) -> dict[Hit, Text]:
    ids = defaultdict(list)
    for hit in hits:
        ids[hit.index, hit.routing].append(hit.id)
    body = {
        "query": {"bool": {"should": [_these(*place, values) for place, values in ids.items()]}},
        "size": 2 * len(hits),  # an id without routing can have a namesake with one
        "_source": sorted({path for field in target.fields for path in _sources(target, field)}),
        "fields": [
            asked
            for name, field in target.fields.items()
            if not field.nested and name not in target.profile.text_from
            for asked in copies.get(name, (name,))
        ],
        "version": True,
        "seq_no_primary_term": True,
        "track_total_hits": False,
    }
    indices = ",".join(sorted({target.address(hit.index) for hit in hits}))
    answer = await session.call("POST", path_of(indices, "_search"), body=body)
    found = {
        (d["_index"], d["_id"], d.get("_routing"), d.get("_version", -1), d.get("_seq_no", -1)): d
        for d in answer["hits"]["hits"]
    }
    return {
        hit: _text(target, copies, document)
        for hit in hits
        if (document := found.get((hit.index, hit.id, hit.routing, hit.version, hit.seq_no)))
    }


def _these(index: str, routing: str | None, ids: list[str]) -> dict[str, Any]:
    routed = [] if routing is None else [{"term": {"_routing": routing}}]
    return {"bool": {"filter": [{"term": {"_index": index}}, {"ids": {"values": ids}}, *routed]}}


def _sources(target: Target, field: str) -> Sequence[str]:
    return target.profile.text_from.get(field) or (target.fields[field].source,)


def _text(target: Target, copies: Copies, document: Mapping[str, Any]) -> Text:
    leaves = list(_leaves(document.get("_source"), ""))
    parts: list[str] = []
    is_own = True
    for field in target.fields:
        own = [
            " ".join(text for path, text in leaves if path.startswith(f"{source}."))
            for source in _sources(target, field)
        ]
        is_own &= any(own)
        copied = [document.get("fields", {}).get(source, ()) for source in copies.get(field, (field,))]
        parts += own if any(own) else [str(value) for values in copied for value in values]
    return Text(joined(parts), is_own)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each value with its path, which ends in a dot."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _leaves(part, f"{path}{key}.")
    elif isinstance(value, list):
        for part in value:
            yield from _leaves(part, path)
    elif value is not None:
        yield path, str(value)
