"""The preprocessing of Becker et al. 2021, for training their networks and for stored models.

An exported network has the same steps in its graph.
"""

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.model.frame import frames_of

FRAME_PIXELS = 300
THRESHOLD_DEVIATIONS = 3
GRIESE_CLIP_SIGMA = 3.0
GRIESE_LEVELS = 255


def thresholded(cutout: Cutout, side: int = FRAME_PIXELS) -> NDArray[np.float32]:
    """The paper's steps on raw pixels. The result is the central (side, side, 1)."""
    return _threshold(_frame(cutout), side)


def clipped_and_thresholded(
    cutout: Cutout, side: int = FRAME_PIXELS, slack: float = 1e-9
) -> NDArray[np.float32]:
    """First what Griese et al. did to their images, which changes none of those images.

    With no `slack`, rounding error can drop the peak by a level, and so rescale every pixel.
    """
    excess = np.maximum(_frame(cutout) - GRIESE_CLIP_SIGMA * cutout.rms, 0)
    return _threshold(np.floor(GRIESE_LEVELS * excess / (excess.max() or 1) + slack), side)


def central(side: int) -> slice:
    """The rows, or columns, of a central crop."""
    start = (FRAME_PIXELS - side) // 2
    return slice(start, start + side)


def _threshold(frame: NDArray[np.float64], side: int) -> NDArray[np.float32]:
    scaled = (frame - frame.min()) / (np.ptp(frame) or 1)
    scaled[scaled < scaled.mean() + THRESHOLD_DEVIATIONS * scaled.std()] = 0
    return scaled[central(side), central(side), None].astype(np.float32)


def _frame(cutout: Cutout) -> NDArray[np.float64]:
    """300 x 300 pixels round the position, and 0 where data lack."""
    (frame,) = frames_of([cutout], FRAME_PIXELS)
    return np.where(np.isnan(frame), 0, frame).astype(np.float64)
