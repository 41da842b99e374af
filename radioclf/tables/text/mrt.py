"""CDS and AAS machine-readable tables.

Published tables often stray from their own byte positions. astropy then fails or, worse, reads
digits into the wrong column, so here each row is first checked against the layout.
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatch
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.system.threads import batched
from radioclf.tables.arrow import Sheet, described, distinct, each_distinct
from radioclf.tables.formats import input_format
from radioclf.tables.text import escapes

_TITLE = re.compile(r"\s*Byte-(?:by|per)-byte Description", re.IGNORECASE)
_COLUMN = re.compile(
    r"\s{0,12}(?P<first>\d{1,6})(?:\s*-\s*(?P<last>\d{1,6}))?\s+\d*(?P<letter>[AIFED])\d[\d.]*"
    r"\s+(?P<unit>\S+)\s+(?P<label>\S+)(?P<explanation>.*)"
)
_NULL = re.compile(r"\?=(\S+)")
_README_NAMES = ("ReadMe", "ReadMe.txt", "README", "readme")
_BATCH_LINES = 4096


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
        if found := _COLUMN.match(line):
            column = ByteRange(
                name=found["label"],
                start=int(found["first"]) - 1,
                stop=int(found["last"] or found["first"]),
                is_text=found["letter"] == "A",
                unit=found["unit"].strip("-"),
                description=found["explanation"].strip(),
            )
            columns.append(column)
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
    names = distinct(column.name for column in columns)
    schema = pa.schema(map(_field, names, columns))
    problems: dict[int, str] = {}
    batches = []
    for number, some in enumerate(batched(filter(str.strip, lines), _BATCH_LINES)):
        cells, misfits = _cells(some, columns)
        batches.append(pa.record_batch(list(map(_unescaped, cells, columns)), schema))
        for row in misfits:
            problems[number * _BATCH_LINES + row] = (
                f"the row does not fit the table's byte positions: {some[row].strip()[:300]}"
            )
    return Sheet(pa.Table.from_batches(batches, schema), problems)


def _field(name: str, column: ByteRange) -> pa.Field:
    null = _NULL.search(column.description)
    return described(
        name,
        pa.string(),
        unit=column.unit,
        description=column.description.removesuffix(escapes.MARK).rstrip(),
        note=column.note,
        null=null and null[1],
        untyped=not column.is_text,
    )


def _cells(lines: list[str], columns: list[ByteRange]) -> tuple[list[pa.Array], list[int]]:
    """Cut lines into columns, and list the rows that fit neither by position nor by their words."""
    text = pa.array(lines, pa.string())
    is_ascii = all(map(str.isascii, lines))

    def cut(start: int, stop: int) -> pa.Array:
        if is_ascii:  # Counting characters would mean a scan of each line for each column.
            return pc.binary_slice(text.view(pa.binary()), start, stop).view(pa.string())
        return pc.utf8_slice_codeunits(text, start, stop)

    cells = [pc.utf8_trim_whitespace(cut(column.start, column.stop)) for column in columns]
    gap_starts = [0, *(column.stop for column in columns)]
    gap_stops = [*(column.start for column in columns), max(map(len, lines))]
    strays = np.zeros(len(lines), bool)
    for start, stop in zip(gap_starts, gap_stops, strict=True):
        if start < stop:
            strays |= pc.binary_length(pc.utf8_trim(cut(start, stop), " |\r\n")).to_numpy() > 0

    words = {row: lines[row].split() for row in np.flatnonzero(strays).tolist()}
    by_words = {row: some for row, some in words.items() if len(some) == len(columns)}
    if by_words:
        is_by_words = pa.array(np.isin(np.arange(len(lines)), list(by_words)))
        cells = [
            pc.replace_with_mask(column, is_by_words, pa.array(others))
            for column, others in zip(cells, zip(*by_words.values(), strict=True), strict=True)
        ]
    return cells, [row for row in words if row not in by_words]


def _unescaped(cells: pa.Array, column: ByteRange) -> pa.Array:
    if not column.description.endswith(escapes.MARK):
        return cells
    return pa.array(each_distinct(escapes.unescaped, cells), pa.string())


def _is_rule(line: str) -> bool:
    return len(line.strip()) >= 10 and not line.strip().strip("-=")
