"""Requests to the cluster as one caller."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import msgspec

from middleware.cluster.caller import Caller
from middleware.cluster.errors import ClusterError
from middleware.cluster.grouping import Answer, Ask, Groups
from middleware.cluster.replies import Found, ManyFound, ManyTermVectors, TermVectors
from middleware.cluster.transport import Transport
from middleware.dsl import Search, dump

NDJSON = "application/x-ndjson"
_MSEARCH_HEADER = frozenset(
    ("routing", "preference", "search_type", "ignore_unavailable", "expand_wildcards", "allow_no_indices")
)
_FOUND = msgspec.json.Decoder(Found)
_MANY_FOUND = msgspec.json.Decoder(ManyFound)
_MANY_VECTORS = msgspec.json.Decoder(ManyTermVectors)


def path_of(target: str, action: str) -> str:
    return f"/{quote(target, safe=',*')}/{action}" if target else f"/{action}"


class Cluster(Transport):
    def session(self, caller: Caller, *, grouped: bool = True) -> "Session":
        """A grouped session sends what concurrent searches need in shared requests."""
        return Session(self, caller, Groups() if grouped else None)


class Session:
    def __init__(self, transport: Transport, caller: Caller, groups: Groups | None) -> None:
        self.caller = caller
        self.is_elasticsearch = False
        self.is_grouped = groups is not None
        self._transport = transport
        self._groups = groups

    async def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, str] | None = None,
        body: bytes | None = None,
        content_type: str = "application/json",
    ) -> bytes:
        """For reads only: the request may be sent twice, unless it moves a scroll on."""
        if params or self.caller.params:
            path += "?" + urlencode({**self.caller.params, **(params or {})})
        headers = [*self.caller.headers, ("Accept", "application/json")]
        if body is not None:
            headers.append(("Content-Type", content_type))
        response = await self._transport.open(
            method, path, headers, body, repeatable="/_search/scroll" not in path
        )
        try:
            answer = await response.read()
        except aiohttp.ClientError as error:
            raise ClusterError.broken_off(error) from None
        self.is_elasticsearch = "X-Elastic-Product" in response.headers
        if response.status >= 300:
            raise ClusterError.of_reply(response.status, answer)
        return answer

    async def call(
        self, method: str, path: str, params: Mapping[str, str] | None = None, body: Any = None
    ) -> Any:
        return msgspec.json.decode(
            await self.send(method, path, params, None if body is None else dump(body))
        )

    async def together(
        self, key: Hashable, ask: Ask, answer_all: Callable[[list[Ask]], Awaitable[Sequence[Answer]]]
    ) -> Answer:
        if self._groups is None:
            return (await answer_all([ask]))[0]
        return await self._groups.join(key, ask, answer_all)

    async def take_turn(self) -> None:
        """Spaces out the searches of a group, which would else all compute before anyone else is served."""
        if self._groups:
            async with self._groups.turn:
                await asyncio.sleep(0)

    async def search(self, search: Search) -> Found:
        if self._groups is None or not search.params.keys() <= _MSEARCH_HEADER:
            return await self._search_alone(search)
        found = await self._groups.join("search", search, self._search_all)
        if found is None:
            return await self._search_alone(search)
        if found.error:
            raise ClusterError.of_error(found.error, found.status)
        return found

    async def _search_alone(self, search: Search) -> Found:
        path = path_of(search.target, "_search")
        return _FOUND.decode(await self.send("POST", path, search.params, dump(search.body)))

    async def _search_all(self, searches: list[Search]) -> Sequence[Found | None]:
        """None for a search that has to go alone."""
        if len(searches) > 1:
            lines = []
            for search in searches:
                header = {"index": search.target, **search.params} if search.target else dict(search.params)
                lines += [dump(header), dump(search.body)]
            try:
                answer = await self.send("POST", "/_msearch", None, b"\n".join([*lines, b""]), NDJSON)
                return _MANY_FOUND.decode(answer).responses
            except ClusterError as error:
                if error.status != 400:  # one item that the engine can't parse fails them all
                    raise
        return [None] * len(searches)

    async def term_vectors(self, items: list[dict[str, Any]], **params: str) -> list[TermVectors]:
        """Each item can fail alone: check its `error`."""
        if not items:
            return []
        path = "/_mtermvectors"
        params |= {"realtime": "false", "payloads": "false"}
        return _MANY_VECTORS.decode(
            await self.send("POST", path, params, msgspec.json.encode({"docs": items}))
        ).docs

    def regrouped(self) -> "Session":
        """The same caller, in a session that groups."""
        return self if self._groups else Session(self._transport, self.caller, Groups())
