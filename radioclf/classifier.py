"""The entry point of the Python API."""

import os
import re
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from radioclf.errors import RadioclfError, Unclassifiable, UsageError
from radioclf.images.cache import Cache
from radioclf.images.cutout import Cutout
from radioclf.images.folders import SUFFIXES, find_fits
from radioclf.images.local import LocalImages
from radioclf.model.model import Model
from radioclf.pipeline import Pipeline
from radioclf.remote.images import RemoteImages
from radioclf.result import Result
from radioclf.runs.schedule import Schedule
from radioclf.settings import Network, Paths, Progress, as_paths
from radioclf.sky.positions import Position, RaUnit, angle_in, parse_angle
from radioclf.sky.rounding import name_rounding_arcsec
from radioclf.sources.lookup import Lookup
from radioclf.status import Status
from radioclf.tables.choice import ColumnChoice
from radioclf.target import Target

if TYPE_CHECKING:
    import numpy as np
    from astropy.coordinates import SkyCoord
    from astropy.io.fits import Header
    from astropy.wcs import WCS
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from radioclf.images.in_memory import InMemory
    from radioclf.runs.results import Results
    from radioclf.runs.run import Work
    from radioclf.tables.catalogue import CatalogueLike

Where: TypeAlias = "Position | SkyCoord | Path | str"

MAX_BATCH_SIZE = 4096


class Classifier:
    """Classifies FIRST sources into its model's classes: by default Compact, FRI, FRII and Bent.

    A source that cannot be classified gets a status that says why. Only trouble with the whole
    run raises, as a `RadioclfError`.

    Parameters
    ----------
    model
        The name of a shipped model, or a model folder.
    images
        FITS files or folders to cut positions from, in place of the network, or to `survey`.
    threshold
        The confidence below which a result is ``uncertain``. By default, the model's own.
    target_accuracy
        Pick the threshold at which this share of accepted labels was right in validation.
    gpu
        Run the model with CUDA, or raise if that cannot be done.
    network
        How to fetch cutouts, and whether to.
    workers
        Processes for a large job on local pixels. Above 1, guard your script with
        ``if __name__ == "__main__":``.
    scheduler
        The address of a Dask scheduler on which to run catalogues.
    embeddings
        Add the column ``embedding`` to each table. A single `Result` always has its own.

    Examples
    --------
    >>> Classifier().classify_position("08:10:03.6", "+42:28:04").label  # doctest: +SKIP
    """

    def __init__(
        self,
        model: str | Path = "default",
        *,
        images: Paths | None = None,
        threshold: float | None = None,
        target_accuracy: float | None = None,
        gpu: bool = False,
        network: Network | None = None,
        batch_size: int | None = None,
        workers: int = 1,
        scheduler: str | None = None,
        embeddings: bool = False,
    ) -> None:
        if threshold is not None and target_accuracy is not None:
            raise UsageError("give a threshold or a target accuracy, not both")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise UsageError("the threshold must be a probability, from 0 to 1")
        if batch_size is not None and not 1 <= batch_size <= MAX_BATCH_SIZE:
            raise UsageError(f"the batch size must be 1 to {MAX_BATCH_SIZE}")
        self.model = Model(model, gpu)
        self.network = network or Network()
        self._workers, self._scheduler = workers, scheduler
        self._embedding_size = self.model.embedding_size() if embeddings else 0
        if target_accuracy is not None:
            threshold = self.model.card.threshold_for(target_accuracy)
        self._images = (
            RemoteImages(self.network) if images is None else _local(images, self.network)
        )
        self.pipeline = Pipeline(
            self.model,
            Lookup(self._images),
            self.model.card.threshold if threshold is None else threshold,
            batch_size or (512 if gpu else 32),
        )

    def classify(self, where: Where) -> Result:
        """Classify the source at a position, a `SkyCoord`, a name, or a FITS file's centre."""
        return self._classify(self._target(where))

    def classify_position(
        self,
        ra: "str | float | SkyCoord",
        dec: str | float | None = None,
        ra_unit: RaUnit | str | None = None,
    ) -> Result:
        """Classify the source at one `SkyCoord`, or at an ICRS RA and Dec, decimal or sexagesimal.

        A bare RA is degrees. If that finds nothing and the same number as hours finds a source,
        the result is still that of the degrees, and holds the other as `hours_reading`.
        """
        if dec is None:
            return self._classify(Target.of_coordinate(ra))
        target = Target.of_angles(ra, dec, ra_unit)
        result = self._classify(target)
        nothing_there = result.status in (Status.NO_SOURCE, Status.NO_COVERAGE)
        if (
            nothing_there
            and not ra_unit
            and parse_angle(ra).is_bare
            and 0 <= parse_angle(ra).value < 24
        ):
            return self._with_hours_reading(result, ra, dec).drawn_by(partial(self._figure, target))
        return result

    def classify_name(self, name: str) -> Result:
        """Classify a source by its J-name, or any name that SIMBAD, NED or VizieR knows."""
        return self._classify(self._named(str(name)))

    def classify_image(
        self, path: "str | Path | InMemory", header: "Header | WCS | None" = None
    ) -> Result:
        """Classify the source at the centre of a FITS file, an HDU, an HDU list or an array.

        An array has the shape (rows, columns), and its noise left in. With no `header` or WCS it
        is taken for FIRST's 1.8" pixels, and the result has no position.
        """
        if isinstance(path, str | os.PathLike):
            return self._classify(Target.of_file(Path(path)))
        from radioclf.images.in_memory import as_hdus

        target = Target(as_hdus(path, header))
        result = self._classify(target)
        if header is not None or hasattr(path, "writeto"):
            return result
        unplaced = replace(result, position=None, centre=None, group_id=None)
        return unplaced.drawn_by(partial(self._figure, target))

    def classify_images(
        self,
        paths: Paths,
        output: str | Path | None = None,
        progress: Progress | None = None,
        *,
        overwrite: bool = False,
    ) -> "Results":
        """Classify the centre of each FITS file, in order, with folders sorted by name."""
        from radioclf.runs.rows import Files
        from radioclf.tables.catalogue import Catalogue

        files = find_fits(as_paths(paths))
        output = self.check_output(output, files, overwrite)
        schedule = Schedule.for_local_pixels(self.pipeline.batch_size, self._workers)
        return self._run(
            Files(Catalogue.of_files(files)), schedule, files, output, progress, overwrite
        )

    def classify_catalogue(
        self,
        catalogue: "CatalogueLike",
        output: str | Path | None = None,
        columns: ColumnChoice | None = None,
        progress: Progress | None = None,
        *,
        redshift: str | None = None,
        overwrite: bool = False,
    ) -> "Results":
        """Classify each row of a table, in a file or in memory, or each of a `SkyCoord`.

        With an `output`, the results are written there, and a run that is cut short goes on from
        where it stopped when it is called again. `redshift` names a column, and adds each
        source's size in kpc and its power.
        """
        from radioclf.runs.rows import DownloadedRows, Rows
        from radioclf.tables.catalogue import Catalogue

        inputs = [Path(catalogue)] if isinstance(catalogue, str | os.PathLike) else []
        output = self.check_output(output, inputs, overwrite)
        loaded = Catalogue.load(catalogue, columns or ColumnChoice())
        kind = Rows if self._images.has_fixed_pieces else DownloadedRows
        work = kind(loaded, None if redshift is None else loaded.numbers(redshift))
        if output:
            work.check_writable(output, self.model.card.classes)
        schedule = Schedule.for_local_pixels(self.pipeline.batch_size, self._workers)
        if self._images.concurrency > 1:
            schedule = Schedule.for_downloads(self.network.connections, self._images.concurrency)
        return self._run(work, schedule, inputs, output, progress, overwrite)

    def survey(
        self,
        output: str | Path | None = None,
        progress: Progress | None = None,
        *,
        overwrite: bool = False,
    ) -> "Results":
        """Find, measure and classify every source in the classifier's `images`, each once.

        `progress` counts pieces of the images. With an `output`, it goes on as a catalogue does.
        """
        from radioclf.runs.survey import Survey

        if isinstance(self._images, RemoteImages):
            raise UsageError("a survey needs images: give Classifier(images=...)")
        output = self.check_output(output, [], overwrite)
        work = Survey(self._images.pieces(), list(map(str, self._images.unreadable)))
        schedule = Schedule.for_pieces(self._workers, work.mean_pixels)
        return self._run(work, schedule, [], output, progress, overwrite)

    def tabulate(self, result: Result, **given: str) -> "Results":
        """One result as a table, after columns that say what was `given` to find it."""
        from radioclf.runs.results import Results
        from radioclf.runs.run import provenance

        origin = provenance(self.pipeline)
        return Results.of_one(result, given, origin, self._images.paths, self._embedding_size)

    def cutout(self, where: Where) -> Cutout:
        """The pixels round a position, a `SkyCoord`, a name, or a FITS file's centre."""
        return self._cutout(self._target(where))

    def explain(self, where: Where) -> "NDArray[np.float64]":
        """For each pixel of the `cutout`, how much of the label's probability it is worth.

        NaN where there is no emission, and negative where it speaks against the label.
        """
        from radioclf.model.explain import explain

        return explain(self.model, self.cutout(where))

    def check_output(
        self, output: str | Path | None, inputs: list[Path], overwrite: bool = False
    ) -> Path | None:
        """Refuse an output that has no known format, or would replace what is not ours."""
        if output is None:
            return None
        from radioclf.runs.results import holds_embeddings, results_output

        if self._embedding_size and not holds_embeddings(Path(output)):
            raise UsageError(f"{output} has no room for embeddings: write .parquet or .fits")
        return results_output(Path(output), overwrite, [*inputs, *self._images.paths]).path

    def _target(self, where: Where) -> Target:
        if isinstance(where, os.PathLike) or (
            isinstance(where, str) and where.lower().endswith(SUFFIXES)
        ):
            return Target.of_file(Path(where))
        if not isinstance(where, str):
            return Target.of_coordinate(where)
        words = re.split(r"[\s,]+", where.strip())
        if len(words) in (2, 6) and all(map(angle_in, words)):
            return Target.of_angles(
                " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
            )
        return self._named(where)

    def _named(self, name: str) -> Target:
        from radioclf.remote.names import resolve

        return Target(resolve(name, self.network), rounding_arcsec=name_rounding_arcsec(name))

    def _classify(self, target: Target) -> Result:
        ((result,),) = self.pipeline.run([target])
        return result.drawn_by(partial(self._figure, target))

    def _cutout(self, target: Target) -> Cutout:
        try:
            return self.pipeline.lookup.cutout(target)
        except Unclassifiable as problem:
            raise RadioclfError(f"there are no pixels: {problem}") from problem

    def _figure(self, target: Target, result: Result, explain: bool) -> "Figure":
        """With a row for the RA read as hours, if that found a source."""
        from radioclf.review.plot import Panel, draw_panels

        shown = [(target, result)] if result.image_source else []
        if other := result.hours_reading:
            shown.append((Target(other.position), other))
        if not shown:
            raise RadioclfError(f"there is no image to plot: {result.message}")
        return draw_panels([Panel.of(self.pipeline, *one, explain) for one in shown])

    def _with_hours_reading(self, result: Result, ra: str | float, dec: str | float) -> Result:
        other = self._classify(Target.of_angles(ra, dec, RaUnit.HOURS))
        if other.label:
            found = f"has a source: {other.label}, {other.confidence:.2f}, {other.status}"
        elif other.status is Status.FETCH_FAILED:
            found = "could not be checked"
        else:
            return result
        note = f"the RA read as hours ({other.position}) {found}; ask for it with --ra {ra}h"
        hours_reading = other if other.label else None
        return replace(result, message=f"{result.message}; {note}", hours_reading=hours_reading)

    def _run(
        self,
        work: "Work",
        schedule: Schedule,
        inputs: list[Path],
        output: Path | None,
        progress: Progress | None,
        overwrite: bool,
    ) -> "Results":
        from radioclf.runs.run import Run

        run = Run(self.pipeline, work, schedule, self._scheduler, bool(self._embedding_size))
        results = run.complete(output, progress, overwrite)
        return replace(results, inputs=[*results.inputs, *map(Path.absolute, inputs)])


def _local(images: Paths, network: Network) -> LocalImages:
    if not (paths := as_paths(images)):
        raise UsageError("the list of images is empty. Leave it out to download cutouts")
    return LocalImages(paths, Cache(network.cache_dir))
