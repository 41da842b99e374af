"""The entry point of the Python API."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from radioclf.errors import RadioclfError, Unclassifiable, UsageError
from radioclf.fluxes.nvss import Nvss
from radioclf.images.cache import Cache
from radioclf.images.cutout import Cutout
from radioclf.images.given import ImageFile, ImagesLike, as_images, file_behind, without_folders
from radioclf.images.local import LocalImages
from radioclf.images.memory_image import MemoryImage
from radioclf.model.cnn import GPU_BATCH
from radioclf.model.model import Model
from radioclf.pipeline import Pipeline
from radioclf.remote.images import RemoteImages
from radioclf.result import Result
from radioclf.runs.labels import LabelPipeline
from radioclf.runs.schedule import Schedule
from radioclf.schema import EMBEDDING
from radioclf.settings import BeamLike, Network, Progress, as_beam, as_survey
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position, RaUnit, parse_angle
from radioclf.sky.survey import FIRST
from radioclf.sources.lookup import Lookup
from radioclf.status import Status
from radioclf.tables.choice import ColumnChoice
from radioclf.target import Target

if TYPE_CHECKING:
    from io import BufferedIOBase

    import numpy as np
    from astropy.coordinates import SkyCoord
    from astropy.io.fits import Header
    from astropy.wcs import WCS
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from radioclf.images.given import InMemory
    from radioclf.results.results import Results
    from radioclf.runs.measured import MeasuredOutputs
    from radioclf.runs.stream import Answer
    from radioclf.runs.work import Work
    from radioclf.tables.catalogue import CatalogueLike

Where: TypeAlias = "Position | SkyCoord | tuple[float, float] | Path | str | InMemory"

MAX_BATCH_SIZE = 4096

_CPU_BATCH = 32


class Classifier:
    """Classifies radio sources into its model's classes: by default Compact, FRI, FRII and Bent.

    A source that cannot be classified gets a status that says why. Only trouble with the whole
    run raises, as a `RadioclfError`.

    Parameters
    ----------
    model
        The name of a shipped model, or a model folder: ``default``, or with `labels_only`,
        ``cutout``.
    images
        FITS files, folders or images in memory (see `MemoryImage`) to cut positions from, in place
        of the network, or to `survey`.
    survey
        Whose cutouts to download: ``first``, ``vlass``, ``lotss`` or ``nvss``.
    beam
        That of your own images, in place of their headers': ``8``, or ``(8, 6, 30)`` for the two
        widths in arcseconds and the angle in degrees.
    threshold
        The confidence below which a result is ``uncertain``. By default, the model's own.
    target_accuracy
        Pick the threshold at which this share of accepted labels was right in validation.
    gpu
        Run the model with CUDA, or raise if that cannot be done.
    device
        Which GPU, by CUDA's numbering.
    network
        How to fetch cutouts, and whether to.
    batch_size
        How many sources the network takes at once. Results do not depend on it.
    workers
        Processes for a large job on local pixels. Above 1, guard your script with
        ``if __name__ == "__main__":``.
    scheduler
        The address of a Dask scheduler on which to run catalogues.
    embeddings
        Add the column ``embedding`` to each table. A single `Result` always has its own.
    nvss
        Measure total fluxes in NVSS: downloaded with FIRST's cutouts, or among the `images`.
    labels_only
        Run a cutout model on the pixels at each position, and find and measure nothing.

    Examples
    --------
    >>> Classifier().classify_position("08:10:03.6", "+42:28:04").label  # doctest: +SKIP
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        images: "ImagesLike | None" = None,
        survey: str | None = None,
        beam: BeamLike = None,
        threshold: float | None = None,
        target_accuracy: float | None = None,
        gpu: bool = False,
        device: int | None = None,
        network: Network | None = None,
        batch_size: int | None = None,
        workers: int = 1,
        scheduler: str | None = None,
        embeddings: bool = False,
        nvss: bool = True,
        labels_only: bool = False,
    ) -> None:
        if threshold is not None and target_accuracy is not None:
            raise UsageError("give a threshold or a target accuracy, not both")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise UsageError("the threshold must be a probability, from 0 to 1")
        if batch_size is not None and not 1 <= batch_size <= MAX_BATCH_SIZE:
            raise UsageError(f"the batch size must be 1 to {MAX_BATCH_SIZE}")
        if survey and images is not None:
            raise UsageError("give images or a survey to download from, not both")
        self._beam = as_beam(beam)
        if model is None:
            model = "cutout" if labels_only else "default"
        if device is not None and not (gpu and device >= 0):
            raise UsageError("--device is the number of a GPU, from 0: give it with --gpu")
        batch_size = batch_size or (GPU_BATCH if gpu else _CPU_BATCH)
        self.model = Model(model, gpu, device=device or 0, gpu_batch=batch_size)
        self.network = network or Network()
        self._workers = workers
        self._scheduler = scheduler
        if embeddings:
            self.model.check_embeds()
        if target_accuracy is not None:
            threshold = self.model.card.threshold_for(target_accuracy)
        self._images = (
            RemoteImages(self.network, as_survey(survey or FIRST.name))
            if images is None
            else _local(images, self.network, self._beam)
        )
        second = Nvss.beside(self._images) if nvss and not labels_only else None
        if second and isinstance(self._images, LocalImages):
            self._images = self._images.without_nvss_over_first()
        self.pipeline = (LabelPipeline if labels_only else Pipeline)(
            model=self.model,
            lookup=Lookup(self._images, self._beam),
            threshold=self.model.card.threshold if threshold is None else threshold,
            batch_size=batch_size,
            extras=(EMBEDDING,) if embeddings else (),
            nvss=second,
        )

    def classify(self, where: Where) -> Result:
        """Classify the source at a position, a `SkyCoord`, a name, or an image's centre."""
        return self._classify(Target.of(where, self.network, self._beam))

    def classify_position(
        self,
        ra: "str | float | SkyCoord",
        dec: str | float | None = None,
        ra_unit: RaUnit | str | None = None,
    ) -> Result:
        """Classify the source at one `SkyCoord`, or at an ICRS RA and Dec, decimal or sexagesimal.

        Parameters
        ----------
        ra, dec
            A bare RA is degrees. If that finds nothing and the same number as hours finds a
            source, the result is still that of the degrees, with the other as `hours_reading`.
        ra_unit
            ``deg`` or ``hour``, for an RA that does not say.
        """
        if dec is None:
            return self._classify(Target.of_coordinate(ra))
        result = self._classify(Target.of_angles(ra, dec, ra_unit))
        angle = parse_angle(ra)
        may_be_hours = not ra_unit and angle.is_bare and angle.value < 24
        if may_be_hours and result.status in (Status.NO_SOURCE, Status.NO_COVERAGE):
            return self._with_hours_reading(result, ra, dec)
        return result

    def classify_name(self, name: str) -> Result:
        """Classify a source by its J-name, or any name that SIMBAD, NED or VizieR knows."""
        return self._classify(Target.of_name(str(name), self.network))

    def classify_image(
        self,
        path: "str | Path | InMemory",
        header: "Header | WCS | None" = None,
        *,
        position: "Position | SkyCoord | tuple[float, float] | str | None" = None,
        survey: str | None = None,
        beam: BeamLike = None,
        unit: str | None = None,
        pixel_arcsec: float | None = None,
    ) -> Result:
        """Classify the source at a position in one image, by default its centre.

        Parameters
        ----------
        path
            A FITS file, or an image in memory with its noise left in.
        position
            As for `classify`. In an array with no coordinates, it is that of the centre.
        header, survey, beam, unit, pixel_arcsec
            As for `MemoryImage`. An array with no header gets a flux only with its survey, or with
            its beam and pixel size.
        """
        place = None if position is None else Target.of(position, self.network)
        if place and not place.position:
            raise UsageError("the position must be an RA and a Dec, a SkyCoord or a name")
        stated: dict[str, Any] = {
            "header": header,
            "survey": survey,
            "beam": beam,
            "unit": unit,
            "pixel_arcsec": pixel_arcsec,
        }
        image: ImageFile
        if isinstance(path, str | os.PathLike | MemoryImage):
            if names := [name for name, value in stated.items() if value is not None]:
                raise UsageError(f"{names[0]} is for an array or an HDU, and not for {path}")
            image = path if isinstance(path, MemoryImage) else Path(path)
        else:
            image = MemoryImage(path, centre=place.position if place else None, **stated)
        centre = Target.of_image(image, self._beam)
        if not (place and centre.is_placed):
            return self._classify(centre)
        return self._classify(place, self.pipeline.on(image))

    def classify_images(
        self,
        paths: ImagesLike,
        output: str | Path | None = None,
        progress: Progress | None = None,
        *,
        overwrite: bool = False,
    ) -> "Results":
        """Classify the centre of each image, in order, with folders sorted by name.

        Parameters
        ----------
        paths
            Files, folders and images in memory.
        output, progress, overwrite
            As for `classify_catalogue`.
        """
        from radioclf.runs.work import Repeats, Work
        from radioclf.tables.catalogue import Catalogue

        images = without_folders(as_images(paths))
        files = list(filter(None, map(file_behind, images)))
        output = self.check_output(output, files, overwrite)
        schedule = Schedule.for_local_pixels(self.pipeline.batch_size, self._workers)
        catalogue = Catalogue.of_images(images, self._beam)
        work = Work(catalogue, Repeats.SHARE_GROUP)
        results = self._run(work, schedule, files, output, progress, overwrite)
        by_name = dict(zip(catalogue.table["file"].to_pylist(), catalogue.files, strict=True))
        return replace(results, draw=partial(self._row_figure, by_name))

    def classify_catalogue(
        self,
        catalogue: "CatalogueLike",
        output: str | Path | None = None,
        columns: ColumnChoice | None = None,
        progress: Progress | None = None,
        *,
        redshift: str | None = None,
        flux: str | None = None,
        overwrite: bool = False,
    ) -> "Results":
        """Classify each row of a table, in a file or in memory, or each of a `SkyCoord`.

        Parameters
        ----------
        catalogue, columns
            The table, and which of its columns hold the position if that is not plain.
        output
            Where to write the results. A run that is cut short then goes on when called again.
        progress
            Called with the rows done, and the rows in all.
        redshift
            The name of a column, which adds each source's size in kpc and its power.
        flux
            The name of a column with each galaxy's total flux density at the images' frequency.
        overwrite
            Replace an output that is not as radioclf wrote it.
        """
        from radioclf.runs.work import Repeats, Work, given_columns
        from radioclf.tables.catalogue import Catalogue

        inputs = [Path(catalogue)] if isinstance(catalogue, str | os.PathLike) else []
        output = self.check_output(output, inputs, overwrite)
        loaded = Catalogue.load(catalogue, columns or ColumnChoice())
        repeats = Repeats.NOTHING if self._images.has_fixed_subimages else Repeats.LOOK_AGAIN
        work = Work(loaded, repeats, given_columns(loaded, redshift, flux))
        if output:
            work.check_writable(output, self.model.card.classes)
        return self._run(work, self._schedule(self._workers), inputs, output, progress, overwrite)

    def classify_stream(
        self, lines: "BufferedIOBase", columns: ColumnChoice | None = None
    ) -> "Iterator[list[Answer]]":
        """Answer JSON Lines in this process, each time with all the lines that were waiting.

        Parameters
        ----------
        lines
            A binary stream, such as ``sys.stdin.buffer``.
        columns
            The names of the fields that hold a position, and the unit of a bare RA.
        """
        from radioclf.runs.stream import answers

        return answers(self.pipeline, self._schedule(workers=1), lines, columns or ColumnChoice())

    def survey(
        self,
        output: str | Path | None = None,
        progress: Progress | None = None,
        *,
        overwrite: bool = False,
        components: str | Path | None = None,
        masks: str | Path | None = None,
    ) -> "Results":
        """Find, measure and classify every source in the classifier's `images`, each once.

        Parameters
        ----------
        output, progress, overwrite
            As for `classify_catalogue`, but `progress` counts subimages.
        components
            A table to write, with a row for each island of each source.
        masks
            A folder to write a FITS segmentation map of each image into.
        """
        from radioclf.runs.work import Repeats, Work

        if isinstance(self.pipeline, LabelPipeline):
            raise UsageError("a survey must find its sources: leave out labels_only")
        if isinstance(self._images, RemoteImages):
            raise UsageError("a survey needs images: give Classifier(images=...)")
        output = self.check_output(output, [], overwrite)
        measured = None
        if components or masks:
            from radioclf.runs.measured import MeasuredOutputs

            if components and output and Path(components).resolve() == output.resolve():
                raise UsageError("the components need a file of their own")
            table = Path(components) if components else None
            folder = Path(masks) if masks else None
            measured = MeasuredOutputs(self._images, table, folder, overwrite)
        subimages = self._images.subimages()
        unreadable = list(map(str, self._images.unreadable))
        work = Work(subimages, Repeats.KEEP_BEST, unreadable=unreadable)
        schedule = Schedule.for_subimages(self._workers, subimages)
        return self._run(work, schedule, [], output, progress, overwrite, measured)

    def tabulate(self, result: Result, **given: str) -> "Results":
        """Make a table of one result, after columns that say what was `given` to find it."""
        from radioclf.results.results import Results
        from radioclf.runs.run import provenance

        size = self.model.embedding_size if self.pipeline.extras else 0
        return replace(
            Results.of_one(result, given, provenance(self.pipeline), size),
            inputs=self._images.paths,
        )

    def cutout(self, where: Where) -> Cutout:
        """Get the pixels round a position, a `SkyCoord`, a name, or an image's centre."""
        try:
            return self.pipeline.lookup.cutout(Target.of(where, self.network, self._beam))
        except Unclassifiable as problem:
            raise RadioclfError(f"there are no pixels: {problem}") from problem

    def explain(self, where: Where) -> "NDArray[np.float64]":
        """Map how much of the label's probability each pixel of the `cutout` is worth.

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
        from radioclf.results.results import holds_embeddings, results_output

        if self.pipeline.extras and not holds_embeddings(Path(output)):
            raise UsageError(
                f"{output} has no room for embeddings: write .parquet, .fits or .jsonl"
            )
        return results_output(Path(output), overwrite, [*inputs, *self._images.paths]).path

    def _schedule(self, workers: int) -> Schedule:
        """For positions."""
        if self._images.concurrency > 1:
            return Schedule.for_downloads(self.network.connections, self._images.concurrency)
        return Schedule.for_local_pixels(self.pipeline.batch_size, workers)

    def _classify(self, target: Target, pipeline: Pipeline | None = None) -> Result:
        pipeline = pipeline or self.pipeline
        extras = (EMBEDDING,) if self.model.embedding_size else ()
        rows = replace(pipeline, extras=extras).run([target])
        result = Result.of_row(rows, 0, self.model.card.classes)
        return replace(result, draw=partial(_figure, pipeline, target))

    def _row_figure(
        self, images: Mapping[str, Target], result: Result, explain: bool, axes: "Axes | None"
    ) -> "Figure":
        """`images` are those whose centres were asked for, by name."""
        target = images.get(result.image_source) or Target(result.position)
        return _figure(self.pipeline, target, result, explain, axes)

    def _with_hours_reading(self, result: Result, ra: str | float, dec: str | float) -> Result:
        other = self._classify(Target.of_angles(ra, dec, RaUnit.HOURS))
        if other.label:
            found = f"has a source: {other.label}, {other.confidence:.2f}, {other.status}"
        elif other.status is Status.FETCH_FAILED:
            found = "could not be checked"
        else:
            return result
        note = f"the RA read as hours ({other.position}) {found}; ask for it with --ra {ra}h"
        result = result.with_cells(message=f"{result.message}; {note}")
        return replace(result, hours_reading=other if other.label else None)

    def _run(
        self,
        work: "Work",
        schedule: Schedule,
        inputs: list[Path],
        output: Path | None,
        progress: Progress | None,
        overwrite: bool,
        measured: "MeasuredOutputs | None" = None,
    ) -> "Results":
        from radioclf.runs.run import Run

        run = Run(self.pipeline, work, schedule, self._scheduler, measured)
        results = run.complete(output, progress, overwrite)
        protected = [*results.inputs, *map(Path.absolute, inputs)]
        return replace(results, inputs=protected, draw=partial(self._row_figure, {}))


def _figure(
    pipeline: Pipeline, target: Target, result: Result, explain: bool, axes: "Axes | None"
) -> "Figure":
    from radioclf.drawing.plot import figure_of

    return figure_of(pipeline, target, result, explain, axes)


def _local(images: ImagesLike, network: Network, beam: Beam | None) -> LocalImages:
    if not (given := as_images(images)):
        raise UsageError("the list of images is empty. Leave it out to download cutouts")
    return LocalImages(given, Cache(network.cache_dir), beam)
