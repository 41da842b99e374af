"""Coordinates that are split over columns, such as RAh RAm RAs DE- DEd DEm DEs."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from radioclf.sky.angles import MINUS
from radioclf.tables.arrow import SAMPLE_ROWS, about, as_text
from radioclf.tables.headings import Heading, read_heading
from radioclf.tables.numbers import as_numbers


class Part(NamedTuple):
    """A column of minutes or seconds, and how many of its units make an hour or a degree."""

    column: str
    in_one: float


_MINUTES = re.compile(r"(mm?|(arc)?min(ute)?s?|['′])([_.]?\d+)?", re.IGNORECASE)
_SECONDS = re.compile(r"(ss?(\.s+)?|(arc)?sec(ond)?s?|[\"″]|'')([_.]?\d+)?", re.IGNORECASE)
_UNNAMED = re.compile(r"column_\d+|Unnamed: \d+")
_UNIT = re.compile(r"(?P<scale>0\.0*1|10-\d|[dcm])? ?(?:arc)?(?P<base>min|sec|s|as)")
_PREFIXES = {"d": "0.1", "c": "0.01", "m": "0.001"}
_SIGN_HEADING = re.compile(r"(de|glat).*(-|sign|sgn)|(sign|sgn)[\W_]*de.*", re.IGNORECASE)


def parts_beside(table: pa.Table, whole: str, trust_any_name: bool) -> tuple[Part, ...]:
    """The minutes and seconds that go with a column of whole hours or degrees.

    With `trust_any_name`, those that follow it need not be headed as part of a coordinate.
    """
    names = table.column_names
    heading = read_heading(whole) or Heading("")
    if (_sample(table, whole) % 1 > 0).any() or not _holds_numbers(table, whole):
        return ()
    parts: list[Part] = []
    for name in names[names.index(whole) + 1 :]:
        in_one = _by_heading(name, heading)
        if not in_one and trust_any_name and len(parts) < 2 and _holds_numbers(table, name):
            in_one = _by_place(table.field(name), whole, len(parts))
        if not in_one:
            break
        parts.append(Part(name, in_one))
    if not parts:
        frames = {name: (read_heading(name) or heading).frame for name in names}
        parts = [
            Part(name, in_one)
            for name in names
            if frames[name] == heading.frame and (in_one := _by_heading(name, heading))
        ]
    return tuple(Part(name, _by_unit(table.field(name)) or in_one) for name, in_one in parts)


def unnamed_parts(table: pa.Table, ra: str, dec: str) -> list[tuple[Part, ...]]:
    """For each of the two, whatever its neighbours are called, if the cells leave no doubt."""
    names = table.column_names
    if names.index(dec) - names.index(ra) not in (3, 4) or names.index(dec) + 3 > len(names):
        return []
    found: list[tuple[Part, ...]] = []
    for name in (ra, dec):
        start = names.index(name)
        columns = names[start : start + 3]
        whole, minutes, seconds = (abs(_sample(table, column)) for column in columns)
        fit = (whole % 1 == 0) & (minutes % 1 == 0) & (minutes < 60) & (seconds <= 60)
        if fit.sum() <= len(fit) / 2:
            return []
        _, minutes_column, seconds_column = columns
        found.append((Part(minutes_column, 60), Part(seconds_column, 3600)))
    return found


def sign_beside(table: pa.Table, whole: str, has_parts: bool) -> str:
    """The column that holds a Dec's sign, if there is one."""
    names = table.column_names
    if place := names.index(whole):
        before = names[place - 1]
        if is_sign_column(table, before):
            return before
        if has_parts and (before.lower() == "sign" or _holds_signs(table, before)):
            return before
    signs = [name for name in names if is_sign_column(table, name)]
    is_unsigned = not (_sample(table, whole) < 0).any()
    return signs[0] if len(signs) == 1 and has_parts and is_unsigned else ""


def is_sign_column(table: pa.Table, name: str) -> bool:
    is_marked = name.lower().startswith("de-") and _holds_signs(table, name)
    return is_marked or bool(_SIGN_HEADING.fullmatch(name))


def _by_heading(name: str, whole: Heading) -> float | None:
    part = read_heading(name)
    return (
        part.parts_in_one if part and (part.axis, part.owner) == (whole.axis, whole.owner) else None
    )


def _by_place(column: pa.Field, whole: str, place: int) -> float | None:
    """A spreadsheet's merged heading leaves the parts unnamed, and SExtractor numbers them."""
    name = column.name
    usual = 60 ** (place + 1)
    is_unnamed = _UNNAMED.fullmatch(name) or name == f"{whole}_{place + 1}"
    if is_unnamed or (_SECONDS if place else _MINUTES).fullmatch(name):
        return usual
    in_one = _by_unit(column)
    is_related = name[:2].lower() == whole[:2].lower()
    return in_one if in_one and is_related and in_one >= usual else None


def _by_unit(column: pa.Field) -> float | None:
    """CDS has units such as ``0.1s`` and ``10-2arcsec``."""
    if not (unit := _UNIT.fullmatch(about(column, "unit"))):
        return None
    scale = _PREFIXES.get(unit["scale"]) or (unit["scale"] or "1").replace("10-", "1e-")
    return (60 if unit["base"] == "min" else 3600) / float(scale)


def _sample(table: pa.Table, name: str) -> np.ndarray:
    return as_numbers(table[name][:SAMPLE_ROWS])


def _holds_numbers(table: pa.Table, name: str) -> bool:
    return not len(table) or bool(np.isfinite(_sample(table, name)).any())


def _holds_signs(table: pa.Table, name: str) -> bool:
    cells = {cell.strip() for cell in as_text(table[name][:SAMPLE_ROWS]).to_pylist()} - {""}
    return bool(cells) and cells <= {"+", *MINUS}
