"""Carries a request to the cluster and its answer back, as bytes, streaming both ways."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from middleware.cluster import Cluster, ClusterError
from middleware.dsl import dump

# A body up to this size is read whole, which is quicker than streaming it.
SMALL_BYTES = 65536
_HOP_BY_HOP = frozenset(
    (
        "connection",
        "keep-alive",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
        "expect",
    )
)
_OF_THE_BODY = frozenset(("content-length", "content-encoding", "content-type", "content-md5", "digest"))


def error_response(status: int, kind: str, reason: str) -> web.Response:
    """In the engine's own error shape, so that clients show it."""
    cause = {"type": kind, "reason": reason}
    body = dump({"error": {"root_cause": [cause], **cause}, "status": status})
    return web.Response(status=status, body=body, content_type="application/json")


def is_signed(request: web.BaseRequest) -> bool:
    return (
        request.headers.get("Authorization", "").startswith("AWS4-") or "X-Amz-Signature" in request.raw_path
    )


def _end_to_end(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    named = headers.get("Connection", "").lower().replace(" ", "").split(",")
    return [
        (key, value)
        for key, value in headers.items()
        if (name := key.lower()) not in _HOP_BY_HOP and name not in named
    ]


@dataclass(slots=True)
class Upload:
    """A request's body: what has been read of it, and the rest as it arrives."""

    request: web.BaseRequest
    timeout: float
    start: bytes = b""

    @property
    def is_whole(self) -> bool:
        return self.request.content.at_eof()

    async def read(self, limit: int) -> None:
        """Reads to the end, or until there is more than `limit`."""
        chunks, size = [self.start], len(self.start)
        while not self.is_whole and size <= limit:
            chunks.append(await self._next())
            size += len(chunks[-1])
        self.start = b"".join(chunks)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self.start
        while not self.is_whole:
            yield await self._next()

    async def _next(self) -> bytes:
        if self.request.content.is_eof():
            return self.request.content.read_nowait()
        async with asyncio.timeout(self.timeout):
            return await self.request.content.readany()


@dataclass(slots=True)
class Answer:
    """The cluster's response, with its body read whole if it is small, and else begun."""

    response: aiohttp.ClientResponse
    start: bytes

    async def finish(self) -> None:
        try:
            self.start += await self.response.content.read()
        except aiohttp.ClientError as error:
            raise ClusterError.broken_off(error) from None
        finally:
            self.response.close()

    def unpacked(self, limit: int = 0) -> bytes:
        if self.response.headers.get("Content-Encoding") in ("gzip", "deflate"):
            return inflate(self.start, limit)
        return self.start[: limit or None]


def inflate(packed: bytes, limit: int = 0) -> bytes:
    """Up to `limit` bytes of gzip or deflate data. Empty if it is neither, or if more follows its end."""
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        plain = stream.decompress(packed, limit)
    except zlib.error:
        return b""
    return b"" if stream.unused_data else plain


@dataclass(slots=True)
class Exchange:
    """One client request, and the ways to pass it on."""

    request: web.BaseRequest
    raw_path: str  # with the query string, without our own prefix
    upload: Upload
    cluster: Cluster

    async def send(self, *, repeatable: bool) -> Answer:
        """The request as it came."""
        if (self.request.content_length or SMALL_BYTES) < SMALL_BYTES:
            await self.upload.read(SMALL_BYTES)
        if self.upload.is_whole:
            return await self._send(self.raw_path, self._headers(), self.upload.start or None, repeatable)
        return await self._send(self.raw_path, self._headers(), self.upload, False)

    async def send_instead(self, body: bytes, raw_path: str | None = None) -> Answer:
        """A search with another body."""
        headers = [(name, value) for name, value in self._headers() if name.lower() not in _OF_THE_BODY]
        # Elasticsearch wants a versioned Accept and Content-Type to agree.
        accepted = self.request.headers.get("Accept", "")
        fitting = accepted if "+json" in accepted and "," not in accepted else "application/json"
        headers.append(("Content-Type", self.request.headers.get("Content-Type", fitting)))
        return await self._send(raw_path or self.raw_path, headers, body, True)

    def _headers(self) -> list[tuple[str, str]]:
        own = "" if is_signed(self.request) else "host"  # a signature covers the host
        return [
            (key, value)
            for key, value in _end_to_end(self.request.headers)
            if (name := key.lower()) != own and not name.startswith("bordex-")
        ]

    async def _send(
        self, raw_path: str, headers: list[tuple[str, str]], body: bytes | Upload | None, repeatable: bool
    ) -> Answer:
        response = await self.cluster.open(
            self.request.method, raw_path, headers, body, repeatable=repeatable
        )
        try:
            small = (response.content_length or SMALL_BYTES) < SMALL_BYTES
            return Answer(response, await (response.content.read() if small else response.content.readany()))
        except BaseException as error:
            response.close()
            if isinstance(error, aiohttp.ClientError):
                raise ClusterError.broken_off(error) from None
            raise

    async def respond(
        self, answer: Answer, extra: Iterable[tuple[str, str]] = (), body: bytes | None = None
    ) -> web.StreamResponse:
        """Passes the answer on, with more headers or, once it has been read whole, another body."""
        upstream = answer.response
        headers = CIMultiDict([*_end_to_end(upstream.headers), *extra])
        if body is not None:
            answer.start = body
            headers.popall("Content-Encoding", None)
            headers["Content-Length"] = str(len(body))
        if upstream.content.at_eof() and len(answer.start) < SMALL_BYTES and self.request.method != "HEAD":
            return web.Response(
                status=upstream.status, reason=upstream.reason, headers=headers, body=answer.start
            )
        response = web.StreamResponse(status=upstream.status, reason=upstream.reason, headers=headers)
        try:
            await response.prepare(self.request)
            chunk = answer.start
            while chunk:
                async with asyncio.timeout(self.upload.timeout):
                    await response.write(chunk)
                chunk = await upstream.content.readany()
        except (aiohttp.ClientError, OSError):
            # The status has gone out. Only a broken connection tells the client that the body is not whole.
            if self.request.transport:
                self.request.transport.abort()
        finally:
            upstream.close()
        return response
