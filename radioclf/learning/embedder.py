"""Classifying the sources of a table again, to get what its columns lack: their embeddings."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.classifier import Classifier
from radioclf.errors import BadInput, RadioclfError, UsageError
from radioclf.images.folders import find_fits
from radioclf.remote import servers
from radioclf.results.rows import NO_CLASS, ResultTable
from radioclf.results.staleness import PEAK_TOLERANCE_SIGMA, PixelCheck
from radioclf.schema import EMBEDDING
from radioclf.settings import BeamLike, Network, Paths, Progress, as_paths
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST, Survey
from radioclf.tables.catalogue import Catalogue

_LOCAL = ""
"""In the place of a survey to download from."""


@dataclass
class Embedder:
    """Takes the pixels from `images` if there are any, or else from what each row names."""

    model: str | Path
    images: Paths | None
    beam: BeamLike
    network: Network | None
    workers: int
    progress: Progress | None
    _classifiers: dict[str, Classifier] = field(default_factory=dict)

    def classify(self, catalogue: Catalogue) -> pa.Table:
        """Classify a catalogue, with the columns ``embedding`` and ``shape_features``."""
        return self._classified(self._classifier(_LOCAL if self.images else FIRST.name), catalogue)

    def classify_again(
        self, rows: ResultTable, wanted: NDArray[np.intp]
    ) -> tuple[ResultTable, dict[int, str]]:
        """Classify the `wanted` rows of results, which must have positions, in that order.

        Also returns the cause for each of them whose source is not in its image any more.
        """
        origins = np.array(rows.text("image_source"))[wanted]
        is_local = ~np.isin(origins, (*servers.NAMES, "")) | bool(self.images)
        files = [] if self.images else [_file(rows, name) for name in np.unique(origins[is_local])]
        tables, order = [], []
        surveys = np.where(is_local, _LOCAL, rows.take(wanted).downloaded_from)
        for survey in np.unique(surveys).tolist():
            order += np.flatnonzero(surveys == survey).tolist()
            some = wanted[surveys == survey]
            positions = Catalogue(pa.table({"row": some}), rows.coordinates[some])
            tables.append(self._classified(self._classifier(survey, files), positions))
        again = ResultTable(pa.concat_tables(tables).take(np.argsort(order)))
        return again, self._lost(rows.take(wanted), again, surveys)

    def files_of(self, rows: ResultTable) -> list[Path]:
        """The FITS files that the rows' pixels would come from, and that are still there."""
        if self.images:
            return find_fits(as_paths(self.images))
        return list(filter(None, map(rows.image_file, sorted(set(rows.text("image_source"))))))

    def classifier_of(self, rows: ResultTable) -> Classifier:
        """Return the classifier for another source on the same sky as the rows'."""
        downloaded = next(filter(None, rows.downloaded_from), None)
        files = [] if self.images or downloaded else self.files_of(rows)
        return self._classifier(_LOCAL if self.images or files else downloaded or FIRST.name, files)

    def survey_of(self, downloaded_from: str, position: Position) -> Survey:
        """Tell the survey of a row that this has classified."""
        return self._classifier(downloaded_from).cutout(position).survey

    def _lost(
        self, before: ResultTable, again: ResultTable, surveys: NDArray[np.str_]
    ) -> dict[int, str]:
        change = abs(again.result("peak_mjy") - before.result("peak_mjy"))
        has_changed = change > PEAK_TOLERANCE_SIGMA * again.result("rms_mjy")
        lost, pixels, messages = {}, PixelCheck(before), again.text("message")
        for row in np.flatnonzero(has_changed | (again.labels == NO_CLASS)).tolist():
            if again.labels[row] == NO_CLASS:
                lost[row] = f"at {again.positions[row]}: {messages[row]}"
            try:
                cutout = self._classifier(str(surveys[row])).cutout(before.positions[row])
                pixels.check(row, cutout, is_same_file=not (surveys[row] or self.images))
            except BadInput as problem:
                lost[row] = str(problem)
            except RadioclfError as problem:
                lost.setdefault(row, str(problem))
        return lost

    def _classifier(self, survey: str, files: list[Path] | None = None) -> Classifier:
        if survey not in self._classifiers:
            made = Classifier(
                self.model,
                images=None if survey else self.images or files,
                survey=survey,
                beam=self.beam,
                network=self.network,
                workers=self.workers,
                embeddings=True,
            )
            made.pipeline = replace(made.pipeline, extras=(EMBEDDING, "shape_features"))
            self._classifiers[survey] = made
        return self._classifiers[survey]

    def _classified(self, classifier: Classifier, catalogue: Catalogue) -> pa.Table:
        results = classifier.classify_catalogue(catalogue, progress=self.progress)
        if results.failures:
            raise RadioclfError(
                f"{results.failures:,} cutouts could not be fetched or read "
                f"({results.unfinished[0]}). Run the same command again, or give --images"
            )
        return results.arrow


def embeddings_of(rows: ResultTable) -> NDArray[np.float32] | None:
    """Read a table's column of embeddings, with NaN for a row with no source."""
    if EMBEDDING not in rows.our_columns:
        return None
    column = rows.table[EMBEDDING].combine_chunks()
    values = column.flatten().to_numpy(zero_copy_only=False)
    is_whole = len(values) and not column.null_count and len(values) % len(rows) == 0
    return values.astype(np.float32).reshape(len(rows), -1) if is_whole else None


def _file(rows: ResultTable, name: str) -> Path:
    if path := rows.image_file(name):
        return path
    raise UsageError(f"{name} is not there any more, so say where it is with --images")
