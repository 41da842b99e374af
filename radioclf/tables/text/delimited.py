"""The rows of CSV and its relatives, as people save them. Every cell stays the text that it was."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pyarrow as pa

from radioclf.sky.angles import angle_in
from radioclf.system.threads import batched
from radioclf.tables.arrow import BATCH_ROWS, MAX_CELL_CHARACTERS, Sheet, described, distinct
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.names import is_position_name
from radioclf.tables.text.header import find_header
from radioclf.tables.text.lines import (
    TRIPLES_SPARE_CELLS,
    Header,
    holds_position,
    names_positions,
    split,
    without_lead,
)
from radioclf.tables.text.subheadings import is_rule, read_subheadings

Record = tuple[int, list[str]]
"""A line's number, and its cells."""

_SUBHEADING_LINES = 8


def read_delimited(head: list[str], rest: Iterable[str], choice: ColumnChoice) -> Sheet:
    """Read a table whose header is among the lines in `head`."""
    header = find_header(head, choice)
    records = split_lines(chain(head[header.end :], rest), header)
    header_line = max(header.end - 1, 0)
    notes = [line for line in head[:header_line] if line.strip()]
    below = head[header_line : header_line + _SUBHEADING_LINES]
    notes += [line for line in below if line.startswith("#")]
    return read_records(header, records, notes)


def read_records(header: Header, records: Iterator[Record], notes: list[str]) -> Sheet:
    """The table that these records make under `header`."""
    first = list(islice(records, _SUBHEADING_LINES))
    skipped, units, frames = read_subheadings(header, [cells for _, cells in first])
    schema = pa.schema(
        described(name, pa.string(), unit=units.get(i), frame=frames.get(i), untyped=True)
        for i, name in enumerate(distinct(header.names))
    )
    problems: dict[int, str] = {}
    short: list[int] = []
    rows = _fitted(_rows(chain(first[skipped:], records), header), header, problems, short)
    batches = (
        pa.record_batch([list(map(str.strip, cells)) for cells in zip(*batch, strict=True)], schema)
        for batch in batched(rows, BATCH_ROWS)
    )
    table = pa.Table.from_batches(batches, schema)
    # Where many rows are out of step, others may fit by chance with their cells in wrong columns.
    if header.is_spaced and len(problems) > max(1, len(table) / 10):
        raise ValueError(
            f"{len(problems):,} of its {len(table):,} rows do not fit the header, as when a name "
            f"holds a space or a cell is blank (row {min(problems) + 1}: {problems[min(problems)]})"
            ". Save it with commas between the cells, or name its format with --format"
        )
    # Spreadsheets export the empty columns beside a table too.
    used = [i for i, name in enumerate(header.names) if name or any(table[i].unique().to_pylist())]
    return Sheet(table.select(used), problems, notes=notes, is_cut_short=short == [len(table) - 1])


def split_lines(lines: Iterable[str], header: Header) -> Iterator[Record]:
    number = header.end + 1
    try:
        if header.is_spaced:
            for number, line in enumerate(lines, header.end + 1):
                yield number, split(line, header.separator)
            return
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        for cells in reader:
            if len("".join(cells)) > MAX_CELL_CHARACTERS < max(map(len, cells)):
                raise csv.Error(f"field larger than field limit ({MAX_CELL_CHARACTERS})")
            yield number, cells
            number = header.end + reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters, or a quote is open"
            if "field limit" in str(error)
            else f"a quotation mark is out of place ({error})"
        )
        raise ValueError(f"line {number}: {cause}") from error


def _rows(records: Iterable[Record], header: Header) -> Iterator[list[str]]:
    """Leave out blank lines, rules, comments and repeats of the header. Refuse a second table."""
    width = len(header.names)
    key = next(iter(header.positions), 0)
    edge = slice(1) if len(header.positions) > 1 else slice(-1, None)
    other_header = 0
    gap = 0
    for number, cells in records:
        # Most rows are settled at a glance: a coordinate starts with a digit, and a name ends so.
        is_plain = len(cells) == width and cells[key][edge].isdigit()
        if not is_plain or cells[0][:1] == "#" or cells[key] == header.names[key]:
            cells = [cell.strip() for cell in cells]
            names = _as_names(cells)
            if names == header.names:
                continue
            if _is_other_header(names, header, cells != names, gap == number - 1):
                other_header = other_header or number
            if not any(cells) or is_rule(cells) or _is_comment(cells, header):
                gap = number
                continue
        if other_header and other_header != number and holds_position(cells):
            raise ValueError(
                f"line {other_header} starts a second table: save each in a file of its own"
            )
        yield cells


def _as_names(cells: list[str]) -> list[str]:
    if not cells or not cells[0].startswith("#"):
        return cells
    return cells[1:] if cells[0] == "#" else [without_lead(cells[0]).strip(), *cells[1:]]


def _is_other_header(names: list[str], header: Header, is_comment: bool, follows_gap: bool) -> bool:
    if len(names) < 2 or any(is_position_name(name) or angle_in(name) for name in names):
        return False
    if is_comment:
        return len(names) == len(header.names) and names_positions(names, ColumnChoice())
    are_distinct = len(set(names)) == len(names) and all(re.search(r"[^\W\d]", n) for n in names)
    # In a table of names, a row may well hold no number.
    has_numbers = len(header.positions) > 1
    return has_numbers and (
        names_positions(names, ColumnChoice()) or (follows_gap and are_distinct)
    )


def _is_comment(cells: list[str], header: Header) -> bool:
    """A line that starts with # is a row if it is full, or has a position in the right place."""
    if not cells[0].startswith("#"):
        return False
    if header.is_spaced and not header.fits(cells):
        return True
    joined = header.joined(cells)
    if holds_position([joined[index] for index in header.positions if index < len(joined)]):
        return False
    return header.is_spaced or len(cells) < len(header.names) or not any(cells[1:])


def _fitted(
    rows: Iterable[list[str]], header: Header, problems: dict[int, str], short: list[int]
) -> Iterator[list[str]]:
    """Make each row as wide as the header, noting those that were short or may have slipped."""
    width = len(header.names)
    for index, found in enumerate(rows):
        if len(found) == width and not header.has_triples:
            yield found
            continue
        cells = header.joined(found)
        if not header.fits(found) if header.is_spaced else any(cells[width:]):
            count = len(cells)
            if header.has_triples and cells is found:
                count -= TRIPLES_SPARE_CELLS
            problems[index] = f"the row has {count} cells, but the header has {width}"
            cells[width - 1 :] = [header.separator.join(cells[width - 1 :])]
        if len(cells) < width:
            short.append(index)
        yield (cells + [""] * (width - len(cells)))[:width]
