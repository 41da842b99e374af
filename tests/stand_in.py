"""Loopback servers that answer, and misbehave, as the real services are known to."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from astropy.io import fits

from radioclf.positions import Position
from radioclf.survey import CLASSES
from tests import helpers

NO_DATA = b"<html><body>No FIRST data is available at this position</body></html>"
ERROR_PAGE = (
    b"<h2> Exception encountered</h2>An irrecoverable error terminated the request.<p>"
    b"Reason: Invalid pixels setting:3.5<p>"
)


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    trickle: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: str
    at: float = field(default_factory=time.monotonic)

    @property
    def fields(self):
        return dict(parse_qsl(self.body or urlsplit(self.path).query))

    @property
    def position(self):
        if "Position" in self.fields:
            return Position(*map(float, self.fields["Position"].split(",")))
        hours, dec = map(float, self.fields["RA"].split())
        return Position(15 * hours, dec)


class StandIn(ThreadingHTTPServer):
    """`answer` is a `Reply`, a body, or a function from a `Request` to either."""

    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}/service"
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(self.path, dict(self.headers), body)
        with server.lock:
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        reply = server.answer(request) if callable(server.answer) else server.answer
        reply = Reply(reply) if isinstance(reply, bytes) else reply
        time.sleep(max(0, request.at + reply.delay - time.monotonic()))
        with server.lock:
            server.in_flight -= 1
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for start in range(200) if reply.trickle else ():
                self.wfile.write(reply.body[start : start + 1])
                time.sleep(0.05)
            self.wfile.write(reply.body[200 * reply.trickle :])

    do_POST = do_GET

    def log_message(self, *_):
        pass


def closed_port_url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}/service"


def cutout_at(position, label):
    """A FITS reply with a source of this class at the position, or with empty sky."""
    body = _template(label)
    header = fits.Header.fromstring(body[:2880].decode())
    header["CRVAL1"], header["CRVAL2"] = position
    return header.tostring().encode() + body[2880:]


def sky(request):
    """A good reply, whose class depends on the position alone."""
    position = request.position
    return cutout_at(position, CLASSES[round(position.ra_deg * 10) % 4])


@cache
def _template(label):
    return helpers.as_bytes(helpers.field(label))
