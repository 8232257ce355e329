"""The findings on TLS. The local engines serve no TLS, so a small server stands in for their `GET /`."""

import ssl
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from bordex.checks.connection import check_nodes
from middleware.settings import Settings


@pytest.mark.parametrize(
    ("days", "trust", "level", "words"),
    [
        (400, "ca", "ok", "is trusted"),
        (5, "ca", "warning", "expires in 4 days"),
        (400, "nothing", "problem", "not trusted"),
        (400, "anything", "warning", "not checked"),
    ],
)
async def test_certificates(days, trust, level, words, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", not_after=datetime.now(UTC) + timedelta(days)).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    options = {"ca": {"ca_certs": tmp_path / "ca.pem"}, "nothing": {}, "anything": {"verify_certs": False}}[
        trust
    ]
    finding = await last_finding(web.json_response({"version": {"number": "8.19.0"}}), context, **options)
    assert (finding.level, words in finding.text) == (level, True), finding


async def test_a_web_server_is_no_cluster():
    assert (await last_finding(web.Response(text="<h1>Welcome</h1>"))).level == "problem"


async def last_finding(response, context=None, **options):
    async def root(_):
        return response

    app = web.Application()
    app.router.add_get("/", root)
    server = Server(app)
    await server.start_server(ssl=context)
    try:
        findings, _ = await check_nodes(
            Settings.model_validate({"upstream": str(server.make_url("")), **options})
        )
    finally:
        await server.close()
    return findings[-1]
