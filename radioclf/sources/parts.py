"""Islands, or groups of them, each summed up in a few numbers that add when groups are joined."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radioclf.sky.first import PIXEL_ARCSEC, TYPICAL_RMS_JY
from radioclf.sources.background import Sky
from radioclf.sources.islands import Islands
from radioclf.sources.ragged import Indices

DIRECTIONS = np.exp(2j * np.pi * np.arange(32) / 32)
_AXES = np.array([DIRECTIONS.real, DIRECTIONS.imag])

Real = NDArray[np.float64]
Complex = NDArray[np.complex128]


@dataclass(frozen=True)
class Parts:
    """Each array has one entry a part. Lengths are arcseconds along the image's axes.

    Attributes
    ----------
    image
        Which of a batch it is in.
    reality
        The chance that its surest island is not an artefact.
    flux, peak
        Within the islands' edges, in mJy and mJy/beam.
    centre
        The mean place of the flux.
    spread, stretch
        The means of ``|z|**2`` and ``z**2``, for offsets z of the flux from `centre`.
    hull
        How far the pixels go in each of `DIRECTIONS`, from the image's origin.
    """

    image: Indices
    islands: Real
    reality: Real
    flux: Real
    centre: Complex
    spread: Real
    stretch: Complex
    peak: Real
    peak_sigma: Real
    peak_xy: Complex
    hull: Real

    @classmethod
    def of(cls, islands: Islands, reality: Real) -> Self:
        pixels, xy, brightness = islands.pixels, islands.xy, islands.brightness
        unit, beam = np.array(list(map(_scales, islands.skies)))[islands.image].T
        total = pixels.sum(brightness)
        centre = pixels.sum(brightness * xy) / total
        offset = xy - pixels.spread(centre)
        rims, rim = pixels.where(ends_a_row(islands.places))
        return cls(
            image=islands.image,
            islands=np.ones(len(islands)),
            reality=reality,
            flux=total * unit / beam,
            centre=centre,
            spread=pixels.sum(brightness * (offset.real**2 + offset.imag**2)) / total,
            stretch=pixels.sum(brightness * offset * offset) / total,
            peak=brightness[islands.peaks] * unit,
            peak_sigma=islands.peak_sigma,
            peak_xy=xy[islands.peaks],
            hull=rims.max(along(xy[rim])) + PIXEL_ARCSEC / 2,
        )

    def __len__(self) -> int:
        return len(self.flux)

    def __getitem__(self, keep: NDArray) -> Self:
        return type(self)(*(getattr(self, field.name)[keep] for field in fields(self)))

    @cached_property
    def length(self) -> Real:
        return (self.hull + opposite(self.hull)).max(axis=1)

    @cached_property
    def middle(self) -> Complex:
        """The hull's own centre, whatever the flux does."""
        return np.dot(self.hull, DIRECTIONS) * (2 / len(DIRECTIONS))

    def joined(self, group: Indices) -> Self:
        """One part for each number in `group`, which counts from 0 with no gaps."""
        order = np.lexsort((-self.peak, group))
        parts, starts = self[order], np.flatnonzero(np.diff(group[order], prepend=-1))
        flux = np.add.reduceat(parts.flux, starts)

        def mean(values: NDArray) -> NDArray:
            return np.add.reduceat(parts.flux * values, starts) / flux

        centre = mean(parts.centre)
        offset = parts.centre - centre[group[order]]
        return type(self)(
            image=parts.image[starts],
            islands=np.add.reduceat(parts.islands, starts),
            reality=np.maximum.reduceat(parts.reality, starts),
            flux=flux,
            centre=centre,
            spread=mean(parts.spread + abs(offset) ** 2),
            stretch=mean(parts.stretch + offset**2),
            peak=parts.peak[starts],
            peak_sigma=parts.peak_sigma[starts],
            peak_xy=parts.peak_xy[starts],
            hull=np.maximum.reduceat(parts.hull, starts),
        )


def _scales(sky: Sky) -> tuple[float, float]:
    """The mJy in a unit, and the pixels in a beam.

    Chance neighbours are counted in mJy, so an image of no known unit is taken to be FIRST's depth.
    """
    unit = sky.cutout.mjy_per_unit or 1e3 * TYPICAL_RMS_JY / float(np.median(sky.background.rms))
    return unit, sky.cutout.beam_pixels


def along(xy: Complex | complex) -> Real:
    """How far each point lies in each of `DIRECTIONS`."""
    return np.ascontiguousarray(np.asarray(xy, complex)[..., None]).view(float) @ _AXES


def ends_a_row(places: Complex) -> NDArray[np.bool_]:
    """For pixels that are listed row by row. No others can be on a hull."""
    is_gap = np.diff(places, prepend=np.nan, append=np.nan) != 1
    return is_gap[:-1] | is_gap[1:]


def opposite(hull: Real) -> Real:
    return np.roll(hull, len(DIRECTIONS) // 2, axis=-1)
