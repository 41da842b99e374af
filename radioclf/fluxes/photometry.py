"""Measuring one source in two images, through the same mask at their common resolution.

Smoothing an image and summing it under a mask is the same as summing it under the smoothed mask.
So only the mask is smoothed, once for each image, and no image is resampled.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from radioclf.images.cutout import Cutout
from radioclf.sky import tangent
from radioclf.sky.beam import FWHM_PER_SIGMA, Beam
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.ragged import Complex, Real
from radioclf.sources.uncertainties import scatter_of_sums

# The mask grows by this many times the width of the kernel that smooths the source's own image.
GROWTH = 0.6
_CELLS_IN_A_BEAM = 4
_MOST_CELLS = 600
_LEAST_WEIGHT = 0.02


class Sum(NamedTuple):
    """In mJy. `blank` is the share of the mask that has no data."""

    flux: float
    error: float
    blank: float


class Mask:
    """Round some pixels of one image, at the resolution that it has in common with another beam."""

    def __init__(self, cutout: Cutout, pixels: Complex, other: Beam, grown: float = GROWTH) -> None:
        self._width = max(cutout.beam.major_arcsec, other.major_arcsec)
        low = complex(pixels.real.min(), pixels.imag.min())
        high = complex(pixels.real.max(), pixels.imag.max())
        self.centre = cutout.position_at((low + high) / 2)
        offsets = tangent.offsets_of(cutout.coordinates_at(pixels), self.centre)
        kernel = math.sqrt(self._width**2 - cutout.beam.minor_arcsec**2)
        # With any less, the mask's grid would have holes between the pixels.
        least = 0.71 * (cutout.survey.pixel_arcsec + self._width / _CELLS_IN_A_BEAM)
        growth = max(grown * kernel, least)
        self.reach = float(abs(offsets).max()) + growth + 1.5 * self._width
        self._step = max(self._width / _CELLS_IN_A_BEAM, 2 * self.reach / _MOST_CELLS)
        side = fft.next_fast_len(math.ceil(2 * self.reach / self._step) + 1, real=True)
        self._middle = side // 2
        is_empty = np.ones((side, side), bool)
        is_empty[tuple(np.rint(self._cells(offsets)).astype(np.intp))] = False
        self._spectrum = fft.rfft2(ndimage.distance_transform_edt(is_empty) * self._step <= growth)
        self._smoothed: dict[Beam, Real] = {}

    def weights(self, beam: Beam, offsets: Complex) -> Real:
        """Give what a pixel counts for, in an image of this beam, at offsets from the `centre`."""
        if beam not in self._smoothed:
            self._smoothed[beam] = self._smoothed_for(beam)
        return ndimage.map_coordinates(self._smoothed[beam], self._cells(offsets), order=1)

    def _smoothed_for(self, beam: Beam) -> Real:
        side = len(self._spectrum)
        cycles = (fft.rfftfreq(side) + 1j * fft.fftfreq(side)[:, None]) / self._step
        cycles *= cmath.rect(1, math.radians(beam.pa_deg - 90))
        along = (self._width**2 - beam.major_arcsec**2) / FWHM_PER_SIGMA**2
        across = (self._width**2 - beam.minor_arcsec**2) / FWHM_PER_SIGMA**2
        blur = np.exp(-2 * np.pi**2 * (along * cycles.real**2 + across * cycles.imag**2))
        return fft.irfft2(self._spectrum * blur, (side, side))

    def over(self, sky: Sky, pixels: Complex | None = None) -> Sum:
        """Sum some pixels of an image or, by default, all of them."""
        cutout = sky.cutout
        middle = cutout.pixel_of(self.centre)
        if pixels is None:
            half = math.ceil(self.reach / cutout.survey.pixel_arcsec)
            steps = np.arange(-half, half + 1)
            pixels = np.add.outer(1j * steps, steps).ravel() + np.round(middle)
        weights = self.weights(cutout.beam, _offsets(cutout, pixels, middle, self.centre))
        is_under = weights > _LEAST_WEIGHT
        pixels = pixels[is_under]
        weights = weights[is_under]
        if not len(pixels):
            return Sum(flux=0, error=0, blank=0)
        where = pixels.imag, pixels.real
        values = ndimage.map_coordinates(cutout.pixels, where, float, order=0, cval=np.nan)
        total = weights.sum()
        squares = weights @ weights
        area = max(round(total**2 / squares), 1)
        noise = sky.rms_at(middle) * scatter_of_sums(sky, middle, area) * math.sqrt(squares / area)
        scale = (cutout.mjy_per_unit or math.nan) / cutout.beam_pixels / cutout.survey.flux_scale
        blank = weights[np.isnan(values)].sum() / total
        return Sum(weights @ np.nan_to_num(values) * scale, noise * scale, blank)

    def _cells(self, offsets: Complex) -> np.ndarray:
        return np.array([offsets.imag, offsets.real]) / self._step + self._middle


def _offsets(cutout: Cutout, pixels: Complex, middle: complex, centre: Position) -> Complex:
    """Over so little sky, the steps at the middle hold everywhere."""
    ten_pixels_off = cutout.coordinates_at(middle + np.array([10, 10j]))
    x_step, y_step = tangent.offsets_of(ten_pixels_off, centre) / 10
    return (pixels - middle).real * x_step + (pixels - middle).imag * y_step
