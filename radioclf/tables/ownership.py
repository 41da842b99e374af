"""Telling the files that radioclf wrote, which it may replace, from everybody else's."""

import csv
import re
from collections.abc import Iterable
from itertools import islice, takewhile
from pathlib import Path

from radioclf.errors import UsageError
from radioclf.files import check_output, is_stream
from radioclf.tables.formats import Format, input_format

# CSV has no room for provenance, so it is known by its columns: those of results, or of a search.
_OUR_COLUMNS = (
    {"ra_deg", "dec_deg", "status", "label", "confidence", "image_source"},
    {"FIRST", "RAJ2000", "DEJ2000"},
)
_OUR_PROVENANCE = re.compile(r"creator\W+(value\W+)?radioclf \d|catalog\W+(value\W+)?VIII/92/first")
_ENOUGH_BYTES = 2**20


def check_replaceable(
    path: Path, inputs: Iterable[Path | str] = (), overwrite: bool = False
) -> None:
    """Refuse an output that cannot be written, is an input, or would replace another's file.

    `overwrite` allows only the last of these.
    """
    check_output(path, inputs)
    if overwrite or is_stream(path) or not path.exists() or not path.stat().st_size:
        return
    try:
        is_ours = _is_ours(path)
    except Exception:  # Whatever cannot be read is not known to be ours.
        is_ours = False
    if not is_ours:
        raise UsageError(
            f"{path} exists, and is not a file as radioclf wrote it: choose another name, or "
            "replace it with --overwrite"
        )


def _is_ours(path: Path) -> bool:
    form = input_format(path)
    if form in (Format.CSV, Format.TSV):
        with path.open(encoding="utf-8", newline="") as text:
            header = text.readline(_ENOUGH_BYTES)
        names = set(next(csv.reader([header], delimiter="," if form is Format.CSV else "\t")))
        # A spreadsheet leaves these marks, and somebody's edits may have come with them.
        was_saved_again = header.startswith("\ufeff") or header.endswith("\r\n")
        return not was_saved_again and any(names >= columns for columns in _OUR_COLUMNS)
    if path.suffix.lower() == ".reg":
        return bool(re.search(r"\bradioclf \d", _comments(path)))
    return bool(_OUR_PROVENANCE.search(_provenance(path, form)))


def _provenance(path: Path, form: Format | None) -> str:
    """The part of a typed table that says who made it, without reading the rows."""
    if form is Format.FITS:
        from astropy.io import fits

        with fits.open(path) as hdus:
            header = hdus[1].header
            return " ".join(f"{key} {header.get(key)}" for key in ("creator", "catalog"))
    if form is Format.PARQUET:
        from pyarrow import parquet

        with path.open("rb") as file:
            return str(parquet.read_schema(file).metadata).replace("b'", "'")
    if form is Format.VOTABLE:
        with path.open("rb") as file:
            return file.read(_ENOUGH_BYTES).partition(b"<RESOURCE")[0].decode()
    return _comments(path)


def _comments(path: Path) -> str:
    with path.open(encoding="utf-8") as text:
        lines = iter(lambda: text.readline(_ENOUGH_BYTES), "")
        return "".join(takewhile(lambda line: line.startswith("#"), islice(lines, 100_000)))
