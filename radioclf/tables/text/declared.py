"""Text formats that astropy reads: those that a file declares, and any that the user names."""

import re
from dataclasses import replace
from itertools import takewhile

import pyarrow as pa

from radioclf.sky.angles import angle_in
from radioclf.tables.arrow import Sheet, as_text, with_metadata
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.in_memory import astropy_sheet
from radioclf.tables.text.latex import is_latex, read_latex

# The other formats state no types, so their cells stay text: 007 and -00 are then kept.
_TYPED = {"ecsv", "ipac", "cds", "mrt", "daophot", "rdb", "tdat", "qdp", "mesa"}
_SEXTRACTOR_COLUMN = re.compile(r"#\s*(\d+)\s+([A-Za-z][-\w]*)")
_SEXTRACTOR_VECTOR = re.compile("APER|VIGNET|RADIUS|VECTOR|ASSOC")
_IPAC_TYPES = re.compile(
    r"(\|[\s-]*(c|char|d|double|date|i|int|integer|l|long|r|real|f|float)[\s-]*)+\|"
)


def declared_format(head: list[str]) -> str | None:
    """astropy's name for the format that these first lines show."""
    if head and head[0].startswith("# %ECSV"):
        return "ecsv"
    if is_latex(head):
        return "latex"
    body = [line.strip() for line in head if line.strip() and not line.startswith("\\")]
    if len(body) > 1 and body[0].startswith("|") and _IPAC_TYPES.fullmatch(body[1].lower()):
        return "ipac"
    if body and body[0].startswith("|") and head[0].startswith("\\"):
        return "ipac"
    comments = list(takewhile(lambda line: line.startswith("#"), body))
    first_row = next(iter(body[len(comments) :]), "").split()
    if len(comments) > 1 and all(map(_SEXTRACTOR_COLUMN.match, comments[-2:])):
        numbers = list(filter(angle_in, first_row))
        return "sextractor" if not first_row or len(numbers) > 1 else None
    return None


def read_declared(lines: list[str], form: str, choice: ColumnChoice) -> Sheet:
    """`form` is a format of ``astropy.io.ascii``."""
    from astropy.io import ascii

    lines = [line.rstrip("\r\n") for line in lines]
    if form in ("latex", "aastex"):
        return read_latex(lines, choice)
    if check := _CHECKS.get(form):
        check(lines)
    if form in _TYPED:
        return astropy_sheet(ascii.read(lines, format=form, guess=False))
    table = ascii.read(lines, format=form, guess=False, fast_reader=False, converters={"*": str})
    sheet = astropy_sheet(table)
    text = pa.table(list(map(as_text, sheet.table.columns)), schema=sheet.table.schema)
    untyped = {name: {"untyped": True} for name in text.column_names}
    return replace(sheet, table=with_metadata(text, untyped))


def _check_ipac(lines: list[str]) -> None:
    """astropy drops whatever stands under a bar, be it a digit or a sign."""
    bars = next(
        ([m.start() for m in re.finditer(r"\|", line)] for line in lines if line[:1] == "|"), []
    )
    for number, line in enumerate(lines, 1):
        if line[:1] not in "|\\" and any(line[bar : bar + 1].strip() for bar in bars):
            raise ValueError(f"line {number} does not fit between the bars of its IPAC header")


def _check_sextractor(lines: list[str]) -> None:
    """astropy shifts the columns if they count from 0, and takes spare cells for a vector."""
    columns = {int(m[1]): m[2] for line in lines if (m := _SEXTRACTOR_COLUMN.match(line))}
    if min(columns, default=0) != 1:
        raise ValueError("its columns are numbered as SExtractor's are, but not from 1")
    cells = len(next((line for line in lines if line.strip() and line[0] != "#"), "").split())
    last = max(columns)
    if cells and cells != last and not (cells > last and _SEXTRACTOR_VECTOR.search(columns[last])):
        raise ValueError(f"its rows have {cells} cells, but its header numbers {last} columns")


_CHECKS = {"ipac": _check_ipac, "sextractor": _check_sextractor}
