"""Adding columns to a table of results, as the commands that follow ``classify`` do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf import __version__
from radioclf.results import upgrade
from radioclf.results.distances import physical_columns
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results, holds_embeddings, results_output, side_by_side
from radioclf.results.rows import ResultTable
from radioclf.schema import ADDED, EMBEDDING, PHYSICAL, result_columns
from radioclf.status import Flag
from radioclf.tables.arrow import about, as_text, declared, from_columns
from radioclf.tables.numbers import Numbers
from radioclf.tables.write import as_typed

_KEPT_PROVENANCE = ("model", "sha256", "thresh", "cosmo", "alpha", "hostcat")


@dataclass(frozen=True)
class Extension:
    """Results that have been read, and an output that may be written."""

    rows: ResultTable
    output: Path | None
    overwrite: bool
    inputs: list[Path]

    @classmethod
    def start(
        cls,
        results: ResultsLike,
        output: str | Path | None,
        overwrite: bool,
        inputs: Sequence[Path],
        model: str | Path | None = None,
    ) -> Self:
        """`inputs` are the other files that must not be replaced."""
        inputs = [*inputs, *([Path(results)] if isinstance(results, str | Path) else [])]
        if path := Path(output) if output else None:
            results_output(path, overwrite, inputs)
        rows = typed(ResultTable.load(results, model))
        pa.default_memory_pool().release_unused()
        return cls(rows, path, overwrite, inputs)

    def results(self, table: pa.Table, unfinished: Sequence[str] = (), **said: str) -> Results:
        if EMBEDDING in self.rows.our_columns and not (
            self.output and holds_embeddings(self.output)
        ):
            table = table.drop_columns(EMBEDDING)
        kept = {key: value for key, value in self.rows.meta.items() if key in _KEPT_PROVENANCE}
        provenance = {"creator": f"radioclf {__version__}"} | kept | said
        return Results(table, self.rows.classes, provenance, 0, 0, tuple(unfinished), self.inputs)

    def finish(self, table: pa.Table, unfinished: Sequence[str] = (), **said: str) -> Results:
        results = self.results(table, unfinished, **said)
        if self.output:
            results.deliver(self.output, self.overwrite)
        return results


def typed(rows: ResultTable) -> ResultTable:
    """Give our columns their types, units and descriptions again, whatever format they were in."""
    table, schema = rows.table, result_columns(rows.classes) | ADDED
    for index, name in enumerate(table.column_names):
        field = table.field(index)
        if about(field, "untyped") and pa.types.is_string(field.type):
            table = table.set_column(index, field, _as_typed(table[name]))
        if name in schema and name in rows.our_columns:
            (field,) = declared({name: schema[name]})
            if pa.types.is_string(field.type):
                column = as_text(table[name])
            elif table[name].type == field.type and not pc.any(pc.is_nan(table[name])).as_py():
                column = table[name]
            else:
                column = pa.array(rows.numbers(name), from_pandas=True).cast(field.type, safe=False)
            table = table.set_column(index, field, column)
    return ResultTable(table, rows.path, rows.model, rows.meta)


def _as_typed(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """CSV has an apostrophe before text that looks like a formula, which other formats do not."""
    if not pc.any(pc.starts_with(column, "'")).as_py():
        return column
    return pa.array([cell and as_typed(cell) for cell in column.to_pylist()], pa.string())


def extended(
    rows: ResultTable, columns: Mapping[str, np.ndarray], without: Collection[str] = ()
) -> pa.Table:
    """Add columns of the schema, in the place of any that an earlier command added."""
    stale = {*columns, *without}.intersection(rows.our_columns, rows.table.column_names)
    added = from_columns(columns, pa.schema(declared({name: ADDED[name] for name in columns})))
    return side_by_side(rows.table.drop_columns(list(stale)), pa.table(added))


def with_physical(table: pa.Table, redshifts: Numbers) -> pa.Table:
    """Work out the sizes and powers afresh."""
    rows, measured = ResultTable(table), table
    if "frequency_mhz" not in table.column_names:
        mhz = upgrade.frequencies(rows.flagged(Flag.OTHER_SURVEY))
        measured = table.append_column("frequency_mhz", pa.array(mhz))
    stale = PHYSICAL.keys() & rows.our_columns & set(table.column_names)
    measured = measured.select([name for name in measured.column_names if name in rows.our_columns])
    return side_by_side(table.drop_columns(list(stale)), physical_columns(measured, redshifts))
