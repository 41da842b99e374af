"""Reading results and decisions back, whichever release wrote them and whatever has saved them.

This is the only place that knows of letter case, spelt-out blanks, the apostrophe that CSV has
before a formula, and, with `upgrade`, earlier releases.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError, UsageError
from radioclf.results import upgrade
from radioclf.results.cells import MISSING, truths
from radioclf.results.derive import derive, with_typed_labels
from radioclf.results.facts import Facts
from radioclf.results.results import Results
from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.schema import ADDED, result_columns
from radioclf.status import Status
from radioclf.tables.arrow import Sheet, about, as_text, declared, distinct, each_distinct
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.in_memory import as_sheet
from radioclf.tables.read import read_table
from radioclf.tables.write import as_typed

if TYPE_CHECKING:
    from astropy.table import Table
    from pandas import DataFrame

OneTable: TypeAlias = "str | Path | Results | Table | DataFrame | pa.Table"
ResultsLike: TypeAlias = "OneTable | list[OneTable] | list[Path] | tuple[OneTable, ...]"

# A class may be called None or NA.
_CLASS_COLUMNS = ("label", "final_label")
_GROUPED = r"^\s*[1-9]\d{0,2}[%s]\d{3}(\D|$)"


def read_results(results: ResultsLike, model: str | Path | None = None) -> ResultTable:
    """Read and check one table, or stack several. `model` is theirs, if not a shipped one."""
    each = each_table(results)
    return from_sheets([read_sheet(one) for one in each], each, model)


def each_table(results: ResultsLike) -> list[OneTable]:
    # astropy takes a list of dictionaries for the rows of one table.
    if isinstance(results, list | tuple) and not any(isinstance(one, dict) for one in results):
        if not results:
            raise UsageError("give at least one table of results")
        return list(results)
    return [results]


def paths_of(results: ResultsLike) -> tuple[Path, ...]:
    return tuple(Path(one) for one in each_table(results) if isinstance(one, str | Path))


def read_sheet(results: OneTable, columns: ColumnChoice | None = None) -> Sheet:
    if isinstance(results, str | Path):
        return read_table(Path(results), columns or ColumnChoice(ra="ra_deg", dec="dec_deg"))
    if isinstance(results, Results):
        return Sheet(results.arrow, meta=results.provenance)
    return as_sheet(results)


def from_sheets(
    sheets: list[Sheet], origins: list[OneTable], model: str | Path | None = None
) -> ResultTable:
    """As `read_results`, for tables that `read_sheet` has read from `origins`."""
    pairs = list(zip(sheets, origins, strict=True))
    # JSON Lines with no rows have no columns either.
    pairs = [(sheet, origin) for sheet, origin in pairs if sheet.table.columns] or pairs
    tables = [_one(sheet, paths_of(origin), model) for sheet, origin in pairs]
    return upgrade.with_lasting_groups(_stacked(tables) if len(tables) > 1 else tables[0])


def read_decision_file(path: Path) -> ResultTable:
    """Its lines repeat some of the results' columns, by which they find their rows."""
    table = _restored(read_sheet(path), path.name)
    lower = distinct(name.lower() for name in table.column_names)
    return ResultTable(table.rename_columns(lower), (path,))


def _one(sheet: Sheet, paths: tuple[Path, ...], model: str | Path | None) -> ResultTable:
    rows = ResultTable(sheet.table, paths, model, sheet.meta)
    table = upgrade.with_own_columns_renamed(_restored(sheet, rows.name))
    rows = replace(rows, table=_with_our_letter_case(table))
    _check_columns(rows := _without_spelt_blanks(rows, "model"))
    rows = _typed(_without_spelt_blanks(rows, *rows.layout.plain_names))
    _check_rows(rows)
    return with_typed_labels(upgrade.with_later_columns(rows))


def _stacked(tables: list[ResultTable]) -> ResultTable:
    if len(kinds := {table.is_extract: table.name for table in tables}) > 1:
        raise UsageError(
            f"{kinds[True]} holds decisions, not results: give it its own --truth or --decisions"
        )
    first, *others = tables
    for other in others:
        if set(other.probability_columns) != set(first.probability_columns):
            raise UsageError(
                f"{first.name} and {other.name} cannot be stacked, as their models have different "
                f"classes: {', '.join(first.classes)} and {', '.join(other.classes)}"
            )
    paths = tuple(path for table in tables for path in table.paths)
    shared = {
        key: value
        for key, value in first.meta.items()
        if all(other.meta.get(key) == value for other in others)
    }
    table = derive(Facts.stack(list(map(Facts.of, tables))))
    return ResultTable(table, paths, first.model, shared)


def _restored(sheet: Sheet, name: str) -> pa.Table:
    """Take off the apostrophes that CSV needs. Any damaged row is an error."""
    if sheet.problems:
        row, problem = min(sheet.problems.items())
        raise RadioclfError(f"row {row + 1} of {name} is damaged: {problem}")
    if sheet.is_cut_short:
        raise RadioclfError(f"{name} is cut short: it ends in the middle of row {len(sheet.table)}")
    table = sheet.table
    for index, field in enumerate(table.schema):
        # pandas leaves the apostrophes of a CSV file in, and no class starts with one.
        is_from_text = about(field, "untyped") or field.name in _CLASS_COLUMNS
        if is_from_text and pa.types.is_string(field.type):
            typed_field = field.with_name(as_typed(field.name))
            table = table.set_column(index, typed_field, _as_typed(table[index]))
    return table


def _as_typed(cells: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pa.array(each_distinct(as_typed, as_text(cells)), pa.string())


def _with_our_letter_case(table: pa.Table) -> pa.Table:
    """Some tools and databases put every heading in capitals."""
    names = table.column_names
    ours = set(result_columns(()))
    if "status" not in names:
        following = (name.lower() for name in names[upgrade.status_column(names) :])
        ours |= {name for name in following if name.startswith(("p_", *ADDED))}
    restored = (name.lower() if name.lower() in ours - set(names) else name for name in names)
    return table.rename_columns(distinct(restored))


def _without_spelt_blanks(rows: ResultTable, *names: str) -> ResultTable:
    table = rows.table
    for name in set(names).intersection(table.column_names):
        if not pa.types.is_string(table[name].type):
            continue
        is_blank = pc.is_in(table[name], pa.array(MISSING[1:]))
        if name in _CLASS_COLUMNS:
            is_blank = pc.and_not(is_blank, pa.array(_has_class(rows)))
        if pc.any(is_blank).as_py():
            index = table.column_names.index(name)
            table = table.set_column(
                index, table.field(index), pc.if_else(is_blank, "", table[name])
            )
    return replace(rows, table=table)


def _typed(rows: ResultTable) -> ResultTable:
    """Give our columns their types, units and descriptions again."""
    table = rows.table
    schema = result_columns(rows.classes) | ADDED
    # With no card, a class that no row has is known only by its column.
    schema |= dict.fromkeys(set(rows.probability_columns) - set(schema), schema["confidence"])
    separator = _thousands_separator(rows)
    for name, plain_name in rows.layout.plain_names.items():
        if plain_name not in schema:
            continue
        (field,) = declared({name: schema[plain_name]})
        if pa.types.is_string(field.type):
            cells = as_text(table[name])
        elif pa.types.is_boolean(field.type):
            cells = pa.array(truths(table, name))
        elif table[name].type == field.type and not pc.any(pc.is_nan(table[name])).as_py():
            cells = table[name]
        else:
            if separator and (grouped := _first_match(table[name], _GROUPED % separator)):
                raise RadioclfError(
                    f"{name} in {rows.name} has thousands separators, as in {grouped!r}: save it "
                    "without them"
                )
            cells = pa.array(rows.numbers(name), from_pandas=True).cast(field.type, safe=False)
        table = table.set_column(table.column_names.index(name), field, cells)
    return replace(rows, table=table)


def _thousands_separator(rows: ResultTable) -> str:
    """Whichever of point and comma the probabilities do not have, since 1,400 may mean either."""
    if not rows.probability_columns:
        return ""
    probabilities = rows.table[rows.probability_columns[0]]
    unused = [mark for mark in ".," if not _first_match(probabilities, f"[{mark}]")]
    return unused[0] if len(unused) == 1 else ""


def _first_match(cells: pa.ChunkedArray, pattern: str) -> str:
    if not pa.types.is_string(cells.type):
        return ""
    found = cells.filter(pc.match_substring_regex(cells, pattern))
    return found[0].as_py() if len(found) else ""


def _has_class(rows: ResultTable) -> np.ndarray:
    return np.isin(rows.status, [Status.OK, Status.UNCERTAIN])


def _check_columns(rows: ResultTable) -> None:
    names = rows.table.column_names
    needed = ("status", "label", *(rows.probability_columns or ["probabilities"]))
    if missing := [name for name in needed if name not in names]:
        raise RadioclfError(
            f"{rows.name} is not a table of results from radioclf classify: it has no "
            f"{', '.join(missing)}"
        )
    if "flags" not in names and Status.UNCERTAIN in rows.status:
        raise RadioclfError(
            f"{rows.name} has lost its column flags, which tells artefacts from galaxies: "
            "keep that column, or only the rows that are ok"
        )


def _check_rows(rows: ResultTable) -> None:
    if (abs(rows.coordinates) > (720, 90)).any():
        raise RadioclfError(f"ra_deg and dec_deg in {rows.name} are not all on the sky")
    chosen = rows.probabilities[np.arange(len(rows)), rows.labels]
    is_likeliest = (chosen > 0) & (chosen == rows.probabilities.max(axis=1))
    agrees = np.where(
        _has_class(rows),
        (rows.labels != NO_CLASS) & is_likeliest,
        (rows.labels == NO_CLASS) & np.isin(rows.status, list(Status)),
    )
    if not agrees.all():
        row = int(agrees.argmin())
        status = rows.text("status")[row][:40]
        label = rows.text("label")[row][:40]
        raise RadioclfError(
            f"row {row + 1} of {rows.name} is not as classify wrote it: the status {status!r} "
            f"and label {label!r} do not fit its probabilities. Put labels of your own in "
            "another column"
        )
