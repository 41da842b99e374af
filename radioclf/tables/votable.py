"""VOTables, which report a failed or cut-off query in their INFO elements."""

import logging
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import votable
from astropy.io.votable import converters, tree

from radioclf.schema import FRAME
from radioclf.tables.arrow import Sheet, about, from_astropy, to_astropy, with_metadata
from radioclf.tables.in_memory import keywords

log = logging.getLogger(__name__)

_TAKES_TWO_PLACES = r"[\x{10000}-\x{10ffff}]"


def read_votable(file: IO[bytes]) -> Sheet:
    document = votable.parse(file, verify="ignore")
    statuses = {info.value: info for info in document.iter_info() if info.name == "QUERY_STATUS"}
    if "ERROR" in statuses:
        raise ValueError("it is a service's report of an error, not the result of a query")
    if "OVERFLOW" in statuses:
        log.warning("This VOTable says that its service cut it short: rows are missing from it.")
    tables = list(document.iter_tables())
    tables = [table for table in tables if len(table.array)] or tables[:1]
    if not tables:
        raise ValueError("the VOTable holds no table")
    if len(tables) > 1:
        raise ValueError(f"the VOTable holds {len(tables)} tables: save the one to classify")
    (found,) = tables
    table = from_astropy(found.to_table(use_names_over_ids=True))
    systems = {system.ID: _statement(system) for system in document.iter_coosys()}
    # A column points to its COOSYS itself, or through a GROUP that lists it.
    grouped = {
        entry.ref: group.ref
        for group in document.iter_groups()
        for entry in group.entries
        if isinstance(entry, tree.FieldRef) and group.ref in systems
    }
    frames = {
        name: {"frame": systems.get(column.ref) or systems.get(grouped.get(column.ID))}
        for name, column in zip(table.column_names, found.fields, strict=True)
    }
    params = [item for item in document.iter_fields_and_params() if isinstance(item, tree.Param)]
    meta = keywords({item.name: str(item.value) for item in (*params, *document.iter_info())})
    notes = [f"coosys {statement}" for statement in systems.values()]
    return Sheet(with_metadata(table, frames), meta=meta, notes=notes)


def _statement(system: tree.CooSys) -> str:
    is_dated = system.equinox and system.system != "galactic"
    return f"{system.system or ''} equinox {system.equinox}" if is_dated else system.system or ""


def write_votable(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    columns = to_astropy(table)
    document = votable.from_table(columns)
    document.resources[0].coordinate_systems.append(tree.CooSys(FRAME, system=FRAME))
    fields = document.get_first_table().fields
    _separate_ids(fields)
    for field, column, cells in zip(fields, table.schema, table.columns, strict=True):
        if pa.types.is_fixed_size_list(cells.type) and pa.types.is_integer(cells.type.value_type):
            # BINARY2 can mark a whole cell as empty, but not the integers in an array.
            field.values.null = getattr(columns[column.name], "fill_value", None)
        field.ref = FRAME if about(column, "frame") == FRAME else None
        _choose_safe_type(field, cells)
    document.infos.extend(tree.Info(name=key, value=value) for key, value in provenance.items())
    with path.open("wb") as file:
        # astropy 8.0's compiled writer of text rows can overrun its buffer.
        document.to_xml(file, tabledata_format="binary2")


def _choose_safe_type(field: tree.Field, cells: pa.ChunkedArray) -> None:
    if field.datatype == "bit":
        field.datatype = "boolean"  # STILTS stops at astropy's bits.
    elif pa.types.is_string(cells.type):
        # astropy allows one place for a character that takes two, and so cuts its cell short.
        places = pc.add(pc.utf8_length(cells), pc.count_substring_regex(cells, _TAKES_TWO_PLACES))
        # In a column of one place, STILTS reads an empty cell as a NUL.
        field.arraysize = str(max(pc.max(places).as_py() or 0, 2))
    field.converter = converters.get_converter(field)


def _separate_ids(fields: list[tree.Field]) -> None:
    """astropy makes one ID of names such as ``a b`` and ``a,b``, which XML does not allow."""
    taken = {FRAME} | {field.name for field in fields}
    for number, field in enumerate(fields, 1):
        if field.name != field.ID or field.ID == FRAME:
            while field.ID in taken:
                field.ID = f"{field.ID}_{number}"
            taken.add(field.ID)
