"""A second view of an image, at three beams' resolution, in which faint and wide emission shows.

What stands out at full resolution is blanked first, whatever its sign. An interferometer's stripes
are most of the noise at this scale, so the spatial frequencies that hold them are turned down.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from radioclf.images.cutout import Cutout
from radioclf.images.masks import dilated
from radioclf.sky.beam import FWHM_PER_SIGMA, Beam
from radioclf.sources.background import Sky
from radioclf.sources.boxes import Map
from radioclf.sources.ragged import Indices

SMOOTHED_BEAMS = 3

_BLANKED_SIGMA, _BLANKED_PIXELS = 6.0, 2
_CELL_PIXELS, _KERNEL_CELLS = 3, 2.7
# Stripes change from one pointing to the next, so they are sought in tiles of 9'.
_TILE, _MARGIN = 100, 14
_FRAME = _TILE + 2 * _MARGIN
# Finer detail than this, in cycles a frame, does not pass the kernel.
_FINEST = 36
# A frequency with more than this times the usual power of its scale holds a stripe.
_MOST_POWER = 6.0


def cell_pixels(sky: Sky) -> int:
    """The side of a smoothed pixel, in the image's own."""
    return max(round(_CELL_PIXELS * sky.cutout.survey.oversampling), 1)


def smoothed(sky: Sky) -> Cutout:
    """Its values are in units of the local noise at full resolution. It has no coordinates."""
    cutout, side = sky.cutout, cell_pixels(sky)
    height, width = (length // side * side for length in cutout.pixels.shape)
    sigmas = sky.rms.dividing(cutout.pixels)[:height, :width]
    rim = 2 * round(_BLANKED_PIXELS * cutout.survey.oversampling) + 1
    sigmas[dilated(abs(sigmas) > _BLANKED_SIGMA, rim)] = 0
    mean = np.full(side, 1 / side, np.float32)
    cells = (mean @ sigmas.reshape(-1, side, width)).reshape(-1, side) @ mean
    cells = cells.reshape(height // side, -1)
    is_blank = np.isnan(cells)
    pixels = _filtered(np.where(is_blank, np.float32(0), cells))
    pixels[is_blank] = np.nan

    arcsec = side * cutout.survey.pixel_arcsec
    survey = replace(cutout.survey, beam=Beam(*[SMOOTHED_BEAMS * arcsec] * 2), pixel_arcsec=arcsec)
    return Cutout.of_array(pixels, cutout.position, replace(survey, rms_jy=1), cutout.source)


def _filtered(cells: Map) -> Map:
    """Smooth, and take out the stripes, one tile at a time."""
    down, across = (-(-length // _TILE) for length in cells.shape)
    padded = np.zeros((down * _TILE + 2 * _MARGIN, across * _TILE + 2 * _MARGIN), np.float32)
    padded[_MARGIN:, _MARGIN:][: cells.shape[0], : cells.shape[1]] = cells
    frames = sliding_window_view(padded, (_FRAME, _FRAME))[::_TILE, ::_TILE]
    spectra = np.fft.fft(np.fft.rfft(frames)[..., :_FINEST], axis=-2)
    power = np.square(abs(spectra), dtype=np.float32)
    spectra = np.array([spectra, spectra * _stripe_filter(power)]) * _frequencies()[0]
    plain, cleaned = np.fft.irfft(np.fft.ifft(spectra, axis=-2)[..., _MARGIN:-_MARGIN, :], _FRAME)
    # Taking out a stripe leaves ripples of its own, so emission must show both ways.
    tiles = np.minimum(cleaned, np.maximum(plain, 0))
    whole = tiles[..., _MARGIN:-_MARGIN].swapaxes(1, 2).reshape(down * _TILE, -1)
    return whole[: cells.shape[0], : cells.shape[1]].copy()


def _stripe_filter(power: Map) -> Map:
    """A galaxy raises the power of its scale in all directions, and a stripe in only one."""
    _, ring, ring_means = _frequencies()
    power = power + np.float32(1e-9)
    usual = np.exp(np.log(power).reshape(*power.shape[:2], -1) @ ring_means)[..., ring]
    local = 2 * power + np.roll(power, 1, axis=-2) + np.roll(power, -1, axis=-2)
    local[..., 1:-1] = (2 * local[..., 1:-1] + local[..., :-2] + local[..., 2:]) / 4
    return np.minimum(1, 4 * _MOST_POWER * usual / local)


@lru_cache
def _frequencies() -> tuple[Map, Indices, Map]:
    """Give each frequency's share in the kernel, its ring of like scales, and the rings' means."""
    cycles = np.hypot(np.fft.fftfreq(_FRAME, 1 / _FRAME)[:, None], np.arange(_FINEST))
    kernel = np.exp(-2 * (np.pi * _KERNEL_CELLS / FWHM_PER_SIGMA * cycles / _FRAME) ** 2)
    ring = np.minimum(cycles / 2, _FINEST).astype(np.intp)
    weights = ring.reshape(-1, 1) == np.arange(ring.max() + 1)
    return kernel.astype(np.float32), ring, (weights / weights.sum(axis=0)).astype(np.float32)
