"""The user's own labels: columns of the results, and decisions saved from the page."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from radioclf.errors import UsageError
from radioclf.model.metrics import Labels
from radioclf.results.decisions import (
    DECISION_COLUMN,
    DECLARED,
    Decision,
    first_rows,
    latest_of_each,
    read_decisions,
    signed,
)
from radioclf.results.names import names_of
from radioclf.results.rows import NO_CLASS, ResultTable
from radioclf.results.spellings import own_labels, read_labels

OTHER_CLASS = -2
_CONFLICTS_NAMED = 20

TruthLike: TypeAlias = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Truth:
    """Every label that was given, in the order of the columns and files."""

    rows: ResultTable
    given: list[Decision]
    origin: str = ""
    is_review: bool = False
    files: tuple[Path, ...] = ()

    @classmethod
    def load(
        cls,
        rows: ResultTable,
        where: TruthLike,
        codes: Mapping[str, str] | None = None,
        is_random: bool = False,
        read: Callable[[list[str]], list[str]] | None = None,
    ) -> Self:
        """Each of `where` is a column's name, or a file of decisions.

        `read` turns cells into labels, where those need not be the model's classes.
        """
        given, origins, files = [], [], []
        as_labels = read or partial(read_labels, codes=codes or {}, classes=rows.classes)
        for place in dict.fromkeys(map(str, listed(where))):
            if column := find_column(rows, place):
                origins.append(f"the column {column}")
                found = _column_decisions(rows, column, as_labels(rows.text(column)), is_random)
                if not read:
                    _check_classes(rows, found, origins[-1])
                given += found
            else:
                files.append(find_file(rows, place))
                origins.append(files[-1].name)
                given += read_decisions(files[-1], rows, as_labels, is_random)
        is_review = bool(files) or f"the column {DECISION_COLUMN}" in origins
        return cls(rows, given, " and ".join(origins), is_review, tuple(files))

    @cached_property
    def names(self) -> list[str]:
        """By row that has a label, the one that stands. One reviewer's may differ between rows."""
        source_of, names = self.rows.source_of.tolist(), [""] * len(self.rows)
        for one in self.given:
            names[one.row] = self.by_source[source_of[one.row]].label
        for one in self.given:
            standing = self.by_source[source_of[one.row]]
            if one.reviewer == standing.reviewer and one.row != standing.row:
                names[one.row] = one.label
        return names

    @cached_property
    def labels(self) -> Labels:
        """Indices of the classes, or `NO_CLASS`, or `OTHER_CLASS` for one that the model lacks."""
        index = {name: label for label, name in enumerate(self.rows.classes)} | {"": NO_CLASS}
        return np.array([index.get(name, OTHER_CLASS) for name in self.names], np.intp)

    @cached_property
    def on_record(self) -> dict[int, list[Decision]]:
        """By source, each reviewer's latest decision, with the one that stands last."""
        source_of, said = self.rows.source_of.tolist(), dict[int, list[Decision]]()
        # A label on any row of a source serves, but one on the row that stands for it wins.
        for one in sorted(self.given, key=lambda d: source_of[d.row] == d.row):
            earlier = said.setdefault(source_of[one.row], [])
            earlier.append(one if one.time else one._replace(rank=len(earlier)))
        return {row: latest_of_each(said[row]) for row in sorted(said)}

    @cached_property
    def by_source(self) -> dict[int, Decision]:
        """The decision that stands."""
        return {row: decisions[-1] for row, decisions in self.on_record.items()}

    @cached_property
    def conflicts(self) -> list[dict[str, Any]]:
        """The sources on which two reviewers disagree."""
        said = {
            row: decisions
            for row, decisions in self.on_record.items()
            if len({one.label for one in decisions}) > 1
        }
        names = names_of(self.rows) if said else []
        return [
            {
                "name": names[row],
                "labels": {one.origin: one.label for one in decisions},
                "used": decisions[-1].label,
            }
            for row, decisions in said.items()
        ]

    @property
    def other_classes(self) -> dict[str, int]:
        return dict(
            Counter(n for n in self.names if n and n not in self.rows.classes).most_common()
        )


def standing_labels(rows: ResultTable, where: TruthLike, codes: Mapping[str, str]) -> list[str]:
    """By row, the label that stands, as a class of the user's own, or ""."""

    def as_written(cells: list[str]) -> list[str]:
        return [label and cell for cell, label in zip(cells, own_labels(cells, codes), strict=True)]

    return own_labels(Truth.load(rows, where, read=as_written).names, codes)


def describe_conflicts(conflicts: list[dict[str, Any]]) -> list[str]:
    lines = [f"Sources with conflicting labels: {len(conflicts):,}."] if conflicts else []
    for conflict in conflicts[:_CONFLICTS_NAMED]:
        labels = ", ".join(f"{label} in {origin}" for origin, label in conflict["labels"].items())
        lines.append(f"  {conflict['name']} is {labels}: took {conflict['used']}.")
    return lines + ["  evaluate --json lists them all."] * (len(conflicts) > _CONFLICTS_NAMED)


def listed(where: TruthLike) -> Sequence[str | Path]:
    if isinstance(where, str | Path):
        return [where]
    if isinstance(where, Sequence) and all(isinstance(one, str | Path) for one in where):
        return where
    raise UsageError("the truth must be a column's name, a file of decisions, or a list of those")


def find_column(rows: ResultTable, name: str) -> str | None:
    if name.lower() not in rows.our_columns:
        return rows.column(name)
    # The user's column of that name was renamed, and ours would score a perfect 100%.
    if column := rows.column(f"input_{name}"):
        return column
    raise UsageError(f"{name} is radioclf's own column: name one with your labels")


def find_file(rows: ResultTable, name: str) -> Path:
    if os.path.isfile(name):
        return Path(name)
    if name.lower().endswith(".csv"):
        raise UsageError(f"there is no {name}: the page saves it among your downloads")
    raise UsageError(
        f"{name} is neither a file of decisions nor a column of {rows.name}, whose own columns "
        f"are: {', '.join(rows.own_columns)[:300]}"
    )


def _column_decisions(
    rows: ResultTable, column: str, labels: list[str], is_random: bool
) -> list[Decision]:
    origin, source_of = f"the column {column}", rows.source_of.tolist()
    # Rows picked at random favour sources of many rows, unless only one of them counts.
    found = [
        Decision(row, label, DECLARED * (is_random and source_of[row] == row), 0, origin, origin)
        for row, label in zip(first_rows(rows).tolist(), labels, strict=True)
    ]
    if column == DECISION_COLUMN:
        found = signed(found, rows)
    return [one for one in found if one.label]


def _check_classes(rows: ResultTable, found: list[Decision], origin: str) -> None:
    labels = Counter(decision.label for decision in found)
    if not labels.keys() & set(rows.classes):
        held = ", ".join(label for label, _ in labels.most_common(8)) or "nothing"
        raise UsageError(
            f"{origin} names none of {', '.join(rows.classes)}: it holds {held}. "
            "--truth-map can say what your labels mean"
        )
