"""Writing a table in the CDS's format, and reading it back before it replaces anything."""

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError, UsageError
from radioclf.system.output import Output
from radioclf.tables.arrow import with_numbers
from radioclf.tables.cds.columns import CdsColumn, as_label, cds_columns, storable
from radioclf.tables.cds.description import DOUBLE_RULE, byte_by_byte, paragraph, row_length
from radioclf.tables.cds.readme import new_readme, with_table
from radioclf.tables.limits import column_of_bytes
from radioclf.tables.text import escapes, mrt

log = logging.getLogger(__name__)

_BATCH_BYTES = 2**24


class FrontMatter(NamedTuple):
    """The title of a catalogue, and the caption and the notes of one of its tables."""

    title: str
    caption: str
    notes: str = ""


def write_mrt(table: pa.Table, output: Output, front: FrontMatter) -> None:
    """Write one file, with the description above the rows."""
    table, columns = _laid_out(table, output.path)
    header = [f"Title: {front.title}", "Authors:", f"Table: {front.caption}", DOUBLE_RULE]
    header += paragraph("Description", front.notes, columns)
    header += byte_by_byte(as_label(output.path.name), columns)
    with output.writing() as temporary:
        _write_rows(temporary, header, columns)
        with temporary.open(encoding="ascii") as file:
            head = list(islice(file, len(header)))
            _check(table, mrt.without_preamble(head, file), mrt.layout(head), output.path)


def write_dat(table: pa.Table, output: Output, readme: Output, front: FrontMatter) -> None:
    """Write the rows alone, and describe them in a ReadMe that keeps all else that it says."""
    name = output.path.name
    if not re.fullmatch(r"[\w.+-]+", name, re.ASCII):
        raise UsageError(
            f"a ReadMe cannot name {name!r}: use only ASCII letters, digits and . + - _"
        )
    table, columns = _laid_out(table, output.path)
    with ExitStack() as both:
        described = both.enter_context(readme.amending())
        rows = both.enter_context(output.writing())
        _write_rows(rows, [], columns)
        # Authors' names in an old ReadMe may be in any encoding, and must come through as they are.
        text = described.read_text("utf-8", "surrogateescape")
        text = text if text.strip() else new_readme(front.title)
        text = with_table(text, output.path, columns, front.caption, front.notes)
        described.write_text(text, "utf-8", "surrogateescape")
        with rows.open(encoding="ascii") as file:
            _check(table, file, mrt.layout(text.splitlines(), name), output.path)


def _laid_out(table: pa.Table, path: Path) -> tuple[pa.Table, list[CdsColumn]]:
    if cause := column_of_bytes(table):
        raise RadioclfError(f"cannot write {path}: {cause}. Parquet (.parquet) can hold it")
    table = storable(with_numbers(table))
    columns = cds_columns(table)
    if changed := [one.label for one in columns if one.explanation.endswith(escapes.MARK)]:
        log.warning(
            r"The CDS takes only plain ASCII, so %s has \uXXXX for other characters in %s.",
            path.name,
            ", ".join(changed),
        )
    return table, columns


def _write_rows(path: Path, header: list[str], columns: list[CdsColumn]) -> None:
    count = _BATCH_BYTES // row_length(columns) + 1
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(f"{line}\n" for line in header)
        for start in range(0, len(columns[0].cells), count):
            cells = (column.padded(start, count) for column in columns)
            rows = pc.binary_join_element_wise(*cells, " ").to_pylist()
            file.writelines(f"{row}\n" for row in rows)


def _check(table: pa.Table, lines: Iterable[str], layout: list[mrt.ByteRange], path: Path) -> None:
    if len(layout) != table.num_columns:
        raise RadioclfError(f"cannot write {path}: its description would be misread")
    sheet = mrt.read_rows(lines, layout)
    if sheet.problems or len(sheet.table) != len(table):
        raise RadioclfError(f"cannot write {path}: some of its rows would be misread")
    for name, given, read in zip(
        table.column_names, table.columns, sheet.table.columns, strict=True
    ):
        if not pa.types.is_string(given.type):
            read = pc.if_else(pc.equal(read, ""), None, read).cast(given.type)
        if not read.equals(given):
            raise RadioclfError(f"cannot write {path}: values of {name} would change")
