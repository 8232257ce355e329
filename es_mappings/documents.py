"""Reads documents from JSON Lines, plain or gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

import msgspec

from es_mappings.client import LoadError

MAX_LINE = 50_000_000  # characters; the engines refuse a request above 100 MB
_OWN_KEYS = {"_id", "title", "text"}
_object = msgspec.json.Decoder(dict[str, msgspec.Raw])  # raw values keep every digit of a number
_identifier = msgspec.json.Decoder(str | int)


class Document(NamedTuple):
    line: int
    id: str
    source: str  # JSON


class Rejected(NamedTuple):
    line: int
    reason: str


def read_documents(file: IO[bytes], gzipped: bool = False) -> Iterator[Document | Rejected]:
    """One item for each line that is not blank."""
    stream = gzip.GzipFile(fileobj=file) if gzipped else file
    # surrogateescape, so that bad bytes cost their own line only
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
    number = 0
    try:
        while line := text.readline(MAX_LINE):
            number += 1
            if len(line) == MAX_LINE:
                raise LoadError(f"line {number} is longer than {MAX_LINE:,} characters")
            if line.strip():
                yield _parse(number, line)
    except (OSError, EOFError, zlib.error) as error:
        raise LoadError(f"cannot read past line {number}: {error}") from error


def _parse(number: int, line: str) -> Document | Rejected:
    try:
        fields = _object.decode(line.encode())
    except UnicodeError:
        return Rejected(number, "not UTF-8: save the file as UTF-8")
    except (msgspec.DecodeError, RecursionError) as error:
        return Rejected(number, f"not one JSON object ({error})")

    for key in list(fields):
        if (plain := key.strip().lower()) in _OWN_KEYS and plain not in fields:
            fields[plain] = fields.pop(key)
    if "title" not in fields and "text" not in fields:
        return Rejected(number, 'neither "title" nor "text"')
    try:
        identifier = str(_identifier.decode(fields.pop("_id") if "_id" in fields else fields["id"]))
    except KeyError:
        return Rejected(number, 'no "_id"')
    except msgspec.DecodeError:
        return Rejected(number, '"_id" is neither a string nor a whole number')
    if not 0 < len(identifier.encode()) <= 512:  # the engine would fail the whole request
        return Rejected(number, '"_id" must have 1 to 512 bytes')
    return Document(number, identifier, msgspec.json.encode(fields).decode())
