"""Dividing rows by the values of a column."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.results.table import ResultTable

DEFAULT_BINS = 5
MAX_BINS = 50


class Bin(NamedTuple):
    """`edges` are None for a value of text, and for the rows that fit no other bin."""

    name: str
    edges: list[float] | None
    inside: NDArray[np.bool_]


def bins_of(
    rows: ResultTable, name: str, bins: int | Sequence[float] | None, keep: NDArray[np.bool_]
) -> list[Bin]:
    """The bins that hold any of the rows to `keep`. Between them, they hold all."""
    if not (column := rows.column(str(name))):
        listed = ", ".join(rows.table.column_names)[:400]
        raise UsageError(f"{rows.name} has no column {name}, only: {listed}")
    cells = np.array(rows.text(column), object)
    # Catalogues mark a missing number in many ways.
    cells[np.isin(cells, ["-", "--", "---", "N/A", "NA", "?"])] = ""
    try:
        values = ResultTable(pa.table({column: cells.tolist()}), rows.paths).numbers(column)
    except RadioclfError:
        if bins is not None:
            raise
        found = _by_text(column, cells, keep)
    else:
        found = _by_number(values, DEFAULT_BINS if bins is None else bins, keep)
    rest = np.ones_like(keep)
    for one in found:
        rest &= ~one.inside
    found.append(Bin("(in no bin)", None, rest))
    return [one for one in found if one.inside[keep].any()]


def parse_bins(text: str) -> int | list[float]:
    """Read ``4`` or ``1,10,100``."""
    try:
        return int(text) if text.strip().isdecimal() else [float(edge) for edge in text.split(",")]
    except ValueError:
        raise UsageError("--bins takes a number of bins, or their edges, as in 1,10,100") from None


def _by_text(column: str, cells: NDArray, keep: NDArray[np.bool_]) -> list[Bin]:
    if len(values := sorted(set(cells[keep]) - {""})) > MAX_BINS:
        raise UsageError(f"{column} is text with over {MAX_BINS} values, so it makes no bins")
    return [Bin(value, None, cells == value) for value in values]


def _by_number(values: NDArray[np.float64], bins: Any, keep: NDArray[np.bool_]) -> list[Bin]:
    if isinstance(bins, int | np.integer):
        if not 1 <= bins <= MAX_BINS:
            raise UsageError(f"there can be 1 to {MAX_BINS} bins")
        present = values[keep & np.isfinite(values)]
        if len(distinct := np.unique(present).tolist()) <= bins:
            return [Bin(f"{value:g}", [value, value], values == value) for value in distinct]
        edges = np.unique(np.quantile(present, np.linspace(0, 1, bins + 1), method="nearest"))
    else:
        edges = np.array(bins if np.ndim(bins) == 1 else [])
        is_rising = edges.dtype.kind in "iuf" and (np.diff(edges) > 0).all()
        if not (is_rising and 2 <= len(edges) <= MAX_BINS + 1 and np.isfinite(edges).all()):
            raise UsageError(f"the edges of the bins must be 2 to {MAX_BINS + 1} rising numbers")
    # The last bin has its upper edge too.
    index = np.where(values == edges[-1], len(edges) - 1, np.digitize(values, edges))
    return [
        Bin(f"{low:.4g} to {high:.4g}", [low, high], index == number)
        for number, (low, high) in enumerate(pairwise(edges.tolist()), 1)
    ]
