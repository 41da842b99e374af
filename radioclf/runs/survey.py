"""The work of ``survey``: one result for each source in some images."""

import math
from dataclasses import dataclass
from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.images.subimages import Subimage
from radioclf.runs.journal import Journal
from radioclf.runs.run import Work
from radioclf.status import Status
from radioclf.target import Target


@dataclass(frozen=True)
class SurveyWork(Work):
    """`unreadable` has the cause for each file whose subimages are not even known."""

    subimages: list[Subimage]
    unreadable: list[str]

    def __len__(self) -> int:
        return len(self.subimages)

    @property
    def mean_pixels(self) -> float:
        return fmean(math.prod(subimage.footprint.cells.sides) for subimage in self.subimages)

    def target(self, task: int) -> Target:
        return Target(self.subimages[task])

    def missing(self, results: pa.Table, journal: Journal) -> list[str]:
        unusable = results.filter(pc.equal(results["status"], Status.BAD_INPUT))["message"]
        return [*self.unreadable, *unusable.to_pylist()]

    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        """The best detection of each source, in order of RA."""
        # A list that lacked some of its sky would look like a whole one.
        if failures := journal.failures():
            raise RadioclfError(f"{failures[0]}. Run the same command again to go on")
        unusable = results.filter(pc.equal(results["status"], Status.BAD_INPUT))["message"]
        if len(unusable) == len(self):
            raise RadioclfError(f"none of the images can be used: {unusable[0]}")
        rows, best, _ = journal.best_detections()
        rows = rows[best == rows]
        return results.take(rows[results["ra_deg"].to_numpy()[rows].argsort(kind="stable")])
