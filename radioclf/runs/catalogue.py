"""The work of ``classify``: one result for each row of a catalogue."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from radioclf.images.cutout import ImageSource
from radioclf.results import physical
from radioclf.results.results import with_input
from radioclf.runs.journal import Journal
from radioclf.runs.run import Tasks, Work
from radioclf.schema import PHYSICAL, Classes, result_columns
from radioclf.sky.positions import Position
from radioclf.tables.catalogue import Catalogue
from radioclf.tables.numbers import Numbers
from radioclf.tables.regions_out import is_regions
from radioclf.tables.write import check_writable
from radioclf.target import Target


class CatalogueWork(Work):
    """For positions on local images, where each row finds the best view of its source by itself."""

    compares_views = False

    def __init__(self, catalogue: Catalogue, redshifts: Numbers | None = None) -> None:
        self.catalogue, self.redshifts = catalogue, redshifts
        self.provenance = {} if redshifts is None else physical.ASSUMPTIONS

    def __len__(self) -> int:
        return len(self.catalogue)

    def target(self, task: int) -> Target:
        return self.catalogue.target(task)

    def check_writable(self, output: Path, classes: Classes) -> None:
        """Refuse at the start an input whose columns the output's format cannot hold."""
        if not is_regions(output):
            added = len(result_columns(classes)) + len(PHYSICAL) * (self.redshifts is not None)
            check_writable(self.catalogue.table, output, added)

    def turns(self, tasks: Tasks, images: ImageSource) -> Tasks:
        return tasks if self.catalogue.files else images.turns(self.catalogue.coordinates[tasks])

    def fingerprint(self) -> str:
        return self.catalogue.fingerprint()

    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        return with_input(self.catalogue.table, results, self.redshifts)


class DownloadWork(CatalogueWork):
    """Each row has a cutout of its own, so rows on one source take the best of theirs."""

    compares_views = True

    def second_looks(self, journal: Journal) -> dict[int, Target]:
        return {
            row: replace(self.target(row), seen_from=Position(*view[-2:]))
            for row, best, view in zip(
                *(one.tolist() for one in journal.best_detections()), strict=True
            )
            if best != row
        }


class FileWork(CatalogueWork):
    """Each file keeps its own answer. Those that agree about a source share its group."""

    compares_views = True

    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        rows, best, _ = journal.best_detections()
        labels, leaders = results["label"].to_numpy(), np.arange(len(results))
        leaders[rows] = np.where(labels[best] == labels[rows], best, rows)
        index = results.column_names.index("group_id")
        results = results.set_column(index, results.field(index), results[index].take(leaders))
        return super().table(results, journal)
