"""A second view of an image, at three beams' resolution, in which faint and wide emission shows.

What stands out at full resolution is blanked first, whatever its sign. An interferometer's stripes
are most of the noise at this scale, so the spatial frequencies that hold them are turned down.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.images.masks import dilated
from radioclf.sky.beam import FWHM_PER_SIGMA, Beam
from radioclf.sources.background import BAND_PIXELS, Map, Sky
from radioclf.sources.ragged import Indices
from radioclf.system.threads import batched

SMOOTHED_BEAMS = 3

_BLANKED_SIGMA = 6.0
_BLANKED_PIXELS = 2
_CELL_PIXELS = 3
_KERNEL_CELLS = 2.7
# Stripes change from one pointing to the next, so they are sought in tiles of 9'.
_TILE = 100
_MARGIN = 14
_FRAME = _TILE + 2 * _MARGIN
_INSIDE = slice(_MARGIN, -_MARGIN)
_TILES_AT_ONCE = BAND_PIXELS // _FRAME**2
# Finer detail than this, in cycles a frame, does not pass the kernel.
_FINEST = 36
# A frequency with more than this times the usual power of its scale holds a stripe.
_MOST_POWER = 6.0


def cell_pixels(sky: Sky) -> int:
    """The side of a smoothed pixel, in the image's own."""
    return max(round(_CELL_PIXELS * sky.cutout.survey.oversampling), 1)


def smoothed(skies: Sequence[Sky]) -> list[Cutout]:
    """Their values are in units of the local noise at full resolution. They have no coordinates."""
    survey = skies[0].cutout.survey
    cells = list(map(_cells, skies))
    arcsec = cell_pixels(skies[0]) * survey.pixel_arcsec
    width = SMOOTHED_BEAMS * arcsec
    survey = replace(survey, beam=Beam(width, width), pixel_arcsec=arcsec, rms_jy=1)
    views = [np.empty_like(one) for one in cells]
    tiles = (
        (one, view[top : top + _TILE, left : left + _TILE], top, left)
        for one, view in zip(cells, views, strict=True)
        for top, left in product(*(range(0, length, _TILE) for length in one.shape))
    )
    for some in batched(tiles, _TILES_AT_ONCE):
        frames = np.zeros((len(some), _FRAME, _FRAME), np.float32)
        for frame, (one, _, top, left) in zip(frames, some, strict=True):
            near = one[max(top - _MARGIN, 0) :, max(left - _MARGIN, 0) :]
            inside = frame[max(_MARGIN - top, 0) :, max(_MARGIN - left, 0) :]
            inside[: len(near), : near.shape[1]] = near[: len(inside), : inside.shape[1]]
        for (_, view, *_), tile in zip(some, _filtered(frames), strict=True):
            view[:] = tile[: len(view), : view.shape[1]]
    for one, view in zip(cells, views, strict=True):
        view[np.isnan(one)] = np.nan
    return [Cutout.of_array(view, skies[0].cutout.position, survey, "") for view in views]


def _cells(sky: Sky) -> Map:
    """Average the pixels, in sigmas, over cells, with all that stands out set to 0."""
    cutout = sky.cutout
    side = cell_pixels(sky)
    down, across = (length // side for length in cutout.pixels.shape)
    rim = round(_BLANKED_PIXELS * cutout.survey.oversampling)
    mean = np.full(side, 1 / side, "f")
    cells = np.empty((down, across), np.float32)
    step = BAND_PIXELS // (across * side**2) + 1
    for top in range(0, down, step):
        start = top * side
        stop = min(top + step, down) * side
        rows = slice(max(start - rim, 0), min(stop + rim, down * side))
        sigmas = (cutout.pixels[rows] / sky.rms.over(rows))[:, : across * side]
        stands_out = (sigmas > _BLANKED_SIGMA) | (sigmas < -_BLANKED_SIGMA)
        np.copyto(sigmas, 0, where=dilated(stands_out, 2 * rim + 1))
        strips = mean @ sigmas[start - rows.start : stop - rows.start].reshape(
            -1, side, across * side
        )
        cells[top : top + step] = (strips.reshape(-1, side) @ mean).reshape(-1, across)
    return cells


def _filtered(frames: Map) -> Map:
    """Smooth, and take out the stripes. Gives the tile within each frame."""
    np.copyto(frames, 0, where=np.isnan(frames))
    # With any other norm, NumPy transforms single precision as double.
    spectra = np.fft.fft(np.fft.rfft(frames, norm="ortho")[..., :_FINEST], axis=1, norm="ortho")
    kept = _stripe_filter(np.square(spectra.real) + np.square(spectra.imag))
    kernel, _, _ = _frequencies()
    spectra *= kernel
    plain, cleaned = (
        np.fft.irfft(np.fft.ifft(one, axis=1, norm="ortho")[:, _INSIDE], _FRAME, norm="ortho")
        for one in (spectra, spectra * kept)
    )
    # Taking out a stripe leaves ripples of its own, so emission must show both ways.
    return np.minimum(cleaned, np.maximum(plain, 0))[..., _INSIDE]


def _stripe_filter(power: Map) -> Map:
    """A galaxy raises the power of its scale in all directions, and a stripe in only one."""
    _, ring, ring_means = _frequencies()
    power += np.float32(1e-9 / _FRAME**2)
    usual = np.exp(np.log(power).reshape(len(power), 1, -1) @ ring_means)[:, 0].take(ring, axis=1)
    along_y, along_x = _neighbourhoods()
    return np.minimum(1, _MOST_POWER * usual / (along_y @ power @ along_x))


@lru_cache
def _neighbourhoods() -> tuple[Map, Map]:
    """Make the matrices that average each frequency with those beside it, down and across."""
    down = np.eye(_FRAME)
    across = np.eye(_FINEST)
    down = 2 * down + np.roll(down, 1, axis=0) + np.roll(down, -1, axis=0)
    across[:, 1:-1] = (2 * across[:, 1:-1] + across[:, :-2] + across[:, 2:]) / 4
    return (down / 4).astype(np.float32), across.astype(np.float32)


@lru_cache
def _frequencies() -> tuple[Map, Indices, Map]:
    """Give each frequency's share in the kernel, its ring of like scales, and the rings' means."""
    cycles = np.hypot(np.fft.fftfreq(_FRAME, 1 / _FRAME)[:, None], np.arange(_FINEST))
    kernel = np.exp(-2 * (np.pi * _KERNEL_CELLS / FWHM_PER_SIGMA * cycles / _FRAME) ** 2)
    ring = np.minimum(cycles / 2, _FINEST).astype(np.intp)
    weights = ring.reshape(-1, 1) == np.arange(ring.max() + 1)
    return kernel.astype(np.float32), ring, (weights / weights.sum(axis=0)).astype(np.float32)
