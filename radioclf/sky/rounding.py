"""How far a position may be off, for the digits that it was written with."""

import math
import re

_NUMBER = re.compile(r"(\d*)(?:[.,](\d+))?")
_NAME_WITHOUT_TENTHS = re.compile(r"(?<![\d.])\d{6} ?[^\d.]\d{6}")
# Nobody gives a FIRST source to a tenth of a degree: that is a round number, and meant exactly.
_COARSEST_ARCSEC = 100
_MOST_DECIMALS = 12


def rounding_arcsec(ra: str, dec: str, is_hours: bool = False) -> float:
    """`is_hours` is for a bare RA. Sexagesimal is taken for hours."""
    ra_step, ra_parts = _last_digit(ra)
    dec_step, _ = _last_digit(dec)
    if is_hours or ra_parts > 1 or "h" in ra:
        ra_step *= 15
    else:
        # Numbers lose their trailing zeros, but seldom both at once.
        ra_step = dec_step = min(ra_step, dec_step)
    return math.hypot(ra_step, dec_step) / 2 if max(ra_step, dec_step) < _COARSEST_ARCSEC else 0


def name_rounding_arcsec(name: str) -> float:
    """A J-name is cut off, not rounded, at a second of time or a tenth of one."""
    return 15 if _NAME_WITHOUT_TENTHS.search(name) else 1.5


def _last_digit(angle: str) -> tuple[float, int]:
    """Its worth in arcseconds, if the first part is degrees, and how many parts there are."""
    parts = [found for found in _NUMBER.findall(angle) if any(found)] or [("", "")]
    _, decimals = parts[-1]
    return 3600 / 60 ** (len(parts) - 1) / 10 ** min(len(decimals), _MOST_DECIMALS), len(parts)
