"""What a run is to do: its numbered tasks, and the table that their results make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from radioclf.errors import RadioclfError
from radioclf.images.cutout import ImageSource
from radioclf.images.subimages import Subimage
from radioclf.results import physical
from radioclf.results.results import with_input
from radioclf.runs.journal import Journal
from radioclf.schema import COMPARED, FLUX_GIVEN, PHYSICAL, TOTAL, Classes, result_columns
from radioclf.sky.positions import Position
from radioclf.status import Status
from radioclf.tables.catalogue import Catalogue
from radioclf.tables.regions_out import is_regions
from radioclf.tables.write import check_writable
from radioclf.target import Target

Tasks = NDArray[np.intp]


class Repeats(Enum):
    """What is done about a source that several tasks have detected."""

    NOTHING = auto()
    """For positions on local images, where each row finds the best view of its source by itself."""
    LOOK_AGAIN = auto()
    """For downloads. Each row has a cutout of its own, and is done again in the best of those."""
    SHARE_GROUP = auto()
    """For files. Each keeps its own answer, and those that agree get one ``group_id``."""
    KEEP_BEST = auto()
    """For a survey, which lists each source once."""


def given_columns(
    catalogue: Catalogue, redshift: str | None, flux: str | None
) -> dict[str, np.ndarray]:
    given = {}
    if redshift is not None:
        given["z_given"] = catalogue.numbers(redshift)
    if flux is not None:
        given["flux_given_mjy"] = catalogue.fluxes_mjy(flux)
        given["flux_given_from"] = np.full(len(catalogue), flux, object)
    return given


@dataclass(frozen=True)
class Work:
    """The `tasks` are the rows of a catalogue, or the subimages of a survey.

    Attributes
    ----------
    given
        The redshifts and fluxes of a catalogue's rows, under their names in the results.
    unreadable
        The cause for each file of a survey whose subimages are not even known.
    """

    tasks: Catalogue | Sequence[Subimage]
    repeats: Repeats
    given: Mapping[str, np.ndarray] = field(default_factory=dict)
    unreadable: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.tasks)

    @property
    def catalogue(self) -> Catalogue | None:
        return self.tasks if isinstance(self.tasks, Catalogue) else None

    @property
    def provenance(self) -> Mapping[str, str]:
        return physical.ASSUMPTIONS if "z_given" in self.given else {}

    def target(self, task: int) -> Target:
        if isinstance(self.tasks, Catalogue):
            return self.tasks.target(task)
        return Target(self.tasks[task])

    def fingerprint(self) -> str:
        """Hash all else in the input, beside the images, that could change a result."""
        return "" if self.catalogue is None else self.catalogue.fingerprint()

    def check_writable(self, output: Path, classes: Classes) -> None:
        """Refuse at the start an input whose columns the output's format cannot hold."""
        if self.catalogue is None or is_regions(output):
            return
        added = len(result_columns(classes) | TOTAL | COMPARED)
        if self.given:
            added += len(FLUX_GIVEN | PHYSICAL)
        check_writable(self.catalogue.table, output, added)

    def reading_order(self, tasks: Tasks, images: ImageSource) -> Tasks:
        """A key to sort tasks by, which is the same for those that share pixels."""
        if self.catalogue is None or self.catalogue.files:
            return tasks
        return images.reading_order(self.catalogue.coordinates[tasks])

    def second_looks(self, journal: Journal) -> dict[int, Target]:
        """List the tasks to do again, now that all have been seen."""
        if self.repeats is not Repeats.LOOK_AGAIN:
            return {}
        rows, best, views = journal.best_detections()
        again = {}
        for index in np.flatnonzero(best != rows).tolist():
            row = int(rows[index])
            centre = Position(float(views.image_ra[index]), float(views.image_dec[index]))
            again[row] = replace(self.target(row), seen_from=centre)
        return again

    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        """Make what the user gets, from the journal's results."""
        if self.repeats is Repeats.SHARE_GROUP:
            results = _with_shared_groups(results, journal)
        if self.repeats is Repeats.KEEP_BEST:
            self._check_whole(results, journal)
            results = results.take(journal.best_of_each_source())
        rows = pa.table({}) if self.catalogue is None else self.catalogue.table
        return with_input(rows, results, self.given)

    def missing(self, results: pa.Table, journal: Journal) -> list[str]:
        """Give the cause for each part of the work that the results lack."""
        if self.catalogue is None:
            return [*self.unreadable, *_unusable(results)]
        return journal.failures()

    def _check_whole(self, results: pa.Table, journal: Journal) -> None:
        """A list of sources that lacked some of its sky would look like a whole one."""
        if failures := journal.failures():
            raise RadioclfError(f"{failures[0]}. Run the same command again to go on")
        if len(causes := _unusable(results)) == len(self):
            raise RadioclfError(f"none of the images can be used: {causes[0]}")


def _unusable(results: pa.Table) -> list[str]:
    return results["message"].filter(pc.equal(results["status"], Status.BAD_INPUT)).to_pylist()


def _with_shared_groups(results: pa.Table, journal: Journal) -> pa.Table:
    """Give each row the group of its source's best detection, if their labels agree."""
    rows, best, _ = journal.best_detections()
    labels = results["label"].to_numpy()
    leaders = np.arange(len(results))
    leaders[rows] = np.where(labels[best] == labels[rows], best, rows)
    index = results.column_names.index("group_id")
    return results.set_column(index, results.field(index), results[index].take(leaders))
