"""Columns and their metadata, and conversion between Arrow and astropy tables."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.schema import FRAME, Column
from radioclf.system.threads import batched

if TYPE_CHECKING:
    from astropy.table import MaskedColumn, Table

BATCH_ROWS = 8192
SAMPLE_ROWS = 1000
MAX_CELL_CHARACTERS = 10_000

# No leading zero or plus, which would mark an identifier, and no more digits than a type holds.
_INTEGER = r"^(0|-?[1-9]\d{0,17})$"
_DECIMAL = r"^(-?(0|[1-9]\d{0,14})|[+-]?(0|[1-9]\d{0,14})\.\d+([eE][+-]?\d\d?)?)$"
_NO_NUMBER = pa.array(["", "N/A", "nan", "NaN", "--", "---"])


@dataclass(frozen=True)
class Sheet:
    """A table as it was read.

    Attributes
    ----------
    problems
        What is wrong with any of its rows, by index.
    meta
        Its keywords, in lower case. In a typed table of results, these give the provenance.
    notes
        Its title and comments.
    is_cut_short
        Whether its last row, and no other, lacks cells.
    """

    table: pa.Table
    problems: dict[int, str] = field(default_factory=dict)
    meta: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    is_cut_short: bool = False


def described(name: str, kind: pa.DataType, **metadata: object) -> pa.Field:
    """A field with whichever of its unit, UCD and so on are known."""
    return pa.field(name, kind, metadata={k: str(v) for k, v in metadata.items() if v})


def about(column: pa.Field, key: str) -> str:
    return (column.metadata or {}).get(key.encode(), b"").decode()


def with_metadata(table: pa.Table, stated: Mapping[str, Mapping[str, object]]) -> pa.Table:
    """Add to what is known of the columns, by name."""
    columns = []
    for column in table.schema:
        known = {key.decode(): value.decode() for key, value in (column.metadata or {}).items()}
        columns.append(
            described(column.name, column.type, **{**stated.get(column.name, {}), **known})
        )
    return pa.table(table.columns, schema=pa.schema(columns))


def from_rows(rows: Iterable[Iterable[Any]], schema: pa.Schema) -> pa.Table:
    batches = [
        pa.record_batch(list(zip(*batch, strict=True)), schema)
        for batch in batched(rows, BATCH_ROWS)
    ]
    return pa.Table.from_batches(batches, schema)


def from_columns(columns: Mapping[str, np.ndarray], schema: pa.Schema) -> pa.RecordBatch:
    """Convert arrays, with NaN as null. A matrix gives each cell one of its rows."""

    def converted(values: np.ndarray, kind: pa.DataType) -> pa.Array:
        if values.ndim > 1:
            return pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), type=kind)
        return pa.array(values, kind, from_pandas=True)

    return pa.record_batch([converted(columns[one.name], one.type) for one in schema], schema)


def to_matrix(column: pa.Array) -> np.ndarray:
    return column.flatten().to_numpy(zero_copy_only=False).reshape(-1, column.type.list_size)


def declared(columns: Mapping[str, Column]) -> list[pa.Field]:
    """Make the fields of some of the schema's columns, with their units, UCDs and frame."""
    types = {float: pa.float64(), int: pa.int64(), str: pa.string(), bool: pa.bool_()}
    return [
        described(
            name,
            types[kind],
            unit=unit,
            ucd=ucd,
            description=meaning,
            frame=FRAME if ucd.startswith("pos.eq") else None,
        )
        for name, (kind, unit, ucd, meaning) in columns.items()
    ]


def distinct(names: Iterable[str]) -> list[str]:
    """Give every column a name of its own."""
    taken: dict[str, None] = {}
    for number, given in enumerate(names, 1):
        name = given or f"column_{number}"
        while name in taken:
            name = f"{name}_{number}"
        taken[name] = None
    return list(taken)


def with_numbers(table: pa.Table) -> pa.Table:
    """Give a numeric type to columns that were read as text, where that loses nothing."""
    for index, column in enumerate(table.schema):
        if not (about(column, "untyped") and pa.types.is_string(column.type)):
            continue
        text = pc.if_else(pc.is_in(table[index], _NO_NUMBER), None, table[index])
        for pattern, kind in ((_INTEGER, pa.int64()), (_DECIMAL, pa.float64())):
            if pc.all(pc.match_substring_regex(text, pattern)).as_py():
                numbers = text.cast(kind)
                if pc.count_distinct(numbers) == pc.count_distinct(text):
                    table = table.set_column(index, column.with_type(kind), numbers)
                break
    return table


def with_whole_arrays(table: pa.Table) -> pa.Table:
    """Give a row that lacks its array one of empty values, since astropy knows no other way."""
    for index, column in enumerate(table.schema):
        if pa.types.is_fixed_size_list(column.type) and table[index].null_count:
            cells = table[index].combine_chunks()
            is_missing = (
                cells.is_null().to_numpy(zero_copy_only=False).repeat(column.type.list_size)
            )
            values = cells.flatten().take(pa.array((~is_missing).cumsum() - 1, mask=is_missing))
            whole = pa.FixedSizeListArray.from_arrays(values, type=column.type)
            table = table.set_column(index, column, whole)
    return table


def from_arrow(table: pa.Table) -> pa.Table:
    """With distinct names, and one type for text, however its maker stored it."""
    columns = []
    for name, column in zip(distinct(table.column_names), table.schema, strict=True):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if (
            pa.types.is_large_string(kind)
            or pa.types.is_string_view(kind)
            or pa.types.is_null(kind)
        ):
            kind = pa.string()
        columns.append(pa.field(name, kind, metadata=column.metadata))
    arrays = [array.cast(c.type) for array, c in zip(table.columns, columns, strict=True)]
    return pa.table(arrays, schema=pa.schema(columns))


def from_astropy(table: "Table") -> pa.Table:
    arrays = []
    columns = []
    for name, column in _plain_columns(table):
        try:
            array = _to_array(column)
        except pa.ArrowInvalid as error:
            cause = "text that is not UTF-8" if "UTF8" in str(error) else "values of several types"
            raise ValueError(f"the column {name} holds {cause}") from error
        meta = column.info.meta or {}
        arrays.append(array)
        columns.append(
            described(
                name,
                array.type,
                unit=getattr(column, "unit", None),
                ucd=meta.get("ucd"),
                description=column.info.description,
                shape=list(column.shape[1:]),
            )
        )
    return from_arrow(pa.table(arrays, schema=pa.schema(columns)))


def to_astropy(table: pa.Table, text_as_bytes: bool = False) -> "Table":
    """With `text_as_bytes`, text is UTF-8: a quarter of the size, and what FITS needs."""
    from astropy.table import Table

    table = with_whole_arrays(table)
    columns = [_to_column(c, table[c.name].combine_chunks(), text_as_bytes) for c in table.schema]
    return Table([c if c.mask.any() else c.filled() for c in columns], copy=False)


def _plain_columns(table: "Table") -> Iterator[tuple[str, Any]]:
    """Each column as an array, with a SkyCoord split into its RA and Dec."""
    from astropy.table import Column, Table

    for name, column in Table(table, copy=False).columns.items():
        if hasattr(column, "icrs"):
            for axis in ("ra", "dec"):
                degrees = getattr(column.icrs, axis).deg
                meta = {"ucd": f"pos.eq.{axis}"}
                yield f"{name}.{axis}", Column(degrees, unit="deg", description="ICRS", meta=meta)
        else:
            yield name, column


def _to_array(column: Any) -> pa.Array:
    if not isinstance(column, np.ndarray):
        return pa.array([str(value) for value in column], pa.string())
    values = np.asarray(column).reshape(-1)
    mask = np.ma.getmaskarray(column).ravel()
    if values.dtype.kind == "S":
        array = pa.array(np.char.rstrip(values), pa.binary(), mask=mask).cast(pa.string())
    elif values.dtype.kind == "O":
        array = pa.array(
            [v.tolist() if isinstance(v, np.ndarray) else v for v in values], mask=mask
        )
    elif values.dtype.kind in "cV":
        array = pa.array(map(str, values), pa.string())
    else:
        native = values.astype(values.dtype.newbyteorder("="))
        array = pa.array(native, mask=mask if mask.any() else None)
    if column.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(array, int(np.prod(column.shape[1:])))
    return array


def _to_column(column: pa.Field, array: pa.Array, text_as_bytes: bool) -> "MaskedColumn":
    from astropy.table import MaskedColumn
    from astropy.units import Unit

    shape: tuple[int, ...] = (len(array),)
    if pa.types.is_fixed_size_list(array.type):
        shape += tuple(json.loads(about(column, "shape") or f"[{array.type.list_size}]"))
        array = array.flatten()
    mask = array.is_null().to_numpy(zero_copy_only=False)
    extra: dict[str, Any] = {}
    if pa.types.is_floating(array.type):
        values = array.to_numpy(zero_copy_only=False)
    elif pa.types.is_boolean(array.type):
        values = array.fill_null(False).to_numpy(zero_copy_only=False)
    elif pa.types.is_integer(array.type):
        values = array.fill_null(0).to_numpy()
        extra["fill_value"] = _unused(values)
    elif not text_as_bytes and pa.types.is_string(array.type) and is_mostly_padding(array):
        values = as_text(array).to_numpy(zero_copy_only=False)
        mask = np.zeros_like(mask)
    else:
        text = as_text(array)
        values = np.array(text.cast(pa.binary()).to_pylist() if text_as_bytes else text.to_pylist())
        values = values.astype("S" if text_as_bytes else "U", copy=False)
        mask = np.zeros_like(mask)
    unit = about(column, "unit")
    ucd = about(column, "ucd")
    return MaskedColumn(
        values.reshape(shape),
        column.name,
        mask.reshape(shape),
        unit=Unit(unit, parse_strict="silent") if unit else None,
        description=about(column, "description") or None,
        meta={"ucd": ucd} if ucd else None,
        copy=False,
        **extra,
    )


def _unused(values: np.ndarray) -> int:
    """An integer to stand for null in FITS. astropy's 999999 may well be somebody's id."""
    limits = np.iinfo(values.dtype)
    usual = limits.min or limits.max
    if not (values == usual).any():
        return usual
    taken = set(values.tolist())
    return next((n for n in range(limits.min, limits.max) if n not in taken), usual)


def is_mostly_padding(text: pa.Array) -> bool:
    """Whether one long cell would make the column huge, were every cell as wide."""
    lengths = pc.binary_length(text)
    longest = pc.max(lengths).as_py() or 0
    total = pc.sum(lengths).as_py() or 0
    return longest > 1000 and longest * len(text) > max(10**8, 10 * total)


def as_text(array: pa.Array) -> pa.Array:
    """Any column as text, with nulls empty."""
    if pa.types.is_nested(array.type) or "binary" in str(array.type):
        return pa.array(["" if v is None else str(v) for v in array.to_pylist()], pa.string())
    return array.cast(pa.string()).fill_null("")


def each_distinct(change: Callable[[str], Any], text: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Apply a function to each cell of text. Equal cells share one call, and its result."""
    distinct_cells = pc.unique(text)
    changed = np.fromiter(map(change, distinct_cells.to_numpy(zero_copy_only=False)), object)
    return changed[pc.index_in(text, distinct_cells).to_numpy()]
