"""A final catalogue as journals and the CDS take it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from radioclf.errors import UsageError
from radioclf.publishing.selection import chosen_columns
from radioclf.publishing.standard import chosen_table, for_publication, standard_table
from radioclf.results.table import ResultTable
from radioclf.system.output import Output
from radioclf.tables.cds.write import FrontMatter, write_dat, write_mrt
from radioclf.tables.formats import output_format
from radioclf.tables.regions_out import is_regions

_TITLE = "Radio sources classified with radioclf"
_SUFFIXES = (".tex", ".mrt", ".dat")


def is_for_journal(path: Path) -> bool:
    """Raises if the suffix names neither one of these formats nor one for results."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    try:
        if not is_regions(path):
            output_format(path)
    except UsageError as error:
        raise UsageError(f"{error}, {', '.join(_SUFFIXES)}") from None
    return False


def write(
    final: ResultTable, columns: str | Sequence[str] | None, methods: str, outputs: list[Output]
) -> None:
    """The suffix of the first output tells the format. A ``.dat`` has its ReadMe as the second."""
    output, *readme = outputs
    rows = replace(final, table=for_publication(final))
    names = None if columns is None else chosen_columns(rows, columns)
    if output.path.suffix.lower() == ".tex":
        from radioclf.publishing.latex import latex

        text = latex(rows, None if columns is None else names or rows.table.column_names, _TITLE)
        with output.writing() as temporary:
            temporary.write_text(text, "utf-8")
        return
    if columns is None:
        table = standard_table(rows)
    else:
        table = chosen_table(rows, names) if names else rows.table
    front = FrontMatter(_TITLE, "Final catalogue", methods)
    with warnings.catch_warnings(action="ignore"):
        if readme:
            write_dat(table, output, readme[0], front)
        else:
            write_mrt(table, output, front)
