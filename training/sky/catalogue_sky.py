"""Simulated fields drawn from the FIRST catalogue's rows, with the sky's true mix of pairs."""

from collections.abc import Iterator

import numpy as np
from astropy.table import Row
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import FitsFile
from radioclf.images.memory_image import MemoryImage
from radioclf.simulation.sky import simulate_field
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from training.data.fields import is_set_aside
from training.data.sky_tables import coordinates, table

SIDE = 600
_STEP_DEG = 0.4


def catalogue_fields(count: int) -> Iterator[Cutout]:
    """Each row that is not likely to be a sidelobe is drawn as its fitted Gaussian."""
    rows = table("catalogue_patch.csv.gz")
    rows = rows[rows["p(S)"] < 0.5]
    places = coordinates(rows)
    sky = SkyIndex(coordinates(rows))
    ras, decs = (
        np.arange(axis.min() + _STEP_DEG, axis.max() - _STEP_DEG, _STEP_DEG) for axis in places.T
    )
    centres = [(ra, dec) for ra in ras for dec in decs if not is_set_aside(ra, dec)]
    for seed, centre in enumerate(np.random.default_rng(0).permutation(centres)[:count]):
        simulated = MemoryImage(simulate_field(Position(*centre), side=SIDE, seed=seed))
        _, field = FitsFile(simulated).central_subimage()
        for index in sky.around(centre, 0.71 * SIDE * FIRST.pixel_arcsec):
            draw_row(field.pixels, field.pixel_of(Position(*places[index])), rows[index])
        yield field


def draw_row(pixels: NDArray[np.float32], pixel: complex, row: Row) -> None:
    """Add a row's Gaussian to an image in Jy/beam with north up."""
    major, minor = np.hypot([row["Maj"], row["Min"]], FIRST.beam_arcsec)
    down, across = (
        np.flatnonzero(abs(np.arange(length) - at) < 1.5 * major)
        for length, at in zip(pixels.shape, (pixel.imag, pixel.real), strict=True)
    )
    # East is to the left, so the position angle turns from the rows' axis away from the columns'.
    turned = (
        (across + 1j * down[:, None] - pixel)
        * np.exp(-1j * np.radians(90 + row["PA"]))
        * FIRST.pixel_arcsec
    )
    shape = np.exp(
        -0.5 * FWHM_PER_SIGMA**2 * ((turned.real / major) ** 2 + (turned.imag / minor) ** 2)
    )
    pixels[np.ix_(down, across)] += shape * (
        row["Fint"] / 1e3 * FIRST.beam_arcsec**2 / major / minor
    )
