"""Keeping out of the results what was only assumed of an image with no coordinates.

To be searched at all, it is given a place on the sky, and perhaps a pixel size and a beam.
"""

from collections.abc import Sequence

import numpy as np

from radioclf.errors import NoSource, Unclassifiable
from radioclf.schema import Column, result_columns
from radioclf.source_table import SourceTable
from radioclf.status import Flag
from radioclf.target import Target

_COLUMNS = result_columns(())


def _needs_place(column: Column) -> bool:
    return column.ucd.startswith("pos.eq")


def _needs_beam(column: Column) -> bool:
    return "Jy" in column.unit or column.unit == "arcsec"


# A view is how rows on one source find each other.
_OF_PLACE = [
    *(name for name, column in _COLUMNS.items() if _needs_place(column)),
    *("source_name", "group_id", "view", "peaks"),
]
_OF_BEAM = [name for name, column in _COLUMNS.items() if _needs_beam(column)]


def without_assumptions(rows: SourceTable, targets: Sequence[Target]) -> SourceTable:
    """Empty those cells of the rows, in place."""
    for row, number in enumerate(rows.target.tolist()):
        if not targets[number].is_placed:
            is_uncalibrated = Flag.UNCALIBRATED in targets[number].flags
            for name in rows.keys() & {*_OF_PLACE, *(_OF_BEAM if is_uncalibrated else ())}:
                rows[name][row] = "" if rows[name].dtype == object else np.nan
    return rows


def problem_of(target: Target, problem: Unclassifiable) -> Unclassifiable:
    """The usual message for empty sky gives the place and brightness of the nearest emission."""
    if target.is_placed or not isinstance(problem, NoSource):
        return problem
    plain = NoSource("no source lies at the centre")
    plain.cells = problem.cells
    plain.survey = None if Flag.OTHER_SURVEY in target.flags else problem.survey
    return plain
