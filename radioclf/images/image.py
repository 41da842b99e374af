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
from radioclf.images.beam import Beam, stated_beam
from radioclf.images.cards import Cards, Header
from radioclf.images.cutout import NORTH_UP, Cutout, span
from radioclf.images.grid import Grid, Placement
from radioclf.images.noise import noise_rms
from radioclf.images.origin import Origin
from radioclf.images.pieces import MARGIN_PIXELS, Cells
from radioclf.images.pixels import Pixels
from radioclf.sky.first import BEAM_ARCSEC, CUTOUT_PIXELS, PIXEL_ARCSEC
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.status import Flag

MIN_SIDE_ARCSEC = 30
MAX_BEAM_ARCSEC = 10.0
MIN_PIXEL_ARCSEC, MAX_PIXEL_ARCSEC = 0.15, 4.0


class SkyImage:
    """An image HDU, opened without scaling, with what its file says about it."""

    def __init__(
        self,
        hdu: Any,
        name: str,
        primary: Header | None = None,
        beams_table: Callable[[], Any] = lambda: None,
        stream: Any = None,
    ) -> None:
        self.name = name
        self.header = header = hdu.header
        *planes, self.height, self.width = hdu.shape
        if math.prod(planes) != 1:
            raise BadInput(f"a cube of {math.prod(planes)} planes: save the one to classify")
        self._pixels = Pixels(hdu, stream)

        self.grid = Grid(header)
        self.middle = complex(self.width - 1, self.height - 1) / 2
        self.centre = self.grid.to_position(self.middle)
        self.to_sky = self.grid.locate(self.centre)[1]
        self.pixel_arcsec = across, up = tuple(map(math.hypot, *self.to_sky.tolist()))
        if not math.isfinite(across + up):
            raise BadInput("the image's pixel scale makes no sense")
        self.sides_arcsec = across * self.width, up * self.height
        # An extension's beam and survey are often stated once, for the whole file.
        self.cards = Cards(header) if primary is None else Cards(header, primary)
        beam = stated_beam(self.cards, beams_table)
        self.origin = Origin.of(self.cards, beam, (across + up) / 2)

    @property
    def bytes_kept(self) -> int:
        return self._pixels.bytes_kept

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.width, self.height, self.pixel_arcsec)

    def cell_at(self, position: Position) -> int:
        pixel = self.middle if position == self.centre else self.grid.locate(position)[0]
        if not self.contains(pixel):
            raise NoCoverage("the position is outside the image")
        return int(self.cells.at(pixel)) if self.cells.number > 1 else 0

    def cells_at(self, coordinates: Coordinates) -> NDArray[np.intp]:
        """-1 for a position outside."""
        pixels = self.grid.pixels_of(coordinates)
        return np.where(self.contains(pixels), self.cells.at(np.nan_to_num(pixels)), -1)

    def piece(self, cell: int) -> Cutout:
        """A cell with the margin round it or, if there is only one, the whole image."""
        middle, is_whole = self.cells.middle(cell), self.cells.number == 1
        position = self.centre if is_whole else self.grid.to_position(middle)
        # A turned image is regridded with north up, and then takes more room.
        wide, tall = self.cells.sides
        side = max(abs(x) * wide + abs(y) * tall for x, y in self.to_sky.tolist()) / PIXEL_ARCSEC
        side = (
            max(2 * math.ceil(side / 2 - 0.1), CUTOUT_PIXELS)
            if is_whole
            else 2 * math.ceil(side / 2 + MARGIN_PIXELS)
        )
        cutout = self.cutout(None if is_whole else position, side, allow_blank=True)
        if side <= 1.5 * CUTOUT_PIXELS and is_whole:
            return cutout
        middle, to_sky = self.grid.locate(position)
        return replace(
            cutout, placement=Placement(self.grid, middle, np.linalg.solve(to_sky, cutout.to_sky))
        )

    def contains(self, pixels: Any, margin: float = 0) -> Any:
        across, down = abs((pixels - self.middle).real), abs((pixels - self.middle).imag)
        return (across <= self.width / 2 + margin) & (down <= self.height / 2 + margin)

    def cutout(
        self,
        position: Position | None = None,
        side: int = CUTOUT_PIXELS,
        *,
        allow_blank: bool = False,
    ) -> Cutout:
        """The sky round a position, by default the image's centre, `side` FIRST pixels across.

        It is smaller where the image ends. With `allow_blank` the position itself may be blank,
        or beyond the edge, as the centre of one piece of a mosaic may be.
        """
        if position is None:
            position, centre, to_sky = self.centre, self.middle, self.to_sky
        else:
            centre, to_sky = self.grid.locate(position)
        as_it_is = resample.is_first_scale(to_sky)
        zoom = 1 if as_it_is else math.sqrt(2) * PIXEL_ARCSEC / min(self.pixel_arcsec)
        reach = zoom * side / 2
        if not self.contains(centre, reach - 1 if allow_blank else 0):
            raise NoCoverage("the position is outside the image")
        self._check_usable()

        rows, columns = self._window(centre, reach)
        pixels = self._pixels.read(rows, columns)
        mjy_per_unit = self._mjy_per_unit(centre, zoom * max(side, CUTOUT_PIXELS) / 2)
        centre -= complex(columns.start, rows.start)

        cautions, beam = {}, self.origin.beam
        if self.origin.is_first:
            beam = beam or Beam.of_first(position)
        else:
            cautions[Flag.OTHER_SURVEY] = f"the image is {self.origin}"
            if beam and beam.minor_arcsec < BEAM_ARCSEC:
                pixels, beam = resample.smooth_to_first_beam(pixels, beam, to_sky)
                cautions[Flag.OTHER_SURVEY] += f", smoothed to {beam}"
        if not as_it_is:
            pixels, centre = resample.regrid(pixels, centre, to_sky, side)
            to_sky = NORTH_UP

        about = (mjy_per_unit, self.name, cautions, beam or Beam(), self.origin.kind)
        cutout = Cutout(pixels, position, centre, to_sky, *about, is_resampled=not as_it_is)
        if not allow_blank and not cutout.filled(2):
            raise NoCoverage("the image is blank at this position")
        return cutout

    def zeros_near(self, pixel: complex, reach: float) -> int:
        """How many pixels are stored as exactly zero. A cutout shows them as it does NaN."""
        return int((self._pixels.stored(*self._window(pixel, reach)) == 0).sum())

    def _check_usable(self) -> None:
        origin = self.origin
        if origin.other_quantity:
            raise BadInput(f"the image shows {origin.other_quantity}: give total intensity")
        if origin.beam and origin.beam.major_arcsec > MAX_BEAM_ARCSEC:
            raise BadInput(
                f"too coarse to classify: the {origin.survey or 'image'} beam is {origin.beam}, "
                f"and FIRST's is {Beam()}"
            )
        if min(self.pixel_arcsec) < MIN_PIXEL_ARCSEC or max(self.pixel_arcsec) > MAX_PIXEL_ARCSEC:
            raise BadInput(
                f'pixels of {sum(self.pixel_arcsec) / 2:.3g}" are outside the usable '
                f'{MIN_PIXEL_ARCSEC}" to {MAX_PIXEL_ARCSEC}"'
            )
        if min(self.sides_arcsec) < MIN_SIDE_ARCSEC:
            raise BadInput(f'the image is under {MIN_SIDE_ARCSEC}" wide: too small to classify')

    def _window(self, centre: complex, reach: float) -> tuple[slice, slice]:
        rows, columns = span(centre.imag, reach), span(centre.real, reach)
        return (
            slice(max(rows.start, 0), min(rows.stop, self.height)),
            slice(max(columns.start, 0), min(columns.stop, self.width)),
        )

    def _mjy_per_unit(self, centre: complex, reach: float) -> float | None:
        if bunit := self.cards.text("BUNIT"):
            return brightness.stated_mjy(bunit)
        if not self.origin.is_first:
            return None
        return brightness.mjy_by_noise(noise_rms(self._pixels.read(*self._window(centre, reach))))
