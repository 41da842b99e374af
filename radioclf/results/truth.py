"""The user's own labels and edits: in columns, in files of decisions, and in an export's record."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from radioclf.errors import UsageError
from radioclf.model.metrics import Labels
from radioclf.results.decisions import (
    DECISION_COLUMN,
    DECLARED,
    ReadLabels,
    first_rows,
    read_decisions,
    signed,
)
from radioclf.results.names import names_of
from radioclf.results.record import Decision, Edit, Record
from radioclf.results.spellings import own_labels, read_labels
from radioclf.results.table import NO_CLASS, ResultTable

OTHER_CLASS = -2
_CONFLICTS_NAMED = 20

TruthLike: TypeAlias = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Truth:
    """Every label that was given, in the order of the columns and files.

    Attributes
    ----------
    edits
        Those of the files, which the table may have carried out already.
    recorded
        What the table itself records, by row, if that is to count.
    """

    rows: ResultTable
    given: list[Decision]
    origin: str = ""
    is_review: bool = False
    files: tuple[Path, ...] = ()
    edits: list[Edit] = field(default_factory=list)
    recorded: Mapping[int, Record] = field(default_factory=dict)

    @classmethod
    def load(
        cls,
        rows: ResultTable,
        where: TruthLike,
        codes: Mapping[str, str] | None = None,
        is_random: bool = False,
        read: ReadLabels | None = None,
        keeps_record: bool = False,
    ) -> Self:
        """Each of `where` is a column's name, or a file of decisions.

        `read` turns cells into labels, where those need not be the model's classes. An export's
        record counts too, unless only columns of other labels are named and not `keeps_record`.
        """
        given: list[Decision] = []
        edits: list[Edit] = []
        columns = []
        files = []
        as_labels = read or partial(read_labels, codes=codes or {}, classes=rows.classes)
        places = list(dict.fromkeys(map(str, listed(where))))
        if "decision_record" in rows.our_columns and not rows.column(DECISION_COLUMN):
            places = [place for place in places if place != DECISION_COLUMN]
        for place in places:
            if column := find_column(rows, place):
                columns.append(column)
                found = _column_decisions(rows, column, as_labels(rows.text(column)), is_random)
                if not read:
                    _check_classes(rows, found, f"the column {column}")
                given += found
            else:
                files.append(find_file(rows, place))
                labels, changes = read_decisions(files[-1], rows, as_labels, is_random)
                given += labels
                edits += changes
        is_review = bool(files) or DECISION_COLUMN in columns
        recorded = rows.records if is_review or keeps_record or not columns else {}
        origins = [*(f"the column {name}" for name in columns), *(file.name for file in files)]
        if recorded:
            origins.insert(0, f"the decisions in {rows.name}")
        is_review = is_review or bool(recorded)
        return cls(rows, given, " and ".join(origins), is_review, tuple(files), edits, recorded)

    @cached_property
    def records(self) -> dict[int, Record]:
        """By source. Edits that are still to be carried out are with the source they were on."""
        source_of = self.rows.source_of.tolist()
        said = defaultdict[int, list[Record]](list)
        for row in sorted(self.recorded, key=lambda row: source_of[row] != row):
            said[source_of[row]].append(self.recorded[row])
        # A label on any row of a source serves, but one on the row that stands for it wins.
        for one in sorted(self.given, key=lambda one: source_of[one.row] == one.row):
            said[source_of[one.row]].append(Record(labels=(one,)))
        for edit in self.edits:
            said[source_of[edit.row]].append(Record(edits=(edit,)))
        return {row: Record.merged(said[row]) for row in sorted(said)}

    @cached_property
    def pending(self) -> list[Edit]:
        """The edits that the rows which stand for the sources do not show yet, in order of time."""
        own = (record for row, record in self.recorded.items() if self.rows.source_of[row] == row)
        done = {edit.key for record in own for edit in record.edits}
        edits = {
            edit.key: edit._replace(row=source)
            for source, record in self.records.items()
            for edit in record.edits
            # A record also has the edits by which other sources took its parts.
            if edit.key not in done
            and edit.on in (*record.positions, self.rows.positions.get(source))
        }
        return list(Record.merged([Record(edits=tuple(edits.values()))]).edits)

    @cached_property
    def by_source(self) -> dict[int, Decision]:
        """The decision that stands."""
        return {row: one.standing for row, one in self.records.items() if one.standing}

    @cached_property
    def names(self) -> list[str]:
        """By row that has a label, the one that stands. One reviewer's may differ between rows."""
        names = [""] * len(self.rows)
        recorded = [one for record in self.recorded.values() for one in record.labels]
        pairs = [
            (one, standing)
            for one in (*recorded, *self.given)
            if (standing := self.by_source.get(self.rows.source_of[one.row]))
        ]
        for one, standing in pairs:
            names[one.row] = standing.label
        for one, standing in pairs:
            if one.reviewer == standing.reviewer and one.row != standing.row and not one.time:
                names[one.row] = one.label
        return names

    @cached_property
    def labels(self) -> Labels:
        """Indices of the classes, or `NO_CLASS`, or `OTHER_CLASS` for one that the model lacks."""
        index = {name: label for label, name in enumerate(self.rows.classes)} | {"": NO_CLASS}
        return np.array([index.get(name, OTHER_CLASS) for name in self.names], np.intp)

    @property
    def conflicts(self) -> list[dict[str, Any]]:
        """The sources on which two reviewers still disagree."""
        return self._described([row for row, one in self.records.items() if one.is_in_conflict])

    @property
    def settled(self) -> list[dict[str, Any]]:
        """The sources on which a reviewer has seen another's label, and overruled it."""
        return self._described([row for row, one in self.records.items() if one.is_settled])

    def _described(self, sources: list[int]) -> list[dict[str, Any]]:
        names = names_of(self.rows) if sources else []
        return [
            {
                "name": names[row],
                "labels": {one.origin: one.label for one in self.records[row].current},
                "used": self.by_source[row].label,
            }
            for row in sources
        ]

    @property
    def other_classes(self) -> dict[str, int]:
        others = (name for name in self.names if name and name not in self.rows.classes)
        return dict(Counter(others).most_common())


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
    if len(conflicts) > _CONFLICTS_NAMED:
        lines.append("  evaluate --json lists them all.")
    return lines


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
    origin = f"the column {column}"
    # Rows picked at random favour sources of many rows, unless only one of them counts.
    is_sampled = is_random & (rows.source_of == np.arange(len(rows)))
    found = [
        Decision(row, label, DECLARED if is_sampled[row] else "", 0, origin, origin)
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
