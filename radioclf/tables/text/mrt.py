"""CDS and AAS machine-readable tables.

Published tables often stray from their own byte positions. astropy then fails or, worse, reads
digits into the wrong column, so here each row is first checked against the layout.
"""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from radioclf.tables.arrow import Sheet, described, distinct, from_rows
from radioclf.tables.formats import input_format

_TITLE = re.compile(r"\s*Byte-(?:by|per)-byte Description", re.IGNORECASE)
_COLUMN = re.compile(
    r"\s{0,12}(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s+\d*([AIFED])\d[\d.]*\s+(\S+)\s+(\S+)(.*)"
)
_NULL = re.compile(r"\?=(\S+)")
_README_NAMES = ("ReadMe", "ReadMe.txt", "README", "readme")


class ByteRange(NamedTuple):
    """`note` is the footnote that its description points to."""

    name: str
    start: int
    stop: int
    is_text: bool
    unit: str
    description: str
    note: str = ""


def layout(lines: list[str], file_name: str | None = None) -> list[ByteRange]:
    """The first byte-by-byte description in `lines`, or the one that is for `file_name`."""
    sections: dict[str, int] = {}
    for index in (i for i, line in enumerate(lines) if _TITLE.match(line)):
        title = " ".join(takewhile(lambda line: not _is_rule(line), lines[index:]))
        for pattern in re.split(r"[\s,]+", title.partition(":")[2].strip()):
            sections.setdefault(pattern, index)
    fitting = [p for p in sections if file_name is None or fnmatch(file_name, p)]
    if not fitting:
        return []
    start = sections.get(file_name or fitting[0], sections[fitting[0]])
    return _columns(list(takewhile(lambda line: not _TITLE.match(line), lines[start + 1 :])))


def layout_beside(path: Path) -> list[ByteRange]:
    """From the ReadMe in the file's folder, if that describes it."""
    readme = next(filter(Path.is_file, map(path.with_name, _README_NAMES)), None)
    if not readme or input_format(path):
        return []
    # Only its ASCII matters, and authors' names in old ones are not UTF-8.
    lines = readme.read_text("utf-8-sig", errors="replace").splitlines()
    return layout(lines, path.name.removesuffix(".gz"))


def _columns(lines: list[str]) -> list[ByteRange]:
    columns: list[ByteRange] = []
    for index, line in enumerate(lines):
        if columns and _is_rule(line):
            notes = "".join(
                f"{note.rstrip()}\n"
                for note in takewhile(lambda n: not _is_rule(n), lines[index + 1 :])
            )
            return [column._replace(note=_note(column, notes)) for column in columns]
        if m := _COLUMN.match(line):
            start, stop = int(m[1]) - 1, int(m[2] or m[1])
            columns.append(ByteRange(m[5], start, stop, m[3] == "A", m[4].strip("-"), m[6].strip()))
        elif columns:
            more = f"{columns[-1].description} {line.strip()}".strip()
            columns[-1] = columns[-1]._replace(description=more)
    return columns


def _note(column: ByteRange, notes: str) -> str:
    number = re.search(r"\(\d\d?\)$", column.description)
    label = re.escape(number[0]) if number else rf"on [^:]*\b{re.escape(column.name)}\b[^:]*"
    note = re.search(rf"^Note {label}:(.*?)(?=^Note |\Z)", notes, re.MULTILINE | re.DOTALL)
    return " ".join(note[1].split()) if note else ""


def without_preamble(head: list[str], rest: Iterable[str]) -> Iterable[str]:
    """The data follow the last ruled line."""
    last_rule = max(index for index, line in enumerate(head) if _is_rule(line))
    return chain(head[last_rule + 1 :], rest)


def read_rows(lines: Iterable[str], columns: list[ByteRange]) -> Sheet:
    schema = pa.schema(
        described(
            name,
            pa.string(),
            unit=c.unit,
            description=c.description,
            note=c.note,
            null=(null := _NULL.search(c.description)) and null[1],
            untyped=not c.is_text,
        )
        for name, c in zip(distinct(column.name for column in columns), columns, strict=True)
    )
    problems: dict[int, str] = {}
    return Sheet(from_rows(_rows(lines, columns, problems), schema), problems)


def _rows(
    lines: Iterable[str], columns: list[ByteRange], problems: dict[int, str]
) -> Iterator[list[str]]:
    starts = [column.start for column in columns]
    gaps = list(zip([0, *(column.stop for column in columns)], [*starts, None], strict=True))
    for index, line in enumerate(line for line in lines if line.strip()):
        cells = [line[column.start : column.stop].strip() for column in columns]
        if any(line[start:stop].strip(" |\r\n") for start, stop in gaps):
            if len(line.split()) == len(columns):
                cells = line.split()
            else:
                problems[index] = (
                    f"the row does not fit the table's byte positions: {line.strip()[:300]}"
                )
        yield cells


def _is_rule(line: str) -> bool:
    return len(line.strip()) >= 10 and not line.strip().strip("-=")
