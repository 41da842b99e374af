"""The square of pixels round a position, which is all that a cutout model is given."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout

Frames = NDArray[np.float32]
"""A batch of squares, as SkyView lays them out, with NaN where there are no data."""


def frames_of(cutouts: Sequence[Cutout], side: int) -> Frames:
    """Cut `side` pixels square round each position, to the nearest whole pixel."""
    frames = np.full((len(cutouts), side, side), np.nan, np.float32)
    for frame, cutout in zip(frames, cutouts, strict=True):
        pixels, centre = _upright(cutout)
        into = []
        out_of = []
        for middle, length in zip(centre, pixels.shape, strict=True):
            # The slack keeps rounding error from tipping a position on a pixel's centre either way.
            start = math.floor(middle - (side - 1) / 2 + 0.51)
            first = max(start, 0)
            stop = min(start + side, length)
            out_of.append(slice(first, stop))
            into.append(slice(first - start, stop - start))
        frame[tuple(into)] = pixels[tuple(out_of)]
    return frames


def _upright(cutout: Cutout) -> tuple[NDArray[np.float32], tuple[float, float]]:
    """Pixels turned and mirrored as near to north up and east left as whole pixels allow.

    The way in which a file happens to be stored would otherwise change its probabilities. Also
    gives the position's (row, column).
    """
    pixels = cutout.pixels
    to_sky = cutout.to_sky
    row = cutout.centre.imag
    column = cutout.centre.real
    if abs(to_sky[0, 1]) > abs(to_sky[0, 0]):
        pixels = pixels.T
        to_sky = to_sky[:, ::-1]
        row, column = column, row
    if to_sky[0, 0] > 0:
        pixels = pixels[:, ::-1]
        column = pixels.shape[1] - 1 - column
    if to_sky[1, 1] < 0:
        pixels = pixels[::-1]
        row = pixels.shape[0] - 1 - row
    return pixels, (row, column)
