"""Which survey an image is from, and what it shows. Headers seldom say plainly."""

import math
import re
from dataclasses import replace

from radioclf.images.cards import Cards
from radioclf.sky.beam import Beam
from radioclf.sky.survey import FIRST, Survey

_BEAMS_ARCSEC = {
    "VLASS": 2.5,
    "LoTSS": 6.0,
    "RACS": 15.0,
    "TGSS": 25.0,
    "NVSS": 45.0,
    "SUMSS": 45.0,
    "WENSS": 54.0,
    "VLSS": 80.0,
    "GLEAM": 120.0,
}
_FIRST_CREDIT = re.compile(r"VLA FIRST|FIRST (VLA|SURVEY)|FIRST-ADAPTED")
_L_BAND_MHZ = (1200, 1800)
_SAME_BEAM_ARCSEC, _USUAL_BEAM_PIXELS = 0.15, 3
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


def survey_of(cards: Cards, beam: Beam | None, pixel_arcsec: float) -> Survey:
    """Tell an image's survey. FIRST takes something that speaks for it, and nothing against."""
    name, mhz = _named_survey(cards), round((_frequency_hz(cards) or 0) / 1e6, 1)
    has_its_pixels = math.isclose(pixel_arcsec, FIRST.pixel_arcsec, rel_tol=0.02)
    # Cutouts that people save themselves often keep nothing but the coordinates.
    if name == FIRST.name or (name.upper() in ("", "VLA") and (beam or has_its_pixels)):
        if (not mhz or _L_BAND_MHZ[0] <= mhz <= _L_BAND_MHZ[1]) and (not beam or _is_firsts(beam)):
            return FIRST if has_its_pixels else replace(FIRST, pixel_arcsec=pixel_arcsec)
        name = ""
    if not beam and name in _BEAMS_ARCSEC:
        beam = Beam(_BEAMS_ARCSEC[name], _BEAMS_ARCSEC[name])
    usual = Beam(*[round(_USUAL_BEAM_PIXELS * pixel_arcsec, 6)] * 2)
    return Survey(name, beam or usual, pixel_arcsec, mhz, is_beam_known=bool(beam))


def _is_firsts(beam: Beam) -> bool:
    known = (FIRST.beam, *(other for _, other in FIRST.other_beams))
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
    named = (name for name in _BEAMS_ARCSEC if re.search(f"(?<![A-Z]){name.upper()}", clues))
    return next(named, stated or cards.text("TELESCOP"))


def _frequency_hz(cards: Cards) -> float | None:
    value, unit = cards.on_axis("FREQ") or (0, "")
    stated = [value * _HERTZ.get(unit.lower(), 1)]
    stated += map(cards.number, ("FREQ", "REFFREQ", "RESTFRQ", "RESTFREQ"))
    # No radio image is made below 1 MHz: such a value only fills the card.
    return next((hertz for hertz in stated if hertz > 1e6), None)


def other_quantity(cards: Cards) -> str:
    """Name what the pixels show, unless that is total intensity."""
    if axis := cards.on_axis("STOKES"):
        return _NOT_INTENSITY.get(round(axis[0]), "")
    letter = cards.text("STOKES").upper()
    return f"Stokes {letter}" if letter in ("Q", "U", "V") else ""
