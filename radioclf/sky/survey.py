"""What radioclf knows of a radio survey, and the facts of those that it can download."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position

# Lengths in source finding are written for a beam of this width, in so many pixels.
_REFERENCE_BEAM_ARCSEC = 5.4
_REFERENCE_BEAM_PIXELS = 3
_CUTOUT_ARCSEC = 540
_MOST_CUTOUT_PIXELS = 1200
# Published edges are approximate, and a wrong "no coverage" would never be retried.
_FOOTPRINT_MARGIN_DEG = 0.5


class SkyBox(NamedTuple):
    """A range of RA, which may run through 0, and a range of Dec, in degrees."""

    west: float
    east: float
    south: float
    north: float

    def contains(self, position: Position, margin: float = 0) -> bool:
        east_of_edge = (position.ra_deg - self.west + margin) % 360
        is_in_ra = east_of_edge <= self.east - self.west + 2 * margin
        return is_in_ra and self.south - margin <= position.dec_deg < self.north + margin


@dataclass(frozen=True)
class Survey:
    """A known survey, or what an image's header tells of its own. What is unknown is empty, or 0.

    Attributes
    ----------
    beam
        The usual one. Where `is_beam_known` is false, it is only the scale at which to search.
    rms_jy
        The usual noise, in Jy/beam.
    clean_bias_mjy
        How much too low the peak of a faint source is.
    flux_scale, scale_error
        Its total fluxes over the true ones, and the uncertainty of that as a share.
    largest_arcsec
        The size above which it resolves much of a source's flux out.
    other_beams
        The parts of the sky that have another beam. The first that holds a position counts.
    footprint
        Boxes that hold all of it, and may have gaps.
    services
        The servers that give cutouts of it, in the order in which to ask them.
    skyview_name, credit
        What SkyView calls it, and the paper to cite.
    download_credit
        The data release that its services give, with its paper. A user's image may be of another.
    epoch
        The campaign that an image is from, such as 2.1, in a survey that has several.
    """

    name: str
    beam: Beam
    pixel_arcsec: float
    mhz: float = 0
    is_beam_known: bool = True
    rms_jy: float = 0
    clean_bias_mjy: float = 0
    flux_scale: float = 1
    scale_error: float = 0
    largest_arcsec: float = math.inf
    other_beams: tuple[tuple[SkyBox, Beam], ...] = ()
    footprint: tuple[SkyBox, ...] = ()
    services: tuple[str, ...] = ()
    skyview_name: str = ""
    credit: str = ""
    download_credit: str = ""
    epoch: str = ""

    @cached_property
    def beam_arcsec(self) -> float:
        """The width of a round beam of the same area."""
        return round(math.sqrt(self.beam.major_arcsec * self.beam.minor_arcsec), 6)

    @cached_property
    def oversampling(self) -> float:
        """The factor for lengths that are written in pixels: 1 at three pixels a beam."""
        return round(self.beam_arcsec / self.pixel_arcsec / _REFERENCE_BEAM_PIXELS, 6)

    @cached_property
    def beam_ratio(self) -> float:
        """The factor for angles that a wider beam must stretch: 1 up to FIRST's beam."""
        return max(self.beam_arcsec / _REFERENCE_BEAM_ARCSEC, 1)

    @cached_property
    def cutout_pixels(self) -> int:
        """The side of a cutout: 9', or a hundred beams if that is more."""
        side = 2 * round(_CUTOUT_ARCSEC * self.beam_ratio / self.pixel_arcsec / 2)
        return min(side, _MOST_CUTOUT_PIXELS)

    def beam_at(self, position: Position) -> Beam:
        return next((beam for box, beam in self.other_beams if box.contains(position)), self.beam)

    def may_cover(self, position: Position) -> bool:
        return any(box.contains(position, _FOOTPRINT_MARGIN_DEG) for box in self.footprint)

    def __str__(self) -> str:
        facts = []
        if self.is_beam_known:
            facts.append(str(self.beam))
        if self.mhz:
            facts.append(f"{self.mhz:.0f} MHz")
        name = self.name or "an unnamed survey"
        return f"{name} ({', '.join(facts)})" if facts else name


SKYVIEW = "SkyView"
FIRST_SERVER = "FIRST cutout server"
CADC = "CADC"
LOFAR = "lofar-surveys.org"

FIRST = Survey(
    "FIRST",
    Beam(5.4, 5.4),
    pixel_arcsec=1.8,
    mhz=1400,
    rms_jy=0.15e-3,
    clean_bias_mjy=0.25,
    scale_error=0.05,
    # The VLA sees the southern sky foreshortened. FIRST's notes give 6.8" for the far south, but
    # bright points there are narrower than that, and its catalogue uses 6.4".
    other_beams=(
        (SkyBox(west=0, east=360, south=-90, north=4 + 33 / 60 + 21 / 3600), Beam(6.4, 5.4)),
    ),
    footprint=(
        SkyBox(west=98.9, east=266.5, south=-8.15, north=64.75),
        SkyBox(west=-54.8, east=59.7, south=-11.45, north=15.4),
    ),
    services=(SKYVIEW, FIRST_SERVER),
    skyview_name="VLA FIRST (1.4 GHz)",
    credit="Becker, White & Helfand 1995",
)
VLASS = Survey(
    "VLASS",
    Beam(2.5, 2.5),
    pixel_arcsec=1,
    mhz=3000,
    rms_jy=0.15e-3,
    scale_error=0.05,
    largest_arcsec=30,
    footprint=(SkyBox(west=0, east=360, south=-40, north=90),),
    services=(CADC,),
    credit="Lacy et al. 2020",
)
LOTSS = Survey(
    "LoTSS",
    Beam(6, 6),
    pixel_arcsec=1.5,
    mhz=144,
    rms_jy=0.083e-3,
    scale_error=0.1,
    footprint=(SkyBox(west=0, east=360, south=-3, north=90),),
    services=(LOFAR,),
    credit="Shimwell et al. 2017",
    download_credit="DR3, Shimwell et al. 2026",
)
NVSS = Survey(
    "NVSS",
    Beam(45, 45),
    pixel_arcsec=15,
    mhz=1400,
    rms_jy=0.45e-3,
    scale_error=0.03,
    footprint=(SkyBox(west=0, east=360, south=-40, north=90),),
    services=(SKYVIEW,),
    skyview_name="NVSS",
    credit="Condon et al. 1998",
)
SURVEYS = {survey.name.lower(): survey for survey in (FIRST, VLASS, LOTSS, NVSS)}


def credited(names: Iterable[str], image_sources: Iterable[str] = ()) -> list[str]:
    """Name each survey once, with its paper if that is known.

    A data release is cited only if one of its services is among the `image_sources`.
    """
    sources = set(image_sources)
    papers = {}
    for survey in SURVEYS.values():
        if survey.download_credit and sources.intersection(survey.services):
            papers[survey.name] = f" ({survey.credit}; {survey.download_credit})"
        else:
            papers[survey.name] = f" ({survey.credit})"
    return [name + papers.get(name, "") for name in sorted(set(names) - {""})]
