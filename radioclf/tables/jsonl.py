"""JSON Lines: an object for each row, with flags as lists and missing values as null."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import pyarrow as pa

from radioclf.schema import COMPARED, EMBEDDING, result_columns
from radioclf.system.threads import batched
from radioclf.tables.arrow import BATCH_ROWS, Sheet, about, described, distinct, with_numbers

# A name may have a suffix, or be the user's.
_OF_FLAGS = result_columns(())["flags"].meaning, COMPARED["compared_flags"].meaning
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
_EXACT_IN_A_FLOAT = 2**53

# What a column of text holds, in its metadata, so that it is written again as it was read.
_HOLDS = "json"
_ANY_VALUES = "any"
_EMPTY_TEXT = "empty"
_WORDS = "words"


def records(table: pa.Table) -> Iterator[dict[str, Any]]:
    table = with_numbers(table)
    converters = list(map(_converter, table.schema))
    for batch in table.to_batches(BATCH_ROWS):
        columns = (
            map(convert, cells.to_pylist())
            for convert, cells in zip(converters, batch.columns, strict=True)
        )
        for row in zip(*columns, strict=True):
            yield dict(zip(table.column_names, row, strict=True))


def as_line(record: dict[str, Any]) -> str:
    return json.dumps(record, default=str) + "\n"


def write_jsonl(table: pa.Table, text: IO[str]) -> None:
    text.writelines(map(as_line, records(table)))


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def is_jsonl(head: list[str]) -> bool:
    """For a pipe, which has no suffix."""
    return bool(head) and head[0].startswith('{"') and head[0].rstrip().endswith("}")


def read_jsonl(lines: Iterable[str]) -> Sheet:
    """A line that holds no object becomes an empty row with a problem."""
    cells: dict[str, list[Any]] = {}
    problems = {}
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    count = 0
    for some in batched(numbered, BATCH_ROWS):
        rows = []
        for number, line in some:
            try:
                rows.append(parse_object(line))
            except ValueError as error:
                problems[count + len(rows)] = f"line {number}: {error}"
                rows.append({})
        for name in dict.fromkeys(name for row in rows for name in row):
            cells.setdefault(name, [None] * count)
        for name, column in cells.items():
            # Equal texts share one object, or a large table would take many times its size.
            shared: dict[str, str] = {}
            values = (row.get(name) for row in rows)
            column += (shared.setdefault(v, v) if type(v) is str else v for v in values)
        count += len(rows)
    if problems and not cells:
        raise ValueError(next(iter(problems.values())))
    is_results = cells.keys() >= {"status", "label"}
    fields = []
    arrays = []
    for name, key in zip(distinct(cells), list(cells), strict=True):
        array, holds = _column(name, cells.pop(key), is_results)
        fields.append(described(name, array.type, **{_HOLDS: holds}))
        arrays.append(array)
    return Sheet(pa.table(arrays, schema=pa.schema(fields)), problems)


def parse_object(line: str, **hooks: Any) -> dict[str, Any]:
    """Raises a `ValueError` that says what is wrong with the line."""
    try:
        value = json.loads(line, parse_constant=lambda _: None, **hooks)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg}, at character {error.pos + 1})") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError('not a JSON object, such as {"ra": 122.515, "dec": 42.4678}')
    return value


def _converter(column: pa.Field) -> Callable[[Any], Any]:
    if not pa.types.is_string(column.type):
        return _without_empty_list if column.name == EMBEDDING else without_nan
    if about(column, "description") in _OF_FLAGS or about(column, _HOLDS) == _WORDS:
        return lambda cell: (cell or "").split()
    if about(column, _HOLDS) == _ANY_VALUES:
        return _value
    if about(column, _HOLDS) == _EMPTY_TEXT:
        return lambda cell: cell
    return lambda cell: cell or None


def _without_empty_list(cell: Any) -> Any:
    cell = without_nan(cell)
    return None if isinstance(cell, list) and not any(one is not None for one in cell) else cell


def _value(cell: str | None) -> Any:
    try:
        return None if cell is None else without_nan(json.loads(cell))
    except ValueError:
        return cell


def _column(name: str, values: list[Any], is_results: bool) -> tuple[pa.Array, str]:
    """Also says what it holds, if that is not plain from its type."""
    filled = [value for value in values if value is not None]
    kinds = set(map(type, filled))
    if kinds <= {str}:
        return pa.array(values, pa.string()), _EMPTY_TEXT if "" in filled else ""
    if kinds == {list} and is_results:
        items = {type(item) for value in filled for item in value}
        if (name == "flags" or name.startswith("compared_flags")) and items <= {str}:
            return pa.array([" ".join(value or ()) for value in values], pa.string()), _WORDS
        if name == EMBEDDING and items == {float} and len(set(map(len, filled))) == 1:
            blank = [math.nan] * len(filled[0])
            kind = pa.list_(pa.float32(), len(blank))
            return pa.array([value or blank for value in values], kind), ""
    limit = 2**63 if kinds == {int} else _EXACT_IN_A_FLOAT
    fits = int not in kinds or all(abs(one) < limit for one in filled if type(one) is int)
    if fits and kinds == {int, float}:
        return pa.array(values, pa.float64()), ""
    if fits and len(kinds) == 1 and kinds <= _TYPES.keys():
        return pa.array(values, _TYPES[kinds.pop()]), ""
    # Text stays bare, so that a column of positions may mix numbers with sexagesimal.
    texts = [
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in values
    ]
    return pa.array(texts, pa.string()), _ANY_VALUES
