"""One streaming reader for every kind of query file."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from bordex.formats.lines import Line, name_of, peek, read_lines, suffix_of
from bordex.formats.query import Query, text_query
from bordex.formats.table import Header, find_header, locate, read_rows
from bordex.formats.topics import OPENING, TopicField, read_topics
from middleware import dsl
from middleware.settings import UserError

QueryFormat = Literal["auto", "text", "csv", "tsv", "jsonl", "trec"]

QUERY_ID = ("queryid", "qid", "topicid", "topicnumber")
QUERY_TEXT = ("query", "querytext", "searchquery", "searchterm", "searchterms", "keywords", "question")
_COLUMNS = {"id": (*QUERY_ID, "id"), "text": (*QUERY_TEXT, "text", "q")}
_SUFFIXES: dict[str, QueryFormat] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_ID_TAB_TEXT = re.compile(r"(?=[^\s]*\d)\S+ *\t(?![\d\s]*$)")


def read_queries(
    path: Path, format: QueryFormat = "auto", topic_field: TopicField = "title"
) -> Iterator[Query]:
    """Yield one `Query` for each record, in order and in constant memory. The path `-` is standard input.

    A bad record has an `error`, and the rest go on. Blank lines are no records. A fault of the whole file
    raises `UserError`: at once if it is missing or has no header, and at the cut if a gzip stream is cut.
    """
    sample, lines = peek(read_lines(path))
    if format == "auto":
        format = _SUFFIXES.get(suffix_of(path)) or _recognise(sample)
    if format == "trec":
        if sample and not any(OPENING.search(line.text) for line in sample):
            raise UserError(f"{name_of(path)} does not begin with TREC topics: no <top> or <topic> tag")
        return read_topics(lines, topic_field)
    if format in ("csv", "tsv") and sample:
        return _from_table(lines, _header(sample, name_of(path)))
    if format == "jsonl" and sample and re.match(r"\s*(\[|\{\s*$)", sample[0].text):
        raise UserError(f"{name_of(path)} is not JSON Lines, one object a line; jq -c '.[]' converts a list")
    return _from_lines(lines, json=format == "jsonl")


def _recognise(sample: Sequence[Line]) -> QueryFormat:
    first = sample[0].text.lstrip() if sample else ""
    if re.match(r'(\[\s*)?\{\s*("|$)|\[$', first):
        return "jsonl"
    if any(OPENING.match(line.text.lstrip()) for line in sample) or (
        first[:1] == "<" and OPENING.search(first)
    ):
        return "trec"
    # Among plain queries, a line such as "question, answer" must not turn the lines above it into a title.
    header = find_header(sample, _COLUMNS, ["id", "text"]) or find_header(sample[:1], _COLUMNS, ["text"])
    if header and len(header.cells) > 1:
        below = [line.text for line in sample if line.number > header.line]
        if 2 * sum(header.separator in text for text in below) >= len(below):
            return "csv"
    return "tsv" if _is_id_tab_text(sample) else "text"


def _is_id_tab_text(sample: Sequence[Line]) -> bool:
    """The headerless layout of MS MARCO and Anserini."""
    fits = [bool(_ID_TAB_TEXT.match(line.text)) for line in sample]
    return bool(fits) and fits[0] and 2 * sum(fits) > len(fits)


def _header(sample: Sequence[Line], name: str) -> Header:
    if header := find_header(sample, _COLUMNS, ["text"]):
        return header
    if _is_id_tab_text(sample):
        return Header(0, "\t", ["", ""], {"id": 0, "text": 1})
    raise UserError(
        f"{name} has no column headed `query` or `text`; it begins {sample[0].text[:60]!r}; add a header"
    )


def _from_table(lines: Iterator[Line], header: Header) -> Iterator[Query]:
    for position, row in enumerate(read_rows(lines, header), 1):
        id = row.cells.get("id") or str(position)
        yield (
            Query(row.line, id, error=row.error) if row.error else text_query(row.line, id, row.cells["text"])
        )


def _from_lines(lines: Iterator[Line], json: bool) -> Iterator[Query]:
    records = (line for line in lines if line.error or line.text.strip())
    for position, line in enumerate(records, 1):
        if line.error:
            yield Query(line.number, str(position), error=line.error)
        else:
            yield (_from_json if json else text_query)(line.number, str(position), line.text)


def _from_json(line: int, id: str, source: str) -> Query:
    try:
        record = msgspec.json.decode(source)
    except (ValueError, RecursionError) as error:
        return Query(line, id, error=f"not valid JSON ({error})")
    if not isinstance(record, dict):
        return Query(line, id, error="the line is not a JSON object")
    keys = _keys(tuple(record))
    if (given := record.get(keys.get("id"))) not in (None, ""):
        if type(given) not in (str, int):
            return Query(line, id, error="the id is neither a string nor a whole number")
        id = str(given).strip()
    text = record.get(keys.get("text"))
    if isinstance(text, dict) or isinstance(record.get("body"), dict):
        return _from_body(line, id, source, keys.get("id"), text if isinstance(text, str) else "")
    if type(text) not in (str, int):
        return Query(line, id, error="the line has no `query` or `text` string and is no search body")
    return text_query(line, id, str(text))


@lru_cache(maxsize=8)
def _keys(names: tuple[str, ...]) -> dict[str, str]:
    return {column: names[place] for column, place in locate(names, _COLUMNS).items()}


def _from_body(line: int, id: str, source: str, id_key: str | None, text: str) -> Query:
    try:
        record: dict[Any, Any] = dsl.parse(source.encode())  # as the proxy would read it
    except dsl.Skip as skip:
        return Query(line, id, error=f"the search body is not strict JSON ({skip.reason})")
    record.pop(id_key, None)
    return Query(line, id, text, record["body"] if isinstance(record.get("body"), dict) else record)
