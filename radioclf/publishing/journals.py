"""A final catalogue as journals and the CDS take it, through astropy's writers."""

import io
import logging
import re
import textwrap
import warnings
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.table import Table

from radioclf.errors import RadioclfError, UsageError
from radioclf.results.names import name_column
from radioclf.results.results import Results
from radioclf.results.table import ResultTable
from radioclf.system.output import Output
from radioclf.tables.arrow import distinct, to_astropy, with_numbers
from radioclf.tables.formats import output_format
from radioclf.tables.regions_out import is_regions

log = logging.getLogger(__name__)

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
    "las_arcsec": ("LAS", ".1f"),
    "spectral_index": (r"$\alpha$", ".2f"),
    "z_used": ("$z$", ".4g"),
    "size_kpc": ("Size", ".4g"),
    "power_w_hz": ("$P_{1.4}$", ".2e"),
    "decided_by": ("By", ""),
}
_TEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "}
)


def is_for_journal(path: Path) -> bool:
    """Raises if the suffix names neither one of these formats nor one for results."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    try:
        is_regions(path) or output_format(path)
    except UsageError as error:
        raise UsageError(f"{error}, {', '.join(_SUFFIXES)}") from None
    return False


def write(results: Results, outputs: list[Output]) -> None:
    """The suffix of the first output tells the format. A ``.dat`` has its ReadMe as the second."""
    path = outputs[0].path
    with warnings.catch_warnings(action="ignore"):
        if path.suffix.lower() == ".tex":
            texts = [_latex(results.arrow)]
        else:
            header, rows = _machine_readable(results, path.name)
            texts = [rows, header] if len(outputs) > 1 else [header + rows]
    for output, text in zip(outputs, texts, strict=True):
        with output.writing() as temporary:
            temporary.write_text(text, "utf-8")


def _latex(arrow: pa.Table) -> str:
    name = name_column(arrow, ResultTable(arrow).own_columns)
    printed = ({name: ("Name", "")} if name else {}) | _PRINTED
    shown = [
        one for one in printed if one in arrow.column_names and arrow[one].null_count < len(arrow)
    ]
    table, notes = to_astropy(arrow.select(shown)), []
    for one in shown:
        heading, form = printed[one]
        if form:
            table[one].format = form
        else:
            cells = [str(cell).translate(_TEX) for cell in table[one].tolist()]
            table.replace_column(one, type(table[one])(cells, description=table[one].description))
        if words := table[one].description:
            notes.append(f"{heading}: {words.translate(_TEX)}.")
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


def _machine_readable(results: Results, file_name: str) -> tuple[str, str]:
    """Write the byte-by-byte description, and the rows."""
    table = to_astropy(with_numbers(results.arrow))
    for name in table.colnames:
        table[name] = _for_cds(table[name])
    labels = (re.sub(r"[^!-~]+", "_", name) for name in table.colnames)
    table.rename_columns(table.colnames, distinct(labels))
    lines = _written(table, format="ascii.mrt").splitlines(keepends=True)
    header, rows = "".join(lines[: -len(table)]), "".join(lines[-len(table) :])
    if not rows.isascii():
        log.warning(
            "%s has letters that are not ASCII, which the CDS will want replaced.", file_name
        )
    notes = textwrap.fill(f"Notes: {results.methods}", 80, subsequent_indent="    ")
    for old, new in (("Title:", f"Title: {_TITLE}"), ("Table:", "Table: Final catalogue")):
        header = header.replace(old, new, 1)
    header = header.replace("file: table.dat", f"file: {file_name}", 1)
    return notes.join(header.rsplit("Notes:", 1)), rows


def _for_cds(column: Any) -> Any:
    if column.ndim > 1:
        raise RadioclfError(f"the CDS's format cannot hold the arrays of {column.name}")
    if column.dtype.kind == "U" and not "".join(column.tolist()).isprintable():
        raise RadioclfError(
            f"the CDS's format cannot hold the line breaks or tabs in {column.name}"
        )
    column = column.astype({"b": np.int16, "f": np.float64}.get(column.dtype.kind, column.dtype))
    words = " ".join((column.description or column.name).split())
    try:
        column.unit and column.unit.to_string("cds")
    except ValueError:
        # The CDS has no beam.
        words, column.unit = (
            f"{words} ({column.unit})",
            "mJy" if column.unit == "mJy/beam" else None,
        )
    column.description = words
    return column


def _written(table: Table, **options: Any) -> str:
    table.write(text := io.StringIO(), **options)
    return text.getvalue()
