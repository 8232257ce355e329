"""HTTP to the cluster's nodes: connections, TLS and failover."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterable, Sequence

import aiohttp
from yarl import URL

from middleware.cluster.errors import ClusterError
from middleware.cluster.nodes import Nodes
from middleware.settings import Settings

SECONDS_TO_CONNECT = 2.0
_SECONDS_TO_SUSPECT = 0.1
MAX_HEADER_BYTES = 65536

Headers = Sequence[tuple[str, str]]


class Transport:
    def __init__(self, settings: Settings) -> None:
        self.nodes = Nodes(settings.upstream, self.answers)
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
        if self._http.closed:  # a command is ending, with expansions still under way
            raise ClusterError(0, "the connection to the cluster is closed")
        nodes = self.nodes.in_order()
        # The first node once more, as its connection may be one that was closed while it idled.
        for node in (*nodes, nodes[0]) if repeatable else nodes:
            start = time.monotonic()
            try:
                url = URL(node + raw_path, encoded=True)
                return await self._http.request(
                    method, url, headers=headers, data=body, allow_redirects=False
                )
            except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
                self.nodes.suspect(node, is_dead=True)
                cause = f"can't connect to the cluster at {node}: {_why(error)}"
            except aiohttp.ClientError as error:
                self.nodes.suspect(node, is_dead=False)
                cause = f"the cluster at {node} dropped the request ({type(error).__name__})"
                if not repeatable:
                    break
            except asyncio.CancelledError:
                if time.monotonic() - start > _SECONDS_TO_SUSPECT:  # a frozen node still accepts connections
                    self.nodes.suspect(node, is_dead=False)
                raise
        raise ClusterError(0, cause)

    async def answers(self, node: str) -> bool:
        """It needs no credentials: a 401 is an answer too."""
        try:
            async with (
                asyncio.timeout(SECONDS_TO_CONNECT),
                self._http.head(URL(f"{node}/", encoded=True)) as response,
            ):
                return response.status < 500
        except (aiohttp.ClientError, TimeoutError):
            return False

    async def close(self) -> None:
        self.nodes.close()
        await self._http.close()


def _why(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its certificate is not trusted; set ca_certs"
    return getattr(error, "strerror", None) or "no answer"


def tls_context(settings: Settings) -> ssl.SSLContext | bool:
    if settings.verify_certs and settings.ca_certs:
        return ssl.create_default_context(cafile=settings.ca_certs)
    return settings.verify_certs
