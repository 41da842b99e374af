"""Whole columns as numbers, with no Python object for each cell."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf.sky.angles import MINUS
from radioclf.tables.arrow import as_text

Numbers = NDArray[np.float64]

_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def as_numbers(column: pa.ChunkedArray) -> Numbers:
    """NaN where a cell is empty or is no number. Text may have decimal commas and any minus."""
    if not is_numeric(column):
        column = as_text(column)
        with suppress(pa.ArrowInvalid):
            return _floats(column)
        column = pc.replace_substring(plain_text(column), ",", ".")
        column = pc.if_else(pc.match_substring_regex(column, _NUMBER), column, None)
    return _floats(column)


def is_numeric(column: pa.ChunkedArray) -> bool:
    return pa.types.is_floating(column.type) or pa.types.is_integer(column.type)


def plain_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """With no spaces at either end, and a hyphen for each minus."""
    text = pc.utf8_trim_whitespace(as_text(column))
    if pc.all(pc.string_is_ascii(text)).as_py():
        return text
    return pc.replace_substring_regex(text, f"[{MINUS}]", "-")


def matches(text: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(text, pattern).to_numpy().astype(bool)


def group_text(found: pa.ChunkedArray, group: str) -> pa.ChunkedArray:
    """One group of an ``extract_regex``, which is empty where nothing matched."""
    return pc.struct_field(found, group).fill_null("")


def group_numbers(found: pa.ChunkedArray, group: str, lead: str = "0") -> Numbers:
    """A group of digits after `lead`: 0 if it took no part in a match, and NaN with no match."""
    return _floats(pc.binary_join_element_wise(lead, pc.struct_field(found, group), ""))


def _floats(column: pa.ChunkedArray) -> Numbers:
    return column.cast(pa.float64(), safe=False).to_numpy().copy()
