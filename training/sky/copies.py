"""Fainter copies of real galaxies, and simulated halos, in real noise."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from radioclf.images.cutout import Cutout
from radioclf.sky.survey import FIRST
from training.data.sky_tables import published_size
from training.sky.planted import with_blobs

_LARGE_ARCSEC = 35


class Field(NamedTuple):
    """`size` is that of the galaxy at its centre, in arcseconds, or 0 if that is not known."""

    cutout: Cutout
    size: float


def with_sizes(cutouts: list[Cutout]) -> list[Field]:
    return [Field(cutout, published_size(cutout.position)) for cutout in cutouts]


def blank_skies(cutouts: list[Cutout]) -> list[Cutout]:
    """Whole fields with their quarters swapped, so that the galaxy goes to the corners."""
    side = FIRST.cutout_pixels
    whole = (one for one in cutouts if one.pixels.shape == (side, side) and not one.has_blanks)
    return [replace(one, pixels=np.roll(one.pixels, side // 2, (0, 1))) for one in whole]


def dimmed(cutout: Cutout, factor: float, blank: Cutout) -> Cutout:
    """Scale a field down, and make its noise up again with that of another."""
    margin = (len(blank.pixels) - len(cutout.pixels)) // 2
    side = len(cutout.pixels)
    middle = blank.pixels[margin:, margin:][:side, :side]
    noise = middle * np.float32(np.sqrt(1 - factor**2) * cutout.rms / blank.rms)
    return replace(cutout, pixels=np.float32(factor) * cutout.pixels + noise)


def dimmed_fields(fields: list[Field], times: int, random: Generator) -> Iterator[Field]:
    blanks = blank_skies([field.cutout for field in fields])
    for cutout, size in fields * times:
        if size > _LARGE_ARCSEC and cutout.pixels.shape == blanks[0].pixels.shape:
            factor = np.exp(random.uniform(np.log(0.1), np.log(0.7)))
            yield Field(dimmed(cutout, factor, blanks[random.integers(len(blanks))]), size)


def halos(cutouts: list[Cutout], random: Generator) -> Iterator[Field]:
    """Gaussians that peak at 1 to 4 sigma, half of them round a point."""
    for blank in blank_skies(cutouts):
        width = random.uniform(20, 70)
        mjy = 4 ** random.random() * 1e3 * blank.rms * (width / FIRST.beam_arcsec) ** 2
        core = random.choice([0, 10 ** random.uniform(0, 1.7)])
        yield Field(with_blobs(blank, [(blank.centre, width, mjy), (blank.centre, 0, core)]), width)
