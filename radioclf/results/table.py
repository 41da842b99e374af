"""A table of results, as `radioclf.results.reading` leaves it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf import identity
from radioclf.errors import RadioclfError, UsageError
from radioclf.identity import Indices, Places
from radioclf.model.card import Card, find_model, shipped_models
from radioclf.model.metrics import Labels, Probabilities
from radioclf.model.trained_on import TrainedOn
from radioclf.remote import servers
from radioclf.results import cells
from radioclf.results.layout import Layout
from radioclf.results.record import NOT_REAL, Record
from radioclf.results.record_cell import parse_record
from radioclf.schema import Classes, probability_columns, result_columns
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, SURVEYS
from radioclf.status import Flag, Status
from radioclf.tables.arrow import as_text
from radioclf.tables.numbers import Numbers, as_numbers, is_numeric, plain_text

NO_CLASS = -1

# Probabilities are rounded when they are stored, and perhaps again by a spreadsheet.
_SUM_TOLERANCE = 0.02


@dataclass(frozen=True)
class ResultTable:
    """Beyond the status, the label, the probabilities and the flags, any column may be gone.

    Attributes
    ----------
    paths
        The files that it was read from.
    model
        The one that made the rows, if the user has named it.
    meta
        The keywords of a format that has a header.
    """

    table: pa.Table
    paths: tuple[Path, ...] = ()
    model: str | Path | None = None
    meta: dict[str, str] = field(default_factory=dict)

    def take(self, rows: Indices | list[int]) -> Self:
        return replace(self, table=self.table.take(np.asarray(rows, np.intp)))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return " and ".join(path.name for path in self.paths) or "the table"

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.table, self.probability_columns)

    @cached_property
    def our_columns(self) -> set[str]:
        return {*result_columns(()), *self.layout.plain_names}

    @property
    def own_columns(self) -> list[str]:
        """The user's."""
        return [name for name in self.table.column_names if name not in self.our_columns]

    @property
    def is_extract(self) -> bool:
        """Whether it is a file of decisions, which repeats the results of only some sources."""
        return self.own_columns[:3] == ["row", "name", "reviewed_label"]

    def column(self, name: str) -> str | None:
        """Find the column that the user means, in any letter case."""
        if name in self.table.column_names:
            return name
        plain = {one.lower(): one for one in self.table.column_names}
        return plain.get(name.lower(), plain.get(f"input_{name.lower()}"))

    def result(self, column: str) -> Numbers:
        """Read numbers that radioclf wrote, or NaN."""
        return self.numbers(column if column in self.our_columns else "")

    def result_text(self, column: str) -> list[str]:
        """Read text that radioclf wrote, or nothing."""
        return self.text(column if column in self.our_columns else "")

    def result_truths(self, column: str) -> NDArray[np.bool_]:
        return cells.truths(self.table, column if column in self.our_columns else "")

    def text(self, column: str) -> list[str]:
        return cells.texts(self.table, column).tolist()

    def numbers(self, column: str) -> Numbers:
        """NaN where a cell is empty. A spreadsheet may have saved decimal commas."""
        if column not in self.table.column_names:
            return np.full(len(self), np.nan)
        stored = self.table[column]
        found = as_numbers(stored)
        if not is_numeric(stored):
            unread = pc.unique(plain_text(stored.filter(np.isnan(found)))).to_pylist()
            words = [cell for cell in unread if cell not in cells.MISSING and cell.lower() != "nan"]
            if words:
                raise RadioclfError(
                    f"{column} in {self.name} must be numbers, not {words[0][:40]!r}"
                )
        return np.where(np.isfinite(found), found, np.nan)

    def flagged(self, flag: Flag) -> NDArray[np.bool_]:
        if "flags" not in self.table.column_names:
            return np.zeros(len(self), bool)
        return pc.match_substring_regex(as_text(self.table["flags"]), rf"\b{flag}\b").to_numpy()

    def file_named(self, name: str) -> Path | None:
        """Find the file that a cell names, from here or from beside the table."""
        return next(filter(Path.is_file, self.places_of_file(name)), None)

    def places_of_file(self, name: str) -> list[Path]:
        return [Path(name), *(path.parent / name for path in self.paths)]

    @cached_property
    def downloaded_from(self) -> list[str]:
        """The survey of each row whose pixels came from a service, and "" for the others."""
        known = {survey.name for survey in SURVEYS.values()}
        surveys = (name if name in known else FIRST.name for name in self.text("survey"))
        origins = zip(surveys, self.text("image_source"), strict=True)
        return [survey if origin in servers.NAMES else "" for survey, origin in origins]

    @cached_property
    def status(self) -> NDArray[np.str_]:
        return np.strings.lower(np.array(self.text("status"), str))

    @cached_property
    def labels(self) -> Labels:
        index = {name.casefold(): label for label, name in enumerate(self.classes)}
        written = self.text("label")
        label_of = {cell: index.get(cell.casefold(), NO_CLASS) for cell in set(written)}
        return np.array([label_of[cell] for cell in written], np.intp)

    @cached_property
    def probabilities(self) -> Probabilities:
        """All zero for a row with no class."""
        return np.nan_to_num(np.column_stack(list(map(self.numbers, self.probability_columns))))

    @cached_property
    def has_source(self) -> NDArray[np.bool_]:
        """A source that an export has left out is known only by its place, and has no status."""
        return (self.labels != NO_CLASS) | (self.status == "")

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Whether the model takes each row's source for a real one, and gives it a class."""
        return (self.labels != NO_CLASS) & ~self.flagged(Flag.ARTEFACT)

    @cached_property
    def is_galaxy(self) -> NDArray[np.bool_]:
        """As `counted`, but where the table holds a reviewer's word, that stands."""
        final = np.array(self.result_text("final_label"), object)
        return np.where(final == "", self.counted, final != NOT_REAL)

    @cached_property
    def records(self) -> dict[int, Record]:
        """What reviewers decided, for the rows of an export that have a record of it."""
        stored = enumerate(self.result_text("decision_record"))
        try:
            return {row: parse_record(cell, row) for row, cell in stored if cell}
        except ValueError as error:
            raise RadioclfError(f"decision_record in {self.name} is damaged: {error}") from error

    @cached_property
    def is_edited(self) -> NDArray[np.bool_]:
        return np.array(self.result_text("parts"), object) != ""

    @cached_property
    def coordinates(self) -> Coordinates:
        return np.column_stack([self.numbers("ra_deg"), self.numbers("dec_deg")])

    @cached_property
    def positions(self) -> dict[int, Position]:
        """By row, for the rows that have one."""
        rows = np.flatnonzero(np.isfinite(self.coordinates).all(axis=1))
        positions = map(Position._make, self.coordinates[rows].tolist())
        return dict(zip(rows.tolist(), positions, strict=True))

    @cached_property
    def centres(self) -> Coordinates:
        """Those of the rows' sources or, where the table does not tell, the rows' own positions."""
        return np.where(np.isnan(self.places.centre), self.coordinates, self.places.centre)

    @cached_property
    def places(self) -> Places:
        is_empty = np.isin(self.status, [Status.NO_SOURCE, Status.NO_COVERAGE])
        return Places(
            position=self.coordinates,
            centre=np.column_stack([self.result("source_ra_deg"), self.result("source_dec_deg")]),
            # That of a row with no source is to the nearest emission.
            offset=np.where(is_empty, np.nan, self.result("offset_arcsec")),
            size=self.result("size_arcsec"),
            peak=self.result("peak_mjy"),
            group=self.result("group_id"),
        )

    @cached_property
    def former_positions(self) -> tuple[Indices, Coordinates]:
        """The positions that edited galaxies had, or have taken in, each with its galaxy's row."""
        pairs = [(row, at) for row, record in self.records.items() for at in record.positions]
        rows = np.array([row for row, _ in pairs], np.intp)
        return rows, np.reshape([at for _, at in pairs], (-1, 2))

    @cached_property
    def source_of(self) -> Indices:
        """For each row, the row that stands for its source: the one nearest the centre."""
        # Position breaks ties, so that sorting the table changes nothing.
        order = np.lexsort((*self.coordinates.T, self.places.offset, self.labels == NO_CLASS))
        places = identity.kept_apart(self.places, self.is_edited).take(order)
        leaders = order[identity.source_of_rows(places)][order.argsort()]
        if not self.is_edited.any():
            return leaders
        return identity.superseded(leaders, self.places, self.is_edited, *self.former_positions)

    @cached_property
    def sources(self) -> Indices:
        """The rows that stand for a source."""
        return np.unique(self.source_of)

    @cached_property
    def models(self) -> list[str]:
        return sorted(set(self.text("model")) - {""})

    @cached_property
    def folder(self) -> Path | None:
        """That of the model that made the rows: the one named, or a shipped one, or none."""
        shipped = shipped_models(earlier=True).values()
        folders = shipped if self.model is None else [find_model(self.model)]
        found = next((one for one in folders if self.models == [Card.load(one).identity]), None)
        if self.model is not None and not found:
            raise UsageError(f"{self.name} is not from {self.model}, but from {self.models}")
        return found

    @cached_property
    def card(self) -> Card | None:
        return Card.load(self.folder) if self.folder else None

    @cached_property
    def classes(self) -> Classes:
        """The card's. Without one, a column is named by the label of a row that it leads."""
        if self.card:
            return self.card.classes
        if self.probability_columns == probability_columns(usual := _usual_classes()):
            return usual
        ranked = np.sort(self.probabilities, axis=1)
        clear = np.flatnonzero(ranked[:, -1] > ranked[:, -2])[::-1]
        leaders = self.probabilities[clear].argmax(axis=1).tolist()
        names = dict(zip(leaders, cells.texts(self.table, "label")[clear], strict=True))
        return tuple(names.get(*column) for column in enumerate(self.probability_columns))

    @cached_property
    def probability_columns(self) -> tuple[str, ...]:
        """The card's. Without one, they are told from the user's by adding up to 1."""
        if self.card:
            return probability_columns(self.card.classes)
        names = self.table.column_names
        every = tuple(name for name in names if name.startswith("p_"))
        status = names.index("status") if "status" in names else 0
        flags = names.index("flags") if "flags" in names else len(names)
        as_written = tuple(name for name in every if status < names.index(name) < flags)
        usual = probability_columns(_usual_classes())
        for columns in (usual, as_written):
            if columns and set(columns) <= set(every) and self._add_up(columns):
                return columns
        return every

    def _add_up(self, columns: tuple[str, ...]) -> bool:
        sums = np.sum([as_numbers(self.table[name]) for name in columns], axis=0)
        return not np.any(abs(sums - 1) > _SUM_TOLERANCE)

    @cached_property
    def in_training(self) -> NDArray[np.bool_]:
        """By their flags, and by the model's own list, in case those were lost."""
        found = self.flagged(Flag.IN_TRAINING)
        if self.folder:
            rows = list(self.positions)
            sizes = np.nan_to_num(self.numbers("size_arcsec"))[rows]
            found[rows] |= TrainedOn.load(self.folder).has(self.coordinates[rows], sizes)
        return found


def _usual_classes() -> Classes:
    return Card.load(find_model("default")).classes
