"""The admin port: health, metrics, and the guard in front of everything that is mounted on it."""

import hmac
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST

from middleware.cluster import Caller, Session
from middleware.proxy import metrics
from middleware.proxy.policy import Policy
from middleware.proxy.relay import error_response
from middleware.settings import Settings, is_loopback

POLICY = web.AppKey("policy", Policy)
# Routes with a name that starts so need no token: probes, and pages that hold no data.
PUBLIC = "public"


def admin_app(policy: Policy, is_draining: Callable[[], bool]) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def readyz(_: web.Request) -> web.Response:
        """Ready means that searches are answered. Redis and the workers are never needed for that."""
        state = "draining" if is_draining() else await _cluster_state(policy)
        breakers = {breaker.name: "open" if breaker.is_open else "closed" for breaker in policy.breakers}
        return web.json_response(
            {"status": state, "breakers": breakers}, status=200 if state == "ready" else 503
        )

    async def exposition(_: web.Request) -> web.Response:
        return web.Response(body=metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application(middlewares=[_guard], client_max_size=4 * 2**20)
    app[POLICY] = policy
    app.router.add_get("/healthz", healthz, name=f"{PUBLIC}-healthz")
    app.router.add_get("/readyz", readyz, name=f"{PUBLIC}-readyz")
    app.router.add_get("/metrics", exposition)
    return app


async def _cluster_state(policy: Policy) -> str:
    cluster = policy.pipeline.cluster
    for node in cluster.nodes.in_order():
        if await cluster.answers(node):
            return "ready"
        cluster.nodes.suspect(node, is_dead=True)
    return "cluster_unreachable"


def session_of(request: web.Request) -> Session:
    """The visitor's own rights in the cluster. Cookies stay behind: a browser sends those of every port."""
    pipeline = request.config_dict[POLICY].pipeline
    authorization = request.headers.get("Authorization", "")
    is_for_cluster = authorization and not _is_token(authorization.removeprefix("Bearer "), pipeline.settings)
    return pipeline.cluster.session(
        Caller.of_request([("Authorization", authorization)] if is_for_cluster else [], {})
    )


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    settings = request.config_dict[POLICY].pipeline.settings
    if (request.match_info.route.name or "").startswith(PUBLIC):
        return await handler(request)
    origin = request.headers.get("Origin")
    if (origin and origin.partition("://")[2] != request.host) or request.headers.get("Sec-Fetch-Site") in (
        "cross-site",
        "same-site",
    ):
        return error_response(403, "bordex_forbidden", "another site's page may not use the admin port")
    if settings.admin_token:
        token = request.headers.get("Bordex-Token") or request.headers.get("Authorization", "").removeprefix(
            "Bearer "
        )
        if not _is_token(token, settings):
            return error_response(
                401, "bordex_unauthorized", "send admin_token as Bordex-Token or as a Bearer token"
            )
    elif not is_loopback(request.url.host or ""):  # another site's name, pointed at this machine
        return error_response(
            403, "bordex_forbidden", "without admin_token, call the admin port as localhost"
        )
    return await handler(request)


def _is_token(token: str, settings: Settings) -> bool:
    expected = settings.admin_token
    return bool(expected and hmac.compare_digest(ascii(token), ascii(expected.get_secret_value())))
