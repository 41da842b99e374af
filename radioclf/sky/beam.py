"""The beam: the Gaussian that an image shows for a point source."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

FWHM_PER_SIGMA = 2.3548


class Beam(NamedTuple):
    """Full widths at half maximum, and the major axis's angle east of north."""

    major_arcsec: float
    minor_arcsec: float
    pa_deg: float = 0.0

    @property
    def widths(self) -> tuple[float, float]:
        return self.major_arcsec, self.minor_arcsec

    @property
    def area_arcsec2(self) -> float:
        return math.pi / math.log(16) * self.major_arcsec * self.minor_arcsec

    @property
    def as_option(self) -> str:
        """As `parse_beam` reads it, with no comma for a spreadsheet to take as a decimal one."""
        return " ".join(f"{value:.12g}" for value in self)

    def __str__(self) -> str:
        major = f'{self.major_arcsec:.3g}"'
        minor = f'{self.minor_arcsec:.3g}"'
        return major if major == minor else f"{major} by {minor}"


def parse_beam(given: str | float | Iterable[float]) -> Beam:
    """Read ``MAJOR`` or ``MAJOR,MINOR[,PA]``, in arcseconds and degrees. Raises `ValueError`."""
    parts = re.split(r'["\s,x]+', given.strip(' "')) if isinstance(given, str) else given
    with suppress(ValueError, TypeError):
        major, *rest = map(float, parts if isinstance(parts, Iterable) else [parts])
        beam = Beam(major, *(rest or [major]))
        if 0.1 <= beam.minor_arcsec <= major <= 3600 and math.isfinite(beam.pa_deg):
            return beam._replace(pa_deg=beam.pa_deg % 180)
    raise ValueError(
        f"cannot read {given!r} as a beam: give MAJOR or MAJOR,MINOR,PA, with the greater width "
        "first, in arcseconds from 0.1 to 3600, and the angle in degrees"
    )
