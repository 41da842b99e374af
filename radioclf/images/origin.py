"""Which survey an image is from, and what it shows. Headers seldom say plainly."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cards import Cards
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, NVSS, SURVEYS, Survey

# The frequencies, in MHz, of surveys that a header may name and radioclf knows no more of.
_OTHER_SURVEYS = {"RACS": 0, "TGSS": 147.5, "SUMSS": 843, "WENSS": 325, "VLSS": 74, "GLEAM": 0}
_NAMES = (*(survey.name for survey in SURVEYS.values() if survey != FIRST), *_OTHER_SURVEYS)
# NRAO finds the total fluxes of Quick Look images this low: in the first campaign, and later.
_QUICK_LOOK_SCALES = (0.90, 0.97)
# CASA's images of the spectrum, of which the first is in Jy/beam too.
_SPECTRAL = re.compile(r"(?:^|\.)(tt[1-9]|alpha)(?![A-Za-z\d])(?!.*[.\s]tt0\b)")
_FIRST_CREDIT = re.compile(r"VLA FIRST|FIRST (VLA|SURVEY)|FIRST-ADAPTED")
_L_BAND_MHZ = (1200, 1800)
_FIRSTS_NOMINAL_FAR_SOUTH = Beam(6.8, 5.4)
_SAME_BEAM_ARCSEC, _USUAL_BEAM_PIXELS = 0.15, 3
# Nine in ten FIRST fields lie within this, and no image with a beam under 3" or over 7".
_FIRST_CORRELATION = (0.38, 0.82)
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
) -> Survey:
    """Tell an image's survey. FIRST takes something that speaks for it, and nothing against."""
    name, mhz = _named_survey(cards), round((_frequency_hz(cards) or 0) / 1e6, 1)
    is_unnamed, scale = name.upper() in ("", "VLA"), abs(pixel_arcsec / FIRST.pixel_arcsec - 1)
    fits_first = (not mhz or _L_BAND_MHZ[0] <= mhz <= _L_BAND_MHZ[1]) and (
        not beam or _is_firsts(beam)
    )
    if is_unnamed and not beam:
        # Cutouts that people save themselves often keep nothing but FIRST's coordinates.
        fits_first = (
            fits_first and scale < 0.001 and FIRST.may_cover(centre) and _has_firsts_noise(pixels())
        )
    if fits_first and (is_unnamed or name == FIRST.name):
        return FIRST if scale < 0.02 else replace(FIRST, pixel_arcsec=pixel_arcsec)
    known = SURVEYS.get(name.lower()) if name != FIRST.name else None
    # NVSS alone has one beam over all its sky.
    name, beam = "" if name == FIRST.name else name, beam or (NVSS.beam if known == NVSS else None)
    searched_at = beam or Beam(*[round(_USUAL_BEAM_PIXELS * pixel_arcsec, 6)] * 2)
    mhz = mhz or (known.mhz if known else _OTHER_SURVEYS.get(name, 0))
    survey = Survey(name, searched_at, pixel_arcsec, mhz, is_beam_known=bool(beam))
    if not known:
        return survey
    is_later = (cards.text("FILNAM01"), cards.text("FILNAM02")) != ("VLASS1", "1")
    scale = _QUICK_LOOK_SCALES[is_later] if cards.text("FILNAM03") == "ql" else known.flux_scale
    return replace(named_as(survey, known), flux_scale=scale)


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
    return correlations.max() > _FIRST_CORRELATION[0] and correlations.min() < _FIRST_CORRELATION[1]


def _is_firsts(beam: Beam) -> bool:
    known = (FIRST.beam, _FIRSTS_NOMINAL_FAR_SOUTH, *(other for _, other in FIRST.other_beams))
    return any(math.dist(beam[:2], one[:2]) < _SAME_BEAM_ARCSEC for one in known)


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
    value, unit = cards.on_axis("FREQ") or (0, "")
    stated = [value * _HERTZ.get(unit.lower(), 1)]
    stated += map(cards.number, ("FREQ", "REFFREQ", "RESTFRQ", "RESTFREQ"))
    # No radio image is made below 1 MHz: such a value only fills the card.
    return next((hertz for hertz in stated if hertz > 1e6), None)


def other_quantity(cards: Cards, file_name: str) -> str:
    """Name what the pixels show, unless that is total intensity."""
    # VLASS's headers keep the parts of the file's first name.
    parts = (
        cards.text(f"FILNAM{number:02}") for number in range(int(cards.number("NFILNAM")) % 99 + 1)
    )
    names = (PurePath(file_name).name if "." in PurePath(file_name).stem else "", ".".join(parts))
    if found := next(filter(None, map(_SPECTRAL.search, names)), None):
        return f"{found[1]}, which describes the spectrum"
    if axis := cards.on_axis("STOKES"):
        return _NOT_INTENSITY.get(round(axis[0]), "")
    letter = cards.text("STOKES").upper()
    return f"Stokes {letter}" if letter in ("Q", "U", "V") else ""
