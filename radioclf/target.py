"""One thing to classify."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from radioclf.errors import UsageError
from radioclf.images.folders import SUFFIXES
from radioclf.settings import Network
from radioclf.sky.positions import Position, RaUnit, angle_in
from radioclf.sky.rounding import name_rounding_arcsec, rounding_arcsec
from radioclf.status import Flags
from radioclf.system.files import path_text

if TYPE_CHECKING:
    from radioclf.images.hdus import Hdus
    from radioclf.images.subimages import Subimage


@dataclass(frozen=True, slots=True)
class Target:
    """A position, the centre of a file or of HDUs, all of a subimage, or nowhere for a `problem`.

    Attributes
    ----------
    rounding_arcsec
        How far off the position may be, for the few digits that it was written with.
    seen_from
        Another row's position, whose source is this one's too, in a better view.
    """

    where: "Position | Path | Hdus | Subimage | None"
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
    def of(cls, where: Any, network: Network) -> Self:
        """Take a `Position`, a `SkyCoord`, a FITS file, or a position or a name as text."""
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
    def position(self) -> Position | None:
        return self.where if isinstance(self.where, Position) else None
