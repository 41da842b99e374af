"""A part of an image, and the interface of whatever supplies one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from radioclf.images.brightness import Brightness
from radioclf.images.grid import Placement
from radioclf.images.noise import noise_rms
from radioclf.images.projections import transformed
from radioclf.sky import tangent
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, Survey


def north_up(pixel_arcsec: float) -> NDArray[np.float64]:
    """Make the `Cutout.to_sky` of an image with north up and east to the left."""
    return np.diag([-pixel_arcsec, pixel_arcsec])


@dataclass(frozen=True)
class Cutout:
    """The sky round a position, in square pixels of any orientation.

    Attributes
    ----------
    pixels
        In FITS row order, and NaN where there are no data.
    centre
        Where `position` lies, as ``column + i row``.
    to_sky
        The matrix that turns a step (column, row) into arcseconds (east, north).
    beam
        That of these pixels, which may differ a little from the `survey`'s usual one.
    placement
        For one too wide to be taken as flat: the image's own coordinates.
    local_rms
        The noise at `position`, if it has been measured there.
    """

    pixels: NDArray[np.float32]
    position: Position
    centre: complex
    to_sky: NDArray[np.float64]
    brightness: Brightness
    source: str
    survey: Survey
    beam: Beam
    placement: Placement | None = None
    is_resampled: bool = False
    local_rms: float | None = None

    @classmethod
    def of_array(
        cls, pixels: NDArray[np.float32], position: Position, survey: Survey, source: str
    ) -> Self:
        """Take pixels of no known unit, with north up and the position in the middle."""
        height, width = pixels.shape
        centre = complex(width - 1, height - 1) / 2
        return cls(
            pixels,
            position,
            centre,
            north_up(survey.pixel_arcsec),
            Brightness(None),
            source,
            survey,
            survey.beam,
        )

    @property
    def mjy_per_unit(self) -> float | None:
        """What one unit of `pixels` is in mJy/beam, or None if the image does not say."""
        return self.brightness.mjy

    @cached_property
    def rms(self) -> float:
        return noise_rms(self.pixels)

    @cached_property
    def has_blanks(self) -> bool:
        return math.isnan(np.vdot(self.pixels, self.pixels))

    @property
    def beam_pixels(self) -> float:
        return self.beam.area_arcsec2 / self.survey.pixel_arcsec**2

    def east_north(self, offset: Any) -> Any:
        """A step in pixels as arcseconds on the sky."""
        return transformed(offset, self.to_sky)

    def position_at(self, pixel: complex) -> Position:
        return Position(*self.coordinates_at(np.array([pixel]))[0].tolist())

    def coordinates_at(self, pixels: NDArray[np.complex128]) -> Coordinates:
        if self.placement:
            return self.placement.grid.coordinates_at(self.placement.in_image(pixels - self.centre))
        return tangent.coordinates_of(transformed(pixels - self.centre, self.to_sky), self.position)

    def pixel_of(self, position: Position) -> complex:
        if position == self.position:
            return self.centre
        return complex(self.pixels_of(np.array([position]))[0])

    def pixels_of(self, coordinates: Coordinates) -> NDArray[np.complex128]:
        if self.placement:
            return self.centre + self.placement.offsets_of(coordinates)
        steps = tangent.offsets_of(coordinates, self.position)
        return self.centre + transformed(steps, np.linalg.inv(self.to_sky))

    def window(self, pixel: complex, place: Sequence[float], rms: float | None = None) -> Self:
        """Cut out the sky round another pixel, whose RA and Dec, and perhaps noise, are given."""
        rows, columns = self.square(pixel, self.survey.cutout_pixels / 2)
        position = Position(*place)
        centre = pixel - complex(columns.start, rows.start)
        pixels = self.pixels[rows, columns]
        return replace(
            self, pixels=pixels, position=position, centre=centre, placement=None, local_rms=rms
        )

    def coverage(self, pixel: complex) -> tuple[bool, float, float]:
        """Say whether this is FIRST, and what share of the sky has data near a place and far."""
        near = self.filled(self.survey.cutout_pixels / 5, pixel)
        far = self.filled(self.survey.cutout_pixels / 2, pixel)
        return self.survey.name == FIRST.name, round(near, 1), far

    def filled(self, reach: float, pixel: complex | None = None) -> float:
        """The share that has data, of the square within `reach` of the position or of a pixel."""
        pixel = self.centre if pixel is None else pixel
        inside = self.pixels[self.square(pixel, reach)]
        with_data = np.count_nonzero(inside == inside) if self.has_blanks else inside.size
        return with_data / (len(span(pixel.imag, reach)) * len(span(pixel.real, reach)))

    @property
    def rms_nearby(self) -> float:
        return noise_rms(self.pixels[self.square(self.centre, self.survey.cutout_pixels / 10)])

    def square(self, pixel: complex, reach: float) -> tuple[slice, slice]:
        """The rows and columns within `reach` of a pixel."""
        rows = span(pixel.imag, reach)
        columns = span(pixel.real, reach)
        return _from_zero(rows), _from_zero(columns)


class ImageSource(Protocol):
    """Supplies pixels.

    Attributes
    ----------
    concurrency
        How many cutouts it is worth asking for at once.
    has_fixed_subimages
        Whether its sky is cut up beforehand, and not afresh round each position.
    paths
        The user's files that it reads.
    """

    concurrency: int
    has_fixed_subimages: bool
    paths: list[str]

    def reading_order(self, coordinates: Coordinates) -> NDArray[np.intp]:
        """A key to sort positions by, which is the same for those that share pixels."""

    def cutout(self, position: Position) -> Cutout:
        """The sky round a position. Raises `Unclassifiable` if there is none to be had."""

    def fingerprint(self) -> str:
        """Text that changes when the pixels might."""


def _from_zero(indices: range) -> slice:
    return slice(max(indices.start, 0), max(indices.stop, 0))


def span(middle: float, reach: float) -> range:
    """The pixel indices within `reach` of `middle`, alike on both sides of it."""
    # The slack keeps rounding error from tipping a whole or half pixel either way.
    return range(math.ceil(middle - reach - 0.01), math.floor(middle + reach + 0.01) + 1)
