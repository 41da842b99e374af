"""The level and the noise of the sky, as maps.

Both are measured in boxes of about ten beams, and interpolated from there to the pixels. The boxes
lie alike from either end of the image, so that turning or mirroring it changes nothing.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from radioclf.errors import BadInput, NoCoverage
from radioclf.images.cutout import Cutout
from radioclf.sky.survey import Survey
from radioclf.sources.ragged import Indices

EDGE_SIGMA = 3.0
BAND_PIXELS = 100_000
"""So many stay in the processor's cache from one pass to the next."""

_BOX_PIXELS = 32
# Noise is correlated over a beam, so every second pixel tells nearly all.
_LINES = _BOX_PIXELS // 2
_SAMPLES = _LINES**2
# The sides, in boxes, of the squares over which a median is taken.
_NEAR_BOXES = 3
_WIDE_BOXES = 7
# One box gives the noise to 10% and a few to 5%, so each overrules a wider figure only by more.
_BOX_DISCOUNT = 0.85
_NEAR_DISCOUNT = 0.92
# Noise spreads at most so many times further above its middle than below it.
_MOST_SKEW = 1.5
# An image is of even depth if its noisy boxes are within this factor of its quiet ones.
_MOST_UNEVEN = 1.6
# The trend at the rim is fitted in a square of this side, if it has so many full boxes.
_RIM_BOXES = 5
_FEWEST_RIM_BOXES = 4
# A gentler slope, in the logarithm from box to box, may be chance.
_LEAST_RIM_SLOPE = 0.07

Map = NDArray[np.float32]
Counts = NDArray[np.intp] | int
"""For each box, or for all alike."""


class Smooth(NamedTuple):
    """A value at every pixel, from one for each box. `strips` has a row for each row of boxes."""

    strips: Map
    height: int

    @classmethod
    def of(cls, boxes: Map, shape: tuple[int, ...]) -> Self:
        return cls(boxes @ _shares(shape[1], boxes.shape[1]).T, shape[0])

    def at(self, rows: Indices, columns: Indices) -> Map:
        """Any value, for a pixel that is off the image."""
        width = self.strips.shape[1]
        box, share = _between_boxes(self.height, len(self.strips))
        cells = box.take(rows, mode="clip") * width + columns
        below, above = (self.strips.take(at, mode="clip") for at in (cells, cells + width))
        return below + share.take(rows, mode="clip") * (above - below)

    def over(self, rows: slice = slice(None)) -> Map:
        """The values in some whole rows."""
        boxes, _ = _between_boxes(self.height, len(self.strips))
        box = boxes[rows]
        near = slice(box[0], box[-1] + 2)
        return _shares(self.height, len(self.strips))[rows, near] @ self.strips[near]


@dataclass(frozen=True)
class Background:
    """Each array has one entry a box. `extreme` is its greatest departure from the level."""

    level: Map
    rms: Map
    wide_rms: Map
    extreme: Map

    @classmethod
    def of(cls, pixels: Map, survey: Survey) -> Self:
        """Raises `BadInput` if the pixels have lost their noise."""
        boxes = _sorted_boxes(pixels, survey.oversampling)
        counts: Counts = _SAMPLES
        # NaN sorts last, so a box whose last sample is a number is full.
        usable = ~np.isnan(boxes[..., -1])
        total = boxes.size
        if np.count_nonzero(usable) < usable.size:
            counts = _count(~np.isnan(boxes))
            usable = counts >= counts.max() / 3
            total = counts.sum()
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
        extreme = np.fmax(level - boxes[..., 0], _quantile(boxes, counts, 1) - level)
        local = np.maximum(np.maximum(wide, _NEAR_DISCOUNT * near), own)
        # A survey's own tiles are of about even depth, up to where their data end.
        if not survey.rms_jy or (not isinstance(counts, int) and _is_uneven(rms[usable])):
            local = np.maximum(local, _rim_noise(rms, usable & (counts > 0.75 * _SAMPLES)))
        return cls(level, local, wide, np.fmax(extreme, 0))

    def extreme_within(self, boxes: int) -> Map:
        """Over a square of so many boxes round each."""
        down, across = (_mirrored_windows(length, boxes).T for length in self.extreme.shape)
        return self.extreme.T[across].max(axis=0).T[down].max(axis=0)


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
        pixels = np.empty(cutout.pixels.shape, np.float32)
        height, width = cutout.pixels.shape
        floor = 0.999 * edge_sigma * float(background.rms.min())
        step = BAND_PIXELS // width + 1
        found = []
        for top in range(0, height, step):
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


def sample(maps: Map, shape: tuple[int, ...], rows: Indices, columns: Indices) -> Map:
    """As `Smooth.at`, for several maps of boxes and a few pixels."""
    down, across = map(_shares, shape, maps.shape[1:])
    return (down[rows] @ maps * across[columns]).sum(axis=-1)


def _sorted_boxes(pixels: Map, oversampling: float) -> Map:
    """Of shape (rows, columns, `_SAMPLES`), with NaN last."""
    height, width = pixels.shape
    side = _BOX_PIXELS * max(oversampling, 0.5)
    down = max(round(height / side), 1)
    across = max(round(width / side), 1)
    strips = pixels.take(_lines(height, down), 0).reshape(-1, _LINES * width)
    boxes = strips.take(_boxes_in_strip(width, across), 1, mode="wrap")
    boxes.sort()
    return boxes


def _rim_noise(rms: Map, is_full: NDArray[np.bool_]) -> Map:
    """Carry the trend of the noise out to the boxes at the rim, where a median lags. 0 elsewhere.

    A correction for the primary beam makes the noise soar there. A plane is fitted to its
    logarithm in the full boxes round each.
    """
    square = (_RIM_BOXES, _RIM_BOXES)

    def round_each(values: NDArray) -> NDArray:
        padded = np.pad(values, _RIM_BOXES // 2)
        return sliding_window_view(padded, square).reshape(*rms.shape, -1)

    weights = round_each(is_full.astype(float))
    logs = round_each(np.log(np.where(is_full, rms, 1)))
    counts = weights.sum(axis=2)
    at_rim = (counts >= _FEWEST_RIM_BOXES) & (counts < _RIM_BOXES**2)
    steps = np.indices(square).reshape(2, -1) - _RIM_BOXES // 2
    terms = weights[at_rim][:, None] * np.vstack([np.ones(_RIM_BOXES**2), steps])
    normal = terms @ terms.swapaxes(1, 2) + np.diag([0, 0.1, 0.1])
    level, down, across = np.linalg.solve(normal, terms @ logs[at_rim][..., None])[..., 0].T
    slope = np.hypot(down, across)
    noise = np.zeros_like(rms)
    # The trend steepens outwards, and the last box's value must serve to its far side.
    noise[at_rim] = np.where(slope > _LEAST_RIM_SLOPE, np.exp(level + slope / 4), 0)
    return noise


def _is_uneven(rms: Map) -> bool:
    quiet, noisy = np.percentile(rms, (10, 90))
    return bool(noisy > _MOST_UNEVEN * quiet)


def _is_symmetric(boxes: Map, counts: Counts, usable: NDArray[np.bool_]) -> bool:
    """Whether the pixels scatter alike above and below their middle, as noise does."""
    low, middle, high = (_quantile(boxes, counts, share)[usable] for share in (0.16, 0.5, 0.84))
    is_even = np.median(high - middle) < _MOST_SKEW * np.median(middle - low)
    return bool(is_even and np.max(counts) > _SAMPLES / 2)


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


@lru_cache(64)
def _lines(length: int, count: int) -> Indices:
    """The lines of pixels that are sampled, along an axis with `count` boxes."""
    half = ((np.arange(_LINES * count // 2) + 0.5) * length / (_LINES * count)).astype(np.intp)
    return np.concatenate([half, length - 1 - half[::-1]])


@lru_cache(64)
def _boxes_in_strip(width: int, count: int) -> Indices:
    cells = width * np.arange(_LINES)[:, None] + _lines(width, count).reshape(-1, 1, _LINES)
    return cells.reshape(-1, _SAMPLES)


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
