"""One row for each galaxy, from the rows of results that lie on it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.identity import Indices
from radioclf.publishing import left_out
from radioclf.publishing.regrouping import Remeasured
from radioclf.results import cells, repeats
from radioclf.results.cells import NO_ROW
from radioclf.results.facts import GIVEN, Facts
from radioclf.results.names import name_column
from radioclf.results.record import Record
from radioclf.results.record_cell import record_cell
from radioclf.results.spellings import other_name
from radioclf.results.table import ResultTable
from radioclf.results.truth import Truth
from radioclf.schema import FINAL, LEFT_OUT, result_columns
from radioclf.status import Flag

_MOST_OTHER_NAMES = 20


class Sources:
    """Every source once, in the order of the results. Those that were split off come last.

    Each is made from a pool: the rows of the results, and below them new ones for the `remeasured`.
    """

    def __init__(self, truth: Truth, remeasured: list[Remeasured]) -> None:
        self._rows = rows = truth.rows
        self._origin = np.concatenate([np.arange(len(rows)), *(one.rows for one in remeasured)])
        self._pool = _pool(rows, remeasured)
        self._measured = ResultTable(self._pool.ours)
        self._joined = [source for one in remeasured for source in one.joined]

        # A source is known by the row that stands for it, or by a number past the last row.
        own_keys = [
            len(rows) + number if one.source == NO_ROW else one.source
            for number, one in enumerate(remeasured)
        ]
        sizes = np.array([len(one.rows) for one in remeasured], np.intp)
        keys = np.append(rows.source_of, np.repeat(own_keys, sizes)).astype(np.intp)
        is_current = np.ones(len(keys), bool)
        is_current[: len(rows)] = ~np.isin(rows.source_of, own_keys + self._joined)
        distinct = np.unique(keys[is_current])
        self._source = np.where(is_current, distinct.searchsorted(keys), NO_ROW)
        self._best_first = self._ranked(is_current)
        self._leaders = cells.first_of_each(self._source, self._best_first, len(distinct))

        records = truth.records | dict(
            zip(own_keys, (one.record for one in remeasured), strict=True)
        )
        self._records = {
            number: records[key] for number, key in enumerate(distinct.tolist()) if key in records
        }

    def _ranked(self, is_current: NDArray[np.bool_]) -> Indices:
        """Put first the row that shows a source as it now is, and whose position is on it."""
        count = len(self._rows)
        is_edited = cells.texts(self._pool.ours, "parts") != ""
        is_led = np.zeros(len(self._origin), bool)
        is_led[:count] = self._rows.source_of != np.arange(count)
        keys = is_led, self._is_off_centre, self._measured.status == "", ~is_edited
        order = np.lexsort(keys)
        return order[is_current[order]]

    @cached_property
    def _is_off_centre(self) -> NDArray[np.bool_]:
        return self._measured.flagged(Flag.OFF_CENTRE)

    @cached_property
    def _has_source(self) -> NDArray[np.bool_]:
        has_source = np.ones(len(self._origin), bool)
        has_source[: len(self._rows)] = self._rows.has_source
        return has_source[self._leaders]

    @cached_property
    def is_galaxy(self) -> NDArray[np.bool_]:
        is_artefact = self._measured.flagged(Flag.ARTEFACT)[self._leaders]
        is_real = ~is_artefact
        other = other_name(self._rows.classes)
        for source, record in self._records.items():
            is_real[source] = record.keeps(is_artefact[source], other)
        return is_real & self._has_source

    @property
    def artefacts(self) -> int:
        return int(np.count_nonzero(self._has_source & ~self.is_galaxy))

    @property
    def is_changed(self) -> NDArray[np.bool_]:
        """For each galaxy, whether a reviewer made, changed or brought it back."""
        is_changed = self._measured.flagged(Flag.ARTEFACT)
        is_changed |= cells.texts(self._pool.ours, "parts") != ""
        is_changed = is_changed[self._leaders]
        was_left_out = self._rows.status == ""
        is_changed[self._source_of_rows[was_left_out]] = True
        return is_changed[self.is_galaxy]

    def galaxies(self) -> Facts:
        galaxies = self._merged.take(np.flatnonzero(self.is_galaxy))
        galaxies = galaxies.with_columns(self.memory(len(galaxies)))
        if "source_name" not in galaxies.ours.column_names:
            return galaxies
        names = {"source_name": _distinct(cells.texts(galaxies.ours, "source_name"))}
        return galaxies.with_columns(cells.table_of(names, result_columns(())))

    def memory(self, rows: int) -> pa.Table:
        """Make the column ``left_out_record``, for a catalogue of so many rows."""
        artefacts = self._merged.take(np.flatnonzero(self._has_source & ~self.is_galaxy))
        return cells.table_of({"left_out_record": left_out.record_cells(artefacts, rows)}, FINAL)

    def left_out(self) -> tuple[Indices, pa.Table]:
        """List the rows of the results that are no galaxy's own, and say what became of each."""
        count = len(self._rows)
        source = self._source_of_rows
        is_rejected = np.zeros(len(self._leaders), bool)
        is_rejected[[one for one, record in self._records.items() if record.standing]] = True
        is_joined = np.isin(self._rows.source_of, self._joined)
        is_merged = self.is_galaxy[source]
        reasons = np.select(
            [~self._rows.has_source, is_merged & is_joined, is_merged, is_rejected[source]],
            [self._rows.status, "joined", "repeated", "not_real"],
            "artefact",
        )
        is_listed = ~np.isin(np.arange(count), self._origin[self._leaders[self.is_galaxy]])
        listed = np.flatnonzero(is_listed & (self._rows.status != ""))
        heirs = np.where(is_merged, self._names[self._leaders[source]], "")
        columns = {"left_out_as": reasons[listed], "merged_into": heirs[listed]}
        return listed, cells.table_of(columns, LEFT_OUT)

    @cached_property
    def _source_of_rows(self) -> Indices:
        """For each row of the results, the source that it lies on now."""
        count = len(self._rows)
        source = self._source[:count].copy()
        is_from_row = self._origin[count:] != NO_ROW
        source[self._origin[count:][is_from_row]] = self._source[count:][is_from_row]
        return source

    @cached_property
    def _merged(self) -> Facts:
        """Take each source's leading row, and fill its empty cells from its other rows."""
        pool = self._pool
        is_edited = cells.texts(pool.ours, "parts") != ""
        is_same = is_edited == is_edited[self._leaders[self._source]]

        def filled(table: pa.Table) -> pa.Table:
            # The cells of a row beside the source are about something else.
            is_on_source = ~self._is_off_centre
            columns = [
                self._first(table.select([name]), cells.has_value(table[name]) & is_on_source)
                for name in table.column_names
            ]
            return cells.beside(*columns)

        def found(runs: tuple[pa.Table, ...], has: Callable) -> tuple[pa.Table, ...]:
            return tuple(self._first(table, has(table) & is_same) for table in runs)

        merged = Facts(
            given=filled(pool.given),
            ours=cells.taken(pool.ours, self._leaders),
            hosts=found(pool.hosts, repeats.is_sought),
            comparisons=found(pool.comparisons, repeats.is_compared),
        )
        if given := [name for name in GIVEN if name in pool.ours.column_names]:
            merged = merged.with_columns(filled(pool.ours.select(given)))
        return merged.with_columns(self._decided(cells.texts(merged.ours, "edited_by")))

    def _first(self, table: pa.Table, serves: NDArray[np.bool_]) -> pa.Table:
        """Take each source's first row that `serves`, or else its leading one."""
        if serves[self._leaders].all():
            return cells.taken(table, self._leaders)
        serving = self._best_first[serves[self._best_first]]
        first = cells.first_of_each(self._source, serving, len(self._leaders))
        return cells.taken(table, np.where(first == NO_ROW, self._leaders, first))

    def _decided(self, edited_by: np.ndarray) -> pa.Table:
        records = np.full(len(self._leaders), "", object)
        for source, record in self._records.items():
            records[source] = record_cell(record)
            edited_by[source] = _editors(record) or edited_by[source]
        columns = {
            "decision_record": records,
            "edited_by": edited_by,
            "other_names": self._other_names(),
        }
        return cells.table_of(columns, FINAL)

    @cached_property
    def _names(self) -> np.ndarray:
        """Of each row of the pool: the user's own, or else its source's."""
        ours = cells.texts(self._pool.ours, "source_name")
        given = self._pool.given
        if not (column := name_column(given, given.column_names)):
            return ours
        own = cells.texts(given, column)
        return np.where(own == "", ours, own)

    def _other_names(self) -> np.ndarray:
        recorded = self._rows.result_text("other_names")
        source_names = cells.texts(self._pool.ours, "source_name")
        source = self._source_of_rows
        names = defaultdict[int, set[str]](set)
        for row in np.flatnonzero(self._leaders[source] != np.arange(len(source))).tolist():
            names[source[row]] |= {self._names[row], *recorded[row].split("; ")}
        column = cells.texts(self._pool.ours, "other_names")[self._leaders]
        for number, others in names.items():
            leader = self._leaders[number]
            own = {"", self._names[leader], source_names[leader].rstrip(ascii_lowercase)}
            others = others.union(column[number].split("; ")) - own
            column[number] = "; ".join(sorted(others)[:_MOST_OTHER_NAMES])
        return column


def _pool(rows: ResultTable, remeasured: list[Remeasured]) -> Facts:
    """A new row keeps all that the user gave, but nothing measured on the old source."""
    facts = Facts.of(rows)
    if not remeasured:
        return facts
    origins = np.concatenate([one.rows for one in remeasured])
    tables = [one.measured for one in remeasured]
    new = Facts(cells.taken(facts.given, origins), cells.stacked(tables, list(map(len, tables))))
    kept = [name for name in (*GIVEN, "edited_by") if name in facts.ours.column_names]
    new = replace(new, ours=cells.beside(new.ours, cells.taken(facts.ours.select(kept), origins)))
    return Facts.stack([facts, new])


def _editors(record: Record) -> str:
    return ", ".join(sorted({edit.reviewer for edit in record.edits}))


def _distinct(names: np.ndarray) -> np.ndarray:
    """Add a, b, … to the J-name of galaxies that share it, as a core and its lobes can."""
    sharing = defaultdict(list)
    for row, name in enumerate(names):
        sharing[name.rstrip(ascii_lowercase)].append(row)
    for name, rows in sharing.items():
        for number, row in enumerate(rows):
            rounds, letter = divmod(number, len(ascii_lowercase))
            is_shared = name and len(rows) > 1
            names[row] = name + ascii_lowercase[letter] * (rounds + 1) if is_shared else name
    return names
