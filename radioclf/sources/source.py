"""One source, found once: its mask, its centre and its measurements."""

import math
from dataclasses import dataclass, replace

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.result import Measurements, Sighting
from radioclf.sky.first import BEAM_ARCSEC, CUTOUT_PIXELS, PIXEL_ARCSEC
from radioclf.sky.positions import Position
from radioclf.sources.background import EDGE_SIGMA, Raised
from radioclf.sources.boxes import Map
from radioclf.sources.parts import Complex, Real, along
from radioclf.sources.ragged import Indices
from radioclf.status import Cautions

# A faint point's own position is good to an arcsecond, and a host lies off a double's axis by more.
_MATCH_ARCSEC, _MATCH_SHARE_OF_SIZE = 3.5, 0.15
_CENTRAL_SHARE_OF_SIZE = 0.25
# Cells of about 2", few enough to number with the 11 digits that a spreadsheet leaves alone.
_CELLS_IN_RA, _CELLS_IN_DEC = 400_000, 249_000


@dataclass(frozen=True, eq=False)
class Source:
    """Places in pixels are ``column + i row`` of `field`, whose background has been taken off.

    `hull` is as `Stamps` has it, and so leaves out the sidelobes that were joined to a bright
    source. `aperture` are the pixels that were measured, and `neighbours` those of `raised` that
    belong to other sources, near and bright enough to sway a model.
    """

    field: Cutout
    centre: complex
    position: Position
    measurements: Measurements
    cautions: Cautions
    sighting: Sighting
    rms: float
    peak_sigma: float
    hull: Real
    aperture: Complex
    raised: Raised
    neighbours: Indices

    @property
    def group_id(self) -> int:
        """The number of the cell of sky that its peak is in."""
        ra, dec = self.sighting.peaks[0].tolist()
        band = int((1 + math.sin(math.radians(dec))) / 2 * _CELLS_IN_DEC)
        return 1 + band * _CELLS_IN_RA + int(ra / 360 * _CELLS_IN_RA)

    @property
    def central_peak(self) -> complex:
        """The peak nearest its centre, or that centre if none is near: a stand-in for the host."""
        offsets = self.field.pixels_of(self.sighting.peaks) - self.centre
        nearest = complex(offsets[abs(offsets).argmin()])
        reach = max(_CENTRAL_SHARE_OF_SIZE * (self.measurements.las_arcsec or 0), 3)
        return self.centre + nearest * (abs(nearest) * PIXEL_ARCSEC <= reach)

    def cutout(self, with_neighbours: bool = True) -> Cutout:
        """The sky round its centre, as a model is given it."""
        cutout = self.field.window(self.centre, self.position, self.rms)
        if with_neighbours:
            return cutout
        places = self.raised.columns[self.neighbours] + 1j * self.raised.rows[self.neighbours]
        hidden = np.rint(places - self.centre + cutout.centre)
        hidden = hidden[abs(hidden - cutout.centre) < CUTOUT_PIXELS / 2 - 1]
        pixels = cutout.pixels.copy()
        pixels[hidden.imag.astype(np.intp), hidden.real.astype(np.intp)] = 0
        return replace(cutout, pixels=pixels)

    def emission(self, reach: float, with_neighbours: bool = True) -> tuple[Complex, Map]:
        """The offsets and brightness of the pixels of its `cutout` that are above `EDGE_SIGMA`."""
        rows, columns, brightness, _ = self.raised
        row, column = self.centre.imag, self.centre.real
        band = slice(*rows.searchsorted((int(row - reach), int(row + reach) + 1)))
        is_shown = abs(columns[band] - column) < reach
        is_shown &= brightness[band] > EDGE_SIGMA * self.rms
        if not with_neighbours:
            hidden = self.neighbours - band.start
            is_shown[hidden[(hidden >= 0) & (hidden < len(is_shown))]] = False
        shown = band.start + is_shown.nonzero()[0]
        return columns[shown] + 1j * rows[shown] - self.centre, brightness[shown]

    def is_at(self, pixel: complex, rounding_arcsec: float = 0) -> bool:
        """Whether this is a plausible place for its host, or for a catalogue's row on it."""
        size = self.measurements.las_arcsec or 0
        if size < 2 * BEAM_ARCSEC:
            # The outline of a bright point is far wider than the point.
            miss = abs(pixel - self.centre) * PIXEL_ARCSEC - size / 2
        else:
            beyond = (along(pixel) - self.hull).max() * PIXEL_ARCSEC
            miss = beyond + BEAM_ARCSEC / 2
        return miss <= _MATCH_ARCSEC + _MATCH_SHARE_OF_SIZE * size + rounding_arcsec
