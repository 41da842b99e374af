"""Inputs at survey scale."""

from itertools import product
from pathlib import Path
from shutil import copyfile

import numpy as np
from astropy.io import fits
from astropy.table import Table
from scipy import ndimage

import catalogs
from radioclf.images.grid import Grid
from radioclf.images.in_memory import first_header
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from training.data import fields, specimens
from training.data.sky_tables import coordinates, table
from training.sky.catalogue_sky import draw_row

MOSAIC_PIXELS = 3000
MOSAIC_DEG = MOSAIC_PIXELS * FIRST.pixel_arcsec / 3600

_NOISES = 100


def cutouts(folder: Path, count: int) -> Path:
    """The 170 real MiraBest cutouts, linked to again and again to make up `count` files."""
    folder.mkdir()
    real = catalogs.files("first_raw/mirabest")
    for number in range(count):
        path = folder / f"{number:05}.fits"
        if number < len(real):
            copyfile(real[number], path)
        else:
            path.hardlink_to(folder / f"{number % len(real):05}.fits")
    return folder


def mosaics(folder: Path, count: int) -> Table:
    """FIRST's catalogue rows, each drawn as its Gaussian in real noise. Returns those rows."""
    folder.mkdir(parents=True)
    rows = table("catalogue_patch.csv.gz")
    noises = _noises()
    random = np.random.default_rng(0)
    across = MOSAIC_PIXELS // FIRST.cutout_pixels
    is_drawn = np.zeros(len(rows), bool)
    centres = list(product(np.arange(21.5, 39, 2), np.arange(152, 189, 2.5)))[:count]
    for number, (dec, ra) in enumerate(centres):
        pixels = np.block(list(map(list, noises[random.integers(len(noises), size=(across,) * 2)])))
        header = first_header(Position(ra, dec), pixels.shape)
        places = Grid(header).pixels_of(coordinates(rows))
        offsets = places - (MOSAIC_PIXELS - 1) / 2 * (1 + 1j)
        inside = np.maximum(abs(offsets.real), abs(offsets.imag)) < MOSAIC_PIXELS / 2
        for row in np.flatnonzero(inside):
            draw_row(pixels, places[row], rows[row])
        fits.writeto(folder / f"{number}.fits", pixels, header)
        is_drawn |= inside
    return rows[is_drawn]


def coarse_copies(mosaics: Path, folder: Path) -> None:
    """The same sky as a second survey would show it, with three times the beam and the pixels."""
    folder.mkdir()
    for path in mosaics.iterdir():
        pixels, header = fits.getdata(path, header=True)
        smooth = ndimage.gaussian_filter(pixels, 3 * 8**0.5 / FWHM_PER_SIGMA)[1::3, 1::3]
        for axis in "12":
            header[f"CDELT{axis}"] *= 3
            header[f"CRPIX{axis}"] = len(smooth) / 2 + 0.5
        degrees = 3 * FIRST.beam_arcsec / 3600
        header.update(SURVEY="coarse", BMAJ=degrees, BMIN=degrees, RESTFRQ=888e6)
        fits.writeto(folder / path.name, 12 * smooth, header)


def tiles(folder: Path, count: int) -> Position:
    """Small images all over the sky, of which only the first has a source. Returns its position."""
    folder.mkdir()
    real = catalogs.files("first_raw/mirabest")[0]
    copyfile(real, folder / "0.fits")
    blank = np.zeros((20, 20), np.float32)
    for number in range(1, count):
        centre = Position(100 + 0.7 * (number % 200), 0.4 * (number // 200))
        fits.writeto(folder / f"{number}.fits", blank, first_header(centre, blank.shape))
    return Position(*map(fits.getheader(real).get, ("CRVAL1", "CRVAL2")))


def catalogue(path: Path, sources: Table, rows: int) -> Path:
    """Rows in random order, each a few arcseconds from one of the sources."""
    random = np.random.default_rng(0)
    positions = coordinates(sources)[random.integers(len(sources), size=rows)]
    table = np.column_stack([np.arange(rows), positions + random.normal(0, 2 / 3600, (rows, 2))])
    np.savetxt(path, table, "S%07d,%.6f,%.6f", header="id,ra,dec", comments="")
    return path


def _noises() -> np.ndarray:
    whole = [field for field in fields.fields_of("first_raw") if field.side == FIRST.cutout_pixels]
    usable = [cutout for cutout in fields.cutouts(whole[:_NOISES]) if not cutout.has_blanks]
    sigmas = [specimens.noise_of(specimens.searched(cutout)) for cutout in usable]
    return np.array(sigmas) * np.float32(FIRST.rms_jy)
