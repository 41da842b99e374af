"""From a source's name to its position."""

import re
from urllib.parse import quote

from radioclf.errors import BadReply, RadioclfError, Refused
from radioclf.remote.http import Session
from radioclf.remote.service import Service
from radioclf.settings import Network, endpoint
from radioclf.sky.positions import Position, parse_j_name


def resolve(name: str, network: Network) -> Position:
    """Read a J-name that gives seconds of arc, or ask CDS's Sesame about any other name."""
    if position := parse_j_name(name):
        return position
    if network.offline:
        raise RadioclfError(f"cannot look up {name!r} while offline: give --ra and --dec")
    # "SNV" asks SIMBAD, then NED, then VizieR.
    url = f"{endpoint('SESAME').rstrip('/')}/SNV?{quote(name.strip(), safe='')}"
    try:
        with Session(min(network.timeout, 15), max_bytes=2**20) as session:
            position = Service("Sesame").call(lambda: _read(session.get(url).content))
    except BadReply as failure:
        cause = "refused the request" if isinstance(failure, Refused) else "is out of reach"
        raise RadioclfError(
            f"cannot look up {name!r}, as the name resolver {cause} ({failure}): "
            "give --ra and --dec"
        ) from failure
    if position is None:
        raise RadioclfError(f"the name {name!r} is not known to SIMBAD, NED or VizieR")
    return position


def _read(reply: bytes) -> Position | None:
    if found := re.search(rb"^%J +([\d.]+) +([+-]?[\d.]+)", reply, re.MULTILINE):
        return Position.parse(found[1].decode(), found[2].decode())
    if not reply.lstrip().startswith(b"#"):
        raise BadReply("the reply is not Sesame's")
    return None
