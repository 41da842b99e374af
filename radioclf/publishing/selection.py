"""The rows and columns of a final catalogue that the user asks for."""

import logging
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.errors import UsageError
from radioclf.results import cells
from radioclf.results.derive import UNSURE_MODEL
from radioclf.results.table import ResultTable
from radioclf.tables.numbers import as_numbers

log = logging.getLogger(__name__)

ALL = "all"

OnlyLike: TypeAlias = str | Sequence[str] | Mapping[str, Any]
Conditions = list[tuple[str, list[str]]]
"""Each is a column, and the values of which a row must have one there."""

_VALUES_NAMED = 12
_TRUTHS = {"true": "true", "t": "true", "1": "true", "false": "false", "f": "false", "0": "false"}


def parse_only(only: OnlyLike) -> Conditions:
    """Read ``final_label=FRI,FRII``, a list of such texts, or a mapping from column to values."""
    if isinstance(only, Mapping):
        return [(name, list(map(str, np.atleast_1d(value)))) for name, value in only.items()]
    conditions = []
    for text in [only] if isinstance(only, str) else only:
        name, equals, values = text.partition("=")
        if not (name.strip() and equals):
            raise UsageError(f"--only takes COLUMN=VALUE,..., as in status=ok, and not {text!r}")
        conditions.append((name.strip(), [value.strip() for value in values.split(",")]))
    return conditions


def chosen_rows(rows: ResultTable, conditions: Conditions) -> NDArray[np.bool_]:
    is_chosen = np.ones(len(rows), bool)
    for name, values in conditions:
        column = _column(rows, name)
        # A comma may be part of one value.
        whole = ", ".join(values)
        is_one = whole.lower() == UNSURE_MODEL or _holds(rows.table, column, whole).any()
        by_value = {one: _holds(rows.table, column, one) for one in ([whole] if is_one else values)}
        fits = np.any(list(by_value.values()), axis=0)
        if not fits.any():
            present = ", ".join(sorted(set(rows.text(column)) - {""})[:_VALUES_NAMED])
            raise UsageError(f"no galaxy has {column}={','.join(values)}. It holds: {present}")
        for value in (one for one, where in by_value.items() if not where.any()):
            log.warning("No galaxy has %s=%s.", column, value)
        is_chosen &= fits
    if not is_chosen.any():
        raise UsageError(f"no galaxy has {described(conditions)}")
    return is_chosen


def described(conditions: Conditions) -> str:
    return " and ".join(f"{name} {' or '.join(values)}" for name, values in conditions)


def chosen_columns(rows: ResultTable, columns: str | Sequence[str]) -> list[str] | None:
    """Find the columns of a list of names, or give None for `ALL`."""
    texts = [columns] if isinstance(columns, str) else columns
    names = [name.strip() for text in texts for name in _split(rows, text) if name.strip()]
    if [name.lower() for name in names] == [ALL]:
        return None
    if not names:
        raise UsageError(f"--columns takes names with commas between, or {ALL}")
    return list(dict.fromkeys(_column(rows, name) for name in names))


def _split(rows: ResultTable, text: str) -> list[str]:
    return [text] if rows.column(text) else text.split(",")


def _column(rows: ResultTable, name: str) -> str:
    if column := rows.column(name):
        return column
    close = get_close_matches(name, rows.table.column_names)
    hint = f": perhaps {' or '.join(close)}" if close else ""
    raise UsageError(f"the final catalogue has no column {name!r}{hint}")


def _holds(table: pa.Table, column: str, value: str) -> NDArray[np.bool_]:
    """Text matches in any letter case, and a number however it is written."""
    if pa.types.is_boolean(table[column].type):
        value = _TRUTHS.get(value.lower(), value)
    written = cells.texts(table, column)
    same = [cell for cell in set(written) if cell.casefold() == value.casefold()]
    if not same and pa.types.is_floating(table[column].type):
        return cells.numbers(table, column) == as_numbers(pa.chunked_array([[value]]))
    return np.isin(written, same)
