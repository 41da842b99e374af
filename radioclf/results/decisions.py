"""The decisions that the page saves: which source each is on, and which of them stands."""

import logging
import re
import zlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import UsageError
from radioclf.identity import find_rows
from radioclf.results.names import names_of
from radioclf.results.reading import read_sheet, restored
from radioclf.results.rows import ResultTable

log = logging.getLogger(__name__)

DECISION_COLUMN, SAMPLE_COLUMN, TIME_COLUMN = "reviewed_label", "random_sample", "decided_at"
REVIEWER_COLUMN, EDIT_COLUMN = "reviewer", "edit"
# In the sample column: drawn by the page, or picked at random on the user's word.
DRAWN, DECLARED = "drawn", "declared"
# In a final catalogue's decided_by, for a source that nobody reviewed.
MODEL, UNSURE_MODEL = "model", "model, uncertain"


class Decision(NamedTuple):
    """A reviewer's label on a row. `time` is in ms since 1970, or 0.

    A reviewer who is not `named` is called after the file or column. `rank` orders the decisions
    that have no time, as they were given.
    """

    row: int
    label: str
    sample: str
    time: int
    origin: str
    reviewer: str = ""
    named: bool = False
    rank: int = 0


def latest_of_each(decisions: Iterable[Decision]) -> list[Decision]:
    """Each reviewer's latest decision on one source. The last of them is the one that stands.

    `latestOfEach` in decisions.js has the same rule, and a test holds the two equal.
    """
    ordered = sorted(decisions, key=lambda d: (d.time, d.rank, d.label, d.named, d.reviewer))
    # A second look changes the label, and not how the source was picked.
    picked = min(((d.time, d.sample) for d in ordered if d.sample), default=(0, ""))[1]
    # With no name on it, a decision of the same label and time as another is a copy of that one.
    originals = {(d.time, d.label): d for d in ordered}
    distinct = [d for d in ordered if d.named or not d.time or d is originals[d.time, d.label]]
    latest = {d.reviewer: d for d in distinct}
    return [d._replace(sample=picked) for d in distinct if d is latest[d.reviewer]]


def read_file(path: Path, rows: ResultTable) -> tuple[ResultTable, list[Decision]]:
    """Read a file of decisions, and place each of its lines on a row, or on -1."""
    decided = ResultTable(restored(read_sheet(path), path).table, path)
    if DECISION_COLUMN not in decided.table.column_names:
        raise UsageError(f"{decided.name} holds no decisions: it has no {DECISION_COLUMN}")
    found = sources_at(decided, rows).tolist()
    if max(found, default=-1) < 0:
        raise UsageError(f"none of the decisions in {decided.name} is on a row of {rows.name}")
    # Every saved file starts out with one name, so a checksum tells them apart.
    unnamed = f"{path.name} #{zlib.crc32(path.read_bytes()):08x}"
    return decided, [Decision(row, "", "", 0, str(path), unnamed) for row in found]


def read_decisions(
    path: Path, rows: ResultTable, read: Callable[[list[str]], list[str]], is_random: bool
) -> list[Decision]:
    """`read` turns cells into labels. `is_random` speaks for a file that records no sample."""
    decided, placed = read_file(path, rows)
    labels, samples = read(decided.text(DECISION_COLUMN)), decided.text(SAMPLE_COLUMN)
    if is_random and SAMPLE_COLUMN not in decided.table.column_names:
        samples = [DECLARED] * len(decided)
    if missing := sum(one.row < 0 for one in placed):
        log.warning("Decisions in %s that are on no row of %s: %d.", path, rows.name, missing)
    decisions = [
        one._replace(label=label, sample=sample.lower())
        for one, label, sample in zip(placed, labels, samples, strict=True)
    ]
    return [one for one in signed(decisions, decided) if one.row >= 0 and one.label]


def signed(decisions: list[Decision], table: ResultTable) -> list[Decision]:
    """The decisions, one for each row of the `table`, with the times and reviewers it records."""
    # CSV has an apostrophe before a name that looks like a formula.
    names = [re.sub(r"^'(?=[=+\-@])", "", cell) for cell in table.text(REVIEWER_COLUMN)]
    is_shared = len(set(names)) > 1
    return [
        one._replace(
            time=_milliseconds(time),
            origin=f"{one.origin} ({name})" if name and is_shared else one.origin,
            reviewer=name or one.reviewer,
            named=bool(name),
        )
        for one, name, time in zip(decisions, names, table.text(TIME_COLUMN), strict=True)
    ]


def first_rows(table: ResultTable) -> NDArray[np.intp]:
    """For each row, the first of those that a file of decisions has for the same source.

    In any other table, that is the row itself.
    """
    if not {DECISION_COLUMN, TIME_COLUMN} <= set(table.table.column_names):
        return np.arange(len(table))
    first: dict[object, int] = {}
    places = (table.positions.get(row, name) for row, name in enumerate(names_of(table)))
    return np.array([first.setdefault(place, row) for row, place in enumerate(places)], np.intp)


def sources_at(theirs: ResultTable, rows: ResultTable) -> NDArray[np.intp]:
    """For each of `theirs`, find the row that stands for the same source in `rows`, or -1."""
    found = np.full(len(theirs), -1)
    placed, asked = (np.array(list(table.positions), np.intp) for table in (rows, theirs))
    if len(placed) and len(asked):
        among = rows.places._replace(peak=rows.places.peak[rows.source_of]).take(placed)
        found[asked] = np.append(placed, -1)[find_rows(theirs.places.take(asked), among)]
    if len(placed) < len(rows):
        by_name = {
            name.removeprefix("'"): row
            for row, name in enumerate(names_of(rows))
            if row not in rows.positions
        }
        for index, name in enumerate(names_of(theirs)):
            if index not in theirs.positions:
                found[index] = by_name.get(name.removeprefix("'"), -1)
    return np.append(rows.source_of, -1)[found]


def _milliseconds(text: str) -> int:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return 0
    return round(1000 * time.replace(tzinfo=time.tzinfo or UTC).timestamp())
