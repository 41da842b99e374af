"""VOTables, which report a failed or cut-off query in their INFO elements."""

import logging
from pathlib import Path
from typing import IO

import pyarrow as pa
from astropy.io import votable
from astropy.io.votable import tree

from radioclf.schema import FRAME
from radioclf.tables.arrow import Sheet, about, from_astropy, to_astropy, with_metadata
from radioclf.tables.in_memory import keywords

log = logging.getLogger(__name__)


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
    document = votable.from_table(to_astropy(table))
    document.resources[0].coordinate_systems.append(tree.CooSys(FRAME, system=FRAME))
    for field, column in zip(document.get_first_table().fields, table.schema, strict=True):
        field.ref = FRAME if about(column, "frame") == FRAME else None
    document.infos.extend(tree.Info(name=key, value=value) for key, value in provenance.items())
    with path.open("wb") as file:
        # astropy 8.0's compiled writer of text rows can overrun its buffer.
        document.to_xml(file, tabledata_format="binary2")
