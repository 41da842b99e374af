"""Sky positions, and the ways in which people write them."""

import math
import re
from enum import StrEnum
from typing import NamedTuple, Self


class RaUnit(StrEnum):
    DEGREES = "deg"
    HOURS = "hour"

    @property
    def degrees(self) -> float:
        return 15.0 if self is RaUnit.HOURS else 1.0

    @classmethod
    def _missing_(cls, value: object) -> "RaUnit | None":
        word = str(value).strip().lower()
        if word in ("h", "hr", "hrs", "hour", "hours", "hourangle"):
            return cls.HOURS
        return cls.DEGREES if word in ("d", "deg", "degs", "degree", "degrees", "°") else None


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


_TYPOGRAPHY = str.maketrans("−–—‐‑,′’″”ºʰᵐˢ", "-----.''\"\"°hms")
_DECIMAL = r"(?:\d+\.?\d*|\.\d+)"
_PLAIN = re.compile(rf"([+-]?) ?({_DECIMAL}(?:e[+-]?\d+)?) ?([a-z°]*)", re.ASCII)
_SEXAGESIMAL = re.compile(
    rf"""([+-]?)\ ?(\d+)(?:\ ?([hd°:])\ ?|\ )
    (?:(\d+)(?:\ ?[m':]\ ?|\ )({_DECIMAL})\ ?(?:s|"|'')? | ({_DECIMAL})\ ?[m']?)""",
    re.ASCII | re.VERBOSE,
)
# CASA's and LOFAR's way to write a Dec, and the mark of seconds set over the decimal point.
_DOTTED = re.compile(r"^([+-]?\d\d?)\.(\d\d)\.(\d\d(?:\.\d*)?)$")
_MARK_AT_POINT = re.compile(r'(?<=\d)(?:([s"])\.|\.([s"]))(\d+)$')
_PAIR = re.compile(
    r"(.*\d[^\s,]*?)[\s,]*([+-] ?\d.*)|([^\s,]+|\S+ \S+ \S+?)[\s,]+([^\s,]+|\S+ \S+ \S+)"
)
_J_NAME = re.compile(
    r"J ?(\d\d)(\d\d)(\d\d(?:\.?\d+)?) ?([+-])(\d\d)(\d\d)(\d\d(?:\.?\d+)?)(?!\d)", re.ASCII
)


class Angle(NamedTuple):
    """A number as it was written: `unit` is None unless the text itself names one."""

    value: float
    unit: RaUnit | None
    sexagesimal: bool

    @property
    def is_bare(self) -> bool:
        return self.unit is None and not self.sexagesimal


def parse_angle(written: str | float, what: str = "angle") -> Angle:
    """Read ``12.5``, ``12,5``, ``12.5h``, ``12:30:00``, ``-0 30 00``, ``12h30m`` and the like."""
    text = " ".join(str(written).translate(_TYPOGRAPHY).lower().removeprefix("'").split())
    if text in ("", "nan", "none", "--"):
        raise ValueError(f"the {what} is missing")
    if len(text) > 80:
        raise ValueError(f"cannot read {text[:40]!r} as the {what}")
    text = _MARK_AT_POINT.sub(r".\3\1\2", text)
    if what != "RA":  # There it could be hours or degrees.
        text = _DOTTED.sub(r"\1:\2:\3", text)
    try:
        if match := _PLAIN.fullmatch(text):
            sign, number, unit = match.groups()
            return Angle(float(sign + number), RaUnit(unit) if unit else None, False)
        if match := _SEXAGESIMAL.fullmatch(text):
            sign, whole, mark, *parts = match.groups()
            minutes, seconds = float(parts[0] or parts[2]), float(parts[1] or 0)
            # Exactly 60 seconds is how 59.996 comes out of careless rounding.
            if minutes < 60 and seconds <= 60:
                value = float(whole) + minutes / 60 + seconds / 3600
                named = RaUnit(mark) if mark and mark != ":" else None
                return Angle(-value if sign == "-" else value, named, True)
    except ValueError:
        pass
    raise ValueError(f"cannot read {str(written)[:40]!r} as the {what}")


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
    return (match[1] or match[3], match[2] or match[4]) if match else (text, "")


def angle_in(text: str) -> Angle | None:
    try:
        return parse_angle(text)
    except ValueError:
        return None


def is_pair(text: str) -> bool:
    return all(map(angle_in, halves_of(text)))


def parse_j_name(text: str) -> Position | None:
    """The position in a name such as ``SDSS J000330.73+002756.1``, if it gives seconds."""
    match = _J_NAME.search(text.translate(_TYPOGRAPHY))
    if not match:
        return None
    hours, ra_minutes, ra_seconds, sign, degrees, dec_minutes, dec_seconds = match.groups()
    try:
        return Position.parse(
            f"{hours}:{ra_minutes}:{_with_point(ra_seconds)}",
            f"{sign}{degrees}:{dec_minutes}:{_with_point(dec_seconds)}",
        )
    except ValueError:
        return None


def _with_point(seconds: str) -> str:
    """2MASS and others leave the decimal point out."""
    return f"{seconds[:2]}.{seconds[2:].lstrip('.')}"
