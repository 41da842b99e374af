"""68% errors of flux, size and bend.

Beside the noise, they allow for the faint emission that a mask leaves out. That share falls with
the square of a source's mean brightness in sigmas. `training.sky.errors` checks that they cover.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.background import Sky
from radioclf.sources.ragged import Real
from radioclf.sources.segments import Segments

_LARGEST_BLOCK = 20
# The share that is unseen is _UNSEEN / (mean brightness in sigmas)**2, up to a limit.
_UNSEEN = 5.0
_MOST_UNSEEN = 0.45
# What the definitions themselves leave open: a share of each size and bend, and degrees.
_SIZE_SHARE = 0.026
_BEND_SHARE = 0.08
_BEND_DEG = 2.0
_BEND_DEG_AT_ONE_SIGMA = 70.0


def flux_errors(segments: Segments, sums: Real, is_resolved: NDArray[np.bool_]) -> Real:
    """In the unit of the `sums` over the apertures."""
    areas = segments.aperture.each.counts.tolist()
    scatter = list(map(scatter_of_sums, segments.skies, segments.centre.tolist(), areas))
    unseen = np.where(is_resolved, sums * _unseen(segments), 0)
    return np.hypot(segments.rms * scatter, unseen)


def size_errors(segments: Segments, arcsec: Real) -> Real:
    from_noise = (
        segments.survey.beam_arcsec**2 / np.maximum(arcsec, 1e-3) * segments.rms / segments.peak
    )
    return np.hypot(arcsec * np.hypot(_SIZE_SHARE, _unseen(segments)), from_noise)


def bend_errors(segments: Segments, degrees: Real) -> Real:
    from_noise = _BEND_DEG_AT_ONE_SIGMA / np.maximum(mean_sigma(segments), 3)
    return np.sqrt(_BEND_DEG**2 + (_BEND_SHARE * degrees) ** 2 + from_noise**2)


def mean_sigma(segments: Segments) -> Real:
    each, _, brightness = segments.body
    return each.sum(brightness) / each.counts / segments.rms


def _unseen(segments: Segments) -> Real:
    return np.minimum(_UNSEEN / mean_sigma(segments) ** 2, _MOST_UNSEEN)


def scatter_of_sums(sky: Sky, centre: complex, area: int) -> float:
    """Measure how much sums over so many pixels vary nearby, in sigmas, stripes included."""
    survey = sky.cutout.survey
    side = min(round(math.sqrt(area)), round(_LARGEST_BLOCK * survey.oversampling))
    near = sky.cutout.square(centre, survey.cutout_pixels / 2)
    pixels = sky.cutout.pixels[near]
    ones = np.ones(side, np.float32)
    down = pixels.shape[0] // side
    across = pixels.shape[1] // side
    strips = ones @ pixels[: down * side, : across * side].reshape(down, side, across * side)
    block_sums = strips.reshape(-1, side) @ ones
    top, left = (lines.start + side // 2 for lines in near)
    noise = sky.rms.at(top + side * np.arange(down)[:, None], left + side * np.arange(across))
    sums = np.sort(block_sums / noise.ravel())
    count = int(sums.searchsorted(np.float32(np.inf)))
    # Sources only add, so the lower half is noise. No noise is less correlated than the beam.
    spread = float(sums[count // 2] - sums[round(0.16 * count)]) if count else 0
    return max(spread / side, 0.75 * math.sqrt(sky.cutout.beam_pixels)) * math.sqrt(area)
