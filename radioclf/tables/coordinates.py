"""From the cells of a table's position columns to angles."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf.errors import RadioclfError
from radioclf.sky.angles import SEXAGESIMAL, UNIT_OF_MARK, RaUnit, parse_angle, sexagesimal_size
from radioclf.sky.positions import halves_of
from radioclf.tables.arrow import as_text
from radioclf.tables.columns import Axis, PositionColumns
from radioclf.tables.numbers import (
    Numbers,
    as_numbers,
    group_numbers,
    group_text,
    is_numeric,
    matches,
    plain_text,
)

Problems = dict[int, str]


@dataclass
class Angles:
    """A column as it was written. `marked` is the degrees in a cell's own unit, or 0 for none."""

    values: Numbers
    is_sexagesimal: NDArray[np.bool_]
    marked: NDArray[np.int8]
    problems: Problems = field(default_factory=dict)

    def refuse(self, rows: NDArray[np.bool_], problem: str) -> None:
        """``{}`` in `problem` stands for the value."""
        for row in np.flatnonzero(rows).tolist():
            self.problems.setdefault(row, problem.format(f"{self.values[row]:.10g}"))
        self.values[rows] = np.nan

    def copy(self) -> "Angles":
        return Angles(self.values.copy(), self.is_sexagesimal, self.marked, dict(self.problems))


def read_angles(table: pa.Table, columns: PositionColumns) -> tuple[Angles, Angles]:
    """The RA in whatever unit it has, and the Dec in degrees."""
    if columns.ra.column == columns.dec.column:
        halves = list(map(halves_of, plain_text(table[columns.ra.column]).to_pylist()))
        ra = _of_column(pa.chunked_array([[first for first, _ in halves]], pa.string()), "RA")
        dec = _of_column(pa.chunked_array([[second for _, second in halves]], pa.string()), "Dec")
    else:
        ra = _of_axis(table, columns.ra, "RA")
        dec = _of_axis(table, columns.dec, "Dec")
    stated_unit(columns.dec)  # Raises if it is no angle.
    is_wrong = (abs(dec.values) > 90) | (dec.marked == RaUnit.HOURS.degrees)
    dec.refuse(is_wrong, "the Dec {} is outside -90 to +90 degrees")
    # As in -1, -1 or -9.99, -9.99.
    ra.refuse((ra.values < 0) & (ra.values == dec.values), "{} stands for a missing position")
    return ra, dec


def in_degrees(written: Angles, unit: RaUnit | None) -> Angles:
    """RAs from 0 to 360. With no `unit`, a bare number is degrees and sexagesimal is hours."""
    ra = written.copy()
    usual = np.where(ra.is_sexagesimal, np.int8(RaUnit.HOURS.degrees), np.int8(1))
    scale = np.where(ra.marked, ra.marked, np.int8(unit.degrees) if unit else usual)
    is_outside = (ra.values * scale < -180) | (ra.values * scale > 360)
    ra.refuse(is_outside & (scale > 1), "the RA {} is outside 0 to 24 hours")
    ra.refuse(is_outside, "the RA {} is outside 0 to 360 degrees")
    ra.values *= scale
    ra.values[ra.values < 0] += 360
    return ra


def stated_unit(axis: Axis) -> RaUnit | None:
    """The unit of unmarked cells, according to the column's heading or metadata."""
    unit = re.sub(r"decimal|[^a-z°]", "", axis.unit.lower())
    if unit.startswith("rad") or is_in_sexagesimal_degrees(axis):
        return RaUnit.DEGREES  # Radians are converted as they are read.
    if re.fullmatch(r"|h+m+s*|sexagesimal", unit):
        return None
    try:
        if not re.search(r"\d", axis.unit):
            return RaUnit(unit[0] if unit in ("hh", "dd") else unit)
    except ValueError:
        pass
    raise RadioclfError(
        f"the column {axis} is in {axis.unit!r}, not degrees or hours: choose the columns with "
        "--ra-col and --dec-col"
    )


def is_in_sexagesimal_degrees(axis: Axis) -> bool:
    return bool(re.fullmatch(r"s?d+m+s*", re.sub("[^a-z]", "", axis.unit.lower())))


def _of_axis(table: pa.Table, axis: Axis, what: str) -> Angles:
    angles = _of_column(table[axis.column], what)
    if axis.unit.lower().startswith("rad"):
        is_bare = ~angles.is_sexagesimal & (angles.marked == 0)
        angles.values[is_bare] = np.degrees(angles.values[is_bare])
    if axis.parts or axis.sign:
        _add_parts(angles, table, axis, what)
    return angles


def _of_column(column: pa.ChunkedArray, what: str) -> Angles:
    values = as_numbers(column)
    angles = Angles(values, np.zeros(len(values), bool), np.zeros(len(values), np.int8))
    rest = np.flatnonzero(np.isnan(values))
    if is_numeric(column) or not len(rest):
        angles.refuse(np.isnan(values), f"the {what} is missing")
        return angles
    found = pc.extract_regex(plain_text(column.take(rest)), SEXAGESIMAL)
    sizes, is_read = sexagesimal_size(partial(group_numbers, found))
    sizes[~is_read] = np.nan
    values[rest] = np.where(matches(group_text(found, "sign"), "-"), -sizes, sizes)
    angles.is_sexagesimal[rest] = True
    for mark, marked_unit in UNIT_OF_MARK.items():
        is_marked = matches(group_text(found, "mark"), mark)
        angles.marked[rest[is_read & is_marked]] = marked_unit.degrees
    # What is left needs tidying first, or has a problem to be named.
    rest = rest[~is_read]
    for row, cell in zip(rest.tolist(), as_text(column.take(rest)).to_pylist(), strict=True):
        try:
            values[row], unit, angles.is_sexagesimal[row] = parse_angle(cell, what)
            angles.marked[row] = unit.degrees if unit else 0
        except ValueError as error:
            angles.problems[row] = str(error)
    return angles


def _add_parts(angles: Angles, table: pa.Table, axis: Axis, what: str) -> None:
    is_negative = np.signbit(angles.values)
    size = abs(angles.values)
    if axis.parts:
        angles.refuse(size % 1 > 0, f"the {what} {{}} has both a fraction and minutes")
        angles.is_sexagesimal[:] = True
    for place, (column, in_one) in enumerate(axis.parts):
        part = as_numbers(table[column])
        # Between 0 and -1 degrees, some tables carry the sign on the minutes or seconds.
        is_negative |= np.signbit(part)
        # Exactly 60 seconds is how 59.996 comes out of careless rounding.
        is_fit = abs(part) <= in_one / 60 if place else abs(part) < in_one
        angles.refuse(~is_fit, f"{_escaped(column)} is missing, or is not a part of the {what}")
        size += abs(part) / in_one
    if axis.sign:
        signs = plain_text(table[axis.sign])
        is_negative |= matches(signs, "^(-|S$)")
        is_sign = matches(signs, r"^([+-]?(1(\.0)?)?|[NS])$")
        angles.refuse(~is_sign, f"{_escaped(axis.sign)} holds no sign")
    elif what == "Dec" and pa.types.is_integer(table[axis.column].type):
        angles.refuse(
            (angles.values == 0) & ~is_negative,
            "the Dec's sign is unknown, as an integer column cannot hold -0",
        )
    angles.values = np.where(np.isnan(angles.values), np.nan, np.where(is_negative, -size, size))


def _escaped(name: str) -> str:
    return name.replace("{", "{{").replace("}", "}}")
