"""The lines of a plain text table: how they split into cells, and what the cells could be."""

import csv
import re
from itertools import islice
from typing import NamedTuple

from radioclf.sky.angles import angle_in
from radioclf.sky.positions import is_pair
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.headings import is_doubtful, read_heading
from radioclf.tables.names import is_position_name

SPACES = " "
"""Any run of spaces."""
GAPS = "  "
"""Only a run of two or more, which lets a cell hold single ones."""
TRIPLES_SPARE_CELLS = 4
"""``10 12 30 +21 30 45`` has so many more cells than an RA and a Dec have names."""

MARKS = (",", ";", "\t", "|")
_LEAD = re.compile(r"^(#[# ]*(\w+: )?|[%!] |(?=format\s*[=:]))(format\s*[=:])?", re.IGNORECASE)


class Header(NamedTuple):
    """The column names, and the index of the first line after them.

    `positions` index the columns that hold coordinates or J-names. With `has_triples`, each
    coordinate takes three cells.
    """

    names: list[str]
    separator: str
    end: int
    positions: list[int]
    has_triples: bool = False

    @classmethod
    def of(cls, names: list[str], separator: str, end: int, choice: ColumnChoice) -> "Header":
        chosen = {name.strip().lower() for name in (choice.ra, choice.dec) if name}
        positions = [
            index
            for index, name in enumerate(names)
            if name.lower() in chosen or (read_heading(name) and not is_doubtful(name))
        ]
        return cls(names, separator, end, positions)

    @property
    def is_spaced(self) -> bool:
        return self.separator in (SPACES, GAPS)

    def joined(self, cells: list[str]) -> list[str]:
        """With ``10 12 30`` as one cell, where that makes the row as wide as the header."""
        spare = len(cells) - len(self.names)
        is_whole_positions = spare > 0 and spare % TRIPLES_SPARE_CELLS == 0
        if self.separator != SPACES or not is_whole_positions or spare > 2 * len(self.positions):
            return cells
        cells = cells.copy()
        for index in self.positions:
            if len(cells) > len(self.names) and "".join(cells[index : index + 2])[1:].isdigit():
                cells[index : index + 3] = [" ".join(cells[index : index + 3])]
        return cells

    def fits(self, cells: list[str]) -> bool:
        return len(self.joined(cells)) == len(self.names) and (
            not self.has_triples or len(cells) > len(self.names)
        )


def split(line: str, separator: str) -> list[str]:
    if separator == GAPS:
        return re.split(r"\s{2,}|\t", line.strip())
    if separator == SPACES:
        if '"' not in line:
            return line.split()
        line = " ".join(line.split())
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def names_positions(names: list[str], choice: ColumnChoice) -> bool:
    chosen = {name.strip().lower() for name in (choice.ra, choice.dec) if name}
    if chosen and chosen <= {name.lower() for name in names}:
        return True
    axes = {heading.axis for heading in map(read_heading, names) if heading}
    return axes >= {"ra", "dec"} or axes >= {"lon", "lat"}


def holds_position(cells: list[str]) -> bool:
    """Whether these could be a row: two angles, or a name that gives them."""
    return len(list(islice(filter(angle_in, cells), 2))) == 2 or any(
        is_position_name(cell) or is_pair(cell) for cell in cells
    )


def without_lead(line: str) -> str:
    """A header may follow ``#``, ``# Columns:`` or a sky model's ``format =``."""
    return _LEAD.sub("", line, count=1)


def has_content(line: str) -> bool:
    return bool(line.strip(',;"\t\r\n ')) and not line.startswith("#")
