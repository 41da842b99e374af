"""What a final catalogue remembers of the artefacts that it leaves out.

A later export must count them, and a later decision may bring one back. So the column
``left_out_record`` keeps what cannot be measured again: each one's place, the decisions on it and
the user's cells. They are dealt out over the rows, which keeps every cell short.
"""

import json
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from radioclf.errors import RadioclfError
from radioclf.remote import servers
from radioclf.results import cells
from radioclf.results.derive import derive
from radioclf.results.facts import GIVEN, Facts
from radioclf.results.record_cell import as_json
from radioclf.results.table import ResultTable
from radioclf.schema import ADDED, result_columns
from radioclf.status import Flag
from radioclf.tables.arrow import MAX_CELL_CHARACTERS, as_text

log = logging.getLogger(__name__)

Entry = dict[str, Any]

_POSITION = ("ra_deg", "dec_deg")
_CENTRE = ("source_ra_deg", "source_dec_deg")
_KEPT = (
    *_POSITION,
    *_CENTRE,
    *("flags", "image_source", "survey", "given_beam", *GIVEN),
    *("group_id", "parts", "edited_by", "decision_record"),
)
# FITS makes every cell of a column as wide as the widest.
_LONGEST_WITH_OWN_CELLS = 900


def record_cells(left_out: Facts, galaxies: int) -> np.ndarray:
    """Write the column for a catalogue of so many `galaxies`."""
    ours = left_out.ours.select([name for name in _KEPT if name in left_out.ours.column_names])
    entries = [_entry(row) for row in ours.to_pylist()]
    own = _own_cells(left_out.given, len(entries))
    # Where not all fit, decisions matter most.
    texts = sorted(
        map(_written, entries, own), key=lambda text: ("decision_record" not in text, text)
    )
    column = np.full(galaxies, "", object)
    forgotten = 0
    for row in range(min(galaxies, len(texts))):
        dealt = texts[row::galaxies]
        fitting = np.cumsum([len(text) + 1 for text in dealt]).searchsorted(MAX_CELL_CHARACTERS)
        column[row] = f"[{','.join(dealt[:fitting])}]"
        forgotten += len(dealt[fitting:])
    if forgotten:
        log.warning("Artefacts that the table has no room to remember: %d.", forgotten)
    return column


def _entry(row: dict[str, Any]) -> Entry:
    entry = {name: cell for name, cell in row.items() if cell not in (None, "")}
    if Flag.ARTEFACT in entry.pop("flags", ""):
        entry["flags"] = Flag.ARTEFACT
    if "decision_record" in entry:
        entry["decision_record"] = json.loads(entry["decision_record"])
    needless = []
    if entry.get("image_source") not in servers.NAMES:
        needless.append("survey")
    if "parts" not in entry:
        needless.append("group_id")
    if list(map(entry.get, _CENTRE)) == list(map(entry.get, _POSITION)):
        needless += _CENTRE
    return {name: cell for name, cell in entry.items() if name not in needless}


def _own_cells(given: pa.Table, count: int) -> list[dict[str, str]]:
    own: list[dict[str, str]] = [{} for _ in range(count)]
    for name in sorted(given.column_names):
        if not pa.types.is_nested(given[name].type):
            written = as_text(given[name]).to_pylist()
            for row in np.flatnonzero(~cells.is_blank(given[name])).tolist():
                own[row][name] = written[row]
    return own


def _written(entry: Entry, own: dict[str, str]) -> str:
    whole = as_json(entry | {"input": own})
    return whole if own and len(whole) <= _LONGEST_WITH_OWN_CELLS else as_json(entry)


def with_left_out(rows: ResultTable) -> ResultTable:
    """Add a row, with no status, for each source that an earlier export left out."""
    try:
        stored = filter(None, dict.fromkeys(rows.result_text("left_out_record")))
        entries = [entry for cell in stored for entry in json.loads(cell)]
        if not entries:
            return rows
        facts = Facts.of(rows)
        remembered = Facts(_given(entries, facts.given.schema), _ours(entries))
    except (ValueError, LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        raise RadioclfError(f"left_out_record in {rows.name} is damaged: {error}") from error
    return replace(rows, table=derive(Facts.stack([facts, remembered])))


def _ours(entries: list[Entry]) -> pa.Table:
    for entry in entries:
        for centre, position in zip(_CENTRE, _POSITION, strict=True):
            entry.setdefault(centre, entry.get(position))
        if "decision_record" in entry:
            entry["decision_record"] = as_json(entry["decision_record"])
    names = [name for name in _KEPT if any(name in entry for entry in entries)]
    columns = {name: np.array([entry.get(name) for entry in entries], object) for name in names}
    return cells.table_of(columns, result_columns(()) | ADDED)


def _given(entries: list[Entry], schema: pa.Schema) -> pa.Table:
    """Restore the user's cells in the columns that the table still has, and in their types."""
    own = [entry.get("input", {}) for entry in entries]
    table = pa.table({})
    for field in schema:
        unprefixed = field.name.removeprefix("input_")
        written = pa.array([one.get(field.name, one.get(unprefixed)) for one in own], pa.string())
        with suppress(pa.ArrowException):
            table = cells.beside(table, pa.table([written.cast(field.type)], pa.schema([field])))
    return table
