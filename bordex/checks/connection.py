"""Each of the cluster's addresses: does it answer, is it an engine, and is the way there safe?"""

import asyncio
import ssl
import time
from urllib.parse import urlsplit

import msgspec

from bordex.checks.findings import Finding, refusal
from middleware.cluster import Caller, Cluster, ClusterError
from middleware.cluster.transport import tls_context
from middleware.settings import Settings, is_loopback

SECONDS_TO_ANSWER = 10
DAYS_OF_NOTICE = 30


class _Version(msgspec.Struct):
    number: str
    distribution: str = "elasticsearch"


class _Root(msgspec.Struct):
    version: _Version
    cluster_uuid: str = ""


async def check_nodes(settings: Settings) -> tuple[list[Finding], tuple[str, ...]]:
    """The findings, and the addresses that work."""
    findings, working, clusters = [], [], set()
    for node in settings.upstream:
        finding, uuid = await _greet(settings, node)
        findings.append(finding)
        if finding.level == "ok":
            working.append(node)
            clusters.add(uuid)
            findings += await _check_tls(settings, node)
    if len(clusters - {""}) > 1:
        fix = "List only nodes of one cluster in upstream: the proxy sends each request to any of them."
        findings.append(Finding("problem", "cluster", "the addresses lead to different clusters", fix))
    return findings, tuple(working)


async def _greet(settings: Settings, node: str) -> tuple[Finding, str]:
    cluster = Cluster(settings.model_copy(update={"upstream": (node,)}))
    session = cluster.session(Caller.of(settings))
    try:
        async with asyncio.timeout(SECONDS_TO_ANSWER):
            root = msgspec.json.decode(await session.send("GET", "/"), type=_Root)
    except ClusterError as error:
        # `GET /` takes the `monitor` privilege, which searching doesn't.
        if error.status == 403 or (error.status == 405 and session.is_elasticsearch):
            return Finding("ok", "cluster", f"{node} answers; this user is not shown its version"), ""
        if error.status in (401, 429) or error.status >= 500:
            return refusal("cluster", error), ""
        cause = f"{node} is not an engine: {error}" if error.status else str(error)
    except msgspec.DecodeError:
        cause = f"{node} answers, but not as Elasticsearch or OpenSearch does"
    except TimeoutError:
        cause = f"{node} did not answer in {SECONDS_TO_ANSWER} seconds"
    else:
        name = "OpenSearch" if root.version.distribution == "opensearch" else "Elasticsearch"
        return Finding("ok", "cluster", f"{name} {root.version.number} at {node}"), root.cluster_uuid
    finally:
        await cluster.close()
    fix = "Check upstream's host, port and path prefix, and whether the cluster speaks http or https."
    if "ca_certs" in cause:
        fix = "Set ca_certs to the CA that signed the certificate, and call the cluster by a name that it lists."
    return Finding("problem", "cluster", cause, fix), ""


async def _check_tls(settings: Settings, node: str) -> list[Finding]:
    parts = urlsplit(node)
    if parts.scheme == "http":
        if is_loopback(parts.hostname or ""):
            return []
        text = f"searches and their credentials cross the network to {node} unencrypted"
        return [Finding("warning", "TLS", text, "Use the cluster's https address.")]
    if not settings.verify_certs:
        fix = "Remove verify_certs = false, and set ca_certs."
        return [Finding("warning", "TLS", f"the certificate of {node} is not checked", fix)]
    try:
        async with asyncio.timeout(SECONDS_TO_ANSWER):
            _, writer = await asyncio.open_connection(
                parts.hostname, parts.port or 443, ssl=tls_context(settings)
            )
    except OSError as error:
        return [
            Finding("problem", "TLS", f"a second handshake with {node} failed: {error!r}", "Check each node.")
        ]
    days = int(ssl.cert_time_to_seconds(writer.get_extra_info("peercert")["notAfter"]) - time.time()) // 86400
    writer.transport.abort()
    text = f"the certificate of {node} is trusted, and expires in {days:,} days"
    return [
        Finding("warning", "TLS", text, "Renew it.") if days < DAYS_OF_NOTICE else Finding("ok", "TLS", text)
    ]
