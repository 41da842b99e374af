"""FITS and Parquet tables."""

import logging
import re
from typing import IO, Any

import numpy as np

from radioclf.tables.arrow import Sheet, from_arrow, with_metadata
from radioclf.tables.in_memory import astropy_sheet, keywords

log = logging.getLogger(__name__)


def read_fits(file: IO[bytes]) -> Sheet:
    from astropy.io import fits

    with fits.open(file, character_as_bytes=True) as hdus:
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        # SExtractor's LDAC files keep the image's header in a table of its own.
        tables = [hdu for hdu in tables if hdu.name != "LDAC_IMHEAD"]
        if not tables:
            raise ValueError("the FITS file holds no table")
        if len(tables) > 1:
            log.warning("This FITS file holds %d tables, and only the first is read.", len(tables))
        hdu = tables[0]
        header = hdu.header
        sheet = astropy_sheet(_with_nulls(hdu))
        stated = {
            name: {
                "ucd": _first(header, f"TUCD{n}", f"TBUCD{n}", f"UCD__{n}"),
                "description": _first(header, f"TCOMM{n}"),
                "frame": _frame(header, n),
            }
            for n, name in enumerate(hdu.columns.names, 1)
        }
        # A table that states no frame of its own has that of its file.
        own = any(key in sheet.meta for key in ("equinox", "epoch", "radesys", "radecsys"))
        meta = sheet.meta if own else keywords(hdus[0].header) | sheet.meta
        return Sheet(with_metadata(sheet.table, stated), meta=meta, notes=sheet.notes)


def _with_nulls(hdu: Any) -> Any:
    """Read a table, and mend the empty cells that astropy fills."""
    from astropy.table import MaskedColumn, Table

    table = Table.read(hdu, unit_parse_strict="silent")
    for column in hdu.columns:
        name = column.name
        if name not in table.colnames:
            continue
        if re.fullmatch(r"0+[A-Z]", column.format):
            # TOPCAT gives an empty column no width, and astropy reads stray memory into it.
            table.replace_column(name, np.full(len(table), b""))
        elif column.format.endswith("L") and getattr(table[name], "dtype", None) == np.bool_:
            # astropy reads a null logical as False.
            is_null = np.ndarray.view(hdu.data, np.ndarray)[name] == 0
            if is_null.any():
                table[name] = MaskedColumn(table[name], mask=is_null)
    return table


def _first(header: Any, *keys: str) -> str:
    return str(next(filter(None, map(header.get, keys)), ""))


def _frame(header: Any, number: int) -> str:
    """A column's own keywords, or else the comment on its name, which is where VizieR says it."""
    system = _first(header, f"RADE{number}")
    equinox = _first(header, f"EQUI{number}")
    if system or equinox:
        return f"{system} equinox {equinox}"
    return header.comments[f"TTYPE{number}"]


def read_parquet(file: IO[bytes]) -> Sheet:
    from pyarrow import parquet

    table = parquet.ParquetFile(file, pre_buffer=False).read(use_threads=False)
    stored = {key.decode(): value for key, value in (table.schema.metadata or {}).items()}
    meta = {key: value.decode(errors="replace") for key, value in stored.items()}
    # astropy keeps units, and the frame of a SkyCoord, in a YAML header of its own.
    header = meta.pop("table_meta_yaml", "")
    if "SkyCoord" in header:
        from astropy.table import Table

        file.seek(0)
        return astropy_sheet(Table.read(file, format="parquet"))
    stated = {}
    if header:
        from astropy.table.meta import get_header_from_yaml

        outline = get_header_from_yaml(header.split("\n"))
        meta |= keywords(outline.get("meta", {}))
        stated = {
            c["name"]: {"unit": c.get("unit"), "description": c.get("description")}
            for c in outline["datatype"]
        }
    meta = {key: value for key, value in meta.items() if re.fullmatch(r"(?!pandas)\w+", key)}
    return Sheet(with_metadata(from_arrow(table), stated), meta=keywords(meta))
