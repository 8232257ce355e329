"""An HTTP call that changes nothing: no redirects, no decompression, the path as written."""

import json
from base64 import b64encode
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage, HTTPSConnection
from urllib.parse import urlencode, urlsplit


@dataclass
class Response:
    status: int
    headers: HTTPMessage  # any case; None if absent; `get_all` for repeated ones
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def ids(self):
        """The ids of a search's hits, in order."""
        return [hit["_id"] for hit in self.ok().json["hits"]["hits"]]

    def ok(self):
        assert self.status < 300, f"{self.status}: {self.body[:2000]!r}"
        return self


def http(method, url, body=None, *, headers=None, params=None, tls=None, timeout=60):
    """A dict is sent as JSON, a list as NDJSON, bytes and text as they are. `tls` is an SSLContext."""
    kind = "application/json"
    if isinstance(body, list):
        body, kind = "".join(json.dumps(line) + "\n" for line in body), "application/x-ndjson"
    elif isinstance(body, dict):
        body = json.dumps(body)
    if isinstance(body, str):
        body = body.encode()
    headers = dict(headers or {})
    if body is not None and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = kind

    parts = urlsplit(url)
    query = "&".join(filter(None, [parts.query, urlencode(params or {})]))
    if parts.scheme == "https":
        connection = HTTPSConnection(parts.netloc, timeout=timeout, context=tls)
    else:
        connection = HTTPConnection(parts.netloc, timeout=timeout)
    with closing(connection):
        connection.request(method, (parts.path or "/") + (query and f"?{query}"), body, headers)
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())


def basic(user, password):
    return {"Authorization": "Basic " + b64encode(f"{user}:{password}".encode()).decode()}
