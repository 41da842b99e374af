"""``posed-views-2``: a near and a wide view of the sky round a source, each in a standard pose."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf.model.preprocessing.views import (
    REACH_PIXELS,
    Emission,
    Emissions,
    Images,
    Lens,
    Poses,
    draw,
    poses_of,
)

SIDE = 40
LENSES = (Lens(reach=32, min_zoom=0.5, max_zoom=1.5), Lens(reach=85, min_zoom=1.6, max_zoom=5))
SHAPE = (len(LENSES), SIDE, SIDE, 4)

# The labelled images have 255 levels. So they show nothing fainter than this beside a source's
# peak, and do not show how low the noise is once it is under about half a level.
_DYNAMIC_RANGE = 255
_MOST_SIGMAS = 400
_OWN_PEAK_PIXELS = 36
_SPECK_SIGMA = 0.8
_GRID = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2
_TAPER = 1 / (1 + (np.hypot(*np.meshgrid(_GRID, _GRID)) / (0.4 * SIDE)) ** 8)


def posed_views(emissions: Sequence[Emission]) -> Images:
    """The network's inputs: one of `SHAPE` for each source."""
    batch = visible(emissions)
    return render(batch, find_poses(batch))


def visible(emissions: Sequence[Emission]) -> Emissions:
    """Keep what lies within reach, and is bright enough beside each source's peak."""
    whole = Emissions.joined(emissions)
    peak = _own_peak(whole)
    seen = (abs(whole.xy) < REACH_PIXELS) & (whole.excess * _DYNAMIC_RANGE >= peak)
    excess = (whole.excess / np.maximum(peak / _MOST_SIGMAS, 1)).astype(np.float32)
    return Emissions(whole.xy[seen], excess[seen], whole.source[seen], whole.size)


def find_poses(batch: Emissions) -> list[Poses]:
    """Through each lens."""
    # Capped at the source's own peak, so that a brighter neighbour pulls by its area only.
    weight = np.minimum(batch.excess, _own_peak(batch)) ** 0.7
    weight *= 1 - 1 / (1 + (batch.excess / _SPECK_SIGMA) ** 4)
    return [poses_of(batch, weight * _window(batch.xy, lens.reach), lens, SIDE) for lens in LENSES]


def render(batch: Emissions, poses: Sequence[Poses]) -> Images:
    """The channels: brightness beside the peak, that stretched, brightness in sigmas, and zoom."""
    sigmas = np.stack([draw(batch, pose, SIDE) for pose in poses], axis=1)
    peak = (sigmas * _TAPER).max(axis=(2, 3), keepdims=True)
    relative = np.minimum(sigmas / np.maximum(peak, 1e-6), 1.5)
    views = np.empty((batch.size, *SHAPE), np.float32)
    views[..., 0] = relative
    views[..., 1] = np.sqrt(np.sqrt(relative + 1e-3)) - 1e-3**0.25
    views[..., 2] = sigmas / (sigmas + 6)
    views[..., 3] = np.log([pose.zoom for pose in poses]).T[..., None, None] / 2
    return views


def _own_peak(batch: Emissions) -> NDArray[np.float32]:
    """For each pixel, the brightest near its source's centre."""
    peak = np.zeros(batch.size, np.float32)
    np.maximum.at(peak, batch.source, batch.excess * _window(batch.xy, _OWN_PEAK_PIXELS))
    return peak[batch.source]


def _window(xy: NDArray[np.complex64], reach: float) -> NDArray[np.float32]:
    """A half at `reach`, and falling so fast that a bright neighbour beyond cannot set a pose."""
    squared = (xy.real**2 + xy.imag**2) / np.float32(reach**2)
    return np.exp2(-np.minimum(squared * squared * squared, 60))
