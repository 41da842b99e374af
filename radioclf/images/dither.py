"""Finding the blank sky in an image that was once compressed with dithering.

That turns each zero into white noise, spread evenly up to a limit that is alike along a row. The
noise of real sky is Gaussian, and smooth over a beam.
"""

import numpy as np
from numpy.typing import NDArray

from radioclf.images.masks import Mask, patches

PATCH = 7

_BLOCK_ROWS = 8
_BLOCK_COLUMNS = 32
# Over the mean size of the values. Even noise gives 1.94 and 1.33, and white Gaussian noise 2.9.
_MOST_PEAK = 2.25
_LEAST_STEP = 1.1
_MEAN = np.full(_BLOCK_COLUMNS, 1 / _BLOCK_COLUMNS, np.float32)


def dithered_blanks(pixels: NDArray[np.float32]) -> Mask | None:
    """Return the blank pixels, if there are any."""
    height, width = pixels.shape
    blocks = pixels[: height - height % _BLOCK_ROWS].reshape(-1, _BLOCK_ROWS, width)
    # A row of every second block says where to look. Real sky fails at once, or in those blocks.
    sampled = blocks[::2]
    first_rows = sampled[:, :1]
    suspects = sampled[_is_even_noise(_runs(first_rows)).any(axis=1)]
    if not len(suspects) or not _is_even_noise(_runs(suspects)).any():
        return None
    runs = _runs(blocks)
    is_blank = _is_even_noise(runs)[:, None]
    largest = np.where(is_blank, abs(runs).max(axis=3), 0).max(axis=2).ravel()
    from scipy import ndimage

    limits = np.pad(largest, (0, len(pixels) - len(largest)))
    # The rim of a blank region fills no block, and takes the limit of the rows nearby.
    limits = 1.3 * ndimage.maximum_filter1d(limits, 6 * _BLOCK_ROWS + 1)
    return patches(abs(pixels) < limits[:, None], PATCH)


def _runs(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    count = rows.shape[-1] // _BLOCK_COLUMNS
    return rows[..., : count * _BLOCK_COLUMNS].reshape(*rows.shape[:-1], count, _BLOCK_COLUMNS)


def _is_even_noise(runs: NDArray[np.float32]) -> Mask:
    """For each block, from its runs by block, row and place along the row."""
    sizes = abs(runs)
    mean = sizes @ _MEAN + np.float32(1e-30)
    rows = runs.shape[1]
    steps = abs(runs[..., 1:] - runs[..., :-1]) @ _MEAN[1:]
    is_even = (steps / mean).sum(axis=1) > rows * _LEAST_STEP
    if not is_even.any():
        return is_even
    peaks = sizes.swapaxes(1, 2)[is_even].max(axis=2) / mean.swapaxes(1, 2)[is_even]
    is_even[is_even] = peaks.sum(axis=1) < rows * _MOST_PEAK
    return is_even
