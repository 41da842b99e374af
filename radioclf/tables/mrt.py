"""CDS and AAS machine-readable tables.

Published tables often stray from their own byte positions. astropy then fails or, worse, reads
digits into the wrong column, so here each row is first checked against the layout.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

import pyarrow as pa

from radioclf.tables.arrow import Sheet, described, distinct, from_rows

_TITLE = re.compile(r"\s*Byte-by-byte Description", re.IGNORECASE)
_COLUMN = re.compile(
    r"\s{0,6}(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s+\d*([AIFE])[\d.]+\s+(\S+)\s+(\S+)(.*)"
)


class Column(NamedTuple):
    name: str
    start: int
    stop: int
    is_text: bool
    unit: str
    description: str


def layout(lines: list[str], file_name: str = "") -> list[Column]:
    """The first byte-by-byte description in `lines` whose title holds `file_name`."""
    titles = [i for i, line in enumerate(lines) if _TITLE.match(line) and file_name in line]
    section = takewhile(lambda line: not _is_rule(line), lines[titles[0] + 4 :]) if titles else []
    return [
        Column(m[5], int(m[1]) - 1, int(m[2] or m[1]), m[3] == "A", m[4].strip("-"), m[6].strip())
        for line in section
        if (m := _COLUMN.match(line))
    ]


def without_preamble(head: list[str], rest: Iterable[str]) -> Iterable[str]:
    """The data follow the last ruled line."""
    last_rule = max(index for index, line in enumerate(head) if _is_rule(line))
    return chain(head[last_rule + 1 :], rest)


def read_rows(lines: Iterable[str], columns: list[Column]) -> Sheet:
    schema = pa.schema(
        described(name, pa.string(), unit=c.unit, description=c.description, untyped=not c.is_text)
        for name, c in zip(distinct(column.name for column in columns), columns, strict=True)
    )
    problems: dict[int, str] = {}
    return Sheet(from_rows(_rows(lines, columns, problems), schema), problems)


def _rows(
    lines: Iterable[str], columns: list[Column], problems: dict[int, str]
) -> Iterator[list[str]]:
    starts = [column.start for column in columns]
    gaps = list(zip([0, *(column.stop for column in columns)], [*starts, None], strict=True))
    for index, line in enumerate(line for line in lines if line.strip()):
        cells = [line[column.start : column.stop].strip() for column in columns]
        if any(line[start:stop].strip(" |\r\n") for start, stop in gaps):
            if len(line.split()) == len(columns):
                cells = line.split()
            else:
                problems[index] = f"the row does not fit the table's byte positions: {line.strip()}"
        yield cells


def _is_rule(line: str) -> bool:
    return len(line.strip()) >= 10 and not line.strip().strip("-=")
