"""The merges and splits that the page saves beside its decisions."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radioclf.errors import RadioclfError
from radioclf.results.decisions import EDIT_COLUMN, read_file, signed
from radioclf.results.rows import ResultTable
from radioclf.sky.positions import Position

ADD, REMOVE = "add", "remove"
_PART_COLUMNS = ("part_ra_deg", "part_dec_deg")


class Edit(NamedTuple):
    """A reviewer's change to a row's source. A part is named by the position of its peak."""

    time: int
    reviewer: str
    row: int
    action: str
    part: Position


def read_edits(paths: Iterable[Path], rows: ResultTable) -> list[Edit]:
    """List each edit once, in order of time."""
    edits = set()
    for path in paths:
        decided, decisions = read_file(path, rows)
        parts = np.column_stack([decided.numbers(name) for name in _PART_COLUMNS]).tolist()
        actions = (cell.lower() for cell in decided.text(EDIT_COLUMN))
        lines = zip(signed(decisions, decided), actions, parts, strict=True)
        for number, (one, action, part) in enumerate(lines, 1):
            if action and not (
                action in (ADD, REMOVE) and abs(part[0]) <= 360 and abs(part[1]) <= 90
            ):
                raise RadioclfError(
                    f"row {number} of {path.name} must say {ADD} or {REMOVE}, and give the part's "
                    f"position in {' and '.join(_PART_COLUMNS)}"
                )
            if action and one.row >= 0:
                edits.add(Edit(one.time, one.reviewer, one.row, action, Position(*part)))
    return sorted(edits)
