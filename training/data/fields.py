"""1,221 raw FIRST fields, each round a galaxy that people chose: our supply of the real sky."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

import catalogs
from radioclf.errors import NoCoverage
from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import central_cutout
from radioclf.sky.positions import Position

# Fields overlap, so whole cells of sky are set aside.
_CELL_DEG = 3
_SET_ASIDE_OF_FIVE = 2


@dataclass(frozen=True)
class SkyField:
    path: Path
    centre: Position
    side: int

    def read(self) -> tuple[NDArray[np.float32], fits.Header]:
        """Without SkyView's remarks, which astropy will not write again."""
        pixels, header = fits.getdata(self.path, header=True, memmap=False)
        for remark in ("COMMENT", "HISTORY"):
            header.remove(remark, ignore_missing=True, remove_all=True)
        return pixels.astype(np.float32), header


def is_set_aside(ra_deg: float, dec_deg: float) -> bool:
    """Whether this part of the sky is for scoring alone: nothing is fitted or chosen on it."""
    cell = f"{int(ra_deg // _CELL_DEG)} {int(dec_deg // _CELL_DEG)}"
    return zlib.crc32(cell.encode()) % 5 < _SET_ASIDE_OF_FIVE


def sky_fields(set_aside: bool) -> list[SkyField]:
    return [field for field in all_fields() if is_set_aside(*field.centre) == set_aside]


def all_fields() -> list[SkyField]:
    return fields_of("first_raw") + fields_of("first_sky")


@cache
def fields_of(dataset: str) -> list[SkyField]:
    """Compressed copies in the data set's ``fields/`` spare the download of the originals."""
    paths = sorted((catalogs.root() / dataset / "fields").glob("*.fits.fz")) or [
        path for part in catalogs.parts(dataset) for path in catalogs.files(part)
    ]
    headers = (fits.getheader(path, int(path.suffix == ".fz")) for path in paths)
    return [
        SkyField(path, Position(header["CRVAL1"], header["CRVAL2"]), header["NAXIS1"])
        for path, header in zip(paths, headers, strict=True)
    ]


def cutouts(fields: list[SkyField]) -> list[Cutout]:
    """But for any that is blank at its centre."""
    found = []
    for field in fields:
        with suppress(NoCoverage):
            found.append(central_cutout(field.path))
    return found
