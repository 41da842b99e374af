"""The work of ``survey``: one result for each source in some images."""

import math
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.images.cutout import ImageSource
from radioclf.images.pieces import Piece
from radioclf.runs.journal import Journal
from radioclf.runs.run import Tasks
from radioclf.status import Status
from radioclf.target import Target


@dataclass(frozen=True)
class Survey:
    """`unreadable` has the cause for each file whose pieces are not even known."""

    pieces: list[Piece]
    unreadable: list[str]
    provenance: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.pieces)

    @property
    def mean_pixels(self) -> float:
        return fmean(math.prod(piece.footprint.cells.sides) for piece in self.pieces)

    def target(self, task: int) -> Target:
        return Target(self.pieces[task])

    def turns(self, tasks: Tasks, images: ImageSource) -> Tasks:
        return tasks

    def fingerprint(self) -> str:
        return "survey"

    def second_looks(self, journal: Journal) -> dict[int, Target]:
        return {}

    def missing(self, results: pa.Table, journal: Journal) -> list[str]:
        unusable = results.filter(pc.equal(results["status"], Status.BAD_INPUT))["message"]
        return [*self.unreadable, *unusable.to_pylist()]

    def table(self, results: pa.Table, journal: Journal) -> pa.Table:
        """The best sighting of each source, in order of RA."""
        # A list that lacked some of its sky would look like a whole one.
        if failures := journal.failures():
            raise RadioclfError(f"{failures[0]}. Run the same command again to go on")
        unusable = results.filter(pc.equal(results["status"], Status.BAD_INPUT))["message"]
        if len(unusable) == len(self):
            raise RadioclfError(f"none of the images can be used: {unusable[0]}")
        rows, sightings = journal.sightings()
        rows = rows[sightings.best() == np.arange(len(rows))]
        return results.take(rows[results["ra_deg"].to_numpy()[rows].argsort(kind="stable")])
