"""A table of results, read back."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
from astropy.table import Table
from numpy.typing import NDArray

from radioclf.card import Card, find_model, shipped_models
from radioclf.errors import RadioclfError, UsageError
from radioclf.metrics import Labels, Probabilities
from radioclf.positions import Position
from radioclf.result import COLUMNS, PROBABILITY_COLUMNS, Flag, Status
from radioclf.runs.results import Results
from radioclf.survey import CLASSES
from radioclf.tables.arrow import Sheet, as_text, distinct, from_astropy
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.read import read_table
from radioclf.trained_on import TrainedOn

NO_CLASS = -1
OUR_COLUMNS = (*COLUMNS, "group_id")

ResultsLike: TypeAlias = str | Path | Results | Table

_PLAIN = str.maketrans(",−", ".-")
_THRESHOLD_IN_MESSAGE = re.compile(r"the confidence is below ([\d.e-]+)")


@dataclass(frozen=True)
class Rows:
    """Beyond the status, the label and the probabilities, any column may have been dropped."""

    table: pa.Table
    path: Path | None = None

    @classmethod
    def load(cls, results: ResultsLike) -> Self:
        path = Path(results) if isinstance(results, str | Path) else None
        if path:
            sheet = read_table(path, ColumnChoice(ra="ra_deg", dec="dec_deg"))
        else:
            sheet = Sheet(results.arrow if isinstance(results, Results) else from_astropy(results))
        if row := min(sheet.problems.items(), default=None):
            raise RadioclfError(f"row {row[0] + 1} of {path} is damaged: {row[1]}")
        # A database or a FITS tool may have put the names in capitals.
        names = [n.lower() if n.lower() in OUR_COLUMNS else n for n in sheet.table.column_names]
        rows = cls(sheet.table.rename_columns(distinct(names)), path)
        rows._check()
        return rows

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the table"

    @property
    def own_columns(self) -> list[str]:
        """Those that came with the user's input."""
        return [name for name in self.table.column_names if name not in OUR_COLUMNS]

    def text(self, column: str) -> list[str]:
        if column not in self.table.column_names:
            return [""] * len(self)
        return [cell.strip() for cell in as_text(self.table[column]).to_pylist()]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a cell is empty. A spreadsheet may have saved decimal commas."""
        try:
            return np.array([float(cell.translate(_PLAIN) or "nan") for cell in self.text(column)])
        except ValueError as error:
            raise RadioclfError(f"{column} in {self.name} must be numbers: {error}") from error

    @cached_property
    def status(self) -> NDArray[np.str_]:
        return np.array([cell.lower() for cell in self.text("status")], str)

    @cached_property
    def labels(self) -> Labels:
        index = {name.lower(): label for label, name in enumerate(CLASSES)}
        return np.array([index.get(cell.lower(), NO_CLASS) for cell in self.text("label")], np.intp)

    @cached_property
    def probabilities(self) -> Probabilities:
        """All zero for a row with no class."""
        return np.nan_to_num(np.column_stack([self.numbers(name) for name in PROBABILITY_COLUMNS]))

    @cached_property
    def positions(self) -> dict[int, Position]:
        """By row, for the rows that have one."""
        pairs = np.column_stack([self.numbers("ra_deg"), self.numbers("dec_deg")])
        rows = np.flatnonzero(np.isfinite(pairs).all(axis=1)).tolist()
        return {row: Position(*pairs[row].tolist()) for row in rows}

    @cached_property
    def source_of(self) -> NDArray[np.intp]:
        """For each row, the row that stands for its group: the one nearest the source's centre."""
        groups = self.numbers("group_id")
        # NaN equals nothing, so a row in no group stands for itself.
        nearest_first = np.argsort(self.numbers("offset_arcsec"), kind="stable")
        _, first, group = np.unique(
            groups[nearest_first], return_index=True, return_inverse=True, equal_nan=False
        )
        source_of = np.empty(len(self), np.intp)
        source_of[nearest_first] = nearest_first[first][group]
        return source_of

    @cached_property
    def models(self) -> list[str]:
        return sorted(set(self.text("model")) - {""})

    def model_folder(self, model: str | Path | None) -> Path | None:
        """That of the model that made the rows: `model`, or a shipped one, or none."""
        folders = shipped_models().values() if model is None else [find_model(model)]
        found = next((f for f in folders if self.models == [Card.load(f).identity]), None)
        if model is not None and not found:
            raise UsageError(f"{self.name} is not from {model}, but from {self.models}")
        return found

    def in_training(self, folder: Path | None) -> NDArray[np.bool_]:
        """By their flags, and by the model's own list, since not every release has flagged them."""
        found = np.array([Flag.IN_TRAINING in cell.split() for cell in self.text("flags")], bool)
        if folder:
            trained_on, sizes = TrainedOn.load(folder), np.nan_to_num(self.numbers("size_arcsec"))
            found[[row for row, at in self.positions.items() if trained_on.has(at, sizes[row])]] = (
                True
            )
        return found

    def threshold(self, card: Card | None) -> float:
        """That of the run. CSV has no room for it, but the rows that fell short name it."""
        for message in self.text("message"):
            if found := _THRESHOLD_IN_MESSAGE.search(message):
                return float(found[1])
        accepted = self.probabilities[self.status == Status.OK].max(axis=1)
        return float(accepted.min(initial=card.threshold if card else 1))

    def _check(self) -> None:
        needed = ("status", "label", *PROBABILITY_COLUMNS)
        if missing := [name for name in needed if name not in self.table.column_names]:
            raise RadioclfError(
                f"{self.name} is not a table of results from radioclf classify: it has no "
                f"{', '.join(missing)}"
            )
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
