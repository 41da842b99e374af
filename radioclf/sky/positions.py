"""Sky positions, and the ways in which people write them."""

import math
import re
from typing import NamedTuple, Self

from radioclf.sky.angles import NAME_DIGITS, RaUnit, angle_in, name_sizes, parse_angle

_PAIR = re.compile(
    r"(?P<ra>.*\d[^\s,]*?)[\s,]*(?P<signed_dec>[+-] ?\d.*)"
    r"|(?P<first>[^\s,]+|\S+ \S+ \S+?)[\s,]+(?P<second>[^\s,]+|\S+ \S+ \S+)"
)
_J_NAME = re.compile(f"J ?{NAME_DIGITS}", re.ASCII)


class Position(NamedTuple):
    """A direction on the sky, ICRS."""

    ra_deg: float
    dec_deg: float

    @classmethod
    def parse(cls, ra: str | float, dec: str | float, ra_unit: RaUnit | None = None) -> Self:
        """Read decimal or sexagesimal coordinates, or raise a `ValueError` that says why not.

        Unless the RA names its own unit or `ra_unit` does, a bare number is degrees and
        sexagesimal is hours.
        """
        return cls.rounded(parse_ra(ra, ra_unit), parse_dec(dec))

    @classmethod
    def rounded(cls, ra_deg: float, dec_deg: float) -> Self:
        """To 0.4 milliarcseconds, so that conversions leave no long tails of digits."""
        return cls(round(float(ra_deg), 7) % 360, round(float(dec_deg), 7) + 0.0)

    def moved(self, east_north_arcsec: complex) -> Self:
        """The position a small step away, given as ``east + i north``."""
        step = east_north_arcsec / 3600
        cos_dec = math.cos(math.radians(self.dec_deg))
        return self.rounded((self.ra_deg + step.real / cos_dec) % 360, self.dec_deg + step.imag)

    def arcsec_to(self, other: "Position") -> float:
        from radioclf.sky.matching import arcsec_between  # NumPy would slow --help.

        return float(arcsec_between(self, other))

    @property
    def slug(self) -> str:
        """For file names."""
        return f"{self.ra_deg:010.6f}{self.dec_deg:+010.6f}"

    @property
    def j_name(self) -> str:
        """``Jhhmmss.s+ddmmss``, with the digits cut off and not rounded, as the IAU asks."""
        # The small excess keeps 10h12m30s, which degrees cannot hold exactly, from ending in 29.9.
        minutes, tenths = divmod(int(self.ra_deg * 2400 + 2e-4) % 864_000, 600)
        arcmin, arcsec = divmod(int(abs(self.dec_deg) * 3600 + 2e-4), 60)
        ra = f"{minutes // 60:02}{minutes % 60:02}{tenths / 10:04.1f}"
        dec = f"{arcmin // 60:02}{arcmin % 60:02}{arcsec:02}"
        return f"J{ra}{'-' if self.dec_deg < 0 else '+'}{dec}"

    def __str__(self) -> str:
        return f"RA {self.ra_deg:.5f}, Dec {self.dec_deg:+.5f} deg"


def parse_ra(written: str | float, unit: RaUnit | None = None) -> float:
    """A right ascension in degrees."""
    angle = parse_angle(written, "RA")
    unit = angle.unit or unit or (RaUnit.HOURS if angle.sexagesimal else RaUnit.DEGREES)
    if not 0 <= angle.value * unit.degrees <= 360:
        allowed = "24 hours" if unit is RaUnit.HOURS else "360 degrees"
        raise ValueError(f"the RA {written} is outside 0 to {allowed}")
    return angle.value * unit.degrees


def parse_dec(written: str | float) -> float:
    """A declination in degrees."""
    angle = parse_angle(written, "Dec")
    if angle.unit is RaUnit.HOURS or not abs(angle.value) <= 90:
        raise ValueError(f"the Dec {written} is outside -90 to +90 degrees")
    return angle.value


def halves_of(text: str) -> tuple[str, str]:
    """The RA and the Dec of a text that holds both. The second is empty if it does not."""
    match = _PAIR.fullmatch(" ".join(text[:100].replace("−", "-").strip("()").split()))
    if not match:
        return text, ""
    return match["ra"] or match["first"], match["signed_dec"] or match["second"]


def is_pair(text: str) -> bool:
    return all(map(angle_in, halves_of(text)))


def parse_j_name(text: str) -> Position | None:
    """The position in a name such as ``SDSS J000330.73+002756.1``, if it gives seconds."""
    if not (found := _J_NAME.search(text.replace(",", "."))):
        return None
    ra, dec, is_on_sky = name_sizes(
        lambda group: float(found[group]), lambda group: float(f"0.{found[group] or 0}")
    )
    return Position.rounded(ra, dec if found["sign"] == "+" else -dec) if is_on_sky else None
