"""The height of a peak that lies between pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.ragged import Real


def interpolated(patches: NDArray, beam_pixels: float) -> Real:
    """Fit a Gaussian to each 3 x 3 patch round a brightest pixel, and return its height.

    It is never more than a point source would have lost at a pixel's corner.
    """
    peak = patches[:, 1, 1].astype(float)
    logs = np.log(np.fmax(patches / peak[:, None, None], 0.01))
    (sw, s, se), (w, _, e), (nw, n, ne) = logs.transpose(1, 2, 0)
    dx = (e - w) / 2
    dy = (n - s) / 2
    dxx = e + w
    dyy = n + s
    dxy = (ne + sw - nw - se) / 4
    determinant = np.maximum(dxx * dyy - dxy**2, 1e-9)
    gain = (2 * dxy * dx * dy - dyy * dx**2 - dxx * dy**2) / (2 * determinant)
    is_whole = np.isfinite(patches).all(axis=(1, 2))
    gain = gain.clip(0, math.log(4) / beam_pixels**2)
    return np.where(is_whole, peak * np.exp(gain), peak)
