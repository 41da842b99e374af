"""A table of results, read back."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.model.card import Card, find_model, shipped_models
from radioclf.model.metrics import Labels, Probabilities
from radioclf.model.trained_on import TrainedOn
from radioclf.result import Classes, probability_columns, result_columns
from radioclf.review.identity import source_of_rows
from radioclf.runs.results import EMBEDDING, Results
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position, parse_j_name
from radioclf.status import Flag, Status
from radioclf.tables.arrow import Sheet, as_text, distinct
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.in_memory import as_sheet
from radioclf.tables.numbers import as_numbers
from radioclf.tables.read import read_table

if TYPE_CHECKING:
    from astropy.table import Table
    from pandas import DataFrame

NO_CLASS = -1
SIMILARITY, ODDNESS = "similarity", "oddness"

ResultsLike: TypeAlias = "str | Path | Results | Table | DataFrame | pa.Table"

PHYSICAL_COLUMNS = ("size_kpc", "power_w_hz")

_PLAIN = str.maketrans(",−", ".-")
# What R, astropy, spreadsheets and databases write in an empty cell.
_MISSING = ("", "NA", "--", "N/A", "#N/A", "NULL", "null", "None", "nan", "NaN")
# Release 0.2.0 numbered its groups from 1. Later ones number them by their place on the sky.
_MOST_GROUPS_IN_A_RUN = 10**7


@dataclass(frozen=True)
class Rows:
    """Beyond the status, the label and the probabilities, any column may have been dropped."""

    table: pa.Table
    path: Path | None = None
    model: str | Path | None = None
    header_threshold: str = ""

    @classmethod
    def load(cls, results: ResultsLike, model: str | Path | None = None) -> Self:
        """`model` is the one that made them, if it is not a shipped one."""
        path = Path(results) if isinstance(results, str | Path) else None
        return cls.of_sheet(_sheet_of(results), path, model)

    @classmethod
    def of_sheet(cls, sheet: Sheet, path: Path | None, model: str | Path | None = None) -> Self:
        rows = cls(_restored(sheet, path), path, model, sheet.meta.get("thresh", ""))
        rows._check()
        return rows

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the table"

    @cached_property
    def our_columns(self) -> list[str]:
        names = self.table.column_names
        # The user's columns may have the names of those that only some commands add.
        later = dropwhile(lambda name: name != "status", names)
        ranks = {SIMILARITY, ODDNESS, *PHYSICAL_COLUMNS}.intersection(later)
        physical = PHYSICAL_COLUMNS * ("assumptions" in names)
        has_embeddings = EMBEDDING in names and pa.types.is_nested(self.table[EMBEDDING].type)
        added = [*ranks, *physical, *[EMBEDDING] * has_embeddings]
        return [*result_columns(()), *added, *self._probability_columns]

    @property
    def own_columns(self) -> list[str]:
        """Those that came with the user's input."""
        return [name for name in self.table.column_names if name not in self.our_columns]

    @property
    def ranked_by(self) -> str | None:
        """The column that ``similar`` added, if it made the table."""
        return next((name for name in (SIMILARITY, ODDNESS) if name in self.our_columns), None)

    def image_file(self, name: str) -> Path | None:
        """The file that an ``image_source`` names, from here or from beside the table."""
        folders = (Path(), *([self.path.parent] if self.path else []))
        return next((folder / name for folder in folders if (folder / name).is_file()), None)

    def column(self, name: str) -> str | None:
        """The column that the user means, in any letter case."""
        names = self.table.column_names
        plain = {one.lower(): one for one in names}
        return (
            name if name in names else plain.get(name.lower(), plain.get(f"input_{name.lower()}"))
        )

    def result(self, column: str) -> NDArray[np.float64]:
        """Numbers that the run wrote, or NaN."""
        return self.numbers(column if column in self.our_columns else "")

    def text(self, column: str) -> list[str]:
        if column not in self.table.column_names:
            return [""] * len(self)
        return [cell.strip() for cell in as_text(self.table[column]).to_pylist()]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a cell is empty. A spreadsheet may have saved decimal commas."""
        try:
            cells = ("nan" if cell in _MISSING else cell for cell in self.text(column))
            found = np.array([float(cell.translate(_PLAIN)) for cell in cells])
        except ValueError as error:
            raise RadioclfError(f"{column} in {self.name} must be numbers: {error}") from error
        return np.where(np.isfinite(found), found, np.nan)

    @cached_property
    def status(self) -> NDArray[np.str_]:
        return np.array([cell.lower() for cell in self.text("status")], str)

    @cached_property
    def labels(self) -> Labels:
        index = {_key(name): label for label, name in enumerate(self.classes)}
        cells = self.text("label")
        label_of = {cell: index.get(_key(cell), NO_CLASS) for cell in set(cells)}
        return np.array([label_of[cell] for cell in cells], np.intp)

    @cached_property
    def probabilities(self) -> Probabilities:
        """All zero for a row with no class."""
        return np.nan_to_num(
            np.column_stack([self.numbers(name) for name in self._probability_columns])
        )

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Whether each row belongs in the counts and scores of the classes."""
        return (self.labels != NO_CLASS) & ~self.flagged(Flag.ARTEFACT)

    @cached_property
    def coordinates(self) -> Coordinates:
        return np.column_stack([self.numbers("ra_deg"), self.numbers("dec_deg")])

    @cached_property
    def positions(self) -> dict[int, Position]:
        """By row, for the rows that have one."""
        rows = np.flatnonzero(np.isfinite(self.coordinates).all(axis=1))
        return dict(
            zip(rows.tolist(), map(Position._make, self.coordinates[rows].tolist()), strict=True)
        )

    @cached_property
    def source_names(self) -> list[str]:
        return self.text("source_name")

    @cached_property
    def source_of(self) -> NDArray[np.intp]:
        """For each row, the row that stands for its source: the one nearest the centre."""
        named = {name: parse_j_name(name) or (np.nan, np.nan) for name in set(self.source_names)}
        centres = np.reshape([named[name] for name in self.source_names], (-1, 2))
        # The offset of a row with no source is that of the nearest emission.
        offsets = np.where(self.labels == NO_CLASS, np.nan, self.result("offset_arcsec"))
        # Position breaks ties, so that sorting the table changes nothing.
        order = np.lexsort((*self.coordinates.T, offsets, self.labels == NO_CLASS))
        groups, sizes, peaks = map(self.result, ("group_id", "size_arcsec", "peak_mjy"))
        columns = (self.coordinates, groups, offsets, sizes, peaks, centres)
        source_of = np.empty(len(self), np.intp)
        source_of[order] = order[source_of_rows(*(column[order] for column in columns))]
        return source_of

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """The rows that stand for a source."""
        return np.unique(self.source_of)

    @cached_property
    def models(self) -> list[str]:
        return sorted(set(self.text("model")) - {""})

    @cached_property
    def folder(self) -> Path | None:
        """That of the model that made the rows: the one named, or a shipped one, or none."""
        folders = shipped_models().values() if self.model is None else [find_model(self.model)]
        found = next((f for f in folders if self.models == [Card.load(f).identity]), None)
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
        columns, labels = self._probability_columns, self.text("label")
        for card in map(Card.load, shipped_models().values()):
            if columns == probability_columns(card.classes):
                return card.classes
        ranked = np.sort(self.probabilities, axis=1)
        clear = np.flatnonzero(ranked[:, -1] > ranked[:, -2])[::-1]
        leaders = self.probabilities[clear].argmax(axis=1).tolist()
        names = {
            leader: labels[row].removeprefix("'")
            for leader, row in zip(leaders, clear, strict=True)
        }
        return tuple(names.get(k, column) for k, column in enumerate(columns))

    @cached_property
    def in_training(self) -> NDArray[np.bool_]:
        """By their flags, and by the model's own list, since not every release has flagged them."""
        found = self.flagged(Flag.IN_TRAINING)
        if self.folder:
            rows, sizes = list(self.positions), np.nan_to_num(self.numbers("size_arcsec"))
            found[rows] |= TrainedOn.load(self.folder).has([*self.positions.values()], sizes[rows])
        return found

    @cached_property
    def thresholds(self) -> list[float]:
        """Those that are recorded, from the lowest. Stacked runs may have several."""
        stated = self.result("threshold")
        if np.isfinite(stated).any():
            return np.unique(stated[np.isfinite(stated)]).tolist()
        # Release 0.2.0 had it only in a header, which stacking may have taken from another run.
        with suppress(ValueError):
            return list(filter(self._gives_these_statuses, [float(self.header_threshold)]))
        return []

    @cached_property
    def threshold(self) -> float:
        """That of the run or, where the table lacks it, one that gives the same statuses."""
        usual = filter(self._gives_these_statuses, [self.card.threshold] if self.card else [])
        return next(chain(self.thresholds, usual), self._threshold_limits[1])

    def _gives_these_statuses(self, threshold: float) -> bool:
        return self._threshold_limits[0] < threshold <= self._threshold_limits[1]

    @cached_property
    def _threshold_limits(self) -> tuple[float, float]:
        """The highest confidence that was too low, and the lowest that was not."""
        confidence, is_low = self.probabilities.max(axis=1), self.flagged(Flag.LOW_CONFIDENCE)
        accepted = confidence[(self.labels != NO_CLASS) & ~is_low]
        return float(confidence[is_low].max(initial=-1)), float(accepted.min(initial=1))

    @cached_property
    def _probability_columns(self) -> tuple[str, ...]:
        if self.card:
            return probability_columns(self.card.classes)
        # The user's own columns, which may start alike, come before ours.
        ours = dropwhile(lambda name: name != "status", self.table.column_names)
        return tuple(name for name in ours if name.startswith("p_"))

    def flagged(self, flag: Flag) -> NDArray[np.bool_]:
        return np.array([flag in cell.split() for cell in self.text("flags")], bool)

    def _check(self) -> None:
        needed = ("status", "label", *(self._probability_columns or ["probabilities"]))
        if missing := [name for name in needed if name not in self.table.column_names]:
            raise RadioclfError(
                f"{self.name} is not a table of results from radioclf classify: it has no "
                f"{', '.join(missing)}"
            )
        if "flags" not in self.table.column_names and Status.UNCERTAIN in self.status:
            raise RadioclfError(
                f"{self.name} has lost its column flags, which tells artefacts from galaxies: "
                "keep that column, or only the rows that are ok"
            )
        if (abs(self.coordinates) > (720, 90)).any():
            raise RadioclfError(f"ra_deg and dec_deg in {self.name} are not all on the sky")
        has_class = np.isin(self.status, [Status.OK, Status.UNCERTAIN])
        chosen = self.probabilities[np.arange(len(self)), self.labels]
        agrees = np.where(
            has_class,
            (self.labels != NO_CLASS) & (chosen > 0) & (chosen == self.probabilities.max(axis=1)),
            (self.labels == NO_CLASS) & np.isin(self.status, list(Status)),
        )
        if not agrees.all():
            row = int(agrees.argmin())
            status, label = (self.text(name)[row][:40] for name in ("status", "label"))
            raise RadioclfError(
                f"row {row + 1} of {self.name} is not as classify wrote it: the status {status!r} "
                f"and label {label!r} do not fit its probabilities. Put labels of your own in "
                "another column"
            )


def read_whole(results: ResultsLike) -> Sheet:
    """Any damaged row is an error."""
    sheet = _sheet_of(results)
    return replace(sheet, table=_restored(sheet, results))


def _sheet_of(results: ResultsLike) -> Sheet:
    if isinstance(results, str | Path):
        return read_table(Path(results), ColumnChoice(ra="ra_deg", dec="dec_deg"))
    return Sheet(results.arrow) if isinstance(results, Results) else as_sheet(results)


def _restored(sheet: Sheet, name: object) -> pa.Table:
    """The table as this release would have written it, whatever tool has been by."""
    if row := min(sheet.problems.items(), default=None):
        raise RadioclfError(f"row {row[0] + 1} of {name} is damaged: {row[1]}")
    if sheet.is_cut_short:
        raise RadioclfError(f"{name} is cut short: it ends in the middle of row {len(sheet.table)}")
    table = sheet.table.rename_columns(_as_written(sheet.table))
    for index, column in enumerate(table.schema):
        if column.name in result_columns(()) and pa.types.is_string(column.type):
            is_missing = pc.is_in(table[index], pa.array(_MISSING))
            if column.name == "label" and "status" in table.column_names:  # A class may be None.
                has_class = pc.match_substring_regex(as_text(table["status"]), "(?i)ok|uncertain")
                is_missing = pc.and_not(is_missing, has_class)
            table = table.set_column(index, column, pc.if_else(is_missing, "", table[index]))
    return table


def _as_written(table: pa.Table) -> list[str]:
    names, ours = table.column_names, result_columns(())
    lower = [name.lower() for name in names]
    start = lower.index("status") if "status" in lower else 0
    groups = as_numbers(table[lower.index("group_id")]) if "group_id" in lower else np.empty(0)
    is_first_release = (groups < _MOST_GROUPS_IN_A_RUN).any()
    later = list(ours)[list(ours).index("group_id") + 1 :]

    def as_written(index: int, name: str) -> str:
        if is_first_release and index < start and lower[index] in later:
            return f"input_{name}"
        is_ours = lower[index] in ours or (index > start and lower[index].startswith("p_"))
        return lower[index] if is_ours else name

    return distinct(map(as_written, range(len(names)), names))


def _key(label: str) -> str:
    """CSV has an apostrophe before a label that looks like a formula."""
    return label.removeprefix("'").casefold()
