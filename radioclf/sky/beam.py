"""The beam: the Gaussian that an image shows for a point source."""

import math
from typing import NamedTuple

FWHM_PER_SIGMA = 2.3548


class Beam(NamedTuple):
    """Full widths at half maximum, and the major axis's angle east of north."""

    major_arcsec: float
    minor_arcsec: float
    pa_deg: float = 0.0

    @property
    def area_arcsec2(self) -> float:
        return math.pi / math.log(16) * self.major_arcsec * self.minor_arcsec

    def __str__(self) -> str:
        major, minor = f'{self.major_arcsec:.3g}"', f'{self.minor_arcsec:.3g}"'
        return major if major == minor else f"{major} by {minor}"
