"""`POST /warm`: read some documents, as the visitor, into the caches of every process."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import aiohttp
import msgspec
from aiohttp import web

from middleware.cluster import ClusterError
from middleware.dsl import Search, Skip
from middleware.proxy.admin import POLICY, session_of
from middleware.proxy.relay import error_response
from middleware.semantic.served import ServedEmbedder

MAX_DOCUMENTS = 500
_PASSED_ON = ("Authorization", "Bordex-Token")


class Page(msgspec.Struct, forbid_unknown_fields=True):
    index: str
    ids: list[str]
    embed: bool = False


class Warmed(msgspec.Struct):
    documents: int
    processes: int
    cache_is_full: bool
    unembedded: int = 0  # of this page; send it again until there are none
    backlog: int = 0  # embedding tasks that wait for a worker
    most_embeddings: int = 0


def add_warming(
    app: web.Application, siblings: Sequence[Path], embedder: ServedEmbedder | None = None
) -> None:
    """`siblings` are the Unix sockets of the other processes."""

    async def warm(request: web.Request) -> web.Response:
        body = await request.read()
        try:
            page = msgspec.json.decode(body, type=Page)
        except msgspec.DecodeError as error:
            return error_response(400, "bordex_parse_exception", str(error))
        if len(page.ids) > MAX_DOCUMENTS:
            return error_response(
                400, "bordex_parse_exception", f"send at most {MAX_DOCUMENTS} ids at a time"
            )
        if page.embed and not embedder:
            return error_response(
                400,
                "bordex_warm_exception",
                "start the proxy with --method semantic, or with semantic_model set",
            )
        pipeline, session = app[POLICY].pipeline, session_of(request)
        search = Search(
            page.index, {}, {"query": {"ids": {"values": page.ids}}, "size": 10_000, "_source": False}
        )
        library = pipeline.library
        others = () if "alone" in request.query else siblings
        try:
            documents, *_ = await asyncio.gather(
                library.visit(search, session, lambda view: view.warm(search)),
                *(_ask(path, request, body) for path in others),
            )
            warmed = Warmed(documents or 0, 1 + len(others), library.is_full)
            if page.embed and embedder:
                warmed.unembedded = await library.visit(
                    search, session, lambda view: embedder.warm(view, search)
                )
                warmed.backlog = await embedder.depot.backlog()
                warmed.most_embeddings = pipeline.settings.semantic_documents
        except Skip as skip:
            return error_response(
                400, "bordex_warm_exception", f"the proxy won't expand {page.index}: {skip.reason}"
            )
        except ClusterError as error:
            return error_response(error.status or 502, "bordex_warm_exception", str(error))
        return web.Response(body=msgspec.json.encode(warmed), content_type="application/json")

    app.router.add_post("/warm", warm)


async def _ask(socket: Path, request: web.Request, body: bytes) -> None:
    headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
    try:
        async with (
            aiohttp.ClientSession(connector=aiohttp.UnixConnector(str(socket))) as http,
            http.post("http://localhost/warm?alone", data=body, headers=headers) as response,
        ):
            if not response.ok:
                raise ClusterError.of_reply(response.status, await response.read())
    except aiohttp.ClientError:
        raise ClusterError(503, "one of the proxy's processes is starting") from None
