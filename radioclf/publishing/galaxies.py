"""One row for each source of a table of results, with edited sources in the place of the old."""

import logging
from collections import defaultdict
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from radioclf.publishing.regrouping import NEW, Regrouped
from radioclf.results.extension import with_physical
from radioclf.results.rows import NO_CLASS, ResultTable
from radioclf.schema import result_columns
from radioclf.source_table import SourceTable, objects
from radioclf.tables.arrow import declared, from_columns

log = logging.getLogger(__name__)


class Galaxies(NamedTuple):
    """`came_from` has the row of the results that each one was, or `NEW`.

    `edits` has the columns ``edited_by``, ``parts`` and ``disagreement``.
    """

    rows: ResultTable
    came_from: list[int]
    edits: SourceTable


def one_row_each(rows: ResultTable, done: Regrouped) -> Galaxies:
    """Keep the order of the results. Sources that were split off come last."""
    new = SourceTable.stack(done.sources) if done.sources else None
    gone = [*done.merged_into, *(new["row"] if new else ())]
    came_from = rows.sources[(rows.labels[rows.sources] != NO_CLASS) & ~np.isin(rows.sources, gone)]
    kept = rows.take(came_from)
    edits = SourceTable(disagreement=np.full(len(kept), "", object))
    edits.update((name, objects(kept.result_text(name))) for name in ("edited_by", "parts"))
    if not new:
        return Galaxies(kept, came_from.tolist(), edits)
    table = pa.concat_tables([kept.table, _as_rows(new, rows)], promote_options="default")
    came_from, edits = np.append(came_from, new["row"]), SourceTable.stack([edits, new])
    order = np.where(came_from == NEW, len(rows), came_from).argsort(kind="stable")
    ordered = ResultTable(table.take(order), None, rows.model)
    return Galaxies(ordered, came_from[order].tolist(), edits.take(order))


def with_distinct_names(table: pa.Table) -> pa.Table:
    """Add a, b, … to the J-name of galaxies that share it, as a core and its lobes can."""
    names, sharing = ResultTable(table).text("source_name"), defaultdict(list)
    for row, name in enumerate(names):
        sharing[name.rstrip(ascii_lowercase)].append(row)
    if not (shared := [(name, rows) for name, rows in sharing.items() if name and rows[1:]]):
        return table
    for name, rows in shared:
        for number, row in enumerate(rows):
            names[row] = name + ascii_lowercase[number % 26] * (1 + number // 26)
    index = table.column_names.index("source_name")
    return table.set_column(index, table.field(index), [names])


def _as_rows(new: SourceTable, rows: ResultTable) -> pa.Table:
    """Each keeps the user's cells and redshift, but nothing that was said of the old source."""
    given = rows.table.select(rows.own_columns).take(pa.array(new["row"], mask=new["row"] == NEW))
    measured = pa.table(from_columns(new, pa.schema(declared(result_columns(rows.classes)))))
    table = pa.table(
        given.columns + measured.columns, schema=pa.schema([*given.schema, *measured.schema])
    )
    if stale := sorted({"host_id", "compared_survey"}.intersection(rows.our_columns)):
        log.warning(
            "Edited sources have lost %s and the rest: run hosts or compare on the output.",
            " and ".join(stale),
        )
    redshifts = rows.result("z_used")
    if "host_id" in stale or np.isnan(redshifts).all():
        return table
    return with_physical(table, np.append(redshifts, np.nan)[new["row"]])
