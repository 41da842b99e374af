"""What each output format cannot hold."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.tables.arrow import is_mostly_padding
from radioclf.tables.formats import Format

MAX_FITS_COLUMNS = 999
_FORBIDDEN = {
    Format.FITS: r"\x00",
    # XML has no way to write the first, and turns a carriage return into a new line.
    Format.VOTABLE: r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]",
    # astropy's reader ends a line at each of these, and tidies the lines within a cell.
    Format.ECSV: r"[\x00\x0b-\x0d\x1c-\x1e\x{85}\x{2028}\x{2029}]|\n[\s#]|\s\n",
}


def column_of_bytes(table: pa.Table) -> str | None:
    """The obstacle that every format but Parquet has."""
    for column in table.schema:
        if "binary" in str(column.type):
            return f"the column {column.name} holds bytes, not text or numbers"
    return None


def obstacle(table: pa.Table, form: Format, extra_columns: int = 0) -> str | None:
    """Why the table cannot be written in this format with its values unchanged, if it cannot."""
    columns = table.num_columns + extra_columns
    if form is Format.FITS and columns > MAX_FITS_COLUMNS:
        return f"it would have {columns:,} columns, and FITS holds {MAX_FITS_COLUMNS}"
    if form is Format.PARQUET:
        return None
    if form is Format.JSONL:
        return column_of_bytes(table)
    forbidden = _FORBIDDEN.get(form, r"\x00")
    is_strict = form in (Format.ECSV, Format.VOTABLE)
    if is_strict and re.search(r"[\x00-\x1f]", "".join(table.column_names)):
        return "a column's name holds a line break or another control character"
    if cause := column_of_bytes(table):
        return cause
    for name, column in zip(table.column_names, table.columns, strict=True):
        if not pa.types.is_string(column.type):
            continue
        if (row := pc.index(pc.match_substring_regex(column, forbidden), True).as_py()) >= 0:
            return f"row {row + 1} of the column {name} holds a control character"
        if form in (Format.FITS, Format.VOTABLE) and is_mostly_padding(column):
            longest = pc.max(pc.utf8_length(column)).as_py()
            return (
                f"a cell of {name} has {longest:,} characters, and each of the {len(table):,} rows "
                "would take as much room"
            )
    return None
