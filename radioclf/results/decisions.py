"""The files of decisions that the page saves, and which source each of their lines is on."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from radioclf import identity
from radioclf.errors import RadioclfError, UsageError
from radioclf.identity import SAME_POSITION_ARCSEC, Indices, Places
from radioclf.results.cells import MISSING, NO_ROW
from radioclf.results.names import names_of
from radioclf.results.reading import read_decision_file
from radioclf.results.record import ADD, REMOVE, Decision, Edit, Seen
from radioclf.results.record_cell import milliseconds
from radioclf.results.table import ResultTable
from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position

log = logging.getLogger(__name__)

DECISION_COLUMN = "reviewed_label"
DRAWN = "drawn"
"""In the column ``random_sample``, for a source of the page's own sample."""
DECLARED = "declared"
"""The same, for one that was picked at random on the user's word."""

ReadLabels = Callable[[list[str]], list[str]]


def read_decisions(
    path: Path, rows: ResultTable, read_labels: ReadLabels, is_random: bool
) -> tuple[list[Decision], list[Edit]]:
    """`is_random` speaks for a file that records no sample."""
    lines = read_decision_file(path)
    if DECISION_COLUMN not in lines.table.column_names:
        raise UsageError(f"{lines.name} holds no decisions: it has no {DECISION_COLUMN}")
    sources = sources_at(lines, rows)
    if (sources == NO_ROW).all():
        raise UsageError(f"none of the decisions in {lines.name} is on a row of {rows.name}")
    if missing := np.count_nonzero(sources == NO_ROW):
        log.warning("Decisions in %s that are on no row of %s: %d.", path, rows.name, missing)

    labels = read_labels(lines.text(DECISION_COLUMN))
    samples = [cell.lower() for cell in lines.text("random_sample")]
    if is_random and "random_sample" not in lines.table.column_names:
        samples = [DECLARED] * len(lines)
    # Every saved file starts out with one name, so a checksum tells them apart.
    unnamed = f"{path.name} #{zlib.crc32(path.read_bytes()):08x}"
    columns = zip(sources.tolist(), labels, samples, _is_on_lobe(lines, rows), strict=True)
    unsigned = [
        Decision(row, label, sample, 0, str(path), unnamed, is_on_lobe=is_on_lobe)
        for row, label, sample, is_on_lobe in columns
    ]
    decisions = signed(unsigned, lines)
    placed = [one for one in decisions if one.row != NO_ROW and one.label]
    return placed, _edits(decisions, lines, rows)


def signed(decisions: list[Decision], table: ResultTable) -> list[Decision]:
    """Give decisions, one for each row of a `table`, the times and reviewers that it records."""
    names = table.text("reviewer")
    is_shared = len(set(names)) > 1
    columns = zip(decisions, names, table.text("decided_at"), table.text("has_seen"), strict=True)
    return [
        one._replace(
            time=milliseconds(time),
            origin=f"{one.origin} ({name})" if name and is_shared else one.origin,
            reviewer=name or one.reviewer,
            named=bool(name),
            seen=_seen(seen),
        )
        for one, name, time, seen in columns
    ]


def _seen(cell: str) -> Seen:
    if cell in MISSING:
        return None
    return () if cell.lower() == "nothing" else tuple(map(milliseconds, cell.split()))


def _edits(decisions: list[Decision], lines: ResultTable, rows: ResultTable) -> list[Edit]:
    actions = ["" if cell in MISSING else cell.lower() for cell in lines.text("edit")]
    parts = np.column_stack([lines.numbers("part_ra_deg"), lines.numbers("part_dec_deg")])
    edits = []
    for line in np.flatnonzero(actions).tolist():
        part = Position(*parts[line].tolist())
        is_on_sky = abs(part.ra_deg) <= 360 and abs(part.dec_deg) <= 90
        if actions[line] not in (ADD, REMOVE) or not is_on_sky or line not in lines.positions:
            raise RadioclfError(
                f"row {line + 1} of {lines.name} must say {ADD} or {REMOVE}, and give the "
                "source's position and, in part_ra_deg and part_dec_deg, the part's"
            )
        one = decisions[line]
        if one.row != NO_ROW:
            on = _former_position(rows, one.row, lines.positions[line])
            edits.append(Edit(one.time, one.reviewer, one.row, actions[line], part, on, one.seen))
    return edits


def _former_position(rows: ResultTable, row: int, given: Position) -> Position:
    """Name the source that an edit was made on alike in every file, however each was rounded."""
    former = rows.records[row].positions if row in rows.records else []
    near = (at for at in former if at.arcsec_to(given) < SAME_POSITION_ARCSEC)
    return next(near, former[0] if former else rows.positions[row])


def _is_on_lobe(lines: ResultTable, rows: ResultTable) -> list[bool]:
    joined = [at for record in rows.records.values() for at in record.joined]
    found = np.zeros(len(lines), bool)
    placed = list(lines.positions)
    if joined and placed:
        found[placed] = (
            SkyIndex(joined).nearest(lines.coordinates[placed], SAME_POSITION_ARCSEC) >= 0
        )
    return found.tolist()


def first_rows(table: ResultTable) -> Indices:
    """For each row, find the first of those that a file of decisions has for the same source.

    In any other table, that is the row itself.
    """
    if not {DECISION_COLUMN, "decided_at"} <= set(table.table.column_names):
        return np.arange(len(table))
    first: dict[object, int] = {}
    places = (table.positions.get(row, name) for row, name in enumerate(names_of(table)))
    return np.array([first.setdefault(place, row) for row, place in enumerate(places)], np.intp)


def sources_at(theirs: ResultTable, rows: ResultTable) -> Indices:
    """For each of `theirs`, find the row that stands for the same source in `rows`, or `NO_ROW`."""
    found = np.full(len(theirs), NO_ROW)
    asked = np.array(list(theirs.positions), np.intp)
    if rows.positions and len(asked):
        candidates, places = _places(rows)
        nearest = identity.find_rows(theirs.places.take(asked), places)
        found[asked] = np.append(candidates, NO_ROW)[nearest]
    if len(rows.positions) < len(rows):
        unplaced = {
            name: row for row, name in enumerate(names_of(rows)) if row not in rows.positions
        }
        for index, name in enumerate(names_of(theirs)):
            if index not in theirs.positions:
                found[index] = unplaced.get(name, NO_ROW)
    return np.append(rows.source_of, NO_ROW)[found]


def _places(rows: ResultTable) -> tuple[Indices, Places]:
    """List where each row is, and where an edited one was when the page was made."""
    placed = np.array(list(rows.positions), np.intp)
    edited, former = rows.former_positions
    candidates = np.append(edited, placed)
    peaks = np.append(np.full(len(edited), np.nan), rows.places.peak[rows.source_of[placed]])
    positions = np.vstack([former, rows.coordinates[placed]])
    return candidates, rows.places.take(candidates)._replace(position=positions, peak=peaks)
