"""All the sources in a batch of images, and which of them lies at a position."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.sky.first import PIXEL_ARCSEC
from radioclf.sources.background import Sky
from radioclf.sources.describe import describe
from radioclf.sources.groups import Groups
from radioclf.sources.parts import Complex
from radioclf.sources.ragged import Indices
from radioclf.sources.source import Source
from radioclf.threads import batched

SEARCH_ARCSEC = 30.0

_ON_IT_ARCSEC = 2.5
_MEASURED_AT_ONCE = 128
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Fields:
    """A source is measured when it is first asked for. No answer depends on the other images."""

    def __init__(self, skies: Sequence[Sky]) -> None:
        self.skies, self.groups = skies, Groups(skies)
        self._sources: dict[int, Source] = {}

    def listed(self, islands: Indices | slice = slice(None)) -> list[Source]:
        """Those that a survey lists, among the owners of some of the islands."""
        numbers = np.unique(self.groups.source_of[islands])
        return self._measured(numbers[self.groups.is_listed[numbers]])

    def at(self, image: Indices, pixel: Complex) -> list[Source | None]:
        """The source that each place is on, else a peak right there, else the nearest close by."""
        place, number, arcsec = self.groups.near(image, pixel, SEARCH_ARCSEC)
        is_galaxy = self.groups.is_galaxy[number]
        counts = is_galaxy | (arcsec < _ON_IT_ARCSEC)
        place, arcsec, is_galaxy = (one[counts].tolist() for one in (place, arcsec, is_galaxy))
        candidates = zip(place, self._measured(number[counts]), arcsec, is_galaxy, strict=True)
        on, beside, pixels = dict[int, Source](), dict[int, Source](), pixel.tolist()
        for row, source, distance, is_real in candidates:
            if row not in on and is_real and source.is_at(pixels[row]):
                on[row] = source
            elif distance < SEARCH_ARCSEC:
                beside.setdefault(row, source)
        return [on.get(row) or beside.get(row) for row in range(len(pixels))]

    def absence(self, image: int, pixel: complex) -> tuple[str, float | None]:
        """For empty sky: what there is, in words, and how far off the nearest emission lies."""
        words, cutout = f'no source within {SEARCH_ARCSEC:.0f}"', self.skies[image].cutout
        parts = self.groups.parts
        plain = np.flatnonzero(
            self.groups.is_galaxy[self.groups.source_of] & (parts.image == image)
        )
        if not len(plain):
            return f"{words}, or anywhere else in the cutout", None
        nearest = plain[abs(parts.centre[plain] - pixel * PIXEL_ARCSEC).argmin()]
        place = complex(parts.centre[nearest]) / PIXEL_ARCSEC
        step = cutout.east_north(place - pixel)
        bearing = _COMPASS[round(cmath.phase(1j * step.conjugate()) / (math.pi / 4)) % 8]
        brightness = (
            f"{parts.peak[nearest]:.1f} mJy/beam"
            if cutout.mjy_per_unit
            else f"{parts.peak_sigma[nearest]:.0f} sigma"
        )
        where = f'{abs(step):.0f}" to the {bearing}, at {cutout.position_at(place)}'
        return f"{words}; the nearest emission ({brightness}) is {where}", round(abs(step), 1)

    def rms_mjy(self, image: int, pixel: complex) -> float | None:
        rms, cutout = self.skies[image].rms, self.skies[image].cutout
        last = np.subtract(cutout.pixels.shape, 1)
        nearest = np.clip([round(pixel.imag), round(pixel.real)], 0, last)
        return cutout.mjy_per_unit and round(float(rms.at(*nearest)) * cutout.mjy_per_unit, 3)

    def _measured(self, numbers: Indices) -> list[Source]:
        wanted = numbers.tolist()
        for some in batched(sorted(set(wanted) - self._sources.keys()), _MEASURED_AT_ONCE):
            self._sources.update(zip(some, describe(self.groups, np.array(some)), strict=True))
        return [self._sources[number] for number in wanted]


def source_at(cutout: Cutout, pixel: complex | None = None) -> Source | None:
    """By default at its position. Raises `Unclassifiable` if its pixels cannot be used."""
    place = cutout.centre if pixel is None else pixel
    return Fields([Sky.of(cutout)]).at(np.zeros(1, np.intp), np.array([place]))[0]
