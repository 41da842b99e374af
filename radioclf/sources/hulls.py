"""Convex hulls, each kept as how far a set of points goes in 32 directions."""

import numpy as np

from radioclf.sources.ragged import Complex, Ragged, Real

DIRECTIONS = np.exp(2j * np.pi * np.arange(32) / 32)
_AXES = np.array([DIRECTIONS.real, DIRECTIONS.imag])


def along(xy: Complex | complex) -> Real:
    """Project points onto each of the `DIRECTIONS`."""
    return np.ascontiguousarray(np.asarray(xy, complex)[..., None]).view(float) @ _AXES


def hulls_of(each: Ragged, pixels: Complex) -> Real:
    """Find the hull of each list of pixels, which must go row by row."""
    is_gap = np.diff(pixels, prepend=np.nan, append=np.nan) != 1
    by_list, row_ends = each.where(is_gap[:-1] | is_gap[1:])
    return by_list.max(along(pixels[row_ends]))


def opposite(hull: Real) -> Real:
    return np.roll(hull, len(DIRECTIONS) // 2, axis=-1)
