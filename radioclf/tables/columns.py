"""Finding the columns that hold a catalogue's positions."""

import re
from typing import NamedTuple

import pyarrow as pa

from radioclf.errors import UsageError
from radioclf.sky.frames import GALACTIC, ICRS, Frame
from radioclf.sky.positions import is_pair
from radioclf.tables.arrow import SAMPLE_ROWS, about, as_text
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.headings import BOTH, Heading, is_doubtful, read_heading, squashed
from radioclf.tables.parts import Part, is_sign_column, parts_beside, sign_beside, unnamed_parts


class Axis(NamedTuple):
    """One coordinate's column, with those of its minutes, seconds and sign if it has them."""

    column: str
    unit: str = ""
    parts: tuple[Part, ...] = ()
    sign: str = ""

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.sign, self.column, *(p.column for p in self.parts)) if name]

    def __str__(self) -> str:
        return " ".join(self.columns)


class PositionColumns(NamedTuple):
    """`frame` is set where the kind of column settles it. RA and Dec may share a column."""

    ra: Axis
    dec: Axis
    frame: Frame | None = None


_UCDS = {
    "ra": "pos.eq.ra",
    "dec": "pos.eq.dec",
    "lon": "pos.galactic.lon",
    "lat": "pos.galactic.lat",
}
_SIDELOBE = re.compile(r"(p\(s\)|p_s_|side(lobe)?[\W_]?prob(ability)?)", re.IGNORECASE)
_RESULTS = {"ra_deg", "dec_deg", "status", "label", "image_source"}


def find_position_columns(table: pa.Table, choice: ColumnChoice) -> list[PositionColumns]:
    """By the user's choice, else by UCD, else by heading: every pair with an equal claim."""
    chosen = [name and find_column(table, name) for name in (choice.ra, choice.dec)]
    systems = [("ra", "dec"), ("lon", "lat")]
    for axes in reversed(systems) if choice.known_frame == GALACTIC else systems:
        for finder in (_by_ucd, _by_usual_heading, _by_any_heading):
            firsts, seconds = (
                [name] if name else finder(table, axis)
                for name, axis in zip(chosen, axes, strict=True)
            )
            partners = {ra: _partner(table, ra, seconds) for ra in firsts}
            if pairs := [_pair(table, ra, dec) for ra, dec in partners.items() if dec]:
                return pairs
    shared = [] if any(chosen) else _by_any_heading(table, BOTH)
    return [_pair(table, name, name) for name in shared if _holds_pairs(table, name)][:1]


def find_result_columns(table: pa.Table) -> PositionColumns | None:
    """In a table of results, the positions that were classified."""
    is_results = set(table.column_names) >= _RESULTS
    return PositionColumns(Axis("ra_deg", "deg"), Axis("dec_deg"), ICRS) if is_results else None


def find_column(table: pa.Table, wanted: str) -> str:
    """The column that a user means, in whatever letter case."""
    alike = [name for name in table.column_names if name.lower() == wanted.strip().lower()]
    if not alike:
        raise UsageError(f"there is no column {wanted!r} among {', '.join(table.column_names)}")
    return wanted if wanted in alike else alike[0]


def find_sidelobe_column(names: list[str]) -> str | None:
    """``p_S_`` is what astropy and VizieR make of ``p(S)``."""
    return next(filter(_SIDELOBE.fullmatch, names), None)


def _holds_pairs(table: pa.Table, name: str) -> bool:
    return any(map(is_pair, as_text(table[name][:SAMPLE_ROWS]).to_pylist()))


def _by_ucd(table: pa.Table, axis: str) -> list[str]:
    ucds = {c.name: _ucd(c) for c in table.schema if not _heading(c.name).parts_in_one}
    main = [name for name, ucd in ucds.items() if ucd == f"{_UCDS[axis]}.main"]
    plain = [name for name, ucd in ucds.items() if ucd == _UCDS[axis]]
    found = main[:1] or (plain if len(plain) == 1 else [])
    return [name for name in found if not is_sign_column(table, name)]


def _by_usual_heading(table: pa.Table, axis: str) -> list[str]:
    found = [name for name in _by_any_heading(table, axis) if not _heading(name).owner]
    found = [name for name in found if not is_doubtful(name)] or found
    return sorted(found, key=lambda name: bool(re.search(r"1[89]\d\d|fk4", squashed(name))))


def _by_any_heading(table: pa.Table, axis: str) -> list[str]:
    """Decimal degrees first, since they are seldom rounded as far as sexagesimal is."""
    found = [
        name
        for name in table.column_names
        if _heading(name).axis == axis and not _heading(name).parts_in_one
        if not is_sign_column(table, name)
    ]
    return sorted(found, key=lambda name: _heading(name).unit in ("hms", "dms"))


def _partner(table: pa.Table, ra: str, decs: list[str]) -> str | None:
    """The Dec of the same owner, at best in the same frame and in the columns that follow."""
    names = table.column_names
    heading = _heading(ra)
    if len(decs) == 1 and not (heading.owner and _heading(decs[0]).owner):
        return decs[0]
    return min(
        (dec for dec in decs if _heading(dec).owner == heading.owner),
        key=lambda dec: (
            _heading(dec).frame != heading.frame,
            (_heading(dec).unit == "dms") != (heading.unit == "hms"),
            (names.index(dec) - names.index(ra)) % len(names),
        ),
        default=None,
    )


def _pair(table: pa.Table, ra: str, dec: str) -> PositionColumns:
    ra_parts = parts_beside(table, ra, trust_any_name=True)
    # After a Dec, m or s may be anything, unless the RA shows that this is the table's way.
    dec_parts = parts_beside(table, dec, trust_any_name=bool(ra_parts))
    if min(len(ra_parts), len(dec_parts)) < 2:
        ra_parts, dec_parts = unnamed_parts(table, ra, dec) or (ra_parts, dec_parts)
    is_galactic = _heading(ra).axis == "lon" or "galactic" in _ucd(table.field(ra))
    return PositionColumns(
        Axis(ra, _unit(table.field(ra)), ra_parts),
        Axis(dec, _unit(table.field(dec)), dec_parts, sign_beside(table, dec, bool(dec_parts))),
        GALACTIC if is_galactic else None,
    )


def _heading(name: str) -> Heading:
    return read_heading(name) or Heading("")


def _unit(column: pa.Field) -> str:
    """That of its metadata, or else of a heading such as ``RAh`` or ``x (hours)``."""
    ending = re.search(r"[\W_](deg|degrees|h|hours?|rad|radians)\W*$", column.name.lower())
    return about(column, "unit") or _heading(column.name).unit or (ending[1] if ending else "")


def _ucd(column: pa.Field) -> str:
    return about(column, "ucd").lower().replace("_", ".").replace(";meta", "")
