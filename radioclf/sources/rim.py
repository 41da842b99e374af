"""The noise at the rim of an image, where a correction for the primary beam makes it soar."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from radioclf.sources.boxes import Map

_WINDOW, _FEWEST_BOXES = 5, 4
# A gentler slope, in the logarithm from box to box, may be chance.
_LEAST_SLOPE = 0.07


def rim_noise(rms: Map, is_full: NDArray[np.bool_]) -> Map:
    """Carry the trend of the noise out to the boxes at the rim, where a median lags. 0 elsewhere.

    A plane is fitted to the logarithm of the noise in the full boxes round each.
    """
    weights, logs = (
        sliding_window_view(np.pad(values, _WINDOW // 2), (_WINDOW,) * 2).reshape(*rms.shape, -1)
        for values in (is_full.astype(float), np.log(np.where(is_full, rms, 1)))
    )
    counts = weights.sum(axis=2)
    at_rim = (counts >= _FEWEST_BOXES) & (counts < _WINDOW**2)
    steps = np.indices((_WINDOW,) * 2).reshape(2, -1) - _WINDOW // 2
    terms = weights[at_rim][:, None] * np.vstack([np.ones(_WINDOW**2), steps])
    normal = terms @ terms.swapaxes(1, 2) + np.diag([0, 0.1, 0.1])
    level, down, across = np.linalg.solve(normal, terms @ logs[at_rim][..., None])[..., 0].T
    slope, noise = np.hypot(down, across), np.zeros_like(rms)
    # The trend steepens outwards, and the last box's value must serve to its far side.
    noise[at_rim] = np.exp(level + slope / 4) * (slope > _LEAST_SLOPE)
    return noise
