"""Where an image's pixels lie on the sky."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadInput
from radioclf.images.cards import Header
from radioclf.images.projections import ByAstropy, Places, Plain, transformed
from radioclf.sky import tangent
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position

_WCS_KEYWORD = re.compile(
    r"(CTYPE|CRVAL|CRPIX|CDELT|CUNIT|CROTA)[12]|(CD|PC)0*[12]_?0*[12]|PV[12]_\d+|PROJP\d"
    r"|(A|B|AP|BP)_(ORDER|\d+_\d+)|L(ON|AT)POLE|RADE(C?)SYS|EQUINOX|EPOCH"
)
_SAME_ARCSEC = 0.004
_ANGLE_UNIT = re.compile("deg|arcmin|arcsec|rad")


class Grid:
    """The celestial part of a header."""

    def __init__(self, header: Header) -> None:
        cards = {key: header[key] for key in filter(is_wcs_keyword, header)}
        for key in cards.keys() & {"CUNIT1", "CUNIT2"}:
            # Headers spell out "degrees" and "ARCSECONDS", which astropy refuses.
            unit = str(cards.pop(key) or "deg").strip().lower()
            unit = short[0] if (short := _ANGLE_UNIT.match(unit)) else unit
            if unit != "deg":
                cards[key] = unit
        # The drafts of the standard gave a projection's parameters under another name.
        latitude = 1 if str(cards.get("CTYPE1")).startswith(("DEC", "GLAT")) else 2
        for key in [key for key in cards if key.startswith("PROJP")]:
            if value := cards.pop(key):
                cards.setdefault(f"PV{latitude}_{key[-1]}", value)
        axes = {str(cards.get(key))[:4].strip("-") for key in ("CTYPE1", "CTYPE2")}
        if axes not in ({"RA", "DEC"}, {"GLON", "GLAT"}):
            raise BadInput("the image has no sky coordinates (CTYPE1 and CTYPE2 in its header)")
        if not any(key.startswith(("CD", "PC")) for key in cards):
            raise BadInput("the image has no pixel scale (CDELT, CD or PC in its header)")
        # A cutout is often centred on its reference pixel, where there is nothing to work out.
        self.cards = cards
        self._plain = Plain.of(cards)
        self._origin = self._plain and Position.rounded(*self._plain.origin)
        self._projection = self._plain or ByAstropy(cards)

    def locate(self, position: Position) -> tuple[complex, NDArray[np.float64]]:
        """A position's ``column + i row``, from 0, and the `Cutout.to_sky` matrix there.

        Both are NaN if the projection does not reach so far.
        """
        if self._plain and self._origin and _is_same(position, self._origin):
            return self._plain.pixel, self._plain.to_sky
        step = 10.0
        nearby = tangent.coordinates_of(np.array([0, step, step * 1j]), position)
        here, east, north = self.pixels_of(nearby).tolist()
        east = east - here
        north = north - here
        area = (east.conjugate() * north).imag or math.nan
        return here, np.multiply([[north.imag, -north.real], [-east.imag, east.real]], step / area)

    def to_position(self, pixel: complex) -> Position:
        if self._plain and self._origin and pixel == self._plain.pixel:
            return self._origin
        position = Position(*self.coordinates_at(np.array([pixel]))[0].tolist())
        if math.isnan(sum(position)):
            raise BadInput("the image's centre is not on the sky")
        return position

    def coordinates_at(self, pixels: Places) -> Coordinates:
        return self._projection.coordinates_at(pixels)

    def pixels_of(self, coordinates: Coordinates) -> Places:
        """NaN where the projection does not reach."""
        return self._projection.pixels_of(coordinates)


class Placement(NamedTuple):
    """How a cutout lies in its image. `matrix` takes its steps (column, row) to the image's."""

    grid: Grid
    centre: complex
    matrix: NDArray[np.floating]

    def in_image(self, offsets: Any) -> Any:
        return self.centre + transformed(offsets, self.matrix)

    def offsets_of(self, coordinates: Coordinates) -> Places:
        return transformed(
            self.grid.pixels_of(coordinates) - self.centre, np.linalg.inv(self.matrix)
        )


@lru_cache(1024)
def is_wcs_keyword(key: str) -> bool:
    return bool(_WCS_KEYWORD.fullmatch(key))


def _is_same(position: Position, other: Position) -> bool:
    return position == other or position.arcsec_to(other) < _SAME_ARCSEC
