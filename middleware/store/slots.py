"""A fixed table in memory that forked processes share, so they agree without Redis."""

import mmap
import struct
import time
import zlib

_HEADER = struct.Struct("<16sdII")  # key, expiry, checksum, length
_SLOT_BYTES = 1024
_SLOTS = 16384
_WAYS = 4


class Slots:
    """Holds about 16,000 short values in 16 MB. There is no lock: a torn write fails its checksum."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SLOTS * _SLOT_BYTES)

    def get(self, key: bytes) -> bytes | None:
        for start in _places(key):
            owner, expiry, checksum, length = _HEADER.unpack_from(self._memory, start)
            if owner == key and expiry > time.monotonic():
                value = self._memory[start + _HEADER.size : start + _HEADER.size + length]
                if zlib.crc32(key + value) == checksum:
                    return zlib.decompress(value[1:]) if value[:1] == b"z" else value[1:]
        return None

    def put(self, key: bytes, value: bytes, seconds: float) -> None:
        room = _SLOT_BYTES - _HEADER.size
        value = b"=" + value if len(value) < room else b"z" + zlib.compress(value)
        if len(value) > room:
            value, seconds = b"", 0  # what the key held before is wrong now
        headers = {start: _HEADER.unpack_from(self._memory, start) for start in _places(key)}
        start = min(headers, key=lambda start: (headers[start][0] != key, headers[start][1]))
        entry = _HEADER.pack(key, time.monotonic() + seconds, zlib.crc32(key + value), len(value)) + value
        self._memory[start : start + len(entry)] = entry


def _places(key: bytes) -> range:
    first = int.from_bytes(key[:4]) % (_SLOTS // _WAYS) * _WAYS * _SLOT_BYTES
    return range(first, first + _WAYS * _SLOT_BYTES, _SLOT_BYTES)
