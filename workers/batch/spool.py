"""The input, read once into a nameless file of chunks: that counts it, and lets a pipe be read again."""

import asyncio
import hashlib
import os
import tempfile
from array import array
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import msgspec

from middleware.settings import UserError
from workers.batch.records import Record, pack

CHUNK_LINES = 100
CHUNK_BYTES = 256 * 2**10


class Spool:
    def __init__(self, descriptor: int) -> None:
        self.lines = 0
        self.digest = hashlib.blake2b(digest_size=16)
        self._descriptor = descriptor
        self._ends = array("q", [0])

    def __len__(self) -> int:
        return len(self._ends) - 1

    @property
    def size(self) -> int:
        return self._ends[-1]

    def chunk(self, number: int) -> bytes:
        start, end = self._ends[number : number + 2]
        return os.pread(self._descriptor, end - start, start)

    def add(self, records: list[Record]) -> bytes:
        """Returns the bytes to append to the file."""
        packed = pack(records)
        self.lines += len(records)
        self.digest.update(msgspec.msgpack.encode(records))
        self._ends.append(self.size + len(packed))
        return packed


@asynccontextmanager
async def spooled(
    records: Iterable[Record], folder: Path | None = None, rest: float = 0, most: int | None = None
) -> AsyncIterator[Spool]:
    """After each chunk, the event loop gets `rest` seconds for its other work."""
    what = f"a temporary file in {folder or tempfile.gettempdir()}"
    with writing(what):
        file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
    with file:
        spool = Spool(file.fileno())
        for chunk in _chunks(records):
            with writing(what):
                write_all(file.fileno(), spool.add(chunk))
            if most and spool.lines > most:
                raise UserError(f"a job holds up to {most:,} queries; split the file, or run it attached")
            await asyncio.sleep(rest)
        yield spool


def _chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk, size = [], 0
    for record in records:
        chunk.append(record)
        size += len(record.body) + len(record.id) + len(record.text)
        if len(chunk) == CHUNK_LINES or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@contextmanager
def writing(what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot write {what}: {error.strerror or error}") from error


def write_all(descriptor: int, data: bytes) -> None:
    """A disk that fills up takes part of a write, and only refuses the next."""
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]
