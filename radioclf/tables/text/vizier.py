"""VizieR's text exports, whose comments describe each column."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from radioclf.tables.arrow import Sheet, about, described
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.text.delimited import read_records, split_lines
from radioclf.tables.text.lines import Header, split
from radioclf.tables.text.subheadings import is_rule

log = logging.getLogger(__name__)

_START = re.compile(r"#(RESOURCE=|Table\s)")
_COLUMN = re.compile(
    r"#Column\s+(?P<name>\S+)\s+\([^)]*\)\s*(?P<description>.*?)\s*(?:\[ucd=(?P<ucd>.*)\])?\s*"
)


def is_vizier(head: list[str]) -> bool:
    return any(line.startswith("#RESOURCE=") for line in head)


def read_vizier(lines: Iterable[str], choice: ColumnChoice) -> Sheet:
    sections: list[list[str]] = [[]]
    has_table = False
    for line in lines:
        if has_table and _START.match(line):
            sections.append([])
            has_table = False
        if line.startswith("#INFO") and "OVERFLOW" in line:
            log.warning("This export says that VizieR cut it short: rows are missing from it.")
        has_table = has_table or _is_cells(line)
        sections[-1].append(line)
    sheets = [_read(section, choice) for section in sections if any(map(_is_cells, section))]
    if not sheets:
        raise ValueError("this export from VizieR holds no table")
    filled = [sheet for sheet in sheets if len(sheet.table)] or sheets[:1]
    if len(filled) > 1:
        raise ValueError(f"it holds {len(filled)} tables: export only the one to classify")
    return filled[0]


def _is_cells(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _read(lines: list[str], choice: ColumnChoice) -> Sheet:
    start = next(index for index, line in enumerate(lines) if _is_cells(line))
    separator = max("\t;|,", key=lines[start].count)
    header = Header.of(split(lines[start], separator), separator, start + 1, choice)
    # All that stands above the rule is units, whatever they are.
    has_units = any(is_rule(split(line, separator)) for line in lines[start + 2 : start + 3])
    units = split(lines[start + 1], separator) if has_units else []
    if has_units:
        header = header._replace(end=header.end + 1)
    rows = (line for line in lines[header.end :] if not line.startswith(("#INFO", "#END")))
    notes = [
        f"coosys {line.partition(':')[2]}" for line in lines[:start] if line.startswith("#Coosys")
    ]
    sheet = read_records(header, split_lines(rows, header), notes)

    unit_of = dict(zip(header.names, units, strict=False))
    comments = filter(None, map(_COLUMN.fullmatch, lines[:start]))
    stated = {comment["name"]: comment.groupdict() for comment in comments}
    schema = pa.schema(
        described(
            column.name,
            column.type,
            unit=unit_of.get(column.name) or about(column, "unit"),
            description=stated.get(column.name, {}).get("description"),
            ucd=stated.get(column.name, {}).get("ucd"),
            untyped=True,
        )
        for column in sheet.table.schema
    )
    return replace(sheet, table=pa.table(sheet.table.columns, schema=schema))
