"""A galaxy's whole flux, from a much coarser image at the same frequency.

A fine image resolves out wide emission, so its mask is too small. Its other sources are subtracted
from the coarse image, and the mask grows over the emission that remains.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.fluxes.photometry import Sum
from radioclf.fluxes.surroundings import Original
from radioclf.images.cutout import Cutout
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.uncertainties import scatter_of_sums

Map = NDArray[np.float64]
Mask = NDArray[np.bool_]

_REACH_BEAMS = 5
_GROWN_SIGMA = 4
_RIM_BEAMS = 1 / 3
# As shares of the source's peak at the coarse beam: where it is bright, and where it still shows.
_BODY = 0.1
_SKIRT = 0.02
# A peak is the galaxy's unless the way to it dips below this share of its height. A point is
# probably another source, and what covers so many beams is probably a lobe.
_SADDLE_OF_POINT = 0.8
_SADDLE_OF_LOBE = 0.3
_LOBE_BEAMS = 2
# A neighbour may have varied, or be resolved out itself.
_NEIGHBOUR_ERROR = 0.1
# A neighbour with under this share of the source's flux is likely to be seen through it.
_LEAST_PARTNER = 0.2
_BRIDGE = np.linspace(0.1, 0.9, 17)


class Total(NamedTuple):
    """What the coarse image shows of one source.

    Attributes
    ----------
    others
        The flux of everything else under the mask, in mJy.
    offset_arcsec
        From its centroid in the fine image to that in the coarse one.
    partner
        Another source of the fine image that lies in one body with it.
    is_outshone
        Whether the fine image has more flux in other sources within a beam of the mask.
    """

    own: Sum
    others: float
    offset_arcsec: float
    partner: Position | None
    is_outshone: bool


def total_flux(original: Original, coarse: Sky) -> Total:
    window = _Window(original.sky.cutout, original.own, coarse.cutout)
    source = window.smoothed(original.own)
    known = window.smoothed(original.neighbours)
    rest = np.nan_to_num(window.pixels) - known
    rms = coarse.rms_at(window.middle) * window.mjy_per_unit

    is_bright = rest > _GROWN_SIGMA * rms
    is_foreign = _foreign(rest, is_bright, source, known, coarse.cutout.beam_pixels)
    seed = source >= min(rms, _BODY * source.max())
    mask = ndimage.binary_propagation(seed, mask=is_bright & ~is_foreign)
    rim = max(round(_RIM_BEAMS * window.beam_width), 1)
    mask = ndimage.binary_dilation(mask, iterations=rim)

    # Under another source, only what the fine image shows is known to be the galaxy's.
    galaxy = np.where(mask, np.where(is_foreign, source, rest), 0)
    flux = galaxy.sum()
    others = np.nansum(window.pixels[mask]) - flux
    noise = rms * scatter_of_sums(coarse, window.middle, int(mask.sum()))
    error = math.hypot(noise, _NEIGHBOUR_ERROR * others)
    offset = math.dist(_centroid(galaxy), _centroid(source)) * coarse.cutout.survey.pixel_arcsec
    doubt = np.hypot(_GROWN_SIGMA * rms, _NEIGHBOUR_ERROR * (source + known))
    partner = _partner(original, window, mask & (rest - source > doubt))
    around = ndimage.binary_dilation(mask, iterations=round(window.beam_width))
    return Total(
        own=Sum(flux, error, np.isnan(window.pixels[mask]).mean()),
        others=others,
        offset_arcsec=offset,
        partner=partner,
        is_outshone=known[around].sum() > source.sum(),
    )


class _Window:
    """The coarse image round some pixels of the fine one, in mJy a pixel."""

    def __init__(self, fine: Cutout, own: Complex, coarse: Cutout) -> None:
        self._fine = fine
        self._coarse = coarse
        self.beam_width = coarse.survey.beam_arcsec / coarse.survey.pixel_arcsec
        self.mjy_per_unit = _mjy_per_unit(coarse)
        places = self._places(own)
        self.middle = complex(places.mean())
        reach = _REACH_BEAMS * self.beam_width
        self._rows = _span(places.imag, reach)
        self._columns = _span(places.real, reach)
        grid = np.meshgrid(self._rows, self._columns, indexing="ij")
        self.pixels = _values(coarse, *grid) * self.mjy_per_unit

    def smoothed(self, pixels: Complex) -> Map:
        """Show some pixels of the fine image as a round beam of the coarse one's area would."""
        fluxes = np.nan_to_num(_values(self._fine, pixels.imag, pixels.real))
        fluxes *= _mjy_per_unit(self._fine)
        coarse = self._coarse.survey
        kernel_arcsec = math.sqrt(coarse.beam_arcsec**2 - self._fine.survey.beam_arcsec**2)
        sigma = kernel_arcsec / coarse.pixel_arcsec / FWHM_PER_SIGMA
        places = self._places(pixels)
        down = np.exp(-0.5 * (np.subtract.outer(self._rows, places.imag) / sigma) ** 2)
        across = np.exp(-0.5 * (np.subtract.outer(self._columns, places.real) / sigma) ** 2)
        return (down * fluxes) @ across.T / (2 * np.pi * sigma**2)

    def cells_at(self, coordinates: Coordinates) -> Complex:
        return self._coarse.pixels_of(coordinates) - complex(self._columns[0], self._rows[0])

    def _places(self, pixels: Complex) -> Complex:
        if not len(pixels):
            return pixels
        return self._coarse.pixels_of(self._fine.coordinates_at(pixels))


def _centroid(image: Map) -> tuple[float, float]:
    return ndimage.center_of_mass(np.maximum(image, np.finfo(float).tiny))


def _partner(original: Original, window: _Window, is_unseen: Mask) -> Position | None:
    """Find the brightest neighbour that is joined on by emission that the fine image lacks."""
    (start,) = window.cells_at(original.centre[None])
    for other in original.neighbour_fluxes.argsort()[::-1]:
        if original.neighbour_fluxes[other] < _LEAST_PARTNER * original.flux_mjy:
            break
        (end,) = window.cells_at(original.neighbour_centres[[other]])
        way = start + _BRIDGE * (end - start)
        if ndimage.map_coordinates(is_unseen, (way.imag, way.real), order=0).all():
            return Position(*original.neighbour_centres[other].tolist())
    return None


def _mjy_per_unit(cutout: Cutout) -> float:
    return (cutout.mjy_per_unit or math.nan) / cutout.beam_pixels / cutout.survey.flux_scale


def _span(places: Real, reach: float) -> Indices:
    return np.arange(math.floor(places.min() - reach), math.ceil(places.max() + reach) + 1)


def _values(cutout: Cutout, rows: np.ndarray, columns: np.ndarray) -> Map:
    return ndimage.map_coordinates(cutout.pixels, (rows, columns), float, order=0, cval=np.nan)


def _foreign(rest: Map, is_bright: Mask, source: Map, known: Map, beam_pixels: float) -> Mask:
    """Mark the emission round each peak that is neither on the source nor joined to it."""
    peak_of = _uphill(rest)
    body = source > _BODY * source.max()
    is_on_source = source > np.maximum(known, _SKIRT * source.max())
    foreign = []
    for peak in np.unique(peak_of[is_bright]).tolist():
        if is_on_source.flat[peak]:
            continue
        height = rest.flat[peak]
        beams = rest[is_bright & (peak_of == peak)].sum() / height / beam_pixels
        saddle = _SADDLE_OF_LOBE if beams > _LOBE_BEAMS else _SADDLE_OF_POINT
        above_saddle = is_bright & (rest > saddle * height)
        if not ndimage.binary_propagation(body & above_saddle, mask=above_saddle).flat[peak]:
            foreign.append(peak)
    return np.isin(peak_of, foreign) & (rest > 0)


def _uphill(image: Map) -> Indices:
    """For each pixel, find the flat index of the peak that the steepest ascent leads to."""
    indices = np.arange(image.size).reshape(image.shape)
    heights, around = (
        sliding_window_view(np.pad(one, 1, "edge"), (3, 3)).reshape(image.size, -1)
        for one in (image, indices)
    )
    peak = around[indices.ravel(), heights.argmax(axis=1)]
    # Each round doubles the number of steps taken.
    for _ in range(image.size.bit_length()):
        peak = peak[peak]
    return peak.reshape(image.shape)
