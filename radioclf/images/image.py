"""One two-dimensional image of the sky, from which cutouts are read as they are needed."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadInput, NoCoverage
from radioclf.images import brightness, resample
from radioclf.images.beam import stated_beam
from radioclf.images.brightness import Brightness
from radioclf.images.cards import Cards, Header
from radioclf.images.cutout import Cutout, span
from radioclf.images.grid import Grid, Placement
from radioclf.images.noise import noise_rms
from radioclf.images.origin import other_quantity, survey_of
from radioclf.images.pixels import PixelReader
from radioclf.images.subimages import MARGIN_CUTOUTS, Cells
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position

MIN_SIDE_ARCSEC = 30
MIN_PIXEL_ARCSEC = 0.05
BLANK_REACH = 2
"""A position with no data within so many pixels is not covered."""
BLANK_HERE = "the image is blank at this position"


class SkyImage:
    """An image HDU, opened without scaling, with what its file says about it.

    A `beam` that is given overrules the file's. The `file_name` is for one that is in memory.
    """

    def __init__(
        self,
        hdu: Any,
        name: str,
        primary: Header | None = None,
        beams_table: Callable[[], Any] = lambda: None,
        stream: Any = None,
        beam: Beam | None = None,
        file_name: str = "",
    ) -> None:
        self.name = name
        self.file_name = file_name or name
        self.header = header = hdu.header
        *planes, self.height, self.width = hdu.shape
        if math.prod(planes) != 1:
            raise BadInput(f"a cube of {math.prod(planes)} planes: save the one to classify")
        self._pixels = PixelReader(hdu, stream)

        self.grid = Grid(header)
        self.middle = complex(self.width - 1, self.height - 1) / 2
        self.centre = self.grid.to_position(self.middle)
        _, self.to_sky = self.grid.locate(self.centre)
        self.pixel_arcsec = across, up = tuple(map(math.hypot, *self.to_sky.tolist()))
        if not math.isfinite(across + up):
            raise BadInput("the image's pixel scale makes no sense")
        self.sides_arcsec = across * self.width, up * self.height
        # An extension's beam and survey are often stated once, for the whole file.
        self.cards = Cards(header) if primary is None else Cards(header, primary)
        self.beam = beam or stated_beam(self.cards, beams_table)
        side = math.sqrt(across * up) if _is_square(self.to_sky) else min(across, up)
        side = float(f"{side:.4g}")
        self.survey = survey_of(
            self.cards, self.beam, side, self.centre, self._middle_pixels, self.file_name
        )

    @property
    def bytes_kept(self) -> int:
        return self._pixels.bytes_kept

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(
            self.width, self.height, np.divide(self.pixel_arcsec, self.survey.pixel_arcsec)
        )

    def cell_at(self, position: Position) -> int:
        pixel = self.middle
        if position != self.centre:
            pixel, _ = self.grid.locate(position)
        if not self.contains(pixel):
            raise NoCoverage("the position is outside the image")
        return int(self.cells.at(pixel)) if self.cells.number > 1 else 0

    def cells_at(self, coordinates: Coordinates) -> NDArray[np.intp]:
        """-1 for a position outside."""
        pixels = self.grid.pixels_of(coordinates)
        return np.where(self.contains(pixels), self.cells.at(np.nan_to_num(pixels)), -1)

    def subimage(self, cell: int) -> Cutout:
        """A cell with the margin round it or, if there is only one, the whole image."""
        middle = self.cells.middle(cell)
        is_whole = self.cells.number == 1
        position = self.centre if is_whole else self.grid.to_position(middle)
        # A turned image may be regridded with north up, and then takes more room.
        wide, tall = self.cells.sides
        survey = self.survey
        extent_arcsec = max(abs(x) * wide + abs(y) * tall for x, y in self.to_sky.tolist())
        reach = extent_arcsec / 2 / survey.pixel_arcsec
        side = 2 * math.ceil(reach + MARGIN_CUTOUTS * survey.cutout_pixels)
        if is_whole:
            side = max(2 * math.ceil(reach - 0.1), survey.cutout_pixels)
        cutout = self.cutout(None if is_whole else position, side, allow_blank=True)
        if side <= 1.5 * survey.cutout_pixels and is_whole:
            return cutout
        middle, to_sky = self.grid.locate(position)
        return replace(
            cutout, placement=Placement(self.grid, middle, np.linalg.solve(to_sky, cutout.to_sky))
        )

    def contains(self, pixels: Any, margin: float = 0) -> Any:
        across = abs((pixels - self.middle).real)
        down = abs((pixels - self.middle).imag)
        return (across <= self.width / 2 + margin) & (down <= self.height / 2 + margin)

    def cutout(
        self,
        position: Position | None = None,
        side: int | None = None,
        *,
        allow_blank: bool = False,
    ) -> Cutout:
        """Read the sky round a position, by default the image's centre, `side` pixels across.

        It is smaller where the image ends. With `allow_blank` the position itself may be blank,
        or beyond the edge, as the centre of one subimage of a mosaic may be. Only pixels that are
        not square are resampled.
        """
        survey = self.survey
        side = side or self.survey.cutout_pixels
        if position is None:
            position = self.centre
            centre = self.middle
            to_sky = self.to_sky
        else:
            centre, to_sky = self.grid.locate(position)
        is_square = _is_square(to_sky)
        reach = side / 2 if is_square else side / 2 * math.sqrt(2)
        if not self.contains(centre, reach - 1 if allow_blank else 0):
            raise NoCoverage("the position is outside the image")
        self._check_usable()

        rows, columns = self._window(centre, reach)
        beam = self.beam or survey.beam_at(position)
        unit = self._brightness(
            beam, to_sky, self._window(centre, max(reach, survey.cutout_pixels / 2))
        )
        pixels = self._pixels.read(rows, columns)
        centre = centre - complex(columns.start, rows.start)
        cutout = Cutout(pixels, position, centre, to_sky, unit, self.name, survey, beam)
        if not is_square:
            cutout = resample.regridded(cutout, side)
        if not allow_blank and not cutout.filled(BLANK_REACH):
            raise NoCoverage(BLANK_HERE)
        return cutout

    def zeros_near(self, pixel: complex, reach: float) -> int:
        """How many pixels are stored as exactly zero. A cutout shows them as it does NaN."""
        return int((self._pixels.stored(*self._window(pixel, reach)) == 0).sum())

    def _check_usable(self) -> None:
        if quantity := other_quantity(self.cards, self.file_name):
            raise BadInput(f"the image shows {quantity}: give total intensity")
        if (pixel := self.survey.pixel_arcsec) < MIN_PIXEL_ARCSEC:
            raise BadInput(f'pixels of {pixel:.3g}" are under the limit of {MIN_PIXEL_ARCSEC}"')
        if min(self.sides_arcsec) < MIN_SIDE_ARCSEC:
            raise BadInput(f'the image is under {MIN_SIDE_ARCSEC}" wide: too small to classify')

    def _window(self, centre: complex, reach: float) -> tuple[slice, slice]:
        rows = span(centre.imag, reach)
        columns = span(centre.real, reach)
        return (
            slice(max(rows.start, 0), min(rows.stop, self.height)),
            slice(max(columns.start, 0), min(columns.stop, self.width)),
        )

    def _brightness(self, beam: Beam, to_sky: NDArray, window: tuple[slice, slice]) -> Brightness:
        (a, b), (c, d) = to_sky.tolist()
        bunit = self.cards.text("BUNIT")
        survey = self.survey
        if not bunit and survey.rms_jy:
            rms = noise_rms(self._pixels.read(*window))
            if mjy := brightness.mjy_by_noise(rms, survey.rms_jy):
                return Brightness(mjy)
        return brightness.stated_brightness(bunit, beam, abs(a * d - b * c), survey.mhz)

    def _middle_pixels(self) -> NDArray[np.float32]:
        return self._pixels.read(*self._window(self.middle, 150))


def _is_square(to_sky: NDArray[np.float64]) -> bool:
    (a, b), (c, d) = to_sky.tolist()
    across = a * a + c * c
    up = b * b + d * d
    return max(abs(across - up) / 2, abs(a * b + c * d)) < 0.02 * (across + up)
