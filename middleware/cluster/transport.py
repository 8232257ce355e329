"""HTTP to the cluster's nodes: connections, TLS and failover."""

import ssl
import time
from collections.abc import AsyncIterable, Sequence
from itertools import count

import aiohttp
from yarl import URL

from middleware.cluster.errors import ClusterError
from middleware.settings import Settings

SECONDS_TO_CONNECT = 2.0
SECONDS_TO_AVOID_A_DEAD_NODE = 5.0
MAX_HEADER_BYTES = 65536

Headers = Sequence[tuple[str, str]]


class Transport:
    def __init__(self, settings: Settings) -> None:
        self.nodes = settings.upstream
        self._turn = count()
        self._dead_until: dict[str, float] = {}
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls_context(settings), keepalive_timeout=30),
            timeout=aiohttp.ClientTimeout(connect=SECONDS_TO_CONNECT),
            cookie_jar=aiohttp.DummyCookieJar(),  # a jar would hand one caller's session to the next
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )
        # aiohttp would send a PUT or DELETE again when a connection drops, and has no public switch for it.
        self._http._retry_connection = False

    async def open(
        self,
        method: str,
        raw_path: str,
        headers: Headers,
        body: bytes | AsyncIterable[bytes] | None,
        *,
        repeatable: bool,
    ) -> aiohttp.ClientResponse:
        """Any request moves on from a node that can't be reached. Only a `repeatable` one is sent twice."""
        for node in self._in_order(repeatable):
            try:
                url = URL(node + raw_path, encoded=True)
                return await self._http.request(
                    method, url, headers=headers, data=body, allow_redirects=False
                )
            except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
                self._dead_until[node] = time.monotonic() + SECONDS_TO_AVOID_A_DEAD_NODE
                cause = f"can't connect to the cluster at {node}: {_why(error)}"
            except aiohttp.ClientError as error:
                cause = f"the cluster at {node} dropped the request ({type(error).__name__})"
                if not repeatable:
                    break
        raise ClusterError(0, cause)

    def _in_order(self, repeatable: bool) -> Sequence[str]:
        nodes = self.nodes
        if len(nodes) > 1:
            first, now = next(self._turn) % len(nodes), time.monotonic()
            nodes = tuple(
                sorted(nodes[first:] + nodes[:first], key=lambda node: self._dead_until.get(node, 0) > now)
            )
        # Once more, as the first connection may be one that the node closed while it idled.
        return (*nodes, nodes[0]) if repeatable else nodes

    async def close(self) -> None:
        await self._http.close()


def _why(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its certificate is not trusted; set ca_certs"
    return getattr(error, "strerror", None) or "no answer"


def tls_context(settings: Settings) -> ssl.SSLContext | bool:
    if settings.verify_certs and settings.ca_certs:
        return ssl.create_default_context(cafile=settings.ca_certs)
    return settings.verify_certs
