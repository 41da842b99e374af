"""What the sources are called, and finding one by its name, position or class."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from radioclf.errors import UsageError
from radioclf.results.cells import texts
from radioclf.results.table import ResultTable
from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position, parse_angle, parse_j_name
from radioclf.tables.arrow import about

NEAR_ARCSEC = 60

_NAME_HEADING = re.compile(r"name|desig|(^|[\W_]|obj|source|src)id$|^id[\W_]|^(source|object)$")
_LOOKED_AT = 1000
_LEAST_VARIETY = 0.4


def names_of(rows: ResultTable) -> list[str]:
    """Each row's name: the user's own, or else its source's, or else its number."""
    given = rows.text(name_column(rows.table, rows.own_columns))
    return [
        own or ours or f"row {number}"
        for number, (own, ours) in enumerate(zip(given, rows.text("source_name"), strict=True), 1)
    ]


def name_column(table: pa.Table, columns: list[str]) -> str:
    return next(iter(name_columns(table, columns)), "")


def name_columns(table: pa.Table, columns: list[str]) -> list[str]:
    """List those that are headed like a name, then those of text that differs from row to row."""
    head = table.slice(0, _LOOKED_AT)
    ranks = {}
    for column in columns:
        if about(table.field(column), "ucd") == "meta.id;meta.main":
            return [column]
        cells = list(filter(None, texts(head, column)))
        is_varied = len(set(cells)) > _LEAST_VARIETY * len(head)
        if is_headed := bool(_NAME_HEADING.search(column.lower())):
            fits = not all(re.fullmatch(r"[+-]?\d*[.,]\d+", cell) for cell in cells)
        else:
            fits = is_varied and not any(map(_is_number, cells))
        if fits:
            ranks[column] = not is_headed, not is_varied, column.lower() not in ("name", "id")
    return sorted(ranks, key=ranks.__getitem__)


def find(rows: ResultTable, wanted: list[str], order: list[int]) -> list[int]:
    """The sources that each text means, those of a class in `order`."""
    by_name: dict[str, list[int]] = {}
    for names in (names_of(rows), rows.text("source_name")) if wanted else ():
        for name, source in zip(names, rows.source_of.tolist(), strict=True):
            by_name.setdefault(_plain(name), []).append(source)
    labels = {_plain(name): label for label, name in enumerate(rows.classes)}
    found: list[int] = []
    for text in wanted:
        if (label := labels.get(_plain(text))) is not None:
            found += [row for row in order if rows.labels[row] == label and rows.counted[row]]
        else:
            found += by_name.get(_plain(text) or "?") or [_nearest(rows, text)]
    return list(dict.fromkeys(found))


def _nearest(rows: ResultTable, text: str) -> int:
    position = parse_j_name(text)
    words = re.split(r"\s*,\s+|\s+|,", text.strip())
    with suppress(ValueError):
        half = len(words) // 2
        position = position or Position.parse(" ".join(words[:half]), " ".join(words[half:]))
    if position is None:
        raise UsageError(f"{text!r} is neither a name in {rows.name}, a position nor a class")
    placed = np.array(list(rows.positions), np.intp)
    (index,) = SkyIndex(rows.coordinates[placed]).nearest(position, NEAR_ARCSEC)
    if index < 0:
        raise UsageError(f'no row of {rows.name} is within {NEAR_ARCSEC}" of {position}')
    return int(rows.source_of[placed[index]])


def _is_number(cell: str) -> bool:
    """Sexagesimal ones too."""
    with suppress(ValueError):
        return bool(parse_angle(cell))
    return False


def _plain(name: str) -> str:
    return "".join(name.casefold().split())
