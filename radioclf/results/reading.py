"""Reading results and decisions back as radioclf wrote them, whatever tool has saved them since."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.results import upgrade
from radioclf.results.results import Results
from radioclf.schema import result_columns
from radioclf.tables.arrow import Sheet, as_text, distinct
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.in_memory import as_sheet
from radioclf.tables.read import read_table

if TYPE_CHECKING:
    from astropy.table import Table
    from pandas import DataFrame

ResultsLike: TypeAlias = "str | Path | Results | Table | DataFrame | pa.Table"

MISSING = ("", "NA", "--", "N/A", "#N/A", "NULL", "null", "None", "nan", "NaN")
"""What R, astropy, spreadsheets and databases write in an empty cell."""


def read_sheet(results: ResultsLike, columns: ColumnChoice | None = None) -> Sheet:
    if isinstance(results, str | Path):
        return read_table(Path(results), columns or ColumnChoice(ra="ra_deg", dec="dec_deg"))
    return Sheet(results.arrow) if isinstance(results, Results) else as_sheet(results)


def restored(sheet: Sheet, name: object) -> Sheet:
    """Give our columns their names and their empty cells again. Any damaged row is an error."""
    if row := min(sheet.problems.items(), default=None):
        raise RadioclfError(f"row {row[0] + 1} of {name} is damaged: {row[1]}")
    if sheet.is_cut_short:
        raise RadioclfError(f"{name} is cut short: it ends in the middle of row {len(sheet.table)}")
    names, ours = upgrade.column_names(sheet.table), result_columns(())
    after_status = [name.lower() for name in names][upgrade.status_column(names) :]
    known = {*ours, *(name for name in after_status if name.startswith("p_"))}
    table = sheet.table.rename_columns(
        distinct(n.lower() if n.lower() in known else n for n in names)
    )
    for index, column in enumerate(table.schema):
        if column.name in ours and pa.types.is_string(column.type):
            is_missing = pc.is_in(table[index], pa.array([*MISSING, None]))
            if column.name == "label" and "status" in table.column_names:  # A class may be None.
                has_class = pc.match_substring_regex(as_text(table["status"]), "(?i)ok|uncertain")
                is_missing = pc.and_not(is_missing, has_class)
            if pc.any(pc.and_not(is_missing, pc.equal(table[index], "").fill_null(False))).as_py():
                table = table.set_column(index, column, pc.if_else(is_missing, "", table[index]))
    return replace(sheet, table=table)
