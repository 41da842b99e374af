"""One thing to classify."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from radioclf.errors import UsageError
from radioclf.images.folders import SUFFIXES
from radioclf.images.given import ImageFile, as_memory_image
from radioclf.images.memory_image import MemoryImage, is_in_memory
from radioclf.settings import Network
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position, RaUnit, angle_in
from radioclf.sky.rounding import name_rounding_arcsec, rounding_arcsec
from radioclf.status import Flag, Flags
from radioclf.system.files import path_text

if TYPE_CHECKING:
    from radioclf.images.subimages import Subimage

_UNDESCRIBED = {
    Flag.OTHER_SURVEY: "nothing tells which survey the image is from",
    Flag.UNCALIBRATED: "fluxes and sizes are left empty, and angles are guesses: give "
    "classify_image or MemoryImage the header, the survey, or the beam and pixel_arcsec",
}
_BEAM_VARIES = {
    Flag.UNCALIBRATED: "fluxes and sizes are left empty, as the survey's beam depends on the Dec: "
    "give the array's position or its beam",
}


@dataclass(frozen=True, slots=True)
class Target:
    """A position, the centre of an image, all of a subimage, or nowhere for a `problem`.

    Attributes
    ----------
    rounding_arcsec
        How far off the position may be, for the few digits that it was written with.
    seen_from
        Another row's position, whose source is this one's too, in a better view.
    """

    where: "Position | Path | MemoryImage | Subimage | None"
    problem: str = ""
    flags: Flags = field(default_factory=dict)
    file_name: str = ""
    rounding_arcsec: float = 0.0
    seen_from: Position | None = None

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """The path is made absolute, since a cluster's workers start in another folder."""
        return cls(path.absolute(), file_name=path_text(path))

    @classmethod
    def of_image(cls, image: ImageFile, beam: Beam | None = None) -> Self:
        """The `beam` is the one that the user gave for all images."""
        if isinstance(image, Path):
            return cls.of_file(image)
        if image.is_placed or image.beam_for(beam):
            return cls(image)
        if not image.survey:
            return cls(image, flags=_UNDESCRIBED)
        return cls(image, flags=_BEAM_VARIES if image.survey.other_beams else {})

    @classmethod
    def of_angles(
        cls, ra: str | float, dec: str | float, ra_unit: RaUnit | str | None = None
    ) -> Self:
        try:
            unit = RaUnit(ra_unit) if ra_unit else None
            position = Position.parse(ra, dec, unit)
        except ValueError as error:
            raise UsageError(str(error)) from error
        return cls(
            position, rounding_arcsec=rounding_arcsec(str(ra), str(dec), unit is RaUnit.HOURS)
        )

    @classmethod
    def of_coordinate(cls, coordinate: Any) -> Self:
        """A `Position`, or one `SkyCoord`."""
        if isinstance(coordinate, Position):
            return cls(coordinate)
        if not hasattr(coordinate, "icrs") or not coordinate.isscalar:
            raise UsageError("give an RA and a Dec, or one SkyCoord. classify_catalogue takes many")
        return cls(cls.of_angles(coordinate.icrs.ra.deg, coordinate.icrs.dec.deg).where)

    @classmethod
    def of_name(cls, name: str, network: Network) -> Self:
        from radioclf.remote.names import resolve

        return cls(resolve(name, network), rounding_arcsec=name_rounding_arcsec(name))

    @classmethod
    def of(cls, where: Any, network: Network, beam: Beam | None = None) -> Self:
        """Take a `Position`, a `SkyCoord`, an RA and a Dec, an image, or a name."""
        if is_in_memory(where):
            return cls.of_image(as_memory_image(where), beam)
        if type(where) is tuple and len(where) == 2:
            return cls.of_angles(*where)
        if isinstance(where, os.PathLike) or str(where).lower().endswith(SUFFIXES):
            return cls.of_file(Path(where))
        if not isinstance(where, str):
            return cls.of_coordinate(where)
        words = re.split(r"[\s,]+", where.strip())
        if len(words) in (2, 6) and all(map(angle_in, words)):
            half = len(words) // 2
            return cls.of_angles(" ".join(words[:half]), " ".join(words[half:]))
        return cls.of_name(where, network)

    @property
    def is_placed(self) -> bool:
        """False for an array whose place on the sky is only assumed."""
        return not isinstance(self.where, MemoryImage) or self.where.is_placed

    @property
    def position(self) -> Position | None:
        return self.where if isinstance(self.where, Position) else None
