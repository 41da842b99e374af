"""The ways in which people write an angle.

This is the only grammar of angles. Its patterns suit both `re` and Arrow, and its sums both
numbers and arrays, so that one cell and a whole column are read alike.
"""

import math
import re
from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

MINUS = "-−–—‐‑"

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)"
SEXAGESIMAL = (
    r"^(?P<sign>[+-]?) ?(?P<whole>\d+)(?: ?(?P<mark>[hd°:]) ?| )"
    rf"""(?:(?P<minutes>\d+)(?: ?[m':] ?| )(?P<seconds>{_DECIMAL}) ?(?:s|"|'')?"""
    rf"|(?P<last_minutes>{_DECIMAL}) ?[m']?)$"
)
# What follows the J of a name. 2MASS and others leave the decimal points out.
NAME_DIGITS = (
    r"(?P<hours>\d\d)(?P<minutes>\d\d)(?P<seconds>\d\d)(?:\.?(?P<ra_decimals>\d+))?"
    rf" ?(?P<sign>[{MINUS}+])"
    r"(?P<degrees>\d\d)(?P<arcmin>\d\d)(?P<arcsec>\d\d)(?:\.?(?P<dec_decimals>\d+))?"
)

_SEXAGESIMAL = re.compile(SEXAGESIMAL, re.ASCII)
_PLAIN = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<number>{_DECIMAL}(?:e[+-]?\d+)?) ?(?P<unit>[a-z°'\"]*)", re.ASCII
)
# CASA's and LOFAR's way to write a Dec, and the mark of seconds set over the decimal point.
_DOTTED = re.compile(r"^([+-]?\d\d?)\.(\d\d)\.(\d\d(?:\.\d*)?)$")
_MARK_AT_POINT = re.compile(r'(?<=\d)(?:([s"])\.|\.([s"]))(\d+)$')
_TYPOGRAPHY = str.maketrans(",′’″”ºʰᵐˢ", ".''\"\"°hms") | str.maketrans(dict.fromkeys(MINUS, "-"))
_MISSING = ("", "nan", "none", "--")
_LONGEST_ANGLE = 80
_DEGREES_IN_UNIT = {
    "m|'|arcmin(ute)?s?": 1 / 60,
    "s|\"|''|arcsec(ond)?s?": 1 / 3600,
    "mas": 1 / 3_600_000,
    "rad(ian)?s?": math.degrees(1),
}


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


UNIT_OF_MARK = {"h": RaUnit.HOURS, "d": RaUnit.DEGREES, "°": RaUnit.DEGREES}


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
    text = _tidied(written)
    if text in _MISSING:
        raise ValueError(f"the {what} is missing")
    if what != "RA":  # There it could be hours or degrees.
        text = _DOTTED.sub(r"\1:\2:\3", text)
    if len(text) <= _LONGEST_ANGLE and (angle := _plain(text) or _sexagesimal(text)):
        return angle
    raise ValueError(f"cannot read {str(written)[:40]!r} as the {what}")


def angle_in(text: str) -> Angle | None:
    try:
        return parse_angle(text)
    except ValueError:
        return None


def parse_size(written: str) -> float:
    """Read a length on the sky as degrees. Unlike a coordinate, it may be in ``arcmin``."""
    if found := _PLAIN.fullmatch(_tidied(written)):
        for unit, degrees in _DEGREES_IN_UNIT.items():
            if re.fullmatch(unit, found["unit"]):
                return float(found["sign"] + found["number"]) * degrees
    angle = parse_angle(written)
    return angle.value * (angle.unit or RaUnit.DEGREES).degrees


def sexagesimal_size(number: Callable[[str], Any]) -> tuple[Any, Any]:
    """Sum a match of `SEXAGESIMAL`, without its sign, and say whether its parts are in range.

    `number` gives the value of a group, or 0 if it took no part in the match.
    """
    return _sum(number("whole"), number("minutes") + number("last_minutes"), number("seconds"))


def name_sizes(
    number: Callable[[str], Any], fraction: Callable[[str], Any]
) -> tuple[Any, Any, Any]:
    """Give the RA and the unsigned Dec of `NAME_DIGITS` in degrees, and whether they are in range.

    `fraction` gives the value of a group as the digits after a decimal point.
    """
    seconds = number("seconds") + fraction("ra_decimals")
    arcsec = number("arcsec") + fraction("dec_decimals")
    hours, is_ra = _sum(number("hours"), number("minutes"), seconds)
    degrees, is_dec = _sum(number("degrees"), number("arcmin"), arcsec)
    return 15 * hours, degrees, is_ra & is_dec & (hours <= 24) & (degrees <= 90)


def _sum(whole: Any, minutes: Any, seconds: Any) -> tuple[Any, Any]:
    # Exactly 60 seconds is how 59.996 comes out of careless rounding.
    return whole + minutes / 60 + seconds / 3600, (minutes < 60) & (seconds <= 60)


def _tidied(written: str | float) -> str:
    text = " ".join(str(written).translate(_TYPOGRAPHY).lower().removeprefix("'").split())
    return _MARK_AT_POINT.sub(r".\3\1\2", text) if len(text) <= _LONGEST_ANGLE else text


def _plain(text: str) -> Angle | None:
    if not (found := _PLAIN.fullmatch(text)):
        return None
    try:
        unit = RaUnit(found["unit"]) if found["unit"] else None
    except ValueError:
        return None
    return Angle(float(found["sign"] + found["number"]), unit, sexagesimal=False)


def _sexagesimal(text: str) -> Angle | None:
    if not (found := _SEXAGESIMAL.match(text)):
        return None
    size, is_in_range = sexagesimal_size(lambda group: float(found[group] or 0))
    if not is_in_range:
        return None
    value = -size if found["sign"] == "-" else size
    return Angle(value, UNIT_OF_MARK.get(found["mark"]), sexagesimal=True)
