"""How far each row's position may be off, for the digits in its cells."""

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.sky.rounding import name_rounding_arcsec, rounding_arcsec
from radioclf.tables.arrow import as_text, each_distinct
from radioclf.tables.columns import PositionColumns
from radioclf.tables.numbers import Numbers

_APART = "\0"


def of_columns(table: pa.Table, columns: PositionColumns, is_hours: bool) -> Numbers:
    def of_row(both: str) -> float:
        ra, _, dec = both.partition(_APART)
        if columns.ra == columns.dec:
            words = ra.replace("+", " +").replace("-", " -").split()
            ra = " ".join(words[: len(words) // 2])
            dec = " ".join(words[len(words) // 2 :])
        return rounding_arcsec(ra, dec, is_hours)

    ra, dec = (
        pc.binary_join_element_wise(*(_form(table[name]) for name in axis.columns), " ")
        for axis in (columns.ra, columns.dec)
    )
    return each_distinct(of_row, pc.binary_join_element_wise(ra, dec, _APART)).astype(float)


def of_names(table: pa.Table, column: str) -> Numbers:
    return each_distinct(name_rounding_arcsec, _form(table[column])).astype(float)


def _form(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """With every digit a zero, most rows are alike. A whole float is written with its tenth."""
    text = as_text(column)
    if pa.types.is_floating(column.type):
        text = pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    for digit in "123456789":
        text = pc.replace_substring(text, digit, "0")
    return text
