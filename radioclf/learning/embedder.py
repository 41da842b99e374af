"""Classifying the sources of a table again, to get what its columns lack: their embeddings."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.classifier import Classifier
from radioclf.errors import NoSource, RadioclfError, Unclassifiable
from radioclf.images.given import ImageFile
from radioclf.pipeline import Pipeline
from radioclf.results import refinding
from radioclf.results.originals import Originals
from radioclf.results.table import ResultTable
from radioclf.runs.stored_rows import over_rows
from radioclf.schema import EMBEDDING
from radioclf.settings import BeamLike, Network, Progress
from radioclf.sky.matching import Coordinates
from radioclf.sky.survey import Survey
from radioclf.tables.catalogue import Catalogue

_FEATURES = (EMBEDDING, "shape_features")


class Embedded(NamedTuple):
    """Some rows, with new results that have the columns ``embedding`` and ``shape_features``.

    `problems` has the rows whose source is not in its image any more.
    """

    rows: list[int]
    results: list[pa.Table]
    surveys: list[Survey]
    problems: dict[int, Unclassifiable]

    @property
    def table(self) -> ResultTable:
        return ResultTable(pa.concat_tables(self.results))


@dataclass
class Embedder:
    """Takes the pixels from `images` if there are any, or else from what each row names."""

    model: str | Path
    images: list[ImageFile]
    beam: BeamLike
    network: Network | None
    workers: int
    progress: Progress | None

    def originals(self, rows: ResultTable) -> Originals:
        return Originals(rows, self.images, self.beam, self.network)

    def classify(self, catalogue: Catalogue) -> pa.Table:
        results = self._classifier(self.images).classify_catalogue(
            catalogue, progress=self.progress
        )
        _check_finished(list(results.unfinished))
        return results.arrow

    def classify_again(self, rows: ResultTable, wanted: NDArray[np.intp]) -> Embedded:
        """Classify the sources of the `wanted` rows, which must have positions."""
        originals = self.originals(rows)
        job = partial(_embedded, originals, rows.coordinates, self._pipeline)
        whole = Embedded(rows=[], results=[], surveys=[], problems={})
        for part in over_rows(job, originals, wanted.tolist(), self.workers, self.progress):
            whole.rows.extend(part.rows)
            whole.results.extend(part.results)
            whole.surveys.extend(part.surveys)
            whole.problems.update(part.problems)
        _check_finished([str(one) for one in whole.problems.values() if not one.is_final])
        return whole

    def classifier_of(self, rows: ResultTable) -> Classifier:
        """Return the classifier for another source on the same sky as the rows'."""
        downloaded = next(filter(None, rows.downloaded_from), None)
        if downloaded and not self.images:
            return self._classifier(None, downloaded)
        originals = self.originals(rows)
        beam = originals.beams[0]
        return replace(self, beam=beam)._classifier(originals.files or None)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return replace(Classifier(self.model).pipeline, extras=_FEATURES)

    def _classifier(self, images: list[ImageFile] | None, survey: str | None = None) -> Classifier:
        return Classifier(
            self.model,
            images=images or None,
            survey=survey,
            beam=self.beam,
            network=self.network,
            workers=self.workers,
            nvss=False,
        )


def _embedded(
    originals: Originals, positions: Coordinates, pipeline: Pipeline, rows: list[int]
) -> Embedded:
    done = Embedded(rows=[], results=[], surveys=[], problems={})
    for found in originals.search(rows, done.problems):
        for row in found.rows[found.number < 0].tolist():
            done.problems[row] = NoSource(f"there is no source at {positions[row].tolist()} now")
        found = found.where(found.number >= 0)
        if len(found.rows):
            beams = [originals.beams[row] for row in found.rows.tolist()]
            asked = positions[found.rows]
            done.results.append(
                refinding.classified(found.segmentation, found.number, asked, beams, pipeline)
            )
            done.rows.extend(found.rows.tolist())
            done.surveys.extend([found.segmentation.survey] * len(found.rows))
    return done


def _check_finished(causes: list[str]) -> None:
    if causes:
        raise RadioclfError(
            f"{len(causes):,} cutouts could not be fetched or read ({causes[0]}). Run the same "
            "command again, or give --images"
        )


def embeddings_of(rows: ResultTable) -> NDArray[np.float32] | None:
    """Read a table's column of embeddings, with NaN for a row with no source."""
    if EMBEDDING not in rows.our_columns:
        return None
    column = rows.table[EMBEDDING].combine_chunks()
    values = column.flatten().to_numpy(zero_copy_only=False)
    is_whole = len(values) and not column.null_count and len(values) % len(rows) == 0
    return values.astype(np.float32).reshape(len(rows), -1) if is_whole else None
