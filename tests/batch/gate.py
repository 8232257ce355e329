"""Stands before the real engine, to count its requests and to answer some with a fault."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import http


class Gate(ThreadingHTTPServer):
    """`fault(path, body)` gives a status to answer with, or None to let the request through."""

    request_queue_size = 256

    def __init__(self, engine):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.engine, self.url = engine, f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.credentials = set()
        self.fault = lambda path, body: None

    def bodies(self, action):
        return [body for path, body in self.requests if path.partition("?")[0].endswith(action)]

    def handle_error(self, request, client_address):
        pass  # clients are killed on purpose


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        gate = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        gate.requests.append((self.path, body))
        gate.credentials.add(self.headers.get("Authorization"))
        if status := gate.fault(self.path, body):
            answer = json.dumps({"error": {"type": "gate", "reason": f"status {status}"}}).encode()
        else:
            headers = {"Content-Type": self.headers.get("Content-Type", "application/json")}
            response = http(self.command, gate.engine + self.path, body or None, headers=headers)
            status, answer = response.status, response.body
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def gate_before(engine):
    with Gate(engine) as gate:
        threading.Thread(target=gate.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield gate
        finally:
            gate.shutdown()
