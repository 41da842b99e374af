"""Each column's label, unit and Fortran format, and its cells as text that loses no digit."""

import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from astropy.units import Unit

from radioclf.tables.arrow import about, as_text, distinct, each_distinct
from radioclf.tables.text import escapes

NO_UNIT = "---"

# Outside this range, a fixed point would take a long run of zeros.
_SMALLEST_FIXED = 1e-9
_LARGEST_FIXED = 1e15
# With fewer decimals, STILTS reads a column with exponents in single precision.
_LEAST_MANTISSA = 3
_LARGEST_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class CdsColumn:
    """`cells` are not yet padded to `width`. `decimals` is None for text and for integers."""

    label: str
    unit: str
    explanation: str
    letter: str
    decimals: int | None
    width: int
    cells: pa.Array

    @property
    def format(self) -> str:
        whole = f"{self.letter}{self.width}"
        return whole if self.decimals is None else f"{whole}.{self.decimals}"

    def padded(self, start: int, count: int) -> pa.Array:
        pad = pc.ascii_rpad if self.letter == "A" else pc.ascii_lpad
        return pad(self.cells.slice(start, count), self.width)


def storable(table: pa.Table) -> pa.Table:
    """Bring each column to 64-bit integers, floats or text. NaN is null, and null text empty."""
    for index, field in enumerate(table.schema):
        values = _storable(table[index].combine_chunks())
        table = table.set_column(index, field.with_type(values.type), values)
    return table


def cds_columns(table: pa.Table) -> list[CdsColumn]:
    """Lay out a `storable` table."""
    labels = distinct(as_label(name) for name in table.column_names)
    return [
        _column(label, field, values.combine_chunks())
        for label, field, values in zip(labels, table.schema, table.columns, strict=True)
    ]


def as_label(name: str) -> str:
    return re.sub(r"[^!-~]+", "_", anyascii(name))


def as_prose(text: str) -> str:
    """Put text on one line of ASCII."""
    return re.sub(r"[^!-~]+", " ", anyascii(text)).strip()


def _storable(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        if pa.types.is_float16(values.type):
            values = values.cast(pa.float32())
        return pc.if_else(pc.is_nan(values), None, values)
    if pa.types.is_boolean(values.type):
        return values.cast(pa.int64())
    if pa.types.is_integer(values.type) and (pc.max(values).as_py() or 0) <= _LARGEST_INTEGER:
        return values.cast(pa.int64())
    return as_text(values)


def _column(label: str, field: pa.Field, values: pa.Array) -> CdsColumn:
    unit, explanation = _unit_and_explanation(field, label)
    decimals = None
    least_width = 1
    if pa.types.is_floating(values.type):
        letter = "F" if _suits_fixed_point(values) else "E"
        cells, decimals = _fixed_point(values) if letter == "F" else _with_exponents(values)
        least_width = len("0.") + decimals
    elif pa.types.is_integer(values.type):
        letter = "I"
        cells = as_text(values)
    else:
        letter = "A"
        cells = values
        if pc.any(pc.match_substring_regex(values, escapes.UNSAFE)).as_py():
            cells = pa.array(each_distinct(escapes.escaped, values), pa.string())
            explanation = f"{explanation} {escapes.MARK}"
    if values.null_count:
        explanation = f"? {explanation}"
    width = max(_longest(cells), least_width)
    return CdsColumn(label, unit, explanation, letter, decimals, width, cells)


def _unit_and_explanation(field: pa.Field, label: str) -> tuple[str, str]:
    words = as_prose(about(field, "description")).removeprefix("? ")
    words = words or as_prose(field.name) or label
    # At the start of an explanation, these declare limits, nulls, an order or a footnote.
    if words.startswith(tuple("?[]*+-=!")):
        words = f"({words})"
    stated = about(field, "unit")
    if not stated:
        return NO_UNIT, words
    if unit := _cds_unit(stated):
        return unit, words
    # The CDS has no beam, and gives a brightness in the unit of flux density.
    per_beam = re.sub(r" */ *beam$", "", stated)
    return _cds_unit(per_beam) or NO_UNIT, f"{words} ({as_prose(stated)})"


def _cds_unit(stated: str) -> str | None:
    for spelling in ("generic", "cds"):
        try:
            return Unit(stated, format=spelling).to_string("cds")
        except ValueError:
            continue
    return None


def _suits_fixed_point(values: pa.Array) -> bool:
    sizes = abs(values.to_numpy(zero_copy_only=False))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return bool(((sizes >= _SMALLEST_FIXED) & (sizes < _LARGEST_FIXED)).all())


def _fixed_point(values: pa.Array) -> tuple[pa.Array, int]:
    """Pad each value's shortest exact digits with zeros, to the decimals of the longest."""
    text = pc.if_else(pc.is_finite(values), values, None).cast(pa.string())
    has_exponent = pc.match_substring(text, "e").fill_null(False)
    spelt_out = [format(Decimal(cell), "f") for cell in text.filter(has_exponent).to_pylist()]
    text = pc.replace_with_mask(text, has_exponent, pa.array(spelt_out, pa.string()))
    has_point = pc.match_substring(text, ".")
    text = pc.if_else(has_point, text, pc.binary_join_element_wise(text, ".0", ""))
    after_point = pc.add(pc.find_substring(text, "."), 1)
    own_decimals = pc.subtract(pc.binary_length(text), after_point)
    decimals = pc.max(own_decimals).as_py() or 1
    zeros = pc.binary_repeat("0", pc.subtract(decimals, own_decimals))
    return _with_blanks(pc.binary_join_element_wise(text, zeros, ""), values), decimals


def _with_exponents(values: pa.Array) -> tuple[pa.Array, int]:
    text = as_text(pc.if_else(pc.is_finite(values), values, None))
    numbers = [Decimal(cell).normalize() for cell in pc.unique(text).to_pylist() if cell]
    decimals = max(_LEAST_MANTISSA, *(len(number.as_tuple().digits) - 1 for number in numbers))

    def written(cell: str) -> str | None:
        if not cell:
            return None
        number = Decimal(cell)
        mantissa = number.scaleb(-number.adjusted())
        return f"{mantissa:.{decimals}f}E{number.adjusted():+03}"

    return _with_blanks(pa.array(each_distinct(written, text), pa.string()), values), decimals


def _with_blanks(finite: pa.Array, values: pa.Array) -> pa.Array:
    """Fill in the cells that are no finite number. Fortran, Java and Python all read Infinity."""
    infinity = pc.if_else(pc.less(values, 0), "-Infinity", "Infinity")
    return pc.coalesce(finite, infinity, "")


def _longest(cells: pa.Array) -> int:
    return pc.max(pc.binary_length(cells)).as_py() or 0
