"""The proxy as HTTP: bytes in, the same bytes out."""

import asyncio
import gzip
import json
import socket
import ssl
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil
import pytest
import trustme
from aiohttp import web

from bordex.stack import free_port
from tests.proxy.asking import EXPANDED, eventually, match, search, verdict
from tests.proxy.tap import tap
from tests.support import http, make_index, serve

pytestmark = pytest.mark.contract
QUERY = match("aircraft wing")


def connect(proxy):
    host, port = proxy.url.removeprefix("http://").split(":")
    return socket.create_connection((host, int(port)), timeout=20)


def test_a_path_that_only_looks_like_a_search_is_a_write(engine, proxy, wire):
    index = make_index(engine, [], {})
    body = b'{ "query" : {"match": {"text": "wing"}}, "n": 12345678901234567890123.0 }'
    response = http("POST", f"{proxy.url}/{index}/_doc/_search", body)
    assert (response.status, response.headers["Bordex-Status"]) == (201, None)
    assert [seen.body for seen in wire.seen] == [body]
    assert http("PUT", f"{proxy.url}/{index}/_doc/a%2Fb%20c", {"a": 1}).json["_id"] == "a/b c"
    assert [http("HEAD", f"{proxy.url}/{name}").status for name in (index, "nothing")] == [200, 404]


def test_gzip_both_ways(articles, proxy):
    headers = {"Content-Encoding": "gzip", "Accept-Encoding": "gzip"}
    packed = search(proxy, articles, gzip.compress(json.dumps(QUERY).encode()), headers=headers)
    assert verdict(packed) == EXPANDED
    assert json.loads(gzip.decompress(packed.body))["hits"] == search(proxy, articles, QUERY).json["hits"]


def test_repeated_headers_pass_and_no_cookie_is_kept(articles, proxy, wire):
    async def warn(seen, _):
        if seen.path == "/warn":
            return web.Response(headers=[("Warning", "299 a"), ("Warning", "299 b"), ("Set-Cookie", "sid=1")])
        return None

    wire.fault = warn
    with closing(HTTPConnection(proxy.url.removeprefix("http://"))) as connection:
        connection.putrequest("GET", "/warn")
        for name, value in (("X-Role", "a"), ("X-Role", "b"), ("Connection", "X-Hop"), ("X-Hop", "1")):
            connection.putheader(name, value)
        connection.endheaders()
        assert connection.getresponse().headers.get_all("Warning") == ["299 a", "299 b"]
    assert wire.seen[0].headers.getall("X-Role") == ["a", "b"] and "X-Hop" not in wire.seen[0].headers

    wire.seen.clear()
    own = {"traceparent": f"00-{'1' * 32}-{'2' * 16}-01", "X-Opaque-Id": "mine", "X-Proxy-User": "ann"}
    assert verdict(search(proxy, articles, QUERY, headers=own)) == EXPANDED
    assert len(wire.seen) > 3
    for seen in wire.seen:
        assert {name: seen.headers.get(name) for name in [*own, "Cookie"]} == own | {"Cookie": None}


@pytest.mark.parametrize(
    ("padding", "headers", "reason"),
    [
        (4 * 2**20 - 100, {}, None),
        (4 * 2**20, {}, "too_large"),
        (4 * 2**20, {"Content-Encoding": "gzip"}, "too_large"),
        (0, {"Content-Type": "application/yaml"}, "not_json"),
        (0, {"Authorization": "AWS4-HMAC-SHA256 Credential=x"}, "signed"),
    ],
)
def test_what_cant_be_inspected_is_relayed_whole(articles, proxy, wire, padding, headers, reason):
    body = json.dumps(QUERY).encode() + b" " * padding
    body = gzip.compress(body) if "Content-Encoding" in headers else body
    response = search(proxy, articles, body, headers=headers).ok()
    assert verdict(response)[1] == reason
    assert not reason or [seen.body for seen in wire.seen] == [body]


def test_an_msearch_past_its_limit_is_relayed(articles, proxy):
    for items, status in ((256, ", ".join(["expanded"] * 256)), (257, "skipped")):
        response = http("POST", f"{proxy.url}/{articles}/_msearch", [{}, QUERY | {"size": 1}] * items)
        assert (response.headers["Bordex-Status"], len(response.json["responses"])) == (status, items)


def test_100_mb_pass_both_ways_in_flat_memory(engine):
    async def echo(seen, _):
        return web.Response(body=seen.body)  # the tests' engine has too small a heap for this

    body = (b'{"index":{}}\n{"text":"' + b"x" * 2**20 + b'"}\n') * 100
    with tap(engine) as wire, serve(wire.url, "--expand", "any:text") as proxy:
        wire.fault = echo
        [process] = psutil.Process(proxy.pid).children()
        before, peak = process.memory_info().rss, 0
        with closing(HTTPConnection(proxy.url.removeprefix("http://"))) as connection:

            def chunks():
                nonlocal peak
                for start in range(0, len(body), 2**20):
                    peak = max(peak, process.memory_info().rss)
                    yield body[start : start + 2**20]

            connection.request("POST", "/any/_bulk", chunks(), {"Content-Type": "application/x-ndjson"})
            response, received = connection.getresponse(), bytearray()
            while chunk := response.read(2**20):
                received += chunk
                peak = max(peak, process.memory_info().rss)
    assert received == body
    assert peak - before < 25 * 2**20


def test_tls_on_both_sides_and_prefixes(engine, articles, tmp_path):
    authority, server, client = (
        trustme.CA(),
        ssl.create_default_context(ssl.Purpose.CLIENT_AUTH),
        ssl.create_default_context(),
    )
    certificate = authority.issue_cert("127.0.0.1")
    certificate.configure_cert(server)
    authority.configure_trust(client)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    env = {"BORDEX_CA_CERTS": str(tmp_path / "ca.pem"), "BORDEX_TLS_CERT": str(tmp_path / "own.pem")}
    flags = "--expand", f"{articles}:text"
    with tap(engine, "/es", server) as wire:
        with serve(wire.url, *flags, env=env | {"BORDEX_PATH_PREFIX": "/search"}) as proxy:
            url = proxy.url.replace("http:", "https:") + "/search"
            assert verdict(search(url, articles, QUERY, tls=client).ok()) == EXPANDED
        with serve(wire.url, *flags) as distrustful:
            refused = search(distrustful, articles, QUERY)
    assert refused.status == 502 and "ca_certs" in refused.json["error"]["reason"]


def test_an_unreachable_cluster_is_a_502_in_its_own_shape():
    with serve(f"http://user:hunter2@127.0.0.1:{free_port()}", "--expand", "any:text") as proxy:
        response = search(proxy, "any", QUERY)
        assert (response.status, response.json["status"]) == (502, 502)
        assert response.json["error"]["root_cause"][0]["type"] == response.json["error"]["type"]
        assert http("GET", f"{proxy.admin}/readyz").status == 503
        assert "hunter2" not in response.text + proxy.log.read_text()


def test_reads_fail_over_and_a_write_is_never_sent_twice(engine, articles):
    async def drop(seen, request):
        if seen.method != "HEAD":  # it passes its probes, and so stays in use
            request.transport.abort()
        return web.Response()

    dead = f"http://127.0.0.1:{free_port()}"
    with tap(engine) as good, tap(engine) as bad:
        bad.fault = drop
        with serve(
            dead, "--upstream", good.url, "--upstream", bad.url, "--expand", f"{articles}:text"
        ) as proxy:
            assert {verdict(search(proxy, articles, match(f"wing {n}")).ok()) for n in range(6)} == {EXPANDED}
            index = make_index(engine, [])
            statuses = [http("PUT", f"{proxy.url}/{index}/_doc/w{n}", {"year": n}).status for n in range(6)]
    assert set(statuses) == {201, 502}
    assert (len(good.paths("/_doc/")), len(bad.paths("/_doc/"))) == (statuses.count(201), statuses.count(502))


def test_a_frozen_node_is_left_out_until_it_answers_again(engine, articles):
    async def freeze(*_):
        await asyncio.sleep(60)

    with (
        tap(engine) as good,
        tap(engine) as frozen,
        serve(good.url, "--upstream", frozen.url, "--expand", f"{articles}:text") as proxy,
    ):

        def all_answered():
            try:
                return all(http("GET", f"{proxy.url}/{articles}/_count", timeout=1).ok() for _ in range(4))
            except TimeoutError:
                return False

        frozen.fault = freeze
        assert not all_answered()
        eventually(all_answered)
        frozen.fault = None
        frozen.seen.clear()
        eventually(lambda: all_answered() and frozen.paths("_count"))


@pytest.mark.parametrize("stage", ["is_first_pass", "is_rewrite"])
def test_a_client_that_hangs_up_cancels_its_search(articles, proxy, wire, stage):
    async def stall(seen, _):
        if getattr(seen, stage):
            await asyncio.sleep(60)

    wire.fault = stall
    body = json.dumps(match(f"aircraft {stage}"))
    with connect(proxy) as client:
        head = f"POST /{articles}/_search HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
        client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        [stalled] = eventually(lambda: [seen for seen in wire.seen if getattr(seen, stage)])
    eventually(lambda: stalled.cancelled, seconds=5)


def test_a_sniffing_client_is_given_the_proxy(proxy):
    nodes = http("GET", f"{proxy.url}/_nodes/_all/http").json["nodes"]
    assert {node["http"]["publish_address"] for node in nodes.values()} == {proxy.url.removeprefix("http://")}


def test_slow_and_idle_clients_cant_use_up_the_proxy(engine, articles):
    env = {"BORDEX_MAX_CONNECTIONS": "8", "BORDEX_CLIENT_TIMEOUT": "2"}
    starts = [b"", b"GET / HT", b"PUT /x/_doc/1 HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{"]
    with serve(engine, "--expand", f"{articles}:text", env=env) as proxy, ExitStack() as stack:
        clients = [stack.enter_context(connect(proxy)) for _ in range(30)]
        for number, client in enumerate(clients[-6:]):
            client.sendall(starts[number % 3])
        assert verdict(search(proxy, articles, QUERY)) == EXPANDED
        assert [client.recv(12) for client in clients[-3:]] == [b"", b"", b"HTTP/1.1 408"]
