"""Finding the blank sky in an image that was once compressed with dithering.

That turns each zero into white noise, spread evenly up to a limit that is alike along a row. The
noise of real sky is Gaussian, and smooth over a beam.
"""

import numpy as np
from numpy.typing import NDArray

from radioclf.images.masks import Mask, patches

PATCH = 7

_BLOCK_ROWS, _BLOCK_COLUMNS = 8, 32
# Over the mean size of the values. Even noise gives 1.94 and 1.33, and white Gaussian noise 2.9.
_MOST_PEAK, _LEAST_STEP = 2.25, 1.1


def dithered_blanks(pixels: NDArray[np.float32]) -> Mask | None:
    """Return the blank pixels, if there are any."""
    if not _is_even_noise(*_ratios(pixels[:: _BLOCK_ROWS * 2])[1:]).any():
        return None
    largest, *ratios = _ratios(pixels[: len(pixels) // _BLOCK_ROWS * _BLOCK_ROWS])
    by_block = (one.reshape(-1, _BLOCK_ROWS, one.shape[1]).mean(axis=1) for one in ratios)
    is_blank = _is_even_noise(*by_block).repeat(_BLOCK_ROWS, axis=0)
    if not is_blank.any():
        return None
    from scipy import ndimage

    limits = np.pad(np.where(is_blank, largest, 0).max(axis=1), (0, len(pixels) - len(largest)))
    # The rim of a blank region fills no block, and takes the limit of the rows nearby.
    limits = 1.3 * ndimage.maximum_filter1d(limits, 6 * _BLOCK_ROWS + 1)
    return patches(abs(pixels) < limits[:, None], PATCH)


def _ratios(rows: NDArray[np.float32]) -> tuple[NDArray, NDArray, NDArray]:
    """For each run of pixels: its largest value, and that and its mean step over its mean size."""
    runs = rows[:, : rows.shape[1] // _BLOCK_COLUMNS * _BLOCK_COLUMNS]
    runs = runs.reshape(len(rows), rows.shape[1] // _BLOCK_COLUMNS, _BLOCK_COLUMNS)
    sizes, means = abs(runs), np.full(_BLOCK_COLUMNS, 1 / _BLOCK_COLUMNS, np.float32)
    largest, mean = sizes.max(axis=2), sizes @ means + np.float32(1e-30)
    return largest, largest / mean, abs(np.diff(runs)) @ means[1:] / mean


def _is_even_noise(peak: NDArray, step: NDArray) -> Mask:
    return (peak < _MOST_PEAK) & (step > _LEAST_STEP)
