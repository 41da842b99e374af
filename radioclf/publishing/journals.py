"""A final catalogue as journals and the CDS take it."""

import io
import warnings
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import pyarrow as pa
from astropy.table import Table

from radioclf.errors import UsageError
from radioclf.results.names import name_column
from radioclf.results.results import Results
from radioclf.results.table import ResultTable
from radioclf.system.output import Output
from radioclf.tables.arrow import to_astropy
from radioclf.tables.cds.write import FrontMatter, write_dat, write_mrt
from radioclf.tables.formats import output_format
from radioclf.tables.regions_out import is_regions
from radioclf.tables.tex import as_tex

_TITLE = "Radio sources classified with radioclf"
_SUFFIXES = (".tex", ".mrt", ".dat")
_PAGE_ROWS = 45
# A printed table has room for these, under these headings, if they have any values.
_PRINTED = {
    "source_name": ("Source", ""),
    "source_ra_deg": ("RA", ".5f"),
    "source_dec_deg": ("Dec", ".5f"),
    "final_label": ("Class", ""),
    "fr_type": ("FR", ""),
    "flux_mjy": ("$S$", ".2f"),
    "flux_err_mjy": (r"$\sigma_S$", ".2f"),
    "total_flux_mjy": (r"$S_\mathrm{total}$", ".2f"),
    "las_arcsec": ("LAS", ".1f"),
    "spectral_index": (r"$\alpha$", ".2f"),
    "z_used": ("$z$", ".4g"),
    "size_kpc": ("Size", ".4g"),
    "power_w_hz": ("$P_{1.4}$", ".2e"),
    "decided_by": ("By", ""),
}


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


def write(results: Results, outputs: list[Output]) -> None:
    """The suffix of the first output tells the format. A ``.dat`` has its ReadMe as the second."""
    output, *readme = outputs
    front = FrontMatter(_TITLE, "Final catalogue", results.methods)
    with warnings.catch_warnings(action="ignore"):
        if output.path.suffix.lower() == ".tex":
            with output.writing() as temporary:
                temporary.write_text(_latex(results.arrow), "utf-8")
        elif readme:
            write_dat(results.arrow, output, readme[0], front)
        else:
            write_mrt(results.arrow, output, front)


def _latex(arrow: pa.Table) -> str:
    name = name_column(arrow, ResultTable(arrow).own_columns)
    printed = ({name: ("Name", "")} if name else {}) | _PRINTED
    shown = [
        one for one in printed if one in arrow.column_names and arrow[one].null_count < len(arrow)
    ]
    table = to_astropy(arrow.select(shown))
    notes = []
    for one in shown:
        heading, form = printed[one]
        if form:
            table[one].format = form
        else:
            cells = ["" if cell is None else as_tex(str(cell)) for cell in table[one].tolist()]
            table.replace_column(one, type(table[one])(cells, description=table[one].description))
        if words := table[one].description:
            notes.append(f"{heading}: {as_tex(words)}.")
    table.rename_columns(shown, [printed[one][0] for one in shown])
    layout = {
        "tabletype": "table*",
        "header_start": r"\hline",
        "header_end": r"\hline",
        "data_end": r"\hline",
    }
    captions = chain([" ".join([f"{_TITLE}.", *notes])], repeat("Continued."))
    pages = (
        _written(table[start : start + _PAGE_ROWS], format="latex", caption=words, latexdict=layout)
        for start, words in zip(range(0, len(table), _PAGE_ROWS), captions, strict=False)
    )
    return "\\clearpage\\addtocounter{table}{-1}\n".join(pages)


def _written(table: Table, **options: Any) -> str:
    table.write(text := io.StringIO(), **options)
    return text.getvalue()
