"""The preprocessing of Becker et al. 2021, for the models that were trained their way."""

import math

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout

FRAME_PIXELS = 300

_THRESHOLD_DEVIATIONS = 3
_GRIESE_CLIP_SIGMA = 3.0
_GRIESE_LEVELS = 255


def thresholded(cutout: Cutout, side: int = FRAME_PIXELS) -> NDArray[np.float32]:
    """The paper's steps on raw pixels. The result is the central (side, side, 1)."""
    return _threshold(_frame(cutout), side)


def clipped_and_thresholded(
    cutout: Cutout, side: int = FRAME_PIXELS, slack: float = 1e-9
) -> NDArray[np.float32]:
    """First what Griese et al. did to their images, which changes none of those images.

    With no `slack`, rounding error can drop the peak by a level, and so rescale every pixel.
    """
    excess = np.maximum(_frame(cutout) - _GRIESE_CLIP_SIGMA * cutout.rms, 0)
    return _threshold(np.floor(_GRIESE_LEVELS * excess / (excess.max() or 1) + slack), side)


def central(side: int) -> slice:
    """The rows, or columns, of a central crop."""
    start = (FRAME_PIXELS - side) // 2
    return slice(start, start + side)


def _threshold(frame: NDArray[np.float64], side: int) -> NDArray[np.float32]:
    scaled = (frame - frame.min()) / (np.ptp(frame) or 1)
    scaled[scaled < scaled.mean() + _THRESHOLD_DEVIATIONS * scaled.std()] = 0
    return scaled[central(side), central(side), None].astype(np.float32)


def _frame(cutout: Cutout) -> NDArray[np.float64]:
    """300 x 300 pixels round the position, as SkyView lays them out, and 0 where data lack."""
    pixels, centre = _upright(cutout)
    frame = np.zeros((FRAME_PIXELS, FRAME_PIXELS))
    into = []
    out_of = []
    for middle, length in zip(centre, pixels.shape, strict=True):
        # The slack keeps rounding error from tipping a position on a pixel's centre either way.
        start = math.floor(middle - (FRAME_PIXELS - 1) / 2 + 0.51)
        first = max(start, 0)
        stop = min(start + FRAME_PIXELS, length)
        out_of.append(slice(first, stop))
        into.append(slice(first - start, stop - start))
    frame[tuple(into)] = pixels[tuple(out_of)]
    frame[np.isnan(frame)] = 0
    return frame


def _upright(cutout: Cutout) -> tuple[NDArray[np.float32], tuple[float, float]]:
    """Pixels turned and mirrored as near to north up and east left as whole pixels allow.

    The networks learn every angle but are not invariant, so the way in which a file happens to be
    stored would otherwise change its probabilities. Also gives the position's (row, column).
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
