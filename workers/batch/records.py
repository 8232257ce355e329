"""What goes into a batch and what comes out, in the compact form in which both are stored."""

import zlib
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

LineStatus = Literal["expanded", "skipped", "error"]
STATUSES: tuple[LineStatus, ...] = ("expanded", "skipped", "error")


class Record(Struct, array_like=True, frozen=True, gc=False):
    """One query of the input. It has a search body as JSON, or else an `error`."""

    line: int
    id: str
    text: str
    body: bytes = b""
    error: str | None = None


class Outcome(Struct, array_like=True, frozen=True, gc=False):
    """`found` is `Found` as JSON, which compresses better than binary numbers do."""

    status: LineStatus
    reason: str | None = None
    found: bytes = b"[]"


class Found(Struct, array_like=True):
    """All that the cluster contributed. The rewritten search follows from it, and is not stored."""

    original_boost: float = 1.0
    fields: Sequence[str] = ()
    terms: Sequence[str] = ()
    weights: Sequence[float] = ()
    ranking: Sequence[str] = ()


Chunk = tuple[list[Record], list[Outcome]]


def pack(items: Sequence[Record] | Sequence[Outcome]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(items))


def unpack_records(packed: bytes) -> list[Record]:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=list[Record])


def unpack_outcomes(packed: bytes) -> list[Outcome]:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=list[Outcome])
