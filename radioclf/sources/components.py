"""Islands, or groups of them, each summed up in a few numbers that add when groups are joined."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.background import Sky
from radioclf.sources.hulls import DIRECTIONS, opposite
from radioclf.sources.islands import Islands
from radioclf.sources.ragged import Complex, Indices, Real

# Chance neighbours are counted in mJy, so an image of no known unit is taken to be FIRST's depth.
_USUAL_RMS_MJY = 0.15
_LOBE_BEAMS = 3
# Crowding is measured by counting islands in squares, in an image that has enough of those.
_SQUARE_ARCSEC = 180
_FEWEST_SQUARES = 9
# FIRST has this many islands in a square, and by chance seldom as many as a crowd.
_FIRSTS_COUNT = 0.35
_CROWD = 2


@dataclass(frozen=True)
class Components:
    """A table with a row for each. Lengths are arcseconds along the image's axes.

    Attributes
    ----------
    image
        Which of a batch it is in.
    reliability
        The chance that its surest island is not an artefact.
    flux, peak
        Within the islands' edges, in mJy and mJy/beam.
    centre
        The mean place of the flux.
    spread, stretch
        The means of ``|z|**2`` and ``z**2``, for offsets z of the flux from `centre`.
    hull
        How far the pixels go in each of `DIRECTIONS`, from the image's origin.
    crowding
        How many times denser its image's sources are than FIRST's, and at least 1.
    """

    image: Indices
    islands: Real
    reliability: Real
    flux: Real
    centre: Complex
    spread: Real
    stretch: Complex
    peak: Real
    peak_sigma: Real
    peak_xy: Complex
    hull: Real
    crowding: Real

    @classmethod
    def of(cls, islands: Islands, reliability: Real) -> Self:
        pixels = islands.pixels
        xy = islands.xy
        brightness = islands.brightness
        unit, beam = np.array(list(map(_scales, islands.skies)))[islands.image].T
        total = pixels.sum(brightness)
        centre = pixels.sum(brightness * xy) / total
        offset = xy - pixels.spread(centre)
        return cls(
            image=islands.image,
            islands=np.ones(len(islands)),
            reliability=reliability,
            flux=total * unit / beam,
            centre=centre,
            spread=pixels.sum(brightness * (offset.real**2 + offset.imag**2)) / total,
            stretch=pixels.sum(brightness * offset * offset) / total,
            peak=brightness[islands.peaks] * unit,
            peak_sigma=islands.peak_sigma,
            peak_xy=xy[islands.peaks],
            hull=(islands.hull + 0.5) * islands.survey.pixel_arcsec,
            crowding=_crowding(islands, reliability)[islands.image],
        )

    @classmethod
    def stack(cls, *tables: Self) -> Self:
        return cls(*(np.concatenate([getattr(one, f.name) for one in tables]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.flux)

    def __getitem__(self, keep: NDArray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[keep] for field in fields(self)))

    @cached_property
    def length(self) -> Real:
        return (self.hull + opposite(self.hull)).max(axis=1)

    @property
    def is_wide(self) -> NDArray[np.bool_]:
        """Whether each fills several beams, as a lobe does."""
        return self.flux > _LOBE_BEAMS * self.peak

    @cached_property
    def middle(self) -> Complex:
        """The hull's own centre, whatever the flux does."""
        return np.dot(self.hull, DIRECTIONS) * (2 / len(DIRECTIONS))

    def joined(self, group: Indices) -> Self:
        """Merge them into one row for each number in `group`, which counts from 0 with no gaps."""
        order = np.lexsort((-self.peak, group))
        parts = self[order]
        starts = np.flatnonzero(np.diff(group[order], prepend=-1))
        flux = np.add.reduceat(parts.flux, starts)

        def mean(values: NDArray) -> NDArray:
            return np.add.reduceat(parts.flux * values, starts) / flux

        centre = mean(parts.centre)
        offset = parts.centre - centre[group[order]]
        return type(self)(
            image=parts.image[starts],
            islands=np.add.reduceat(parts.islands, starts),
            reliability=np.maximum.reduceat(parts.reliability, starts),
            flux=flux,
            centre=centre,
            spread=mean(parts.spread + abs(offset) ** 2),
            stretch=mean(parts.stretch + offset**2),
            peak=parts.peak[starts],
            peak_sigma=parts.peak_sigma[starts],
            peak_xy=parts.peak_xy[starts],
            hull=np.maximum.reduceat(parts.hull, starts),
            crowding=parts.crowding[starts],
        )


def _crowding(islands: Islands, reliability: Real) -> Real:
    """For each image, from the counts in its emptier squares, which no one galaxy can raise."""
    survey = islands.survey
    crowding = np.ones(len(islands.skies))
    side = _SQUARE_ARCSEC * survey.beam_ratio / survey.pixel_arcsec
    peaks = np.column_stack([islands.rows[islands.peaks], islands.columns[islands.peaks]])
    for sky, own in islands.by_image(islands.image):
        shape = sky.cutout.pixels.shape
        down, across = (max(round(length / side), 1) for length in shape)
        if _FEWEST_SQUARES <= down * across < own.stop - own.start:
            square_row, square_column = (peaks[own] * (down, across) // shape).T
            squares = square_row * across + square_column
            counts = np.sort(np.bincount(squares, reliability[own], down * across))
            usual = np.interp((len(counts) - 1) / 4, np.arange(len(counts)), counts)
            crowding[islands.image[own]] = max((usual - _CROWD) / _FIRSTS_COUNT, 1)
    return crowding


def _scales(sky: Sky) -> tuple[float, float]:
    """The mJy in a unit, and the pixels in a beam."""
    unit = sky.cutout.mjy_per_unit or _USUAL_RMS_MJY / float(np.median(sky.background.rms))
    return unit, sky.cutout.beam_pixels
