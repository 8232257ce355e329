"""The playground: a static page, which holds no data, and two guarded routes that answer as the visitor."""

import asyncio
from functools import partial
from importlib.resources import files
from typing import get_args

import msgspec
from aiohttp import web

from middleware.cluster import ClusterError
from middleware.dsl import Search, Skip, dump, parse
from middleware.pipeline import MAX_SECONDS
from middleware.proxy.admin import POLICY, PUBLIC, session_of
from middleware.proxy.comparison import compare, search_for
from middleware.proxy.policy import Visit
from middleware.proxy.relay import error_response
from middleware.settings import MethodName

_FILES = {
    "index.html": "text/html",
    "playground.css": "text/css",
    "playground.js": "text/javascript",
    "views.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_HEADERS = {
    # Trusted Types make the browser itself refuse to turn a string into markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_SKIPS = {
    "malformed": "a query that starts with { must be a search body in strict JSON",
    "not_enrolled": "this index is not enrolled",
    "no_usable_field": "the index doesn't exist, or has none of the enrolled text fields",
}


class Question(msgspec.Struct, forbid_unknown_fields=True):
    index: str
    query: str  # words, or a whole search body
    method: MethodName | None = None


def add_playground(app: web.Application) -> None:
    for name, media_type in _FILES.items():
        content = (files("middleware.proxy") / "static" / name).read_bytes()
        path = "/" if name == "index.html" else f"/playground/{name}"
        app.router.add_get(path, partial(_static, content, media_type), name=f"{PUBLIC}-{name}")
    app.router.add_get("/playground/choices", _choices)
    app.router.add_post("/playground/compare", _compare)


async def _static(content: bytes, media_type: str, _: web.Request) -> web.Response:
    return web.Response(body=content, content_type=media_type, charset="utf-8", headers=_HEADERS)


def _json(value: object) -> web.Response:
    return web.Response(body=dump(value), content_type="application/json", headers=_HEADERS)


async def _choices(request: web.Request) -> web.Response:
    settings = request.config_dict[POLICY].pipeline.settings
    indices = [
        {"name": name, "method": profile.method or settings.method}
        for name, profile in settings.profiles.items()
    ]
    return _json({"indices": indices, "methods": [name for name in get_args(MethodName) if name != "off"]})


async def _compare(request: web.Request) -> web.Response:
    refuse = partial(error_response, kind="bordex_playground_exception")
    if request.content_type != "application/json":  # which no other site's form can send
        return refuse(415, reason="send application/json")
    policy, session = request.config_dict[POLICY], session_of(request)
    try:
        question = msgspec.json.decode(await request.read(), type=Question)
        async with asyncio.timeout(MAX_SECONDS):
            target = await policy.pipeline.targets.resolve(Search(question.index, {}, {}), session)
            fields = list(target.fields.values())
            search = search_for(question.index, fields, question.query)
            if question.query.lstrip().startswith("{"):
                search = Search(question.index, {}, parse(question.query.encode()))
            decision = await policy.explain(search, Visit(session, question.method))
            return _json(await compare(session, search, decision, fields))
    except (msgspec.DecodeError, UnicodeError) as error:
        return refuse(400, reason=str(error))
    except Skip as skip:
        return refuse(400, reason=_SKIPS.get(skip.reason, f"this can't be expanded: {skip.reason}"))
    except ClusterError as error:
        return refuse(error.status or 502, reason=str(error))
    except TimeoutError:
        return refuse(504, reason=f"the cluster took over {MAX_SECONDS} seconds")
