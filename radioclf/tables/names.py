"""Positions in names such as ``FIRST J101230.0+213045``."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.sky.angles import NAME_DIGITS, name_sizes
from radioclf.sky.frames import B1950, ICRS, Frame
from radioclf.sky.matching import Coordinates
from radioclf.tables.arrow import Sheet
from radioclf.tables.equinox import RowFrames, frames_of
from radioclf.tables.numbers import group_numbers, group_text, matches, plain_text

_NAME = rf"(?:(?P<letter>J ?|\bB)|^|[ _]){NAME_DIGITS}"
_DATE_AND_TIME = re.compile(r"(?:^|[ _])\d{6}(?:\d\d)?-\d{6}")
# These surveys named their sources by B1950 positions, often with no letter to say so.
_OLD_SURVEYS = r"\b(6C|7C|87GB)"


def is_position_name(cell: str) -> bool:
    return re.search(_NAME, cell, re.ASCII) is not None


def find_name_column(table: pa.Table) -> str | None:
    """The first column that mostly holds such names. One with a J goes before one without."""
    found = {}
    for name, column in zip(table.column_names, table.slice(0, 200).columns, strict=True):
        cells = [value for value in column.to_pylist() if value and isinstance(value, str)]
        names = list(filter(is_position_name, cells))
        if len(names) >= len(cells) / 2 and not all(map(_DATE_AND_TIME.search, names)):
            found[name] = not any(re.search(r"J ?\d{6}", cell) for cell in names)
    return min(found, key=found.__getitem__, default=None)


def from_names(sheet: Sheet, column: str, frame: Frame | None) -> Coordinates:
    """ICRS positions, NaN for any other name. `frame` is that of names with no J or B."""
    text = plain_text(sheet.table[column])
    found = pc.extract_regex(text, _NAME)
    ra, dec, is_on_sky = name_sizes(
        partial(group_numbers, found), partial(group_numbers, found, lead="0.")
    )
    is_south = matches(group_text(found, "sign"), "-")
    coordinates = np.column_stack([ra, np.where(is_south, -dec, dec)])
    coordinates[~is_on_sky] = np.nan

    letters = group_text(found, "letter")
    is_j = matches(letters, "J")
    is_b = matches(letters, "B")
    frames = RowFrames.all_in(frame or ICRS, len(text))
    if not frame and (is_on_sky & ~is_j & ~is_b).any():
        frames = frames_of(sheet, [column])
        is_b |= matches(text, _OLD_SURVEYS) | bool(re.search(_OLD_SURVEYS, column))
    by_letter = {ICRS: is_j, B1950: is_b}
    index = np.select(
        list(by_letter.values()), range(len(by_letter)), frames.of_row + len(by_letter)
    )
    return RowFrames([*by_letter, *frames.frames], index).to_icrs(coordinates)
