"""A table, with the position that each of its rows stands for."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.images.given import ImageFile, image_name, image_stamp
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.status import Flag, Flags
from radioclf.tables.arrow import Sheet, about
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.columns import find_column, find_sidelobe_column
from radioclf.tables.in_memory import as_sheet
from radioclf.tables.locate import locate
from radioclf.tables.numbers import Numbers, as_numbers
from radioclf.tables.read import read_table
from radioclf.target import Target

if TYPE_CHECKING:
    from astropy.coordinates import SkyCoord
    from astropy.table import Table
    from pandas import DataFrame

CatalogueLike: TypeAlias = "str | Path | Table | DataFrame | pa.Table | SkyCoord | Catalogue"

LIKELY_SIDELOBE = 0.5


@dataclass
class Catalogue:
    """The input's own columns, and for each row a position, an image or a problem."""

    table: pa.Table
    coordinates: Coordinates
    problems: dict[int, str] = field(default_factory=dict)
    flags: dict[int, Flags] = field(default_factory=dict)
    rounding_arcsec: Callable[[], Numbers] | None = None
    files: list[Target] = field(default_factory=list)

    @classmethod
    def load(cls, source: CatalogueLike, choice: ColumnChoice) -> "Catalogue":
        """Take a file, a table in memory or coordinates. Finds the positions, and logs how."""
        if isinstance(source, Catalogue):
            return source
        if not isinstance(choice, ColumnChoice):
            raise UsageError(f"the columns must be a ColumnChoice, not {choice!r}")
        is_file = isinstance(source, str | os.PathLike)
        return cls.of_sheet(
            read_table(Path(source), choice) if is_file else as_sheet(source), choice
        )

    @classmethod
    def of_sheet(cls, sheet: Sheet, choice: ColumnChoice) -> Self:
        if not sheet.table.columns:
            raise RadioclfError("the catalogue is empty")
        located = locate(sheet, choice)
        problems = located.problems | sheet.problems
        if problems and len(problems) == len(sheet.table):
            raise RadioclfError(f"no row has a usable position. In the first, {problems[0]}")
        located.coordinates[list(problems)] = np.nan
        catalogue = cls(
            sheet.table, located.coordinates, problems, located.flags, located.rounding_arcsec
        )
        catalogue._flag_sidelobes()
        return catalogue

    @classmethod
    def of_images(cls, images: Sequence[ImageFile], beam: Beam | None) -> Self:
        table = pa.table({"file": pa.array(map(image_name, images), pa.string())})
        targets = [Target.of_image(image, beam) for image in images]
        return cls(table, np.zeros((len(images), 2)), files=targets)

    @classmethod
    def of_places(cls, targets: Sequence[Target]) -> Self:
        """Take positions and problems. Its one column only numbers them."""
        return cls(
            pa.table({"number": range(len(targets))}),
            np.array([target.position or (np.nan, np.nan) for target in targets]),
            {row: target.problem for row, target in enumerate(targets) if not target.position},
            rounding_arcsec=lambda: np.array([target.rounding_arcsec for target in targets]),
        )

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: NDArray[np.intp]) -> Self:
        """These rows of a table of positions."""
        old = rows.tolist()
        return type(self)(
            self.table.take(rows),
            self.coordinates[rows],
            {new: self.problems[row] for new, row in enumerate(old) if row in self.problems},
            {new: self.flags[row] for new, row in enumerate(old) if row in self.flags},
            lambda: self._roundings[rows],
        )

    def target(self, row: int) -> Target:
        if self.files:
            return self.files[row]
        if row in self.problems:
            return Target(None, self.problems[row])
        position = Position.rounded(*self.coordinates[row].tolist())
        rounding = float(self._roundings[row])
        return Target(position, flags=self.flags.get(row, {}), rounding_arcsec=rounding)

    def fingerprint(self) -> str:
        """Changes with anything in the input that could change a result."""
        stamps = [image_stamp(cast(ImageFile, target.where)) for target in self.files]
        rest = repr((self.problems, self.flags, stamps))
        return hashlib.sha256(self.coordinates.tobytes() + rest.encode()).hexdigest()

    def numbers(self, column: str) -> Numbers:
        """A column by its name, in any letter case. NaN where a cell is empty or no number."""
        name = find_column(self.table, column)
        values = as_numbers(self.table[name])
        (null,) = as_numbers(pa.chunked_array([[about(self.table.field(name), "null")]]))
        values[~np.isfinite(values) | (values == null)] = np.nan
        return values

    def fluxes_mjy(self, column: str) -> Numbers:
        """A column of flux densities, in the unit that the table states or that ends its name."""
        from astropy import units

        name = find_column(self.table, column)
        ending = re.search(r"(?:^|[\W_])([mu]?)jy[)\]]?$", name, re.IGNORECASE)
        unit = about(self.table.field(name), "unit") or (ending and f"{ending[1].lower()}Jy")
        if not unit:
            raise UsageError(f"the unit of {name} is unknown: call it {name}_mjy or {name}_jy")
        parsed = units.Unit(unit, parse_strict="silent")
        if not parsed.is_equivalent(units.mJy):
            raise UsageError(f"{name} is in {unit}, which is not a unit of flux density")
        return self.numbers(column) * parsed.to(units.mJy)

    @cached_property
    def _roundings(self) -> Numbers:
        return self.rounding_arcsec() if self.rounding_arcsec else np.zeros(len(self))

    def _flag_sidelobes(self) -> None:
        if column := find_sidelobe_column(self.table.column_names):
            chances = self.numbers(column)
            for row in np.flatnonzero(chances >= LIKELY_SIDELOBE).tolist():
                reason = f"the catalogue gives a sidelobe probability of {chances[row]:.2f}"
                self.flags.setdefault(row, {})[Flag.SIDELOBE] = reason
