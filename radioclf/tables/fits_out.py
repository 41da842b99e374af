"""Writing a FITS table in slices, since astropy holds four copies of all that it writes."""

import io
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits
from astropy.table import Column, Table

from radioclf.schema import FRAME
from radioclf.tables.arrow import about, distinct, to_astropy

_SLICE_CELLS = 2_000_000
_BLOCK_BYTES = 2880
_LONGEST_NAME = 60


def write_fits(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    names = (_for_header(name)[:_LONGEST_NAME] for name in table.column_names)
    table = table.rename_columns(distinct(names))
    # Only a whole column tells how wide its text is, and which integer is free to be its null.
    outline = Table([_emptied(table.select([name])) for name in table.column_names])
    outline.meta.update({key.upper(): _for_header(value) for key, value in provenance.items()})
    header = _header(outline, table.schema)
    step = _SLICE_CELLS // table.num_columns
    header["NAXIS2"] = len(table)
    with path.open("wb") as file:
        for one in (fits.PrimaryHDU().header, header):
            file.write(one.tostring().encode())
        for start in range(0, len(table), step):
            file.write(_rows(table.slice(start, step), outline))
        file.write(bytes(-header.data_size % _BLOCK_BYTES))


def _for_header(text: str) -> str:
    return text.encode("unicode_escape").decode()


def _emptied(column: pa.Table) -> Column:
    (only,) = to_astropy(column, text_as_bytes=True).itercols()
    return only[:0].copy()


def _header(outline: Table, schema: pa.Schema) -> fits.Header:
    header = fits.table_to_hdu(outline, character_as_bytes=True).header
    for number, column in enumerate(schema, 1):
        for keyword, key in (("TUCD", "ucd"), ("TCOMM", "description"), ("RADE", "frame")):
            if (text := about(column, key)) and (key != "frame" or text == FRAME):
                header[f"{keyword}{number}"] = _for_header(text)
    if FRAME in (about(column, "frame") for column in schema):
        header["RADESYS"] = FRAME
    return header


def _rows(part: pa.Table, outline: Table) -> bytes:
    """Encode some rows with the types and nulls of the whole table."""
    columns = []
    for name, own in to_astropy(part, text_as_bytes=True).columns.items():
        column = own.astype(outline[name].dtype)
        columns.append(column)
        if np.ma.is_masked(column):
            column.fill_value = outline[name].fill_value
    hdu = fits.table_to_hdu(Table(columns), character_as_bytes=True)
    stored = io.BytesIO()
    hdu.writeto(stored)
    return stored.getvalue()[-hdu.header.data_size_padded :][: hdu.header.data_size]
