"""The level and the noise of the sky, as maps."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from radioclf.errors import BadInput, NoCoverage
from radioclf.images.cutout import Cutout
from radioclf.sky.survey import Survey
from radioclf.sources.boxes import BAND_PIXELS, SAMPLES, Map, Smooth, sorted_boxes
from radioclf.sources.rim import rim_noise

EDGE_SIGMA = 3.0

_NEAR_BOXES, _WIDE_BOXES = 3, 7
# One box gives the noise to 10% and a few to 5%, so each overrules a wider figure only by more.
_BOX_DISCOUNT, _NEAR_DISCOUNT = 0.85, 0.92
_MOST_SKEW, _MOST_UNEVEN = 1.5, 1.6

Counts = NDArray[np.intp] | int
"""For each box, or for all alike."""


@dataclass(frozen=True)
class Background:
    """Each array has one entry a box. `loudest` is its greatest departure from the level."""

    level: Map
    rms: Map
    wide_rms: Map
    loudest: Map

    @classmethod
    def of(cls, pixels: Map, survey: Survey) -> Self:
        """Raises `BadInput` if the pixels have lost their noise."""
        boxes = sorted_boxes(pixels, survey.oversampling)
        counts: Counts = SAMPLES
        usable, total = boxes[..., -1] == boxes[..., -1], boxes.size
        if np.count_nonzero(usable) < usable.size:
            counts = _count(boxes == boxes)
            usable, total = counts >= counts.max() / 3, counts.sum()
        if not total:
            raise BadInput("the image has too few pixels with data to show its noise")
        is_round_zero = np.count_nonzero(boxes < 0) >= 0.02 * total

        # In a small image, a level above zero is more likely to be the source itself.
        is_small = is_round_zero and np.count_nonzero(usable) < _NEAR_BOXES**2
        middle = _quantile(boxes, counts, 0.5)
        level = np.zeros_like(middle) if is_small else _smoothed(middle, usable, _WIDE_BOXES)
        is_noise = is_round_zero or _is_symmetric(boxes, counts, usable)
        # Sources only add, so what lies below the level is noise alone.
        below = _count(boxes < level[..., None])
        rms = level - _quantile(boxes, below, 0.32)
        usable &= (below >= counts / 10) & (rms > 0)
        if not is_noise or not usable.any():
            raise BadInput("the image has lost its noise: give the original, unclipped pixels")

        near, wide = (_smoothed(rms, usable, size) for size in (_NEAR_BOXES, _WIDE_BOXES))
        own = _BOX_DISCOUNT * np.where(usable, rms, 0)
        loudest = np.fmax(level - boxes[..., 0], _quantile(boxes, counts, 1) - level)
        local = np.maximum(np.maximum(wide, _NEAR_DISCOUNT * near), own)
        # A survey's own tiles are of about even depth, up to where their data end.
        if not survey.rms_jy or (not isinstance(counts, int) and _is_uneven(rms[usable])):
            local = np.maximum(local, rim_noise(rms, usable & (counts > 0.75 * SAMPLES)))
        return cls(level, local, wide, np.fmax(loudest, 0))

    def loudest_within(self, boxes: int) -> Map:
        """Over a square of so many boxes round each."""
        down, across = (_mirrored_windows(length, boxes).T for length in self.loudest.shape)
        return self.loudest.T[across].max(axis=0).T[down].max(axis=0)


class BrightPixels(NamedTuple):
    """The pixels that are above `EDGE_SIGMA` times an image's lowest noise, row by row.

    They are under a hundredth of all, and all that finding a source need go through.
    """

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    brightness: Map
    rms: Map


@dataclass(frozen=True, eq=False)
class Sky:
    """A cutout less its background, with its noise."""

    cutout: Cutout
    rms: Smooth
    background: Background
    bright: BrightPixels

    @classmethod
    def of(cls, cutout: Cutout) -> Self:
        """Raises `Unclassifiable` if it is blank, or has lost its noise."""
        try:
            background = Background.of(cutout.pixels, cutout.survey)
        except BadInput as problem:
            if np.isnan(cutout.pixels).all():
                raise NoCoverage(f"the image is blank at this position ({cutout.source})") from None
            problem.cells = {"image_source": cutout.source}
            raise
        return cls.over(cutout, background, EDGE_SIGMA)

    @classmethod
    def over(cls, cutout: Cutout, background: Background, edge_sigma: float) -> Self:
        level, rms = (Smooth.of(m, cutout.pixels.shape) for m in (background.level, background.rms))
        pixels, (height, width) = np.empty(cutout.pixels.shape, np.float32), cutout.pixels.shape
        floor, found = 0.999 * edge_sigma * float(background.rms.min()), []
        for top in range(0, height, step := BAND_PIXELS // width + 1):
            band = slice(top, top + step)
            np.subtract(cutout.pixels[band], level.over(band), out=pixels[band])
            found.append(top * width + np.flatnonzero(pixels[band] > floor))
        cells = np.concatenate(found)
        rows, columns = np.divmod(cells, width)
        bright = BrightPixels(rows, columns, pixels.take(cells), rms.at(rows, columns))
        return cls(replace(cutout, pixels=pixels), rms, background, bright)

    def rms_at(self, pixel: complex) -> float:
        last = np.subtract(self.cutout.pixels.shape, 1)
        return float(self.rms.at(*np.clip([round(pixel.imag), round(pixel.real)], 0, last)))


def _is_uneven(rms: Map) -> bool:
    quiet, noisy = np.percentile(rms, (10, 90))
    return bool(noisy > _MOST_UNEVEN * quiet)


def _is_symmetric(boxes: Map, counts: Counts, usable: NDArray[np.bool_]) -> bool:
    """Whether the pixels scatter alike above and below their middle, as noise does."""
    low, middle, high = (_quantile(boxes, counts, share)[usable] for share in (0.16, 0.5, 0.84))
    is_even = np.median(high - middle) < _MOST_SKEW * np.median(middle - low)
    return bool(is_even and np.max(counts) > SAMPLES / 2)


def _count(is_so: NDArray[np.bool_]) -> NDArray[np.intp]:
    """In each box, eight samples at a time."""
    return np.bitwise_count(is_so.view(np.uint64)).sum(axis=2, dtype=np.intp)


def _quantile(boxes: Map, counts: Counts, share: float) -> Map:
    """Among the lowest `counts` of each box."""
    if isinstance(counts, int):
        return boxes[..., int(share * (counts - 1))]
    index = (share * np.maximum(counts - 1, 0)).astype(np.intp)
    return boxes.take(index + np.arange(0, boxes.size, boxes.shape[2]).reshape(counts.shape))


def _smoothed(values: Map, usable: NDArray[np.bool_], size: int) -> Map:
    """The median over a square of boxes."""
    if np.count_nonzero(usable) < usable.size:
        values = np.where(usable, values, np.median(values[usable]))
    squares = values.take(_squares(values.shape, size))
    squares.sort()
    return squares[..., size**2 // 2].copy()


@lru_cache(64)
def _squares(shape: tuple[int, int], size: int) -> NDArray[np.intp]:
    down, across = (_mirrored_windows(length, size) for length in shape)
    return (down[:, None, :, None] * shape[1] + across[:, None]).reshape(*shape, -1)


@lru_cache(64)
def _mirrored_windows(length: int, size: int) -> NDArray[np.intp]:
    return sliding_window_view(np.pad(np.arange(length), size // 2, "reflect"), size).copy()
