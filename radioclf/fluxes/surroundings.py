"""Some sources with their neighbours, as a measurement in a second image needs them."""

from typing import NamedTuple

import numpy as np

from radioclf.sky.matching import Coordinates
from radioclf.sources.background import Sky
from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.segmentation import Segmentation

# Beyond so many beams from a source's edge, a neighbour adds nothing under its mask.
_NEIGHBOUR_BEAMS = 4


class Original(NamedTuple):
    """A source in the first image.

    Attributes
    ----------
    own, neighbours
        Its pixels, and those of the other sources nearby.
    flux_mjy
        That in its row. Results of release 0.2.0 have none, so it may be NaN.
    centre, neighbour_centres, neighbour_fluxes
        Where it and each of those others lie, and their fluxes in mJy.
    """

    sky: Sky
    own: Complex
    neighbours: Complex
    flux_mjy: float
    centre: Coordinates
    neighbour_centres: Coordinates
    neighbour_fluxes: Real


class Surroundings:
    """Knows the sources of these `numbers`, and all the real ones in their images."""

    def __init__(self, segmentation: Segmentation, numbers: Indices) -> None:
        sources = segmentation.sources
        is_real = sources.reliability > segmentation.finder.min_reliability
        is_real &= np.isin(sources.image, sources.image[numbers])
        self._numbers = np.union1d(np.flatnonzero(is_real), numbers)
        self._segments = segments = segmentation.segments(self._numbers)
        self._lengths = sources.length[self._numbers]
        self._fluxes = sources.flux[self._numbers]
        self._apertures = segments.aperture.each.split(segments.aperture.xy)
        self._centres = segments.coordinates_at(segments.centre[:, None])[:, 0]

    def original(self, number: int, flux_mjy: float, beam_arcsec: float) -> Original:
        """Gather what a second image of this beam would blend with one source."""
        one = int(self._numbers.searchsorted(number))
        segments = self._segments
        reach = _NEIGHBOUR_BEAMS * beam_arcsec + self._lengths[one] + self._lengths
        apart = abs(segments.centre - segments.centre[one]) * segments.survey.pixel_arcsec
        near = np.flatnonzero((apart < reach) & (segments.image == segments.image[one]))
        pixels = np.concatenate([self._apertures[other] for other in near])
        others = near[near != one]
        return Original(
            sky=segments.skies[one],
            own=self._apertures[one],
            neighbours=np.setdiff1d(pixels, self._apertures[one]),
            flux_mjy=flux_mjy,
            centre=self._centres[one],
            neighbour_centres=self._centres[others],
            neighbour_fluxes=self._fluxes[others],
        )
