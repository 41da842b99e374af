"""The plane that touches the sky at a position, with offsets as arcseconds east + i north."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.sky.matching import ARCSEC, Coordinates, rounded


def offsets_of(coordinates: Coordinates, origins: ArrayLike) -> NDArray[np.complex128]:
    """From one origin, or each from its own. NaN on the far side of the sky."""
    ra, dec = np.radians(coordinates).T
    ra0, dec0 = np.radians(origins).T
    east = np.cos(dec) * np.sin(ra - ra0)
    up = np.sin(dec)
    out = np.cos(dec) * np.cos(ra - ra0)
    north = up * np.cos(dec0) - out * np.sin(dec0)
    depth = up * np.sin(dec0) + out * np.cos(dec0)
    return (east + 1j * north) / ARCSEC * (1 / np.where(depth > 0, depth, np.nan))


def coordinates_of(offsets: NDArray[np.complex128], origin: tuple[float, float]) -> Coordinates:
    east = offsets.real * ARCSEC
    north = offsets.imag * ARCSEC
    origin_ra, origin_dec = origin
    dec0 = np.radians(origin_dec)
    up = np.sin(dec0) + north * np.cos(dec0)
    out = np.cos(dec0) - north * np.sin(dec0)
    angles = np.degrees([np.arctan2(east, out), np.arctan2(up, np.hypot(east, out))])
    return rounded(np.add(angles.T, (origin_ra, 0)))
