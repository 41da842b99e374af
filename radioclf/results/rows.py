"""A table of results, read back."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.identity import Places, source_of_rows
from radioclf.model.card import Card, find_model, shipped_models
from radioclf.model.metrics import Labels, Probabilities
from radioclf.model.trained_on import TrainedOn
from radioclf.remote.servers import NAMES
from radioclf.results import upgrade
from radioclf.results.reading import MISSING, ResultsLike, read_sheet, restored
from radioclf.schema import (
    ADDED,
    COMPARED,
    EMBEDDING,
    PHYSICAL,
    RANKS,
    Classes,
    probability_columns,
    result_columns,
)
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, SURVEYS
from radioclf.status import Flag, Status
from radioclf.tables.arrow import Sheet, as_text, each_distinct
from radioclf.tables.numbers import as_numbers, is_numeric, plain_text

NO_CLASS = -1
HOST_PREFIX = "host_"


@dataclass(frozen=True)
class ResultTable:
    """Beyond the status, the label, the probabilities and the flags, any column may be gone."""

    table: pa.Table
    path: Path | None = None
    model: str | Path | None = None
    meta: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, results: ResultsLike, model: str | Path | None = None) -> Self:
        """Read and check results. `model` is the one that made them, if it is not a shipped one."""
        path = Path(results) if isinstance(results, str | Path) else None
        return cls.of_sheet(read_sheet(results), path, model)

    @classmethod
    def of_sheet(cls, sheet: Sheet, path: Path | None, model: str | Path | None = None) -> Self:
        rows = cls(restored(sheet, path).table, path, model, sheet.meta)
        rows._check()
        return rows

    def take(self, rows: NDArray[np.intp] | list[int]) -> Self:
        return replace(self, table=self.table.take(rows))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the table"

    @cached_property
    def our_columns(self) -> list[str]:
        names = self.table.column_names
        # The user's columns may have the names of those that only some commands add.
        later = list(dropwhile(lambda name: name != "status", names))
        added = [name for name in later if name in ADDED or name.startswith(tuple(COMPARED))]
        hosts = dropwhile(lambda name: name != "host_status", later)
        added += [name for name in hosts if name.startswith(HOST_PREFIX)]
        physical = list(PHYSICAL) * ("assumptions" in names)
        has_embeddings = EMBEDDING in names and pa.types.is_nested(self.table[EMBEDDING].type)
        added += [*physical, *[EMBEDDING] * has_embeddings]
        return [*result_columns(()), *added, *self._probability_columns]

    @property
    def own_columns(self) -> list[str]:
        """Those that came with the user's input."""
        return [name for name in self.table.column_names if name not in self.our_columns]

    @property
    def ranked_by(self) -> str | None:
        """The column that ``similar`` added, if it made the table."""
        return next((name for name in RANKS if name in self.our_columns), None)

    def image_file(self, name: str) -> Path | None:
        """The file that an ``image_source`` names, from here or from beside the table."""
        folders = (Path(), *([self.path.parent] if self.path else []))
        return next((folder / name for folder in folders if (folder / name).is_file()), None)

    @cached_property
    def downloaded_from(self) -> list[str]:
        """The survey of each row whose pixels came from a service, and "" for the others."""
        names = self.result_text("survey")
        rows = zip(self.text("image_source"), names, strict=True)
        known = {survey.name for survey in SURVEYS.values()}
        return [(name if name in known else FIRST.name) * (by in NAMES) for by, name in rows]

    @property
    def surveys(self) -> list[str]:
        if "survey" in self.table.column_names:
            return self.text("survey")
        return [FIRST.name] * (not self.flagged(Flag.OTHER_SURVEY).any())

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

    def result_text(self, column: str) -> list[str]:
        """Text that the run wrote, or nothing."""
        return self.text(column if column in self.our_columns else "")

    def text(self, column: str) -> list[str]:
        if column not in self.table.column_names:
            return [""] * len(self)
        return each_distinct(str.strip, as_text(self.table[column])).tolist()

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a cell is empty. A spreadsheet may have saved decimal commas."""
        if column not in self.table.column_names:
            return np.full(len(self), np.nan)
        found = as_numbers(cells := self.table[column])
        if not is_numeric(cells):
            unread = pc.unique(plain_text(cells.filter(np.isnan(found)))).to_pylist()
            if words := [cell for cell in unread if cell not in MISSING and cell.lower() != "nan"]:
                raise RadioclfError(
                    f"{column} in {self.name} must be numbers, not {words[0][:40]!r}"
                )
        return np.where(np.isfinite(found), found, np.nan)

    @cached_property
    def status(self) -> NDArray[np.str_]:
        return np.strings.lower(np.array(self.text("status"), str))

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
    def centres(self) -> Coordinates:
        """Those of the rows' sources, as far as the table tells them."""
        centres = self.places.centre.copy()
        unknown = np.flatnonzero(np.isnan(centres[:, 0]) & (self.labels != NO_CLASS))
        named = upgrade.named_centres(self.take(unknown).text("source_name"))
        centres[unknown] = np.where(np.isnan(named), self.coordinates[unknown], named)
        return centres

    @cached_property
    def places(self) -> Places:
        centres = np.column_stack([self.result("source_ra_deg"), self.result("source_dec_deg")])
        rest = map(self.result, ("offset_arcsec", "size_arcsec", "peak_mjy", "group_id"))
        return Places(self.coordinates, centres, *rest)

    @cached_property
    def source_of(self) -> NDArray[np.intp]:
        """For each row, the row that stands for its source: the one nearest the centre."""
        # The offset of a row with no source is that of the nearest emission.
        offsets = np.where(self.labels == NO_CLASS, np.nan, self.places.offset)
        # Position breaks ties, so that sorting the table changes nothing.
        order = np.lexsort((*self.coordinates.T, offsets, self.labels == NO_CLASS))
        names = np.array(self.text("source_name"), object)[order].tolist()
        places = upgrade.places(self.places._replace(offset=offsets).take(order), names)
        # What a reviewer has split stays apart, however close its parts' centres lie.
        places.position[np.array(self.result_text("edited_by"), object)[order] != ""] = np.nan
        return order[source_of_rows(places)][order.argsort()]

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
        """By their flags, and by the model's own list, in case those were lost."""
        found = self.flagged(Flag.IN_TRAINING)
        if self.folder:
            rows, sizes = list(self.positions), np.nan_to_num(self.numbers("size_arcsec"))
            found[rows] |= TrainedOn.load(self.folder).has([*self.positions.values()], sizes[rows])
        return found

    @cached_property
    def _probability_columns(self) -> tuple[str, ...]:
        if self.card:
            return probability_columns(self.card.classes)
        # The user's own columns, which may start alike, come before ours.
        ours = dropwhile(lambda name: name != "status", self.table.column_names)
        return tuple(name for name in ours if name.startswith("p_"))

    def flagged(self, flag: Flag) -> NDArray[np.bool_]:
        if "flags" not in self.table.column_names:
            return np.zeros(len(self), bool)
        return pc.match_substring_regex(as_text(self.table["flags"]), rf"\b{flag}\b").to_numpy()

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


def _key(label: str) -> str:
    """CSV has an apostrophe before a label that looks like a formula."""
    return label.removeprefix("'").casefold()
