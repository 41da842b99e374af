"""What a survey measured, for other tools: a table of components, and segmentation maps."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits

from radioclf.errors import Unclassifiable, UsageError
from radioclf.images.local import LocalImages
from radioclf.images.subimages import Footprint
from radioclf.pipeline import ISLANDS, PIXEL_RUNS
from radioclf.results.results import Results
from radioclf.runs.journal import Journal
from radioclf.schema import COMPONENTS
from radioclf.sources.ragged import Indices
from radioclf.sources.records import ISLAND_COLUMNS, cells_in
from radioclf.system.output import Output
from radioclf.tables.arrow import declared, distinct, from_columns
from radioclf.tables.formats import output_format
from radioclf.tables.write import write_table

_SUFFIXES = re.compile(r"\.(fits?|fts)(\.\w+)?$", re.IGNORECASE)


class MeasuredOutputs:
    """Making one checks that its files may be written, so make it before the survey starts."""

    def __init__(
        self, images: LocalImages, components: Path | None, masks: Path | None, overwrite: bool
    ) -> None:
        self._images = images
        self._subimages = images.subimages()
        self._components: Output | None = None
        self._masks: dict[Footprint, Output] = {}
        if components:
            output_format(components)
            self._components = Output(components, overwrite, images.paths)
        if masks:
            if masks.is_file():
                raise UsageError(f"{masks} is a file: name a folder for the masks")
            footprints = list(dict.fromkeys(images.footprints))
            stems = (_SUFFIXES.sub("", footprint.path.name) for footprint in footprints)
            for footprint, stem in zip(footprints, distinct(stems), strict=True):
                path = masks / f"{stem}.mask.fits"
                self._masks[footprint] = Output(path, overwrite, images.paths, makes_folder=True)

    @property
    def extras(self) -> tuple[str, ...]:
        """The columns that the run must keep in its journal."""
        extras: tuple[str, ...] = ()
        if self._components:
            extras += (ISLANDS,)
        if self._masks:
            extras += PIXEL_RUNS
        return extras

    def write(self, results: Results, journal: Journal) -> None:
        listed = journal.best_of_each_source()
        if self._masks:
            self._write_masks(listed, journal)
        if self._components:
            write_table(_components(results, listed, journal), self._components, results.provenance)

    def _write_masks(self, listed: Indices, journal: Journal) -> None:
        """`listed` has the journal's row for each row of the results."""
        records = journal.results(["target", *PIXEL_RUNS])
        tasks = records["target"].to_numpy()
        in_image = defaultdict(list)
        for row in listed.argsort().tolist():
            in_image[self._subimages[tasks[listed[row]]].footprint].append(row)
        for footprint, output in self._masks.items():
            mask = np.zeros((footprint.cells.height, footprint.cells.width), ">i4")
            # The rims of neighbours may overlap, so the islands are painted after all apertures.
            for name in PIXEL_RUNS:
                for row in in_image[footprint]:
                    mask.put(cells_in(records[name][listed[row]].values.to_numpy()), row + 1)
            self._write_mask(mask, footprint, output)

    def _write_mask(self, mask: np.ndarray, footprint: Footprint, output: Output) -> None:
        hdu = fits.PrimaryHDU(mask)
        # The survey has named any image that cannot be read.
        with suppress(Unclassifiable):
            hdu.header.update(self._images.grid(footprint).cards)
            hdu.header["COMMENT"] = "Each pixel has its source's row in the results, from 1, or 0."
            with output.writing() as temporary:
                hdu.writeto(temporary, overwrite=True)


def _components(results: Results, listed: Indices, journal: Journal) -> pa.Table:
    """Make a row for each island, in the order of their sources."""
    records = journal.results([ISLANDS])[ISLANDS].combine_chunks().take(listed)
    numbers = records.flatten().to_numpy().reshape(-1, len(ISLAND_COLUMNS))
    islands_in_each = records.value_lengths().to_numpy() // len(ISLAND_COLUMNS)
    rows = np.arange(len(listed)).repeat(islands_in_each)
    columns = dict(zip(ISLAND_COLUMNS, numbers.T, strict=True))
    columns["segment"] = rows + 1
    for name in ("source_name", "group_id"):
        columns[name] = results.arrow[name].to_numpy()[rows]
    return pa.table(from_columns(columns, pa.schema(declared(COMPONENTS))))
