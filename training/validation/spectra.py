"""Spectral indices of simulated sources, planted in real noise at FIRST's beam and at four others.

The noise at 2.5" is VLASS's and that at 45" NVSS's. At 6" and 15" it is FIRST's, on other pixels.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from astropy.io import fits
from astropy.table import Table, vstack

import catalogs
from radioclf import Classifier, compare
from radioclf.errors import Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import central_cutout
from radioclf.images.in_memory import first_header
from radioclf.model.metrics import proportion
from radioclf.sky.beam import FWHM_PER_SIGMA, Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, Survey
from training.data import specimens
from training.data.fields import SkyField

_SURVEYS = {
    "vlass": Survey("", Beam(2.5, 2.5), 1, 3000),
    "6": Survey("", Beam(6, 6), 2, 144),
    "15": Survey("", Beam(15, 15), 5, 888),
    "nvss": Survey("", Beam(45, 45), 15, 888),
}
# Gaussians of equal flux: the offsets of their centres, and their FWHM, in arcseconds.
_SHAPES = (((0,), 0), ((0,), 10), ((-9, 9), 5))
_BRIGHT_MJY = 400
_FAINT_MJY = 20
_RMS_MJY = 0.15


class _Planted(NamedTuple):
    position: Position
    offsets: np.ndarray
    width: float
    mjy: float
    alpha: float


def scores(fields: list[SkyField], count: int = 150) -> dict[str, Any]:
    """Plant so many bright sources at each beam, and as many faint ones."""
    random = np.random.default_rng(0)
    tables = {}
    in_first = list(islice(_noises(one.path for one in fields if one.side == 300), 4 * count))
    for name, survey in _SURVEYS.items():
        noises = in_first[::-1]
        if (folder := catalogs.root() / "other_surveys" / name).is_dir():
            noises = list(islice(_noises(sorted(folder.iterdir())), 2 * count))
        sources = [
            _Planted(
                Position(120 + number / 4, 30).moved(complex(*random.uniform(-1, 1, 2))),
                np.multiply(offsets, np.exp(2j * np.pi * random.random())),
                width,
                _BRIGHT_MJY if number < count else _FAINT_MJY,
                random.uniform(-1.2, 0),
            )
            for number, (offsets, width) in enumerate(islice(cycle(_SHAPES), 2 * count))
        ]
        tables[f"{survey.beam_arcsec:g} arcsec"] = _measured(sources, in_first, noises, survey)
    tables["all"] = vstack(list(tables.values()), metadata_conflicts="silent")
    return {name: _summary(rows) for name, rows in tables.items()}


def _noises(paths: Iterable[Path]) -> Iterator[Cutout]:
    """Each image's central source has been taken out, so the noise is shifted off that place."""
    for path in paths:
        with suppress(Unclassifiable):
            if not (cutout := central_cutout(path)).has_blanks:
                noise = specimens.noise_of(specimens.searched(cutout))
                yield replace(cutout, pixels=np.roll(noise, len(noise) // 4, (0, 1)) * _RMS_MJY)


def _measured(
    sources: list[_Planted], in_first: list[Cutout], noises: list[Cutout], survey: Survey
) -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        for name, own, some in (("first", FIRST, in_first), ("second", survey, noises)):
            Path(scratch, name).mkdir()
            for number, (source, noise) in enumerate(zip(sources, cycle(some))):
                _image(source, noise, own).writeto(Path(scratch, name, f"{number:04}.fits"))
        found = Classifier().classify_images(Path(scratch, "first"))
        rows = compare(found, images=Path(scratch, "second")).table
    rows["miss"] = abs(rows["spectral_index"] - [one.alpha for one in sources])
    rows["is_bright"] = [one.mjy == _BRIGHT_MJY for one in sources]
    return rows


def _image(source: _Planted, noise: Cutout, survey: Survey) -> fits.PrimaryHDU:
    # Noise of the other surveys keeps its own beam, which differs from image to image.
    if noise.survey.name != FIRST.name:
        survey = replace(survey, beam=noise.beam, pixel_arcsec=noise.survey.pixel_arcsec)
    side = len(noise.pixels)
    major, minor, pa_deg = survey.beam
    steps = (np.arange(side) - (side - 1) / 2) * survey.pixel_arcsec
    east_north = np.add.outer(1j * steps, -steps)[..., None] - source.offsets
    turned = east_north * np.exp(-1j * np.radians(90 - pa_deg)) * FWHM_PER_SIGMA
    along, across = np.hypot([major, minor], source.width)
    shape = np.exp(-((turned.real / along) ** 2 + (turned.imag / across) ** 2) / 2).mean(axis=2)
    mjy = source.mjy * (survey.mhz / FIRST.mhz) ** source.alpha
    header = first_header(source.position, (side, side))
    degrees = survey.pixel_arcsec / 3600
    header.update(SURVEY=survey.name or "planted", BUNIT="mJy/beam", RESTFRQ=1e6 * survey.mhz)
    header.update(CDELT1=-degrees, CDELT2=degrees, BMAJ=major / 3600, BMIN=minor / 3600, BPA=pa_deg)
    pixels = noise.pixels + shape * mjy * major * minor / (along * across)
    return fits.PrimaryHDU(pixels.astype(np.float32), header)


def _summary(rows: Table) -> dict[str, Any]:
    bright = rows[rows["is_bright"]]
    faint = rows[~rows["is_bright"]]
    faint = faint[~np.ma.getmaskarray(faint["miss"])]
    return {
        "within_0_05": proportion(np.ma.filled(bright["miss"] <= 0.05, False)),
        "error_covers": proportion(np.asarray(faint["miss"] <= faint["spectral_index_err"])),
    }
