"""Taking, joining and stacking tables whose columns may differ, or that may have none."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from radioclf.schema import Column
from radioclf.tables.arrow import as_text, declared, described, each_distinct, from_columns
from radioclf.tables.numbers import Numbers, as_numbers, is_numeric

NO_ROW = -1
MISSING = ("", "NA", "--", "N/A", "n/a", "#N/A", "NULL", "null", "None", "nan", "NaN")
"""What R, astropy, spreadsheets and databases write in an empty cell."""
_TRUE = ("true", "t", "1", "1.0")


def table_of(values: Mapping[str, np.ndarray], schema: Mapping[str, Column]) -> pa.Table:
    """Make some of the schema's columns, with their types and units."""
    fields = declared({name: schema[name] for name in schema if name in values})
    return pa.table(from_columns(values, pa.schema(fields)))


def taken(table: pa.Table, rows: ArrayLike) -> pa.Table:
    """Take some rows, with an empty one for each `NO_ROW`."""
    numbers = np.asarray(rows, np.intp)
    return table.take(pa.array(numbers, mask=numbers == NO_ROW)) if table.columns else table


def beside(*tables: pa.Table) -> pa.Table:
    fields = [field for table in tables for field in table.schema]
    return pa.table([cells for table in tables for cells in table.columns], pa.schema(fields))


def without(table: pa.Table, names: Iterable[str]) -> pa.Table:
    return table.drop_columns(list(set(names) & set(table.column_names)))


def with_columns(table: pa.Table, added: pa.Table) -> pa.Table:
    """Add columns, each in the place of any of its name."""
    for field, cells in zip(added.schema, added.columns, strict=True):
        if field.name in table.column_names:
            table = table.set_column(table.column_names.index(field.name), field, cells)
        else:
            table = table.append_column(field, cells)
    return table


def stacked(tables: Sequence[pa.Table], lengths: Sequence[int]) -> pa.Table:
    """Put tables one below another. A column that has two kinds of value becomes text."""
    fields = []
    columns = []
    for name in dict.fromkeys(name for table in tables for name in table.column_names):
        field = _common_field(name, [table for table in tables if name in table.column_names])
        chunks = []
        for table, length in zip(tables, lengths, strict=True):
            chunks += _as_type(table, field, length).chunks
        fields.append(field)
        columns.append(pa.chunked_array(chunks, field.type))
    return pa.table(columns, pa.schema(fields))


def _common_field(name: str, tables: list[pa.Table]) -> pa.Field:
    filled = [table for table in tables if not is_blank(table[name]).all()] or tables[:1]
    first = filled[0].field(name)
    if all(table[name].type == first.type for table in filled):
        return first
    if all(pa.types.is_integer(table[name].type) for table in filled):
        kinds = [pa.schema([table.field(name)]) for table in filled]
        return pa.unify_schemas(kinds, promote_options="permissive").field(name)
    if all(is_numeric(table[name]) for table in filled):
        return first.with_type(pa.float64())
    stated = {key.decode(): value.decode() for key, value in (first.metadata or {}).items()}
    return described(name, pa.string(), **stated | {"untyped": True})


def _as_type(table: pa.Table, field: pa.Field, length: int) -> pa.ChunkedArray:
    if field.name in table.column_names:
        cells = table[field.name]
        if cells.type == field.type:
            return cells
        if not is_blank(cells).all():
            is_text = pa.types.is_string(field.type)
            converted = as_text(cells) if is_text else cells.cast(field.type, safe=False)
            return pa.chunked_array(converted)
    return pa.chunked_array([pa.nulls(length, field.type)])


def is_blank(cells: pa.ChunkedArray) -> NDArray[np.bool_]:
    if pa.types.is_string(cells.type):
        return pc.equal(cells, "").fill_null(True).to_numpy().astype(bool)
    return pc.is_null(cells, nan_is_null=True).to_numpy().astype(bool)


def has_value(cells: pa.ChunkedArray) -> NDArray[np.bool_]:
    if pa.types.is_string(cells.type):
        return ~pc.is_in(cells.fill_null(""), pa.array(MISSING)).to_numpy().astype(bool)
    return ~is_blank(cells)


def texts(table: pa.Table, name: str) -> NDArray[np.object_]:
    """Read a column as text, which is empty if there is no such column."""
    if name not in table.column_names:
        return np.full(len(table), "", object)
    return each_distinct(str.strip, as_text(table[name]))


def numbers(table: pa.Table, name: str) -> Numbers:
    """Read a column as numbers, which are NaN if there is no such column."""
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return as_numbers(table[name])


def truths(table: pa.Table, name: str) -> NDArray[np.bool_]:
    """Read a column as true or false, however a format or a spreadsheet has spelt those."""
    if name not in table.column_names:
        return np.zeros(len(table), bool)
    spelt = pc.utf8_lower(as_text(table[name]))
    return pc.is_in(spelt, pa.array(_TRUE)).to_numpy(zero_copy_only=False)


def arrays(table: pa.Table, schema: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """Read columns of text and numbers, as `table_of` takes them."""
    return {
        name: texts(table, name) if column.type is str else numbers(table, name)
        for name, column in schema.items()
    }


def first_of_each(groups: NDArray[np.intp], order: NDArray[np.intp], count: int) -> NDArray:
    """For each of `count` groups, find its first row in `order`, or `NO_ROW`."""
    found = np.full(count, NO_ROW)
    present, first = np.unique(groups[order], return_index=True)
    found[present] = order[first]
    return found
