"""A forwarder in front of the real engine. It records requests, and makes the faults that an engine won't."""

import asyncio
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web
from yarl import URL

from bordex.stack import free_port


@dataclass
class Seen:
    method: str
    path: str
    headers: object
    body: bytes
    cancelled: bool = False

    @property
    def is_first_pass(self):
        return b'"seq_no_primary_term":true' in self.body

    @property
    def is_rewrite(self):
        return b'"boost"' in self.body and b'"term"' in self.body


@dataclass
class Tap:
    url: str
    seen: list = field(default_factory=list)
    # `async def fault(seen, request)` returns a response to give instead, or None to go on.
    fault: object = None

    def paths(self, part):
        return [seen for seen in self.seen if part in seen.path]


@contextmanager
def tap(engine, prefix="", tls=None):
    port = free_port()
    state = Tap(f"{'https' if tls else 'http'}://127.0.0.1:{port}{prefix}")
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)

    async def start():
        client = aiohttp.ClientSession(auto_decompress=False, skip_auto_headers=["Accept-Encoding", "Accept"])

        async def forward(request):
            seen = Seen(request.method, request.raw_path, request.headers, await request.content.read())
            state.seen.append(seen)
            try:
                if state.fault and (response := await state.fault(seen, request)) is not None:
                    return response
            except asyncio.CancelledError:
                seen.cancelled = True
                raise
            if not request.raw_path.startswith(prefix + "/"):
                return web.Response(status=404)
            url = URL(engine + request.raw_path.removeprefix(prefix), encoded=True)
            headers = [(k, v) for k, v in request.headers.items() if k.lower() != "transfer-encoding"]
            async with client.request(request.method, url, headers=headers, data=seen.body or None) as answer:
                kept = [(k, v) for k, v in answer.headers.items() if k.lower() != "transfer-encoding"]
                return web.Response(status=answer.status, headers=kept, body=await answer.read())

        server = web.Server(forward, handler_cancellation=True, auto_decompress=False, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=tls).start()
        return runner, client

    thread.start()
    runner, client = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield state
    finally:
        for closing in (runner.cleanup(), client.close()):
            asyncio.run_coroutine_threadsafe(closing, loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
