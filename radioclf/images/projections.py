"""Between an image's pixels, as ``column + i row`` from 0, and J2000 coordinates."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadInput
from radioclf.sky import tangent
from radioclf.sky.matching import ARCSEC, Coordinates, rounded

Places = NDArray[np.complex128]

_PLAIN_AXES = {("RA---TAN", "DEC--TAN"), ("RA---SIN", "DEC--SIN")}
_REFERENCE = ("CRPIX1", "CRPIX2", "CRVAL1", "CRVAL2")
_SCALES = ("CDELT1", "CDELT2")
_CD = ["CD1_1", "CD1_2", "CD2_1", "CD2_2"]
_PC = ["PC1_1", "PC1_2", "PC2_1", "PC2_2"]
_NOT_GEOMETRY = {"CTYPE1", "CTYPE2", "RADESYS", "RADECSYS", "EQUINOX", "EPOCH", "LATPOLE"}
_DEFAULTS = {"CROTA1": 0, "CROTA2": 0, "LONPOLE": 180, "PV2_1": 0, "PV2_2": 0}


class Plain(NamedTuple):
    """The two projections that nearly all radio images have, with no distortion.

    astropy's WCS takes longer to build than a source to classify, and far longer to import.
    `to_sky` takes a step (column, row) from `pixel` to arcseconds (east, north) of `origin`.
    """

    pixel: complex
    origin: tuple[float, float]
    to_sky: NDArray[np.float64]
    is_sine: bool

    @classmethod
    def of(cls, cards: dict[str, Any]) -> Self | None:
        """None if the cards say anything more."""
        numbers = {
            key: value
            for key, value in cards.items()
            if key not in _NOT_GEOMETRY and value != _DEFAULTS.get(key, ...)
        }
        if (
            (cards["CTYPE1"], cards["CTYPE2"]) not in _PLAIN_AXES
            or not _is_j2000(cards)
            or not {int, float}.issuperset(map(type, numbers.values()))
            or not numbers.keys() >= set(_REFERENCE)
        ):
            return None
        column, row, ra, dec = map(numbers.pop, _REFERENCE)
        a, b, c, d = _matrix(numbers)
        if abs(dec) >= 90 or a * d == b * c:
            return None
        to_sky = np.array([[a, b], [c, d]]) * 3600.0
        return cls(complex(column - 1, row - 1), (ra, dec), to_sky, "SIN" in cards["CTYPE1"])

    def coordinates_at(self, pixels: Places) -> Coordinates:
        offsets = transformed(pixels - self.pixel, self.to_sky)
        if self.is_sine:
            depth2 = 1 - abs(offsets * ARCSEC) ** 2
            offsets *= np.where(depth2 > 0, depth2, np.nan) ** -0.5
        return tangent.coordinates_of(offsets, self.origin)

    def pixels_of(self, coordinates: Coordinates) -> Places:
        offsets = tangent.offsets_of(coordinates, self.origin)
        if self.is_sine:
            offsets *= (1 + abs(offsets * ARCSEC) ** 2) ** -0.5
        return self.pixel + transformed(offsets, np.linalg.inv(self.to_sky))


class ByAstropy:
    """Any projection, in any frame."""

    def __init__(self, cards: dict[str, Any]) -> None:
        from astropy.io import fits
        from astropy.wcs import WCS

        self._is_j2000 = _is_j2000(cards)
        try:
            self._wcs = WCS(fits.Header(cards), naxis=2)
        except (ValueError, KeyError, MemoryError) as error:
            reason = str(error).strip().splitlines()[-1]
            raise BadInput(f"the image's sky coordinates are invalid: {reason}") from error

    def coordinates_at(self, pixels: Places) -> Coordinates:
        if not self._is_j2000:
            sky = self._wcs.pixel_to_world(pixels.real, pixels.imag).icrs
            return rounded(np.column_stack([sky.ra.deg, sky.dec.deg]))
        world = self._wcs.all_pix2world(np.column_stack([pixels.real, pixels.imag]), 0)
        return rounded(world if self._wcs.wcs.lng == 0 else world[:, ::-1])

    def pixels_of(self, coordinates: Coordinates) -> Places:
        if self._is_j2000:
            world = coordinates if self._wcs.wcs.lng == 0 else coordinates[:, ::-1]
            x, y = self._wcs.all_world2pix(world, 0, quiet=True).T
        else:
            from astropy.coordinates import SkyCoord

            x, y = self._wcs.world_to_pixel(SkyCoord(coordinates, unit="deg"))
        return x + 1j * y


def transformed(steps: Any, matrix: NDArray) -> Any:
    """A matrix applied to steps that are complex numbers."""
    (a, b), (c, d) = matrix.tolist()
    return steps.real * complex(a, c) + steps.imag * complex(b, d)


def _matrix(numbers: dict[str, float]) -> list[float]:
    """Row by row, in degrees. Zeros unless the cards are of one convention alone."""
    if numbers.keys() <= set(_CD):
        return [numbers.get(key, 0) for key in _CD]
    if numbers.keys() - _PC != set(_SCALES):
        return [0] * 4
    a, b, c, d = map(numbers.get, _PC, (1, 0, 0, 1))
    east, north = map(numbers.__getitem__, _SCALES)
    return [east * a, east * b, north * c, north * d]


def _is_j2000(cards: dict[str, Any]) -> bool:
    """FK5 at J2000 is within 0.03" of ICRS: a sixtieth of a pixel."""
    system = cards.get("RADESYS", cards.get("RADECSYS", "FK5"))
    equinox = cards.get("EQUINOX", cards.get("EPOCH", 2000))
    return str(cards["CTYPE1"]).startswith(("RA", "DEC")) and (
        system == "ICRS" or (system == "FK5" and equinox in (2000, "2000", "2000.0", "J2000"))
    )
