"""An image as a grid of boxes of about ten beams, and the way back from boxes to pixels.

The boxes lie alike from either end of the image, so that turning or mirroring it changes nothing.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.ragged import Indices

_BOX_PIXELS = 32
# Noise is correlated over a beam, so every second pixel tells nearly all.
_LINES = _BOX_PIXELS // 2
SAMPLES = _LINES**2
BAND_PIXELS = 100_000
"""So many stay in the processor's cache from one pass to the next."""

Map = NDArray[np.float32]


def sorted_boxes(pixels: Map, oversampling: float) -> Map:
    """Of shape (rows, columns, `SAMPLES`), with NaN last."""
    (height, width), side = pixels.shape, _BOX_PIXELS * max(oversampling, 0.5)
    down, across = max(round(height / side), 1), max(round(width / side), 1)
    strips = pixels.take(_lines(height, down), 0).reshape(-1, _LINES * width)
    boxes = strips.take(_boxes_in_strip(width, across), 1, mode="wrap")
    boxes.sort()
    return boxes


class Smooth(NamedTuple):
    """A value at every pixel, from one for each box. `strips` has a row for each row of boxes."""

    strips: Map
    height: int

    @classmethod
    def of(cls, boxes: Map, shape: tuple[int, ...]) -> Self:
        return cls(boxes @ _shares(shape[1], boxes.shape[1]).T, shape[0])

    def at(self, rows: Indices, columns: Indices) -> Map:
        """Any value, for a pixel that is off the image."""
        width, (box, share) = self.strips.shape[1], _between_boxes(self.height, len(self.strips))
        cells = box.take(rows, mode="clip") * width + columns
        below, above = (self.strips.take(at, mode="clip") for at in (cells, cells + width))
        return below + share.take(rows, mode="clip") * (above - below)

    def over(self, rows: slice = slice(None)) -> Map:
        """The values in some whole rows."""
        box = _between_boxes(self.height, len(self.strips))[0][rows]
        near = slice(box[0], box[-1] + 2)
        return _shares(self.height, len(self.strips))[rows, near] @ self.strips[near]


def sample(maps: Map, shape: tuple[int, ...], rows: Indices, columns: Indices) -> Map:
    """As `Smooth.at`, for several maps of boxes and a few pixels."""
    down, across = map(_shares, shape, maps.shape[1:])
    return (down[rows] @ maps * across[columns]).sum(axis=-1)


@lru_cache(64)
def _lines(length: int, count: int) -> Indices:
    """The lines of pixels that are sampled, along an axis with `count` boxes."""
    half = ((np.arange(_LINES * count // 2) + 0.5) * length / (_LINES * count)).astype(np.intp)
    return np.concatenate([half, length - 1 - half[::-1]])


@lru_cache(64)
def _boxes_in_strip(width: int, count: int) -> Indices:
    cells = width * np.arange(_LINES)[:, None] + _lines(width, count).reshape(-1, 1, _LINES)
    return cells.reshape(-1, SAMPLES)


@lru_cache(64)
def _between_boxes(length: int, count: int) -> tuple[Indices, Map]:
    """For each pixel along one axis: the box before it, and the share that the next has in it."""
    middles = _lines(length, count).reshape(-1, _LINES).mean(axis=1)
    box, share = np.divmod(np.interp(np.arange(length), middles, np.arange(len(middles))), 1)
    return box.astype(np.intp), share.astype(np.float32)


@lru_cache(64)
def _shares(length: int, count: int) -> Map:
    """The share that each box has in each pixel along one axis."""
    box, share = _between_boxes(length, count)
    distance = (box[:, None] - np.arange(box[-1] + 1)) + share[:, None]
    return np.maximum(1 - abs(distance), 0).astype(np.float32)
