"""Measuring the sources of a table of results in a second survey."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from radioclf.errors import BadInput, RadioclfError, Unclassifiable, UsageError
from radioclf.fluxes.second_image import Cells, failed, read_ahead
from radioclf.fluxes.spectra import compared_cells
from radioclf.fluxes.surroundings import Surroundings
from radioclf.images.cache import Cache
from radioclf.images.given import ImageFile, ImagesLike, as_images, files_behind
from radioclf.images.local import LocalImages
from radioclf.images.memory_image import NAME
from radioclf.remote import servers
from radioclf.remote.images import RemoteImages
from radioclf.results.cells import table_of, texts
from radioclf.results.originals import Originals, Refound
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results
from radioclf.results.step import Step
from radioclf.results.table import ResultTable
from radioclf.runs.stored_rows import over_rows
from radioclf.schema import COMPARED
from radioclf.settings import BeamLike, Network, Progress, as_beam, as_survey
from radioclf.sky.beam import Beam
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.tables.numbers import Numbers
from radioclf.totals import compared_columns

log = logging.getLogger(__name__)


def compare(
    results: ResultsLike,
    output: str | Path | None = None,
    *,
    images: "ImagesLike | None" = None,
    survey: str | None = None,
    beam: BeamLike = None,
    originals: "ImagesLike | None" = None,
    original_beam: BeamLike = None,
    network: Network | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Results:
    """Add each source's flux in a second survey, and its spectral index or the flux that it misses.

    Parameters
    ----------
    results
        As for `evaluate`.
    images, beam, survey
        The second survey: your own images, perhaps with their beam, or one to download.
    originals, original_beam
        The images that the results came from, if they have moved, and a beam that they do not
        record.
    output, network, workers, progress, overwrite
        As for `Classifier` and its `classify_catalogue`.
    """
    files = list(map(_named_by_content, as_images(images)))
    originals = as_images(originals)
    if bool(files) == bool(survey):
        raise UsageError("give the second survey as either --images or --survey")
    step = Step.start(results, output, overwrite, files_behind([*files, *originals]))
    rows = step.rows
    first = Originals(rows, originals, original_beam, network)
    second = SecondSurvey.open(survey, files, as_beam(beam), first.network)
    wanted = [row for row in _measurable(rows).tolist() if first.has(row)]
    if not wanted:
        raise RadioclfError(f"{rows.name} has no source whose image is known: give --originals")

    measured = second.measure(rows, first, wanted, workers, progress)
    unfinished = [one["compared_message"] for one in measured.values() if one.get("may_mend")]
    if not unfinished and not any("compared_image" in one for one in measured.values()):
        cause = measured[wanted[0]]["compared_message"]
        raise RadioclfError(f"no source could be compared: {cause}")
    table = second.table(rows, measured)
    log.info(
        "Rows with a flux: %s. With a limit: %s. Flagged: %s.",
        f"{len(table) - table['compared_flux_mjy'].null_count:,}",
        f"{len(table) - table['compared_limit_mjy'].null_count:,}",
        f"{np.count_nonzero(texts(table, 'compared_flags')):,}",
    )
    return step.finish(step.facts.with_comparison(table), unfinished)


def compare_again(
    rows: ResultTable, earlier: pa.Table, wanted: Sequence[int], first: Originals
) -> pa.Table:
    """Measure some more rows in the images of an `earlier` comparison. Raises if it cannot."""
    names = set(texts(earlier, "compared_image")) - {""}
    files = list(filter(None, map(rows.file_named, sorted(names - servers.NAMES))))
    survey = max(texts(earlier, "compared_survey")) if names & servers.NAMES else None
    if not (files or survey):
        raise RadioclfError("its images are not recorded, or not there any more")
    beam = as_beam(max(texts(earlier, "compared_beam")) or None)
    second = SecondSurvey.open(survey, files, beam, first.network)
    measured = second.measure(rows, first, wanted, workers=1, progress=None)
    if causes := [one["compared_message"] for one in measured.values() if one.get("may_mend")]:
        raise RadioclfError(causes[0])
    return second.table(rows, measured, earlier)


def _named_by_content(image: ImageFile) -> ImageFile:
    """A comparison replaces an earlier one with an image of the same name."""
    return image if isinstance(image, Path) else image.named(f"{NAME}_{image.digest[:8]}")


def _measurable(rows: ResultTable) -> np.ndarray:
    return np.unique(rows.source_of[rows.is_galaxy])


class SecondSurvey(NamedTuple):
    images: LocalImages | RemoteImages
    beam: Beam | None

    @classmethod
    def open(
        cls, survey: str | None, files: Sequence[ImageFile], beam: Beam | None, network: Network
    ) -> "SecondSurvey":
        if survey:
            return cls(RemoteImages(network, as_survey(survey)), None)
        return cls(LocalImages(files, Cache(network.cache_dir), beam), beam)

    def measure(
        self,
        rows: ResultTable,
        first: Originals,
        wanted: Sequence[int],
        workers: int,
        progress: Progress | None,
    ) -> dict[int, Cells]:
        if isinstance(self.images, RemoteImages):
            workers = 1
        comparer = _Comparer(first, self.images, rows.result("flux_mjy"), rows.centres)
        chunks = over_rows(comparer, first, wanted, workers, progress)
        return {row: cells for chunk in chunks for row, cells in chunk.items()}

    def table(
        self, rows: ResultTable, measured: dict[int, Cells], earlier: pa.Table | None = None
    ) -> pa.Table:
        """Give every row its source's cells. One that failed says what it was compared with."""
        usual = self._usual_cells([*measured.values(), *(earlier.to_pylist() if earlier else ())])
        # A row from before an edit does not show the galaxy that was measured.
        is_shown = rows.is_edited == rows.is_edited[rows.source_of]
        by_row = [
            usual | measured[source] if source in measured and shown else {}
            for source, shown in zip(rows.source_of.tolist(), is_shown.tolist(), strict=True)
        ]
        return table_of(compared_columns(by_row), COMPARED)

    def _usual_cells(self, measured: list[Cells]) -> Cells:
        cells: Cells = {"compared_beam": self.beam.as_option if self.beam else ""}
        if isinstance(self.images, RemoteImages):
            survey = self.images.survey
            return cells | {"compared_survey": survey.name, "compared_mhz": survey.mhz}
        seen = Counter(
            (one["compared_survey"], one["compared_mhz"])
            for one in measured
            if one.get("compared_image")
        )
        name, mhz = max(seen, key=seen.__getitem__, default=("", None))
        return cells | {"compared_survey": name, "compared_mhz": mhz}


@dataclass(frozen=True)
class _Comparer:
    first: Originals
    second: LocalImages | RemoteImages
    fluxes: Numbers
    centres: Coordinates

    def __call__(self, rows: list[int]) -> dict[int, Cells]:
        problems: dict[int, Unclassifiable] = {}
        measured: dict[int, Cells] = {}
        for found in self.first.search(rows, problems):
            lost = BadInput("the source is not found in its own image again: classify it again")
            problems |= dict.fromkeys(found.rows[found.number < 0].tolist(), lost)
            measured |= self._compared(found.where(found.number >= 0))
        for row, problem in problems.items():
            measured[row] = failed(problem, str(problem).replace("--images", "--originals"))
        return measured

    def _compared(self, found: Refound) -> dict[int, Cells]:
        if not len(found.rows):
            return {}
        surroundings = Surroundings(found.segmentation, found.number)
        positions = map(Position._make, self.centres[found.rows].tolist())
        others = read_ahead(self.second, positions, self.second.concurrency)
        measured = {}
        for row, number, other in zip(found.rows.tolist(), found.number, others, strict=True):
            if isinstance(other, Unclassifiable):
                measured[row] = failed(other)
            else:
                beam = other.cutout.beam.major_arcsec
                source = surroundings.original(number, self.fluxes[row], beam)
                measured[row] = compared_cells(source, other)
        return measured
