"""The HTTP server: a bound on connections that slow clients can't exhaust, and a drain that loses nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import chain

from aiohttp import web

from middleware.cluster.transport import MAX_HEADER_BYTES

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


class Server(web.Server):
    def __init__(self, handler: Handler, max_connections: int, client_timeout: float) -> None:
        super().__init__(
            self._track,
            handler_cancellation=True,  # closes the upstream connection, which cancels the search
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=client_timeout,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )
        self.is_draining = False
        self._handler = handler
        self._max_connections = max_connections
        # Both are ordered from the longest wait to the shortest.
        self._idle: dict[web.RequestHandler, None] = {}
        self._busy: dict[web.RequestHandler, web.BaseRequest] = {}

    def __len__(self) -> int:
        return len(self._idle) + len(self._busy)

    def __bool__(self) -> bool:
        return True

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self) >= self._max_connections:
            slow = (other for other, request in self._busy.items() if _waits_for_client(request))
            victim = next(chain(self._idle, slow), handler)
            self._forget(victim)
            if victim.transport:
                victim.transport.abort()
        self._idle[handler] = None

    def connection_lost(self, handler: web.RequestHandler, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        self._forget(handler)

    def _forget(self, handler: web.RequestHandler) -> None:
        self._idle.pop(handler, None)
        self._busy.pop(handler, None)

    async def _track(self, request: web.BaseRequest) -> web.StreamResponse:
        connection = request.protocol
        self._idle.pop(connection, None)
        self._busy[connection] = request
        try:
            response = await self._handler(request)
        finally:
            if self._busy.pop(connection, None) is not None:
                self._idle[connection] = None
        if self.is_draining:
            response.force_close()
        return response

    async def drain(self, seconds: float) -> None:
        """aiohttp's own shutdown stops reading at once, which would cut an upload short."""
        self.is_draining = True
        end = asyncio.get_running_loop().time() + seconds
        await asyncio.sleep(0.1)  # for requests that are on the wire
        while self._busy and asyncio.get_running_loop().time() < end:
            await asyncio.sleep(0.02)
        self.pre_shutdown()
        await self.shutdown(1)


def _waits_for_client(request: web.BaseRequest) -> bool:
    return not request.content.is_eof() or bool(
        request.transport and request.transport.get_write_buffer_size()
    )
