"""Reading a table in any format."""

import gzip
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.tables import mrt
from radioclf.tables.arrow import Sheet, about, described, from_astropy
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.delimited import MAX_CELL_CHARACTERS, read_delimited
from radioclf.tables.formats import Format, input_format

HEADER_LINES = 1000
_MAX_LINE_CHARACTERS = 10**6


def read_table(path: Path, choice: ColumnChoice) -> Sheet:
    """`choice` helps to find the header of a text table."""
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
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        if is_text and (pc.max(pc.utf8_length(column)).as_py() or 0) > MAX_CELL_CHARACTERS:
            raise RadioclfError(
                f"{path}: a cell of {name} is over the limit of {MAX_CELL_CHARACTERS:,} characters"
            )
    return sheet


def _read(path: Path, choice: ColumnChoice) -> Sheet:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError("spreadsheets are not read directly, so save it as CSV")
    match input_format(path):
        case Format.PARQUET:
            return Sheet(_read_parquet(path))
        case Format.VOTABLE:
            from radioclf.tables.votable import read_votable

            with path.open("rb") as file:
                return Sheet(read_votable(file))
        case Format.FITS:
            return Sheet(_read_fits(path))
        case _:
            opener = gzip.open if path.suffix.lower() == ".gz" else open
            with opener(path, "rt", encoding="utf-8-sig", newline="") as text:
                return _read_text(path, _lines(text), choice)


def _read_text(path: Path, lines: Iterator[str], choice: ColumnChoice) -> Sheet:
    head = list(islice(lines, HEADER_LINES))
    if head and head[0].startswith("# %ECSV"):
        from astropy.table import Table

        rows = [line.rstrip("\r\n") for line in (*head, *lines)]
        return Sheet(from_astropy(Table.read(rows, format="ascii.ecsv")))
    if columns := mrt.layout(head):
        return mrt.read_rows(mrt.without_preamble(head, lines), columns)
    readme = path.with_name("ReadMe")
    if ".dat" in path.suffixes and readme.is_file():
        name = path.name.removesuffix(".gz")
        if columns := mrt.layout(readme.read_text("utf-8-sig").splitlines(), name):
            return mrt.read_rows((*head, *lines), columns)
    return read_delimited(head, lines, choice)


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(_MAX_LINE_CHARACTERS + 1):
        if len(line) > _MAX_LINE_CHARACTERS:
            raise ValueError(f"a line is over the limit of {_MAX_LINE_CHARACTERS:,} characters")
        if "\0" in line:
            raise ValueError("it holds NUL bytes, so it is not UTF-8 text")
        yield line


def _read_fits(path: Path) -> pa.Table:
    from astropy.io import fits
    from astropy.table import Table

    with path.open("rb") as file, fits.open(file, character_as_bytes=True) as hdus:
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        if not tables:
            raise ValueError("the FITS file holds no table")
        table = Table.read(tables[0], unit_parse_strict="silent")
        for number, column in enumerate(table.itercols(), 1):
            if ucd := tables[0].header.get(f"TUCD{number}"):
                column.info.meta = {"ucd": ucd}
        return from_astropy(table)


def _read_parquet(path: Path) -> pa.Table:
    from pyarrow import parquet

    with path.open("rb") as file:
        table = parquet.ParquetFile(file).read(use_threads=False)
    # astropy keeps units in a YAML header of its own.
    units = {}
    if header := (table.schema.metadata or {}).get(b"table_meta_yaml"):
        from astropy.table.meta import get_header_from_yaml

        columns = get_header_from_yaml(header.decode().split("\n"))["datatype"]
        units = {column["name"]: column.get("unit") for column in columns}
    schema = pa.schema(
        c
        if about(c, "unit")
        else described(c.name, c.type, unit=units.get(c.name), ucd=about(c, "ucd"))
        for c in table.schema
    )
    return pa.table(table.columns, schema=schema)
