"""The pixels that stand above the noise: the form in which the views are given the sky.

Over 99% of a FIRST cutout is noise, so a list of the remaining pixels is far cheaper to
measure, turn and zoom than the image is.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.images.cutout import Cutout

CLIP_SIGMA = 3.0


@dataclass(frozen=True)
class Emission:
    """Pixels above the clip level. Each array has one entry a pixel.

    Attributes
    ----------
    xy
        Offset from the requested position in pixels, as the complex number ``x + iy``.
    excess
        Brightness above the clip level, in the image's unit.
    island
        Number, from 0, of the connected patch that the pixel belongs to.
    """

    xy: NDArray[np.complex128]
    excess: NDArray[np.float64]
    island: NDArray[np.intp]

    @classmethod
    def of(cls, cutout: Cutout) -> Self:
        level = CLIP_SIGMA * cutout.rms
        rows, columns = np.nonzero(is_bright := cutout.pixels > level)
        islands = ndimage.label(is_bright, np.ones((3, 3)), np.intp)[0][is_bright] - 1
        excess = cutout.pixels[is_bright].astype(np.float64) - level
        return cls(columns + 1j * rows - cutout.centre, excess, islands)

    def __getitem__(self, keep: NDArray) -> Self:
        return type(self)(self.xy[keep], self.excess[keep], self.island[keep])
