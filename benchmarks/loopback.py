"""A server on this machine that stands in for a service, for the benchmarks and the tests."""

import io
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from astropy.io import fits
from astropy.table import Table

from radioclf.simulation.sky import SHAPES, SimulatedSource, simulate_field
from radioclf.sky.positions import Position
from radioclf.sky.survey import NVSS


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    trickle: bool = False


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: str
    at: float = field(default_factory=time.monotonic)

    @property
    def fields(self) -> dict[str, str]:
        return dict(parse_qsl(self.body or urlsplit(self.path).query))

    @property
    def is_for_nvss(self) -> bool:
        return self.fields.get("Survey") == NVSS.skyview_name

    @property
    def position(self) -> Position:
        if "Position" in self.fields:
            return Position(*map(float, self.fields["Position"].split(",")))
        hours, dec = map(float, self.fields["RA"].split())
        return Position(15 * hours, dec)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer: Reply | bytes | Callable[[Request], Reply | bytes]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}/service"
        self.requests: list[Request] = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_GET(self) -> None:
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

    def log_message(self, *_: object) -> None:
        pass


def cutout_at(position: Position, label: str | None, **cards: float) -> bytes:
    """A FITS reply with a source of this class at the position, or with empty sky."""
    body = _template(label)
    header = fits.Header.fromstring(body[:2880].decode())
    header["CRVAL1"], header["CRVAL2"] = position
    header.update(cards)
    return header.tostring().encode() + body[2880:]


def sky(request: Request) -> bytes:
    """A good reply, whose class depends on the position alone. NVSS's shows only noise."""
    position = request.position
    if request.is_for_nvss:
        degrees = NVSS.pixel_arcsec / 3600
        beam = NVSS.beam_arcsec / 3600
        cards = {"CDELT1": -degrees, "CDELT2": degrees, "BMAJ": beam, "BMIN": beam}
        return cutout_at(position, None, **cards)
    return cutout_at(position, list(SHAPES)[round(position.ra_deg * 10) % len(SHAPES)])


def nvss_catalogue(request: Request, flux_at: Callable[[float], float] = lambda ra: 2.5) -> bytes:
    """A TAP reply with one source in the middle of each cone, whose flux may depend on its RA."""
    cones = re.findall(r"CIRCLE\('ICRS', ([\d.]+), ([-\d.]+)", request.fields["QUERY"])
    rows = [(float(ra), float(dec), flux_at(float(ra)), 0.5) for ra, dec in cones]
    table = Table(rows=rows, names=("RAJ2000", "DEJ2000", "S1.4", "e_S1.4"))
    table.write(stream := io.BytesIO(), format="votable")
    return stream.getvalue()


@cache
def _template(label: str | None) -> bytes:
    centre = Position(180, 30)
    stream = io.BytesIO()
    simulate_field(centre, [SimulatedSource(label, centre)] if label else []).writeto(stream)
    return stream.getvalue()
