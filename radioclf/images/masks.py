"""Sums over squares, which grow and shrink masks many times faster than SciPy's routines."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
T = TypeVar("T", np.bool_, np.float32)


def square_sums(values: NDArray[T], side: int, axes: Iterable[int]) -> NDArray[T]:
    """Add up the values within an odd `side` of each pixel, along one axis after another."""
    reach = side // 2
    *planes, height, width = values.shape
    # With a gap after each row and plane, a step along an axis is one shift of the flat array.
    spaced = np.zeros((*planes, height + reach, width + reach), values.dtype)
    spaced[..., :height, :width] = values
    flat = spaced.ravel()
    for axis in axes:
        before = flat.copy()
        stride = spaced.strides[axis] // spaced.itemsize
        for step in range(stride, (reach + 1) * stride, stride):
            flat[step:] += before[:-step]
            flat[:-step] += before[step:]
    return spaced[..., :height, :width]


def dilated(mask: Mask, side: int, axes: Iterable[int] = (-2, -1)) -> Mask:
    """True within an odd `side` of any true pixel, since a sum of booleans is their "or"."""
    return square_sums(mask, side, axes)


def patches(mask: Mask, side: int) -> Mask:
    """The pixels that lie in a true square of that side, or what the edge leaves of one."""
    cores = ~dilated(~mask, side)
    return dilated(cores, side) if cores.any() else cores
