"""The plumbing of a small HTTP server for tests."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class LoopbackServer:
    """Subclasses answer `respond(path, parameters, headers)` with a status, a body and headers.

    One that needs the request's body overrides `serve` instead.
    """

    def __init__(self, tls=None):
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def serve(self, target, headers, sent):
        url = urlsplit(target)
        return self.respond(url.path, dict(parse_qsl(url.query)), headers)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.owner.serve(self.path, self.headers, sent)
        if reply is None:  # hang up without a word
            return
        status, body, headers = reply
        with suppress(ConnectionError):  # the client was cancelled or killed
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
