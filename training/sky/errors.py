"""Whether the errors of flux, size and bend cover: simulated sources and dimmed real ones."""

import cmath
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from radioclf.images.cutout import Cutout
from radioclf.model.metrics import proportion
from radioclf.sky.survey import FIRST
from radioclf.source_table import SourceTable
from radioclf.sources.matching import source_at
from radioclf.status import Flag
from training.sky.copies import blank_skies, dimmed
from training.sky.planted import Blob, with_blobs

ERRORS = {"flux_mjy": "flux_err_mjy", "las_arcsec": "las_err_arcsec", "bend_deg": "bend_err_deg"}

_BRIGHT_SIGMA = 60


class Trial(NamedTuple):
    """What was `found`, and the true value of each of `ERRORS`' columns, or NaN."""

    kind: str
    found: SourceTable
    truth: tuple[float, float, float]


Shape = tuple[list[Blob], float, float]
"""Blobs, placed in arcseconds and with fluxes in any unit, and their size and bend."""


def coverage(cutouts: list[Cutout]) -> dict[str, Any]:
    """For each column, the share of its 68% intervals that hold the truth: in all, and by kind."""
    done = list(trials(cutouts, np.random.default_rng(0)))
    kinds = np.array([trial.kind for trial in done])
    scores = {}
    for number, (value, error) in enumerate(ERRORS.items()):
        pulls = np.array(
            [(one.found[value][0] - one.truth[number]) / one.found[error][0] for one in done]
        )
        known = np.isfinite(pulls)
        scores[value] = {"all": proportion(abs(pulls[known]) <= 1)} | {
            kind: proportion(abs(pulls[known & (kinds == kind)]) <= 1)
            for kind in dict.fromkeys(kinds[known].tolist())
        }
    return scores


def trials(cutouts: list[Cutout], random: Generator) -> Iterator[Trial]:
    """Those that are found, and not as artefacts. Fluxes run from 3 to 300 mJy a 20" of size."""
    blanks = [blank for blank in blank_skies(cutouts) if not source_at(blank).size]
    for blank in blanks:
        for kind, draw in _SHAPES.items():
            blobs, size, bend = draw(random)
            mjy = 3 * 100 ** random.random() * max(size / 20, 1)
            turn = cmath.rect(1 / FIRST.pixel_arcsec, random.uniform(0, 2 * np.pi))
            scale = mjy / sum(flux for *_, flux in blobs)
            placed = [(blank.centre + at * turn, width, flux * scale) for at, width, flux in blobs]
            yield from _found(kind, with_blobs(blank, placed), (mjy, size or np.nan, bend))
    for cutout in cutouts:
        bright = source_at(cutout)
        is_whole = bright.size and cutout.pixels.shape == blanks[0].pixels.shape
        if is_whole and bright.peak_sigma[0] > _BRIGHT_SIGMA:
            factor = 0.5 * 5 ** -random.random()
            flux, size, bend = (bright[name][0] for name in ERRORS)
            copy = dimmed(cutout, factor, blanks[random.integers(len(blanks))])
            yield from _found("dimmed", copy, (factor * flux, size or np.nan, bend))


def _found(kind: str, cutout: Cutout, truth: tuple[float, float, float]) -> Iterator[Trial]:
    if (source := source_at(cutout)).size and Flag.ARTEFACT not in source.flags[0]:
        yield Trial(kind, source, truth)


def _point(random: Generator) -> Shape:
    return [(0, 0, 1)], 0, np.nan


def _gaussian(random: Generator) -> Shape:
    width = random.uniform(4, 25)
    return [(0, width, 1)], width, np.nan


def _double(random: Generator) -> Shape:
    """Two hot spots, each at the head of a lobe."""
    size = random.uniform(15, 100)
    lobe = [(0.5, 2, 1), (0.4, 0.12 * size, 0.7), (0.28, 0.15 * size, 0.4)]
    sides = (1, 1), (-1, random.uniform(0.4, 1))
    blobs: list[Blob] = [
        (way * at * size, width, flux * share) for way, share in sides for at, width, flux in lobe
    ]
    return blobs, size, np.nan


def _arms(random: Generator) -> Shape:
    """A core with two straight, widening arms, bent by up to 120 degrees."""
    bend = random.uniform(0, 120)
    length = random.uniform(20, 50)
    ends = [cmath.rect(length * random.uniform(0.8, 1.2), np.radians(a)) for a in (0, 180 - bend)]
    blobs = [(end * step, 2 + 8 * step, 1) for end in ends for step in np.linspace(0.1, 1, 10)]
    return [(0, 0, 1), *blobs], max(abs(ends[0] - ends[1]), *map(abs, ends)), bend


_SHAPES: dict[str, Callable[[Generator], Shape]] = {
    "point": _point,
    "gaussian": _gaussian,
    "double": _double,
    "arms": _arms,
}
