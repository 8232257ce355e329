"""Lists an index's documents, and has a proxy read them, page by page."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial

import aiohttp
import msgspec
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bordex.wiring import open_pipeline
from middleware.cluster import Caller, ClusterError, Session
from middleware.cluster.session import path_of
from middleware.cluster.transport import tls_context
from middleware.proxy.warming import Page, Warmed
from middleware.settings import Settings, UserError

# Small, so that the proxy's searches never wait long behind a page.
PAGE = 100
_TRIES = 8
# Enough to keep many workers busy, and under half of their queue, which live searches need too.
_PAGES_AHEAD = 7
SECONDS_WITHOUT_PROGRESS = 60

Send = Callable[[Page], Awaitable[Warmed]]


async def warm(settings: Settings, admin: str, rate: float, embed: bool = False) -> None:
    caller = Caller.of(settings)
    headers = dict(caller.headers)
    if settings.admin_token:
        headers["Bordex-Token"] = settings.admin_token.get_secret_value()
    connector = aiohttp.TCPConnector(ssl=tls_context(settings))
    async with (
        open_pipeline(settings) as pipeline,
        aiohttp.ClientSession(headers=headers, connector=connector) as http,
    ):
        send = partial(_send, http, admin)
        for index in settings.profiles:
            try:
                print(await _warm_index(pipeline.cluster.session(caller), send, index, rate, embed))
            except ClusterError as error:
                raise UserError(f"warming {index} stopped: {error}") from None
            except aiohttp.ClientError as error:
                raise UserError(f"can't reach the proxy's admin port at {admin}: {error}") from None


async def _warm_index(session: Session, send: Send, index: str, rate: float, embed: bool) -> str:
    total = (await session.call("GET", path_of(index, "_count")))["count"]
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    done, warmed, start, shortfall = 0, Warmed(0, 0, False), time.monotonic(), ""
    unfinished: deque[Page] = deque()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Embedding" if embed else "Warming", total=total)

        async def finish(leaving: int) -> None:
            while len(unfinished) > leaving:
                await _until_embedded(send, unfinished[0])
                progress.advance(bar, len(unfinished.popleft().ids))

        async with aclosing(_pages(session, index, max(1, min(PAGE, int(rate))))) as pages:
            async for ids in pages:
                warmed = await send(page := Page(index, ids, embed))
                done += len(ids)
                if warmed.unembedded:
                    unfinished.append(page)
                    await finish(leaving=_PAGES_AHEAD)
                else:
                    progress.advance(bar, len(ids))
                if embed and done < total and done + PAGE > warmed.most_embeddings:
                    shortfall = "Redis is full after {}: raise semantic_documents."
                elif warmed.cache_is_full and not embed:
                    shortfall = "The cache is full after {}: raise cache_mb."
                if shortfall:
                    break
                await asyncio.sleep(start + done / rate - time.monotonic())
        await finish(leaving=0)
    if shortfall:
        return shortfall.format(f"{done:,} of {total:,} documents of {index}")
    did = "Warmed and embedded" if embed else "Warmed"
    return f"{did} {done:,} documents of {index} in {time.monotonic() - start:.0f} s; processes: {warmed.processes}."


async def _until_embedded(send: Send, page: Page) -> None:
    state, since = None, time.monotonic()
    while (warmed := await send(page)).unembedded:
        if state != (warmed.unembedded, warmed.backlog):
            state, since = (warmed.unembedded, warmed.backlog), time.monotonic()
        elif time.monotonic() - since > SECONDS_WITHOUT_PROGRESS:
            raise UserError(
                f"nothing was embedded for {SECONDS_WITHOUT_PROGRESS} s: "
                "check that Redis is up, and that bordex worker runs with the proxy's semantic_ settings"
            )
        await asyncio.sleep(0.5)


async def _pages(session: Session, index: str, size: int) -> AsyncGenerator[list[str], None]:
    body = {"size": size, "_source": False, "sort": ["_doc"]}
    answer = await session.call("POST", path_of(index, "_search"), {"scroll": "5m"}, body)
    try:
        while hits := answer["hits"]["hits"]:
            yield [hit["_id"] for hit in hits]
            answer = await session.call(
                "POST", "/_search/scroll", body={"scroll": "5m", "scroll_id": answer["_scroll_id"]}
            )
    finally:
        with suppress(ClusterError, KeyError):
            await session.call("DELETE", "/_search/scroll", body={"scroll_id": answer["_scroll_id"]})


async def _send(http: aiohttp.ClientSession, admin: str, page: Page) -> Warmed:
    """Backs off while the cluster is busy, or a process is starting."""
    for attempt in range(_TRIES):
        async with http.post(f"{admin}/warm", data=msgspec.json.encode(page)) as response:
            body = await response.read()
        if response.ok:
            return msgspec.json.decode(body, type=Warmed)
        if response.status not in (429, 503):
            break
        await asyncio.sleep(0.25 * 2**attempt)
    raise ClusterError.of_reply(response.status, body)
