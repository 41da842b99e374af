"""Simulated sources of known values, planted in real fields."""

import cmath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from radioclf.images.cutout import Cutout
from radioclf.model.metrics import proportion
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.survey import FIRST
from radioclf.source_table import SourceTable
from radioclf.sources.background import Sky
from radioclf.sources.finder import CATALOGUE_FINDER
from radioclf.sources.islands import Islands
from radioclf.sources.matching import source_at, sources_at
from radioclf.sources.measurements import segments_of
from radioclf.sources.segmentation import Segmentation
from training.data.sky_tables import table

Blob = tuple[complex, float, float]
"""A Gaussian's pixel, its FWHM in arcseconds before the beam, and its flux in mJy."""

_CLEAR_PIXELS = 40


def scores(fields: list[Cutout]) -> dict[str, Any]:
    random = np.random.default_rng(0)
    cutouts = [
        one for one in fields if len(one.pixels) == FIRST.cutout_pixels and not one.has_blanks
    ]
    places = [(cutout, place) for cutout in cutouts for place in _clear_place(cutout, random)]
    found = {"point_beyond_the_end_is_merged": proportion(list(_strays(cutouts, random)))}
    for name, width, mjy in (("point", 0, 2), ("point", 0, 20), ("blob", 10, 20)):
        errors = np.array([_flux_error(cutout, [(place, width, mjy)]) for cutout, place in places])
        found[f"{name}_of_{mjy}_mjy"] = {
            "median_flux_error": round(float(np.nanmedian(errors[:, 0])), 3),
            "within_one_error": proportion(abs(errors[:, 1]) < 1),
            "within_two_errors": proportion(abs(errors[:, 1]) < 2),
        }
    misses = np.array([_bend_error(cutout, place, random) for cutout, place in places])
    found["bend_within_10_degrees"] = proportion(abs(misses) < 10)
    return found | {"median_bend_error_deg": round(float(np.nanmedian(abs(misses))), 1)}


def with_blobs(cutout: Cutout, blobs: list[Blob]) -> Cutout:
    """For a field with north along its columns, as FIRST's are."""
    pixels = cutout.pixels.copy()
    beam = np.array(cutout.beam[:2])
    for place, width, mjy in blobs:
        sigmas = np.hypot(beam, width) / FWHM_PER_SIGMA / FIRST.pixel_arcsec
        down, across = np.exp(
            -0.5 * ((np.arange(len(pixels)) - [[place.imag], [place.real]]) / sigmas[:, None]) ** 2
        )
        pixels += np.outer(down, across) * (
            mjy / 1e3 * cutout.beam_pixels / (2 * np.pi * sigmas.prod())
        )
    return replace(cutout, pixels=pixels)


def _strays(cutouts: list[Cutout], random: np.random.Generator) -> Iterator[bool]:
    """Whether a point with a flux from the catalogue joins a galaxy, 30" to 70" beyond its end."""
    catalogue = table("catalogue_patch.csv.gz")
    fluxes = np.asarray(catalogue["Fpeak"][(catalogue["Maj"] < 4) & (catalogue["p(S)"] < 0.1)])
    for cutout in cutouts:
        if (galaxy := source_at(cutout)).size:
            centre = galaxy.centre[0]
            body = segments_of(galaxy).body
            arm = (body.xy - centre)[abs(body.xy - centre).argmax()]
            place = centre + arm * (1 + random.uniform(30, 70) / FIRST.pixel_arcsec / abs(arm))
            if abs(place - cutout.centre) < FIRST.cutout_pixels / 2 - 10:
                stray = [(place, 0.0, random.choice(fluxes))]
                found = _sources_at(
                    with_blobs(cutout, stray), place, body.xy[body.brightness.argmax()]
                )
                yield found.size == 2 and found.number[0] == found.number[1]


def _sources_at(cutout: Cutout, *pixels: complex) -> SourceTable:
    segmentation = Segmentation([Sky.of(cutout)], CATALOGUE_FINDER)
    return sources_at(segmentation, np.zeros(len(pixels), np.intp), np.array(pixels))[1]


def _clear_place(cutout: Cutout, random: np.random.Generator) -> list[complex]:
    """One that is far from every source, if there is any."""
    islands = Islands.find([Sky.of(cutout)])
    taken = islands.places[islands.brightness > 5 * islands.rms]
    places = random.uniform(_CLEAR_PIXELS, FIRST.cutout_pixels - _CLEAR_PIXELS, (20, 2)) @ (1, 1j)
    return [p for p in places if abs(taken - p).min(initial=np.inf) > 1.5 * _CLEAR_PIXELS][:1]


def _flux_error(cutout: Cutout, blobs: list[Blob]) -> tuple[float, float]:
    """As a share of the true flux, and in units of the stated error."""
    source = _sources_at(with_blobs(cutout, blobs), blobs[0][0])
    mjy = sum(blob[2] for blob in blobs)
    if not source.size:
        return np.nan, np.nan
    error = source.flux_mjy[0] - mjy
    return error / mjy, error / source.flux_err_mjy[0]


def _bend_error(cutout: Cutout, core: complex, random: np.random.Generator) -> float:
    """For a core with two straight, widening arms of 20" to 50", bent by up to 120 degrees."""
    bend = random.uniform(0, 120)
    turn = random.uniform(0, 360)
    length = random.uniform(20, 50) / FIRST.pixel_arcsec
    arms = [
        cmath.rect(length * random.uniform(0.8, 1.2), np.radians(a))
        for a in (turn, turn + 180 - bend)
    ]
    blobs = [
        (core + arm * step, 2 + 8 * step, 5.0) for arm in arms for step in np.linspace(0.1, 1, 10)
    ]
    source = _sources_at(with_blobs(cutout, [(core, 0, 5), *blobs]), core)
    return source.bend_deg[0] - bend if source.size else np.nan
