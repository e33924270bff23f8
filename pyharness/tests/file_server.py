"""An HTTP server of a folder on loopback, whose replies can be made to go wrong."""

import contextlib
import re
import socket
import ssl
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", fault=None, **headers):
        self.send_response(status)
        length = {} if fault == "no length" else {"Content_Length": len(body)}
        for name, value in (headers | length).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.close_connection = fault in ("short", "no length")
        self.wfile.write(body[: len(body) // 2] if self.close_connection else body)

    def do_GET(self):
        self.server.requests.append(self.path)
        fault = self.server.fault(self.path)
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return self.connection.close()
        if isinstance(fault, float):
            time.sleep(fault)
        if isinstance(fault, int):
            return self.reply(fault, b"a page about it")
        if isinstance(fault, str) and "://" in fault:
            return self.reply(302, b"moved", Location=fault, ETag="of the redirect")
        file = self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")
        if not file.is_file():
            return self.reply(404, b"not found")
        data, tag = file.read_bytes(), "" if fault == "no tag" else file.stat().st_mtime_ns
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not wanted or fault == "no ranges":
            return self.reply(200, data, fault, ETag=tag)
        first, last = (int(end) + (fault == "other range") for end in wanted.groups())
        where = f"bytes {first}-{last}/{len(data)}"
        return self.reply(206, data[first : last + 1], fault, ETag=tag, Content_Range=where)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """Clients hang up on replies that they do not want."""


@contextlib.contextmanager
def serving(folder, certificate=None):
    """Set the server's `fault` to a function of a request's path, which gives None, a status, a
    delay, a URL to go to, "reset", "short", "no length", "no tag", "no ranges" or
    "other range"."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.folder, server.requests, server.fault = folder, [], lambda path: None
        server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
