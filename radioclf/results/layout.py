"""Which columns of a table radioclf wrote. Every other one is the user's, whatever its name.

A user may well have a ``spectral_index`` or a ``host_id``. So a step's columns are ours only where
the table also has the two that mark that step, wherever they stand.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.results.cells import beside
from radioclf.schema import (
    ADDED,
    COMPARED,
    EMBEDDING,
    FINAL,
    FLUX_GIVEN,
    HOSTS,
    PHYSICAL,
    RANKS,
    TOTAL,
    result_columns,
)
from radioclf.tables.arrow import as_text

TOTAL_MARKS = ("total_flux_mjy", "total_flux_from")
PHYSICAL_MARKS = ("assumptions", "power_w_hz")
FINAL_MARKS = ("final_label", "decided_by")
HOST_MARKS = ("host_status", "host_p")
COMPARED_MARKS = ("compared_survey", "compared_flags")
HOST_PREFIX = "host_"

Names = dict[str, str]
"""For each column of one step, from its plain name to its name in the table."""


@dataclass(frozen=True)
class Layout:
    """A table has a set of `hosts` for each catalogue, and of `comparisons` for each survey.

    All but the first of them have a suffix on their names. `single` has our other columns.
    """

    single: list[str]
    hosts: list[Names]
    comparisons: list[Names]

    @classmethod
    def of(cls, table: pa.Table, probability_columns: Collection[str]) -> Self:
        names = set(table.column_names)
        single = {*result_columns(()), *probability_columns}
        if names.issuperset(TOTAL_MARKS):
            single.update(TOTAL)
        if names.issuperset(FLUX_GIVEN):
            single.update(FLUX_GIVEN)
        if names.issuperset(PHYSICAL_MARKS):
            single.update(PHYSICAL)
        if names.issuperset(FINAL_MARKS):
            single.update(FINAL)
        if "ranked_with" in names:
            single.update(RANKS)
        if EMBEDDING in names and pa.types.is_nested(table[EMBEDDING].type):
            single.add(EMBEDDING)
        hosts = [
            _with_suffix(table, [*HOSTS, *_catalogue_columns(table, suffix)], suffix)
            for suffix in suffixes(table, HOST_MARKS)
            if not suffix or {f"host_catalogue{suffix}", f"host_record{suffix}"} <= names
        ]
        comparisons = [
            _with_suffix(table, COMPARED, suffix) for suffix in suffixes(table, COMPARED_MARKS)
        ]
        return cls([name for name in table.column_names if name in single], hosts, comparisons)

    @property
    def plain_names(self) -> dict[str, str]:
        """For each of our columns, its name in the schema."""
        plain = {name: name for name in self.single}
        for names in (*self.hosts, *self.comparisons):
            plain |= {name: plain_name for plain_name, name in names.items()}
        return plain


def suffixes(table: pa.Table, marks: tuple[str, str]) -> list[str]:
    """Find each set of a step's columns by the suffix that its marks share."""
    first, second = marks
    endings = (name.removeprefix(first) for name in table.column_names if name.startswith(first))
    return [ending for ending in endings if second + ending in table.column_names]


def _with_suffix(table: pa.Table, plain: Collection[str], suffix: str) -> Names:
    present = set(table.column_names)
    return {name: name + suffix for name in plain if name + suffix in present}


def _catalogue_columns(table: pa.Table, suffix: str) -> list[str]:
    name = f"host_record{suffix}"
    return copied_columns(table[name]) if name in table.column_names else []


def copied_columns(cells: pa.ChunkedArray) -> list[str]:
    """List the columns that ``hosts`` copied from its catalogue."""
    return list(dict.fromkeys(name for one in host_records(cells) for name in one["columns"]))


def host_records(cells: pa.ChunkedArray) -> list[dict[str, Any]]:
    """Read each distinct cell of the column ``host_record``."""
    texts = [text for text in pc.unique(as_text(cells)).to_pylist() if text.startswith("{")]
    try:
        records = list(map(json.loads, texts))
        return [one | {"columns": list(map(str, one["columns"]))} for one in records]
    except (ValueError, LookupError, TypeError) as error:
        raise RadioclfError(f"the column host_record is damaged: {error}") from error


def side_by_side(given: pa.Table, ours: pa.Table, reserved: Collection[str] = ()) -> pa.Table:
    """The user's columns, then ours. One of theirs that is named like one of ours is prefixed."""
    clashing = {name.lower() for name in (*ours.column_names, *reserved)}
    used = clashing | {name.lower() for name in given.column_names}
    names = []
    for name in given.column_names:
        if name.lower() in clashing:
            while name.lower() in used:
                name = f"input_{name}"
            used.add(name.lower())
        names.append(name)
    return beside(given.rename_columns(names), ours)


def named_alike(given: list[pa.Table]) -> list[pa.Table]:
    """Prefix a user's column in every table, if `side_by_side` has had to in one of them."""
    everywhere = {name for table in given for name in table.column_names}

    def renamed(name: str, own: list[str]) -> str:
        may_clash = name.lower().startswith((*ADDED, HOST_PREFIX))
        return f"input_{name}" if may_clash and f"input_{name}" in everywhere - set(own) else name

    return [
        table.rename_columns([renamed(name, table.column_names) for name in table.column_names])
        for table in given
    ]


def in_order(table: pa.Table, names: Collection[str]) -> pa.Table:
    """Put the columns of these names first, in that order."""
    known = [name for name in names if name in table.column_names]
    return table.select(known + [name for name in table.column_names if name not in names])
