"""Files of captured searches: JSON Lines of bodies or requests, the `_msearch` form, and the JSON slow log."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec

from bordex.formats.lines import Line, name_of, peek, read_lines
from middleware.dsl import Search, Skip, dump, parse
from middleware.proxy.msearch import read_items
from middleware.proxy.routes import route_of
from middleware.settings import UserError

_HEADER_KEYS = frozenset(
    """index indices routing preference search_type request_cache ignore_unavailable allow_no_indices
    expand_wildcards allow_partial_search_results ccs_minimize_roundtrips""".split()  # noqa: SIM905
)
_BODY_KEYS = frozenset(
    """query size from sort aggs aggregations suggest knn retriever _source pit post_filter fields
    track_total_hits""".split()  # noqa: SIM905
)
_SLOW_LOG = "elasticsearch.slowlog."
_SHARD = re.compile(r"\[([^\]]+)\]\[\d+\]")


class Unread(NamedTuple):
    line: int
    cause: str


class _Request(msgspec.Struct):
    path: str | None = None
    url: str | None = None
    index: str | list[str] | None = None
    method: str = "POST"
    params: dict[str, str | int | bool] = {}
    body: msgspec.Raw = msgspec.Raw(b"null")


def read_captures(path: Path) -> Iterator[Search | Skip | Unread]:
    """A `Skip` is a search that the proxy couldn't read either. Requests that aren't searches are passed over."""
    sample, stream = peek(read_lines(path))
    if sample and not any(_object(line.text) is not None for line in sample):
        raise UserError(
            f"{name_of(path)} is not JSON Lines, one search a line. jq -c '.[]' converts a list, and jq -c . "
            "indented JSON; of a slow log, give the .json file"
        )
    lines = (line for line in stream if line.error or line.text.strip())
    is_msearch = None  # only the first record can say whether `{}` is a header or a body
    for line in lines:
        record = _object(line.text)
        if record is None:
            yield Unread(line.number, line.error or "it is not one JSON object")
            continue
        is_header = record.keys() <= _HEADER_KEYS
        is_msearch = is_header if is_msearch is None else is_msearch
        try:
            if is_header and (record or is_msearch):
                yield from _pair(line, next(lines, None))
            else:
                yield from _record(line, record)
        except Skip as skip:
            yield skip
        except ValueError as error:
            yield Unread(line.number, str(error))


def _object(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError):
        return None


def _pair(header: Line, body: Line | None) -> list[Search | Skip]:
    if body is None or body.error:
        raise ValueError("no body can be read after this _msearch header")
    return read_items(f"{header.text}\n{body.text}\n".encode(), "", {})[1]


def _record(line: Line, record: dict[str, Any]) -> list[Search | Skip]:
    if f"{_SLOW_LOG}source" in record or ("source" in record and "took_millis" in record):
        return _slow_log({key.removeprefix(_SLOW_LOG): value for key, value in record.items()})
    if record.keys() & {"path", "url", "body"}:
        return _request(msgspec.json.decode(line.text, type=_Request))
    if isinstance(record.get("query"), str) or (record and not record.keys() & _BODY_KEYS):
        raise ValueError("it is no search body, request or slow log entry")
    return [Search("", {}, parse(line.text.encode()))]


def _request(request: _Request) -> list[Search | Skip]:
    index = ",".join(request.index) if isinstance(request.index, list) else request.index
    url = urlsplit(request.path or request.url or "/_search")
    route = route_of(request.method.upper(), url.path)
    given = {
        name: value if isinstance(value, str) else dump(value).decode()
        for name, value in request.params.items()
    }
    target, params = route.target or index or "", dict(parse_qsl(url.query)) | given
    body = bytes(request.body)
    if not body.startswith(b"{"):  # a string, nothing, or an `_msearch` as a list of its lines
        lines = msgspec.json.decode(body, type=str | list[msgspec.Raw] | None) or ""
        body = lines.encode() if isinstance(lines, str) else b"\n".join(map(bytes, lines))
    if route.kind == "msearch":
        return read_items(body.rstrip() + b"\n", target, params)[1]
    return (
        [Search(target, params, parse(body), route.kind == "count")]
        if route.kind in ("search", "count")
        else []
    )


def _slow_log(entry: dict[str, Any]) -> list[Search | Skip]:
    """A search is logged for its query phase, and again for its fetch phase."""
    logger = str(entry.get("log.logger") or entry.get("component"))
    if re.search(r"\.fetch\b|indexing|^i\.i\.", logger):
        return []
    shard, source = _SHARD.match(str(entry.get("message"))), str(entry["source"])
    if source.startswith('{\\"'):  # Elasticsearch 8 escapes it twice
        source = msgspec.json.decode(f'"{source}"', type=str)
    if not shard:
        raise ValueError("the slow log entry names no index")
    return [Search(shard[1], {}, parse(source.encode()))]
