"""Growing and shrinking masks by squares, many times faster than SciPy's general routines."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def dilated(mask: Mask, side: int, axes: Iterable[int] = (-2, -1)) -> Mask:
    """True within an odd `side` of any true pixel."""
    reach = side // 2
    *planes, height, width = mask.shape
    # With a gap after each row and plane, a step along an axis is one shift of the flat array.
    spaced = np.zeros((*planes, height + reach, width + reach), bool)
    spaced[..., :height, :width] = mask
    flat = spaced.ravel()
    for axis in axes:
        before = flat.copy()
        for step in np.arange(1, reach + 1) * spaced.strides[axis]:
            flat[step:] |= before[:-step]
            flat[:-step] |= before[step:]
    return spaced[..., :height, :width]


def patches(mask: Mask, side: int) -> Mask:
    """The pixels that lie in a true square of that side, or what the edge leaves of one."""
    cores = ~dilated(~mask, side)
    return dilated(cores, side) if cores.any() else cores
