"""Reading a table in any format. A file that declares its format is read as that, or refused."""

import gzip
import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError, UsageError
from radioclf.tables.arrow import MAX_CELL_CHARACTERS, Sheet
from radioclf.tables.binary import read_fits, read_parquet
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.formats import Format, input_format
from radioclf.tables.in_memory import astropy_sheet
from radioclf.tables.jsonl import is_jsonl, read_jsonl
from radioclf.tables.text import mrt
from radioclf.tables.text.declared import declared_format, read_declared
from radioclf.tables.text.delimited import read_delimited
from radioclf.tables.text.regions import is_regions, read_regions
from radioclf.tables.text.vizier import is_vizier, read_vizier

HEADER_LINES = 1000
_MAX_LINE_CHARACTERS = 10**6
_SIGNATURES = {
    "fits": re.compile(rb"SIMPLE  ="),
    "parquet": re.compile(rb"PAR1[\0-\x1f]"),
    "votable": re.compile(rb"(\xef\xbb\xbf)?\s*(<.*)?<VOTABLE", re.DOTALL),
}
_BY_SUFFIX = {Format.FITS: "fits", Format.PARQUET: "parquet", Format.VOTABLE: "votable"}


def read_table(path: Path, choice: ColumnChoice) -> Sheet:
    """`choice` may name the format, and helps to find the header of a text table."""
    try:
        # astropy warns of every departure from a standard, and few real files have none.
        with warnings.catch_warnings(action="ignore"):
            sheet = _read(path, choice)
    except RadioclfError:
        raise
    except UnicodeDecodeError as error:
        raise RadioclfError(
            f'{path} is not UTF-8 text: save it again as UTF-8 (in Excel, "CSV UTF-8")'
        ) from error
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).strip().split("\n")[0]
        raise RadioclfError(f"cannot read {path} as a table: {reason}") from error
    for name, column in zip(sheet.table.column_names, sheet.table.columns, strict=True):
        is_text = pa.types.is_string(column.type)
        if is_text and (pc.max(pc.utf8_length(column)).as_py() or 0) > MAX_CELL_CHARACTERS:
            raise RadioclfError(
                f"{path}: a cell of {name} is over the limit of {MAX_CELL_CHARACTERS:,} characters"
            )
    return sheet


def _read(path: Path, choice: ColumnChoice) -> Sheet:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError("spreadsheets are not read directly, so save it as CSV")
    form = _known(choice.format) if choice.format else None
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        start = file.peek(4096)[:4096]
        signed = (name for name, signature in _SIGNATURES.items() if signature.match(start))
        form = form or next(signed, None) or _BY_SUFFIX.get(input_format(path))  # type: ignore[arg-type]
        if form in _SIGNATURES:
            return _read_typed(file if path.is_file() else io.BytesIO(file.read()), form)
        if form and form != "ds9" and not form.startswith("ascii"):
            from astropy.table import Table

            return astropy_sheet(Table.read(path, format=form))
        lines = _lines(io.TextIOWrapper(file, encoding="utf-8-sig", newline=""))
        return _read_text(path, lines, (form or "").removeprefix("ascii").lstrip("."), choice)


def _known(word: str) -> str:
    """astropy's full name for a format, such as ``ascii.rst`` for ``rst``."""
    from astropy.io import registry
    from astropy.table import Table

    known = {"ds9", *map(str, registry.get_formats(Table, "Read")["Format"])}
    word = word.strip().lower().replace("fast_", "")
    for name in (f"ascii.{word}", word):
        if name in known:
            return name
    short = sorted({name.removeprefix("ascii.") for name in known if "fast_" not in name})
    raise UsageError(f"there is no format {word!r}: choose from {', '.join(short)}")


def _read_typed(file: IO[bytes], form: str) -> Sheet:
    if form == "votable":
        from radioclf.tables.votable import read_votable

        return read_votable(file)
    return read_fits(file) if form == "fits" else read_parquet(file)


def _read_text(path: Path, lines: Iterator[str], form: str, choice: ColumnChoice) -> Sheet:
    head = list(islice(lines, HEADER_LINES))
    if not form and (input_format(path) is Format.JSONL or is_jsonl(head)):
        return read_jsonl(chain(head, lines))
    if form == "ds9" or (not form and (is_regions(head) or ".reg" in path.suffixes[-2:])):
        return read_regions(chain(head, lines))
    if form in ("", "cds", "mrt"):
        if columns := mrt.layout(head):
            return mrt.read_rows(mrt.without_preamble(head, lines), columns)
        if columns := mrt.layout_beside(path):
            return mrt.read_rows(chain(head, lines), columns)
    if form := form or declared_format(head) or "":
        return read_declared([*head, *lines], form, choice)
    if is_vizier(head):
        return read_vizier(chain(head, lines), choice)
    return read_delimited(head, lines, choice)


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(_MAX_LINE_CHARACTERS + 1):
        if len(line) > _MAX_LINE_CHARACTERS:
            raise ValueError(f"a line is over the limit of {_MAX_LINE_CHARACTERS:,} characters")
        if "\0" in line:
            raise ValueError("it holds NUL bytes, so it is not UTF-8 text")
        yield line
