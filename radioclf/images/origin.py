"""Which survey an image is from, and what it shows. Headers seldom say plainly."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cards import Cards
from radioclf.images.vlass import VlassTile, original_name
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, NVSS, SURVEYS, VLASS, Survey

# The frequencies, in MHz, of surveys that a header may name and radioclf knows no more of.
_OTHER_SURVEYS = {"RACS": 0, "TGSS": 147.5, "SUMSS": 843, "WENSS": 325, "VLSS": 74, "GLEAM": 0}
_NAMES = (*(survey.name for survey in SURVEYS.values() if survey != FIRST), *_OTHER_SURVEYS)
_VLA_NAMES = ("", "VLA", "EVLA", "JVLA")
# CASA's images of the spectrum, of which the first is in Jy/beam too.
_SPECTRAL = re.compile(r"(?:^|\.)(tt[1-9]|alpha)(?![A-Za-z\d])(?!.*[.\s]tt0\b)")
_FIRST_CREDIT = re.compile(r"VLA FIRST|FIRST (VLA|SURVEY)|FIRST-ADAPTED")
_LOWEST_L_BAND_MHZ = 1200
_HIGHEST_L_BAND_MHZ = 1800
_FIRSTS_NOMINAL_FAR_SOUTH = Beam(6.8, 5.4)
_SAME_BEAM_ARCSEC = 0.15
_USUAL_BEAM_PIXELS = 3
# Nine in ten FIRST fields lie between these, and no image with a beam under 3" or over 7".
_LEAST_FIRST_CORRELATION = 0.38
_MOST_FIRST_CORRELATION = 0.82
# Obit, which makes MeerKAT's images, calls its axis of frequency SPECLNMF or SPECLOGF.
_FREQUENCY_AXES = ("FREQ", "SPECL")
_HERTZ = {"khz": 1e3, "mhz": 1e6, "ghz": 1e9}
# FITS's codes, with AIPS's from 5 on. The parallel hands, RR, LL, XX and YY, show total intensity.
_NOT_INTENSITY = {
    2: "Stokes Q",
    3: "Stokes U",
    4: "Stokes V",
    5: "polarised intensity",
    6: "fractional polarisation",
    7: "polarisation angle",
    8: "spectral index",
    9: "optical depth",
    -3: "the RL correlation",
    -4: "the LR correlation",
    -7: "the XY correlation",
    -8: "the YX correlation",
}


def survey_of(
    cards: Cards,
    beam: Beam | None,
    pixel_arcsec: float,
    centre: Position,
    pixels: Callable[[], NDArray],
    file_name: str = "",
) -> Survey:
    """Tell an image's survey. FIRST takes something that speaks for it, and nothing against."""
    name = _named_survey(cards)
    mhz = round((_frequency_hz(cards) or 0) / 1e6, 1)
    is_unnamed = name.upper() in ("", "VLA")
    pixel_mismatch = abs(pixel_arcsec / FIRST.pixel_arcsec - 1)
    is_in_band = not mhz or _LOWEST_L_BAND_MHZ <= mhz <= _HIGHEST_L_BAND_MHZ
    fits_first = is_in_band and (not beam or _is_firsts(beam))
    if fits_first and is_unnamed and not beam:
        # Cutouts that people save themselves often keep nothing but FIRST's coordinates.
        fits_first = (
            pixel_mismatch < 0.001 and FIRST.may_cover(centre) and _has_firsts_noise(pixels())
        )
    if fits_first and (is_unnamed or name == FIRST.name):
        return FIRST if pixel_mismatch < 0.02 else replace(FIRST, pixel_arcsec=pixel_arcsec)

    tile = VlassTile.named(original_name(cards)) or VlassTile.named(os.path.basename(file_name))
    if name == FIRST.name:
        name = ""
    elif tile and tile.product and name.upper() in _VLA_NAMES:
        name = VLASS.name
    known = SURVEYS.get(name.lower())
    if not beam and known == NVSS:  # It alone has one beam over all its sky.
        beam = NVSS.beam
    usual_width = round(_USUAL_BEAM_PIXELS * pixel_arcsec, 6)
    searched_at = beam or Beam(usual_width, usual_width)
    mhz = mhz or _OTHER_SURVEYS.get(name, 0)
    survey = Survey(name, searched_at, pixel_arcsec, mhz, is_beam_known=bool(beam))
    if tile and known == VLASS:
        survey = replace(survey, epoch=tile.epoch, flux_scale=tile.flux_scale)
    return named_as(survey, known) if known else survey


def named_as(survey: Survey, known: Survey) -> Survey:
    """Add what is known of a survey to what one of its headers tells."""
    facts = {name: getattr(known, name) for name in ("name", "scale_error", "largest_arcsec")}
    return replace(survey, mhz=survey.mhz or known.mhz, **facts)


def _has_firsts_noise(pixels: NDArray) -> bool:
    """Noise is smooth over a beam, so how alike neighbouring pixels are tells the beam."""

    def spread(values: NDArray) -> float:
        values = values[np.isfinite(values)]
        return float(np.median(abs(values - np.median(values)))) if len(values) else 0.0

    steps = np.array([spread(np.diff(pixels, axis=axis)) for axis in (0, 1)])
    correlations = 1 - (steps / (spread(pixels) or np.nan)) ** 2 / 2
    is_smooth_enough = correlations.max() > _LEAST_FIRST_CORRELATION
    return is_smooth_enough and correlations.min() < _MOST_FIRST_CORRELATION


def _is_firsts(beam: Beam) -> bool:
    known = (FIRST.beam, _FIRSTS_NOMINAL_FAR_SOUTH, *(other for _, other in FIRST.other_beams))
    return any(math.dist(beam.widths, one.widths) < _SAME_BEAM_ARCSEC for one in known)


def _named_survey(cards: Cards) -> str:
    """OBJECT is no clue: a source is often named after another survey's catalogue."""
    stated = cards.text("SURVEY")
    if re.search(r"\bFIRST\b", stated.upper()):
        return "FIRST"
    makers = " ".join(map(cards.text, ("OBSERVER", "ORIGIN"))).upper()
    if not stated and _FIRST_CREDIT.search(f"{makers} {cards.text('HISTORY').upper()}"):
        return "FIRST"
    clues = f"{stated.upper()} {makers}"
    named = (name for name in _NAMES if re.search(f"(?<![A-Z]){name.upper()}", clues))
    return next(named, stated or cards.text("TELESCOP"))


def _frequency_hz(cards: Cards) -> float | None:
    value, unit = cards.on_axis(_FREQUENCY_AXES) or (0, "")
    stated = [value * _HERTZ.get(unit.lower(), 1)]
    stated += map(cards.number, ("FREQ", "REFFREQ", "RESTFRQ", "RESTFREQ"))
    # No radio image is made below 1 MHz: such a value only fills the card.
    return next((hertz for hertz in stated if hertz > 1e6), None)


def other_quantity(cards: Cards, file_name: str) -> str:
    """Name what the pixels show, unless that is total intensity."""
    name = os.path.basename(file_name)
    names = (name if "." in os.path.splitext(name)[0] else "", original_name(cards))
    if found := next(filter(None, map(_SPECTRAL.search, names)), None):
        return f"{found[1]}, which describes the spectrum"
    if axis := cards.on_axis("STOKES"):
        code, _ = axis
        return _NOT_INTENSITY.get(round(code), "")
    letter = cards.text("STOKES").upper()
    return f"Stokes {letter}" if letter in ("Q", "U", "V") else ""
