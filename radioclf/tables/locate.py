"""Settling where each row of a table is: which columns, in what unit, and what its name says."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from radioclf.errors import RadioclfError
from radioclf.sky.angles import RaUnit
from radioclf.sky.frames import B1950, GALACTIC
from radioclf.sky.matching import Coordinates, arcsec_between
from radioclf.sky.positions import Position
from radioclf.status import Flag, Flags
from radioclf.tables import rounding
from radioclf.tables.arrow import SAMPLE_ROWS, Sheet
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.columns import PositionColumns, find_position_columns, find_result_columns
from radioclf.tables.coordinates import (
    Angles,
    Problems,
    in_degrees,
    is_in_sexagesimal_degrees,
    read_angles,
    stated_unit,
)
from radioclf.tables.equinox import RowFrames, frames_of
from radioclf.tables.headings import read_heading
from radioclf.tables.names import find_name_column, from_names
from radioclf.tables.numbers import Numbers

log = logging.getLogger(__name__)

# Names are cut, not rounded, so they miss their own position by up to about this much.
_SAME_POSITION_ARCSEC = 2.5
_NEARBY_ARCSEC = 120.0
_CONTRADICTION_ARCSEC = 60.0


@dataclass
class Located:
    """ICRS positions, with the problem of each row that has none."""

    coordinates: Coordinates
    problems: Problems
    flags: dict[int, Flags] = field(default_factory=dict)
    rounding_arcsec: Callable[[], Numbers] | None = None


@dataclass
class _Reading:
    """One pair of columns, in the unit and frame that the user or else the table states."""

    sheet: Sheet
    columns: PositionColumns
    choice: ColumnChoice

    @cached_property
    def angles(self) -> tuple[Angles, Angles]:
        return read_angles(self.sheet.table, self.columns)

    @cached_property
    def frames(self) -> RowFrames:
        if frame := self.choice.known_frame or self.columns.frame:
            return RowFrames.all_in(frame, len(self.sheet.table))
        return frames_of(self.sheet, [*self.columns.ra.columns, *self.columns.dec.columns])

    @cached_property
    def unit(self) -> RaUnit | None:
        if self.frames.frames == [GALACTIC]:
            return RaUnit.DEGREES
        return self.choice.known_unit or stated_unit(self.columns.ra)

    def located(self) -> Located:
        ra, dec = self.angles
        # A galactic longitude is in degrees however it is written.
        marked = np.where(ra.marked, ra.marked, self.frames.rows_in(GALACTIC))
        ra = in_degrees(replace(ra, marked=marked), self.unit)
        ra.refuse(self.frames.rows_in(None), "the row's equinox or frame is missing or unknown")
        coordinates = self.frames.to_icrs(np.column_stack([ra.values, dec.values]))
        return Located(coordinates, dec.problems | ra.problems)


def locate(sheet: Sheet, choice: ColumnChoice) -> Located:
    """Logs how the positions were found. Raises if that would be a guess."""
    names = find_name_column(sheet.table)
    named = from_names(sheet, names, choice.known_frame) if names else None
    if columns := _one_pair(sheet, choice):
        return _by_columns(_Reading(sheet, columns, choice), names, named)
    if named is None:
        raise RadioclfError(
            f"found no positions among the columns {', '.join(sheet.table.column_names)[:300]}. "
            "The table needs a header with RA and Dec, or J-names, or --ra-col and --dec-col "
            "(with --frame galactic for a longitude and a latitude)."
        )
    log.info("Positions: the names in %s.", names)
    unnamed = np.flatnonzero(np.isnan(named).any(axis=1)).tolist()
    problem = f"{names} holds no J-name of the form Jhhmmss.s+ddmmss"
    return Located(
        named,
        dict.fromkeys(unnamed, problem),
        {},
        partial(rounding.of_names, sheet.table, str(names)),
    )


def _one_pair(sheet: Sheet, choice: ColumnChoice) -> PositionColumns | None:
    """The first of the pairs that claim to be the position, provided that they agree."""
    pairs = find_position_columns(sheet.table, choice)
    is_chosen = choice.ra or choice.dec or choice.ra_unit or choice.frame
    classified = None if is_chosen else find_result_columns(sheet.table)
    if len(pairs) < 2 and not classified:
        return next(iter(pairs), None)
    sample = replace(sheet, table=sheet.table.slice(0, SAMPLE_ROWS))
    found = {}
    for pair in [*pairs, classified] if classified else pairs:
        with suppress(RadioclfError):
            reading = _Reading(sample, pair, choice)
            if np.isfinite(coordinates := reading.located().coordinates).any():
                found[pair] = coordinates
    if not found:
        return classified or pairs[0]
    first, *others = found
    heading = read_heading(first.ra.column)
    for other in others:
        apart = arcsec_between(found[first], found[other])
        apart = apart[np.isfinite(apart)]
        # Forms of one position may be rounded far. Two owners' are one only if they coincide.
        if classified or (heading and heading.owner):
            agree = len(apart) and apart.max() < _SAME_POSITION_ARCSEC
        else:
            agree = not len(apart) or np.median(apart) < _NEARBY_ARCSEC
        if not agree:
            if classified:
                return classified
            raise RadioclfError(
                f"{first.ra} and {other.ra} could each be the RA, and give other positions: "
                "choose with --ra-col and --dec-col"
            )
    return first


def _by_columns(reading: _Reading, names: str | None, named: Coordinates | None) -> Located:
    choice = reading.choice
    columns = reading.columns
    located = reading.located()
    is_confirmed = named is not None and _near(named, located.coordinates)
    if named is not None and not is_confirmed:
        for word, other in _other_readings(reading):
            attempt = other.located()
            is_confirmed = _near(named, attempt.coordinates)
            if is_confirmed:
                log.warning(
                    "The J-names in %s show that %s is in %s, so it is read that way.",
                    names,
                    columns.ra,
                    word,
                )
                reading = other
                located = attempt
                break
    if not is_confirmed and not choice.ra_unit and reading.frames.frames != [GALACTIC]:
        _check_unit(reading)
    unit = reading.unit or _usual_unit(reading)
    log.info(
        "Positions: %s (%s) and %s, %s.", columns.ra, unit.name.lower(), columns.dec, reading.frames
    )
    if named is not None and is_confirmed:
        _check_against_names(located, named, may_follow=not (choice.ra or choice.dec))
    is_hours = unit is RaUnit.HOURS
    located.rounding_arcsec = partial(rounding.of_columns, reading.sheet.table, columns, is_hours)
    return located


def _other_readings(reading: _Reading) -> Iterator[tuple[str, _Reading]]:
    """What a table may have failed to say, or said wrongly, unless the user has settled it."""
    choice = reading.choice
    others = {} if choice.ra_unit else {u.name.lower(): replace(choice, ra_unit=u) for u in RaUnit}
    if not choice.frame and not reading.columns.frame:
        frame = "J2000" if B1950 in reading.frames.frames else "B1950"
        others[frame] = replace(choice, frame=frame)
    for word, other_choice in others.items():
        other = replace(reading, choice=other_choice)
        other.angles = reading.angles
        yield word, other


def _usual_unit(reading: _Reading) -> RaUnit:
    ra, _ = reading.angles
    is_hours = np.where(ra.marked, ra.marked > 1, ra.is_sexagesimal)[np.isfinite(ra.values)]
    return RaUnit.HOURS if 2 * is_hours.sum() > len(is_hours) else RaUnit.DEGREES


def _check_unit(reading: _Reading) -> None:
    """Refuse a column whose cells speak against its unit, since some would pass by chance."""
    ra, _ = reading.angles
    axis = reading.columns.ra
    unit = reading.unit
    unmarked = np.isfinite(ra.values) & (ra.marked == 0) & ~reading.frames.rows_in(GALACTIC)
    if not unmarked.any():
        return
    values = ra.values[unmarked]
    is_sexagesimal = ra.is_sexagesimal[unmarked]
    hours = values if unit is RaUnit.HOURS else values[is_sexagesimal & (unit is None)]
    if np.count_nonzero((hours > 24) & (hours <= 360)) > max(1, len(hours) / 10):
        raise RadioclfError(
            f"{axis} is written as hours, but many of its values are over 24: "
            "say which it is with --ra-unit deg or --ra-unit hour"
        )
    if values.max() >= 24:
        return
    is_as_stated = axis.parts or is_in_sexagesimal_degrees(axis)
    if unit is RaUnit.DEGREES and is_sexagesimal.any() and not is_as_stated:
        raise RadioclfError(
            f"{axis} is said to be in degrees, but is written like hours, minutes and seconds: "
            "say which it is with --ra-unit hour or --ra-unit deg"
        )
    if unit is None and not is_sexagesimal.any() and values.min() >= 0:
        log.warning("Every RA is under 24. If they are hours, add --ra-unit hour.")


def _near(named: Coordinates, coordinates: Coordinates) -> bool:
    """Whether at least half of the names lie near their rows' positions."""
    distance = arcsec_between(named, coordinates)
    close = np.count_nonzero(distance < _NEARBY_ARCSEC)
    return bool(close and close >= np.count_nonzero(np.isfinite(distance)) / 2)


def _check_against_names(located: Located, named: Coordinates, may_follow: bool) -> None:
    """Flag rows far from their names. Names win only if they are plainly the positions."""
    distance = arcsec_between(named, located.coordinates)
    usual = np.median(distance[distance < _NEARBY_ARCSEC])
    follow = may_follow and usual < _SAME_POSITION_ARCSEC
    rows = np.flatnonzero(distance > max(_CONTRADICTION_ARCSEC, 20 * usual)).tolist()
    for row in rows:
        listed = Position.rounded(*located.coordinates[row])
        located.flags[row] = {
            Flag.NAME_MISMATCH: f"the columns ({listed}) lie {distance[row] / 60:.0f}' "
            f"from the J-name, and the {'name was' if follow else 'columns were'} followed"
        }
    if follow:
        located.coordinates[rows] = named[rows]
    if rows:
        log.warning("Rows that contradict their J-names, and are flagged: %d.", len(rows))
