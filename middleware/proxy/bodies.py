"""Reads a search request far enough to inspect it, within limits."""

from collections.abc import Iterator
from contextlib import contextmanager

from middleware.dsl import Skip
from middleware.proxy.relay import SMALL_BYTES, Exchange, inflate, is_signed

MAX_BODY_BYTES = 4 * 2**20
# So that many large searches can't fill the memory.
MAX_LARGE_BODIES = 16


class Bodies:
    def __init__(self) -> None:
        self._large = 0

    async def read(self, exchange: Exchange) -> bytes:
        """The unpacked JSON. Raises `Skip`, and then the request can still be relayed."""
        request, upload = exchange.request, exchange.upload
        if is_signed(request):
            raise Skip("signed")
        if ";" in exchange.raw_path:
            raise Skip("unsupported")  # some engines split URL parameters at it, and others don't
        media_type = request.headers.get("Content-Type")
        if (request.body_exists or media_type) and "json" not in (media_type or "").partition(";")[0].lower():
            raise Skip("not_json")
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise Skip("too_large")
        await upload.read(SMALL_BYTES)
        if not upload.is_whole:
            with self._room():
                await upload.read(MAX_BODY_BYTES)
        body = _unpacked(upload.start, request.headers.get("Content-Encoding", "identity").lower())
        if not upload.is_whole or len(body) > MAX_BODY_BYTES:
            raise Skip("too_large")
        return body

    @contextmanager
    def _room(self) -> Iterator[None]:
        if self._large >= MAX_LARGE_BODIES:
            raise Skip("overloaded")
        self._large += 1
        try:
            yield
        finally:
            self._large -= 1


def _unpacked(body: bytes, encoding: str) -> bytes:
    if encoding == "identity" or not body:
        return body
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise Skip("not_json")
    if plain := inflate(body, MAX_BODY_BYTES + 1):
        return plain
    raise Skip("malformed")
