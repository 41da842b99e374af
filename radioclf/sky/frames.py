"""Celestial frames, and the words in which tables state them."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from radioclf.sky.matching import Coordinates


class Frame(NamedTuple):
    """One of astropy's frames by name, with the year of its equinox if it has one."""

    name: str
    equinox: float | None = None

    @classmethod
    def parse(cls, word: str) -> "Frame":
        """Read ``icrs``, ``fk5``, ``fk4``, ``galactic``, or an equinox such as ``B1900``."""
        word = word.strip().lower()
        if word in _BY_NAME:
            return _BY_NAME[word]
        if re.fullmatch(rf"[bj]?{_YEAR}", word):
            return _at_equinox(word, "")
        raise ValueError(f"{word!r} is not icrs, fk5, fk4, galactic or an equinox such as B1900")

    def to_icrs(self, coordinates: "Coordinates") -> "Coordinates":
        if self == ICRS:
            return coordinates
        import numpy as np
        from astropy.coordinates import SkyCoord

        equinox = {"equinox": self._equinox_text} if self.equinox else {}
        sky = SkyCoord(*coordinates.T, unit="deg", frame=self.name, **equinox).icrs
        return np.column_stack([sky.ra.deg, sky.dec.deg])

    @property
    def _equinox_text(self) -> str:
        return f"{'J' if self.name == 'fk5' else 'B'}{self.equinox:g}"

    def __str__(self) -> str:
        return self.name.upper() + (f" {self._equinox_text}" if self.equinox else "")


ICRS = Frame("icrs")
GALACTIC = Frame("galactic")
B1950 = Frame("fk4", 1950)
_BY_NAME = {"icrs": ICRS, "fk5": Frame("fk5", 2000), "fk4": B1950, "galactic": GALACTIC}

_YEAR = r"(?:1[89]|20)\d\d(?:\.\d*)?"
# Not the start of a longer number, or of a name such as B1950+21.
_END = r"(?!\.?\d|[+-]\d)"
_USUAL_YEAR = r"(?:1855|1875|1900|1950|2000)(?:\.0*)?"
# Hipparcos and Gaia give their dates of observation in the form of an equinox.
_DATES = r"j(?:1991\.25|2015(?:\.[05])?|2016(?:\.0)?)"
_ASIDE = re.compile(rf"\[[\d.]+[/,][\d.]+\]|\bfrom (?:the )?(?:fk4\W*)?[bj]?{_YEAR}|\b{_DATES}")
_EPOCH = re.compile(rf"\bep(?:och)?\W*([bj]?{_YEAR})")
_EQUINOX = re.compile(rf"(?:\beq(?:uinox)?(?: of| is)?\W*|\b(?=[bj]))([bj]?{_YEAR}){_END}")
_BARE_YEAR = re.compile(rf"(?<![\w.])({_USUAL_YEAR}|19[27]5\.0){_END}")
_UNSUPPORTED = re.compile(r"\b(?:ecl|ecliptic|supergalactic|gappt|geo app|of date)\b")


def stated_frames(text: str) -> set[Frame]:
    """The equatorial frames that a heading, a description or a keyword names.

    FK5 at J2000 counts as ICRS, from which it differs by 0.03". Raises `ValueError` for a frame
    that cannot be converted.
    """
    text = _ASIDE.sub(" ", text.lower().replace("_", " "))
    if unsupported := _UNSUPPORTED.search(text):
        raise ValueError(f"its frame ({unsupported[0]}) is neither equatorial nor galactic")
    # An epoch is a date of observation, but old tables also use the word for their equinox.
    epochs = [year for year in _EPOCH.findall(text) if re.fullmatch(f"[bj]?{_USUAL_YEAR}", year)]
    text = _EPOCH.sub(" ", text)
    systems = set(re.findall(r"\b(icr[sf]|fk4|fk5)\b", text))
    if systems & {"icrs", "icrf"}:
        return {ICRS, B1950} if "fk4" in systems else {ICRS}
    years = _EQUINOX.findall(text) or _BARE_YEAR.findall(text)
    if not years and not systems:
        years = epochs
    system = "".join(systems) if len(systems) == 1 else ""
    frames = {_at_equinox(year, system) for year in years} or {_BY_NAME[s] for s in systems}
    return {ICRS if frame.equinox == 2000 and frame.name == "fk5" else frame for frame in frames}


def _at_equinox(written: str, system: str) -> Frame:
    """With no letter and no system, FITS takes years before 1984 for FK4."""
    year = float(written.lstrip("bj"))
    by_year = "fk4" if year < 1984 else "fk5"
    return Frame({"b": "fk4", "j": "fk5"}.get(written[0]) or system or by_year, year)
