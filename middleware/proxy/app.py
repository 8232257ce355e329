"""The proxy's one handler: searches go through the policy, and everything else is relayed."""

from aiohttp import web

from middleware.cluster import Caller, ClusterError
from middleware.decision import Decision
from middleware.dsl import Search, Skip, dump, parse
from middleware.proxy import metrics, records
from middleware.proxy.bodies import Bodies
from middleware.proxy.msearch import answer_msearch, read_items
from middleware.proxy.policy import Policy, Visit
from middleware.proxy.relay import Answer, Exchange, Upload, error_response
from middleware.proxy.routes import Route, route_of
from middleware.proxy.searches import answer_search
from middleware.proxy.shadow import Shadow
from middleware.proxy.sniffing import answer_nodes


class Proxy:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.pipeline = policy.pipeline
        self._bodies = Bodies()
        self._shadow = Shadow(policy)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        settings = self.pipeline.settings
        raw_path = _without_prefix(request, settings.path_prefix)
        route = route_of(request.method, raw_path.partition("?")[0])
        exchange = Exchange(
            request, raw_path, Upload(request, settings.client_timeout), self.pipeline.cluster
        )
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            response = await self._answer(exchange, route)
        except ClusterError as error:
            response = error_response(502, "bordex_upstream_exception", str(error))
        except TimeoutError:
            response = error_response(408, "bordex_timeout_exception", "the request's body stopped coming")
            response.force_close()
        metrics.child(metrics.REQUESTS, route.kind, f"{response.status // 100}xx").inc()
        return response

    async def _answer(self, exchange: Exchange, route: Route) -> web.StreamResponse:
        if route.kind == "other":
            is_read = exchange.request.method in ("GET", "HEAD") and "scroll" not in exchange.raw_path
            return await exchange.respond(await exchange.send(repeatable=is_read))
        if route.kind == "nodes":
            return await answer_nodes(exchange)
        request = exchange.request
        params = dict(request.query.items())  # of a repeated parameter, the engine takes the last
        caller = Caller.of_request(request.headers.items(), params)
        method = request.headers.get("Bordex-Method")
        visit = Visit(
            self.pipeline.cluster.session(caller, grouped=route.kind == "msearch"),
            method.strip().lower() if method else None,
            request.headers.get(self.pipeline.settings.sticky_header),
        )
        if route.kind == "explain":
            return await self._explain(exchange, route, params, visit)

        decisions, answer = await self._search(exchange, route, params, visit)
        visit.watch.lap("search")
        try:
            if answer.response.status == 429:
                self.policy.breaker.failed(at_once=True)
            await visit.share_pages()
            if decisions_in_shadow := [
                visit.jobs[i] for i, d in enumerate(decisions) if d.status == "shadow"
            ]:
                self._shadow.follow(decisions_in_shadow)
            records.answered(decisions, visit, self.pipeline.settings)
        except BaseException:
            answer.response.close()
            raise
        return await exchange.respond(answer, records.headers(decisions, visit))

    async def _search(
        self, exchange: Exchange, route: Route, params: dict[str, str], visit: Visit
    ) -> tuple[list[Decision], Answer]:
        search: Search | Skip
        try:
            body = await self._bodies.read(exchange)
            if route.kind == "msearch":
                return await answer_msearch(
                    exchange, *read_items(body, route.target, params), visit, self.policy
                )
            search = Search(route.target, params, parse(body), route.kind == "count")
        except Skip as skip:
            search = skip
        return await answer_search(exchange, search, visit, self.policy)

    async def _explain(
        self, exchange: Exchange, route: Route, params: dict[str, str], visit: Visit
    ) -> web.Response:
        """What expansion does or, in shadow mode or switched off, would do. It runs as the caller."""
        try:
            search = Search(route.target, params, parse(await self._bodies.read(exchange)))
        except Skip as skip:
            return error_response(400, "bordex_parse_exception", f"the search can't be read: {skip.reason}")
        decision = await self.policy.explain(search, visit)
        if status := {"unauthorized": 401, "forbidden": 403, "index_missing": 404}.get(decision.reason or ""):
            kind, _, reason = (decision.detail or "").partition(": ")
            return error_response(status, kind, reason)
        headers = records.headers([decision], visit)
        if visit.session.is_elasticsearch:  # the cluster's own word, which the official clients insist on
            headers.append(("X-Elastic-Product", "Elasticsearch"))
        return web.Response(body=dump(decision.explain()), content_type="application/json", headers=headers)


def _without_prefix(request: web.BaseRequest, prefix: str) -> str:
    path = request.raw_path
    if not path.startswith("/"):  # the absolute form, which must not choose the host
        path = "/" + request.rel_url.raw_path_qs.lstrip("/")
    if prefix and path.startswith(prefix) and path[len(prefix) :][:1] in ("", "/", "?"):
        return "/" + path[len(prefix) :].removeprefix("/")
    return path
