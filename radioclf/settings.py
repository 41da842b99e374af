"""The settings of a classifier, and the environment variables behind their defaults."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

from radioclf.errors import UsageError
from radioclf.sky.beam import Beam, parse_beam
from radioclf.sky.survey import SURVEYS, Survey

Progress = Callable[[int, int], None]
"""Called with the rows done and the rows in all."""

DEFAULT_PICTURES = 1000
MAX_CONNECTIONS = 16
# A firewall that drops packets would otherwise use up the whole deadline.
CONNECT_TIMEOUT_S = 4.0

_ENDPOINTS = {
    "SKYVIEW": "https://skyview.gsfc.nasa.gov/current/cgi/runquery.pl",
    "FIRST": "https://sundog.stsci.edu/cgi-bin/firstcutout",
    "TAP": "https://tapvizier.cds.unistra.fr/TAPVizieR/tap",
    "VIZIER": "https://vizier.cds.unistra.fr/viz-bin/votable",
    "CADC": "https://ws.cadc-ccda.hia-iha.nrc-cnrc.gc.ca",
    "LOTSS": "https://lofar-surveys.org/dr3-cutout.fits",
    "XMATCH": "https://cdsxmatch.cds.unistra.fr/xmatch/api/v1/sync",
    "SESAME": "https://cds.unistra.fr/cgi-bin/nph-sesame/",
}


def endpoint(service: str) -> str:
    return os.environ.get(f"RADIOCLF_{service}_URL") or _ENDPOINTS[service]


def is_redirected(service: str) -> bool:
    return endpoint(service) != _ENDPOINTS[service]


def cache_dir() -> Path:
    return Path(os.environ.get("RADIOCLF_CACHE_DIR") or user_cache_path("radioclf")).expanduser()


def offline_by_default() -> bool:
    word = os.environ.get("RADIOCLF_OFFLINE", "").strip().lower()
    return word not in ("", "0", "false", "no", "off")


@dataclass(frozen=True)
class Network:
    """How cutouts are fetched.

    Attributes
    ----------
    offline
        Use only cached cutouts.
    connections
        The most requests in flight at once.
    timeout
        Seconds that one request may take, from start to last byte.
    """

    offline: bool = field(default_factory=offline_by_default)
    connections: int = 4
    timeout: float = 30.0
    cache_dir: Path = field(default_factory=cache_dir)
    skyview_url: str = field(default_factory=lambda: endpoint("SKYVIEW"))
    first_url: str = field(default_factory=lambda: endpoint("FIRST"))
    cadc_url: str = field(default_factory=lambda: endpoint("CADC"))
    lotss_url: str = field(default_factory=lambda: endpoint("LOTSS"))

    def __post_init__(self) -> None:
        if not 1 <= self.connections <= MAX_CONNECTIONS:
            raise UsageError(f"connections must be 1 to {MAX_CONNECTIONS}: the services are shared")
        if not 0 < self.timeout <= 3600:
            raise UsageError("the timeout must be above 0 and at most 3600 seconds")


def as_survey(name: str) -> Survey:
    if (survey := SURVEYS.get(str(name).strip().lower())) is None:
        raise UsageError(f"there is no survey {name!r}: choose from {', '.join(SURVEYS)}")
    return survey


BeamLike = str | float | Iterable[float] | None


def as_beam(beam: BeamLike) -> Beam | None:
    try:
        return None if beam is None else parse_beam(beam)
    except ValueError as error:
        raise UsageError(str(error)) from error
