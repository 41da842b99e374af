"""What one unit of an image's pixels is in mJy/beam."""

import re
from functools import lru_cache
from typing import NamedTuple

from radioclf.sky.beam import Beam

# FIRST's noise is typically 0.15 mJy/beam, and 6 beside 3C 273. This range, in units of the usual
# noise, spans less than the factor of 1,000 between units, so one at most can fit.
_LEAST_NOISE = 0.27
_MOST_NOISE = 100
_PER_BEAM = re.compile(r"(/|per) *(beam|bm|b)\b|[ .*]*beam *(\*\*|\^)? *[({]?-1[)}]?\.?")
_PER_PIXEL = re.compile(r"(/|per) *(pixel|pix|px)\b|[ .*]*pix(el)? *(\*\*|\^)? *[({]?-1[)}]?\.?")
_PER_STERADIAN = re.compile(
    r"(/|per) *(sr|str|ster(ad(ian)?)?s?)\b\.?"
    r"|[ .*]*(sr|str|ster(ad(ian)?)?s?) *(\*\*|\^)? *[({]?-1[)}]?\.?"
)
_KELVIN = re.compile(r"(m|u|)(k|kelvin)( *[(_]?(tb|rj|b)\)?)?")
_PREFIX = re.compile(r"(micro|milli|mega|kilo|nano)[ -]?|[µμ]")
_PREFIXES = {"milli": "m", "mega": "M", "kilo": "k", "nano": "n"}
_REMEDY = "set BUNIT to Jy/beam, Jy/pixel, K, MJy/sr or the like"

UNITS_BY_MJY = {1e3: "Jy/beam", 1.0: "mJy/beam", 1e-3: "uJy/beam"}


class Brightness(NamedTuple):
    """`mjy` is None for a `problem`. Unless it `is_per_beam`, it is only as right as the beam."""

    mjy: float | None
    is_per_beam: bool = True
    problem: str = ""


@lru_cache
def stated_brightness(bunit: str, beam: Beam, pixel_arcsec2: float, mhz: float) -> Brightness:
    """Read a header's unit. Headers are careless of letter case."""
    text = _PREFIX.sub(lambda prefix: _PREFIXES.get(prefix[1], "u"), bunit.lower()).strip()
    if text == "jy/beam":  # The usual one, which should not wait for astropy to load.
        return Brightness(1e3)
    from astropy import units

    def parsed(words: str) -> units.UnitBase:
        return units.Unit(re.sub("jy|janskys?", "Jy", words).strip(), parse_strict="silent")

    area = beam.area_arcsec2 * units.arcsec**2
    for per, scale in ((_PER_BEAM, 1), (_PER_PIXEL, beam.area_arcsec2 / pixel_arcsec2)):
        if per.search(text) and (unit := parsed(per.sub("", text))).is_equivalent(units.mJy):
            return Brightness(float(unit.to(units.mJy)) * scale, per is _PER_BEAM)
    if kelvin := _KELVIN.fullmatch(text):
        if not mhz:
            return Brightness(None, problem="kelvin need a frequency: set RESTFRQ in the header")
        as_flux = units.brightness_temperature(mhz * units.MHz, area)
        mjy = units.Unit(f"{kelvin[1]}K").to(units.mJy, equivalencies=as_flux)
        return Brightness(float(mjy), is_per_beam=False)
    if _PER_STERADIAN.search(text):
        text = _PER_STERADIAN.sub("/sr", text)
        # Only over a steradian can MJY be megajanskys, and there it is unless it plainly is not.
        if not re.search("mJ|(?i:milli)", bunit):
            text = text.replace("mj", "Mj")
    unit = parsed(text)
    if unit.is_equivalent(units.mJy / units.sr):
        return Brightness(float((unit * area).to_value(units.mJy)), is_per_beam=False)
    if unit.is_equivalent(units.mJy):
        return Brightness(None, problem=f"{bunit} may be per beam or per pixel: {_REMEDY}")
    cause = f"{bunit!r} is no unit of brightness" if bunit else "the header gives no unit"
    return Brightness(None, problem=f"{cause}: {_REMEDY}")


def mjy_by_noise(rms: float, usual_rms_jy: float) -> float | None:
    """Find whichever of Jy, mJy and µJy gives an image with this `rms` its survey's noise."""
    low = 1e3 * usual_rms_jy * _LEAST_NOISE
    high = 1e3 * usual_rms_jy * _MOST_NOISE
    return next((mjy for mjy in UNITS_BY_MJY if low <= rms * mjy <= high), None)
