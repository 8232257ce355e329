"""`/batches` on the admin port. The token opens the door; the visitor's own credential decides the rest."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any, Literal

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ConfigDict, Field, Json, ValidationError

from middleware.proxy.admin import POLICY, session_of
from middleware.proxy.relay import error_response
from middleware.settings import Matching, MethodName, Settings, UserError
from workers.batch.jobs import MAX_DETACHED_LINES, Jobs, NotReady
from workers.batch.records import Record
from workers.batch.rendering import Format, Renderer
from workers.batch.spec import MAX_DEPTH, Pace, cluster_uuid, make_spec
from workers.batch.spool import spooled, writing
from workers.batch.status import NoSuchJob, Order
from workers.batch.store import Store, Unavailable

Read = Callable[[Path, Sequence[str], Any, Any, dict[str, Any] | None], Iterable[Record]]
"""From a file, the enrolled fields, the file's format, a topic field and a template to the queries."""

MAX_UPLOAD = 256 * 2**20
# Reading and writing files share the event loop with live searches, and leave it to them this often.
_SECONDS_OF_REST, _LINES_BETWEEN_RESTS = 0.001, 10
_TYPES = {"csv": "text/csv; charset=utf-8", "trec": "text/plain; charset=utf-8"}
_UPLOADS = {"text/csv": "csv", "text/tab-separated-values": "tsv", "application/x-ndjson": "jsonl"}
_STATUSES = {NoSuchJob: 404, NotReady: 409, Unavailable: 503}


class _Submission(Pace):
    model_config = ConfigDict(extra="forbid")

    index: str | None = None
    method: MethodName | None = None
    matching: Matching | None = None
    input_format: Literal["auto", "text", "csv", "tsv", "jsonl", "trec"] | None = None
    topic_field: Literal["title", "desc", "narr"] = "title"
    template: Json[dict[str, Any]] | None = None
    depth: int = Field(default=0, ge=0, le=MAX_DEPTH)


class _Fetch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Format = "jsonl"


def add_batches(app: web.Application, read: Read) -> None:
    async def submit(request: web.Request, jobs: Jobs) -> web.StreamResponse:
        return await _submit(request, jobs, read)

    async def listing(_: web.Request, jobs: Jobs) -> web.StreamResponse:
        return _json({"jobs": await jobs.list()})

    def act(action: Callable[[Jobs, str], Awaitable[object]]) -> Handler:
        async def handle(request: web.Request, jobs: Jobs) -> web.StreamResponse:
            return _json(await action(jobs, request.match_info["id"]) or {"deleted": True})

        return _with_jobs(handle)

    app.router.add_post("/batches", _with_jobs(submit))
    app.router.add_get("/batches", _with_jobs(listing))
    app.router.add_get("/batches/{id}", act(Jobs.status))
    app.router.add_delete("/batches/{id}", act(Jobs.delete))
    app.router.add_post("/batches/{id}/cancel", act(Jobs.cancel))
    app.router.add_post("/batches/{id}/resume", act(Jobs.resume))
    app.router.add_get("/batches/{id}/results", _with_jobs(_results), allow_head=False)


def _with_jobs(handle: Callable[[web.Request, Jobs], Awaitable[web.StreamResponse]]) -> Handler:
    async def handler(request: web.Request) -> web.StreamResponse:
        settings = _settings(request)
        if not settings.admin_token:
            return error_response(403, "bordex_forbidden", "/batches is off until admin_token is set")
        try:
            async with aclosing(Store(settings)) as store:
                return await handle(request, Jobs(store, session_of(request).caller))
        except ValidationError as error:
            first = error.errors()[0]
            return error_response(400, "bordex_batch", f"?{first['loc'][0]}: {first['msg']}")
        except UserError as error:
            return error_response(_STATUSES.get(type(error), 400), "bordex_batch", str(error))

    return handler


async def _submit(request: web.Request, jobs: Jobs, read: Read) -> web.StreamResponse:
    asked, settings = _Submission.model_validate(dict(request.query)), _settings(request)
    if not asked.index and len(settings.profiles) != 1:
        raise UserError(f"choose what to search with ?index=; enrolled are: {', '.join(settings.profiles)}")
    session = session_of(request)
    spec = await make_spec(settings, session, asked.index or next(iter(settings.profiles)), asked.depth)
    spec = spec.with_choices(asked.method, asked.matching)
    pace = Pace(rate=asked.rate, patience=asked.patience)
    order = Order(spec=spec, pace=pace, cluster_uuid=await cluster_uuid(session))
    kind = asked.input_format or _UPLOADS.get(request.content_type, "auto")
    with tempfile.TemporaryDirectory(prefix="bordex-") as folder:
        upload = Path(folder) / "upload"
        if (request.content_length or 0) > MAX_UPLOAD or not await _save(request, upload):
            return error_response(
                413, "bordex_batch", f"a file may have {MAX_UPLOAD >> 20} MB; gzip it, or split it"
            )
        try:
            records = read(upload, spec.profile.fields, kind, asked.topic_field, asked.template)
            async with spooled(records, rest=_SECONDS_OF_REST, most=MAX_DETACHED_LINES) as spool:
                job = await jobs.submit(order, spool)
        except UserError as error:
            error.args = (str(error).replace(str(upload), "the upload"),)
            raise
    response = _json(job, 202)
    response.headers["Location"] = f"/batches/{job.id}"
    return response


async def _save(request: web.Request, path: Path) -> bool:
    """False if it is too large."""
    with writing("the upload"), path.open("wb") as file:
        async for part in request.content.iter_chunked(2**16):
            if file.tell() + len(part) > MAX_UPLOAD:
                return False
            file.write(part)
    return True


async def _results(request: web.Request, jobs: Jobs) -> web.StreamResponse:
    format = _Fetch.model_validate(dict(request.query)).format
    opened = await jobs.finished(request.match_info["id"])
    renderer = Renderer(opened.order.spec, format)
    response = web.StreamResponse(
        headers={
            "Content-Type": _TYPES.get(format, "application/x-ndjson"),
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
    )
    await response.prepare(request)
    try:
        await response.write(renderer.header)
        async for records, outcomes in jobs.chunks(opened):
            for start in range(0, len(records), _LINES_BETWEEN_RESTS):
                part = slice(start, start + _LINES_BETWEEN_RESTS)
                await response.write(b"".join(map(renderer.render, records[part], outcomes[part])))
                await asyncio.sleep(_SECONDS_OF_REST)
    except (UserError, ConnectionError):
        if request.transport:
            request.transport.abort()  # the client must not take a short file for a whole one
    return response


def _settings(request: web.Request) -> Settings:
    return request.config_dict[POLICY].pipeline.settings


def _json(value: object, status: int = 200) -> web.Response:
    return web.Response(status=status, body=msgspec.json.encode(value), content_type="application/json")
