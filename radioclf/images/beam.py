"""The places in which imaging programs record the beam."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from radioclf.images.cards import Cards
from radioclf.sky.beam import Beam

_NUMBER = r" *= *([-+]?\d*\.?\d+(?:E[-+]?\d+)?)"
_AIPS_BEAM = re.compile(rf"(CLEAN +)?BMAJ{_NUMBER}[ ,]+BMIN{_NUMBER}(?:[ ,]+BPA{_NUMBER})?")


def stated_beam(cards: Cards, beams_table: Callable[[], Any]) -> Beam | None:
    """From the header's cards, else CASA's BEAMS table, else the last in AIPS's history."""
    for major, minor, angle in _statements(cards, beams_table):
        # Zero and -1 stand for "unknown".
        if 0 < major < math.inf and 0 < minor < math.inf:
            if minor > major:
                major, minor = minor, major
                angle += 90
            return Beam(round(major, 4), round(minor, 4), angle % 180)
    return None


def _statements(cards: Cards, beams_table: Callable[[], Any]) -> Iterator[tuple[float, ...]]:
    for major, minor, angle in (("BMAJ", "BMIN", "BPA"), ("CLEANBMJ", "CLEANBMN", "CLEANBPA")):
        degrees = cards.number(major)
        yield 3600 * degrees, 3600 * cards.number(minor, degrees), cards.number(angle)

    if (table := beams_table()) is not None:
        from astropy import units

        unit = units.Unit((table.columns["BMAJ"].unit or "arcsec").lower()).to(units.arcsec)
        angles = table.data["BPA"].tolist()
        widths = ((unit * table.data[name]).tolist() for name in ("BMAJ", "BMIN"))
        yield from sorted(zip(*widths, angles, strict=True), reverse=True)

    history = cards.text("HISTORY").upper()
    statements = _AIPS_BEAM.findall(history) if "BMAJ" in history else []
    for clean, major, minor, angle in reversed(statements):
        # AIPS sums up in degrees, but tasks such as CONVL list their inputs in arcseconds.
        unit = 3600 if clean or "E-" in major else 1
        yield unit * float(major), unit * float(minor), float(angle or 0)
