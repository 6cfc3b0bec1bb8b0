"""A server of files on loopback, which can be told to fail."""

import hashlib
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CONTENT = os.urandom(300_000)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """A fault is a name, or a whole answer: (status, headers, body)."""

    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        server.requests.append((self.path, asked))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, tuple):
            return self.answer(*fault)
        if fault == "busy" or self.path not in server.files:
            return self.send_error(503 if fault else 404)
        content = server.files[self.path]
        headers = {"ETag": f'"{sha256(content)}"'} | server.headers
        is_same = self.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
        start = int(asked[6:].partition("-")[0]) if asked and is_same and fault != "no ranges" else 0
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return self.answer(206 if start else 200, headers, content[start:], 140_000 if fault == "cut" else None)

    def answer(self, status, headers, body, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut])

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.files, server.faults, server.requests, server.headers = {"/file": CONTENT}, [], [], {}
        server.url = f"http{'s' if context else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
