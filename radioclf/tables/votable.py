"""VOTables, which report a failed or cut-off query in their INFO elements."""

import logging
from pathlib import Path
from typing import IO

import pyarrow as pa
from astropy.io import votable
from astropy.io.votable import tree

from radioclf.tables.arrow import from_astropy, to_astropy

log = logging.getLogger(__name__)


def read_votable(file: IO[bytes]) -> pa.Table:
    document = votable.parse(file, verify="ignore")
    statuses = {info.value: info for info in document.iter_info() if info.name == "QUERY_STATUS"}
    if "ERROR" in statuses:
        raise ValueError("it is a service's report of an error, not the result of a query")
    if "OVERFLOW" in statuses:
        log.warning("This VOTable says that its service cut it short: rows are missing from it.")
    tables = list(document.iter_tables())
    if not tables:
        raise ValueError("the VOTable holds no table")
    if len(tables) > 1:
        raise ValueError(f"the VOTable holds {len(tables)} tables: save the one to classify")
    return from_astropy(tables[0].to_table(use_names_over_ids=True))


def write_votable(table: pa.Table, path: Path, provenance: dict[str, str]) -> None:
    document = votable.from_table(to_astropy(table))
    document.infos.extend(tree.Info(name=key, value=value) for key, value in provenance.items())
    with path.open("wb") as file:
        document.to_xml(file)
