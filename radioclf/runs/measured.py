"""What a survey measured, for other tools: a table of components, and segmentation maps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
from astropy.io import fits

from radioclf.errors import Unclassifiable, UsageError
from radioclf.images.local import LocalImages
from radioclf.images.subimages import Footprint, Subimage
from radioclf.results.results import Results
from radioclf.schema import COMPONENTS
from radioclf.source_table import SourceTable
from radioclf.sources.measurements import components_of, segments_of
from radioclf.sources.mosaic import Mosaic
from radioclf.system.output import Output
from radioclf.tables.arrow import declared, distinct, from_columns
from radioclf.tables.formats import output_format
from radioclf.tables.write import write_table

# Together these tell one detection of a source from every other.
_KEY = ["image_source", "source_ra_deg", "source_dec_deg"]
_SUFFIXES = re.compile(r"\.(fits?|fts)(\.\w+)?$", re.IGNORECASE)


class MeasuredOutputs:
    """Making one checks that its files may be written, so make it before the survey starts."""

    def __init__(
        self, images: LocalImages, components: Path | None, masks: Path | None, overwrite: bool
    ) -> None:
        self._images, self._components, self._masks = images, None, {}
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

    def write(self, results: Results) -> None:
        """Search the images again, since a run keeps no pixels."""
        keys = zip(*results.arrow.select(_KEY).to_pydict().values(), strict=True)
        segments, names = dict(zip(keys, count(1))), results.arrow["source_name"].to_numpy()
        schema, batches = pa.schema(declared(COMPONENTS)), []
        for footprint, subimages in groupby(self._images.subimages(), lambda one: one.footprint):
            mask = np.zeros((footprint.cells.height, footprint.cells.width), ">i4")
            for sources in self._listed(list(subimages), segments):
                if self._components:
                    sources["source_name"] = names[sources["segment"] - 1]
                    batches.append(from_columns(components_of(sources), schema))
                if self._masks:
                    self._paint(mask, footprint, sources)
            if self._masks:
                self._write_mask(mask, footprint)
        if self._components:
            table = pa.Table.from_batches(batches, schema).sort_by("segment")
            write_table(table, self._components, results.provenance)

    def _listed(
        self, subimages: list[Subimage], segments: dict[tuple, int]
    ) -> Iterator[SourceTable]:
        """Find the detections that became rows, and take their numbers out of `segments`."""
        for sources, _ in Mosaic(self._images).everything_in(dict(enumerate(subimages))):
            if sources.size:
                keys = zip(*(sources[name].tolist() for name in _KEY), strict=True)
                sources["segment"] = np.array([segments.pop(key, 0) for key in keys])
                if sources["segment"].any():
                    yield sources.take(sources["segment"] > 0)

    def _paint(self, mask: np.ndarray, footprint: Footprint, sources: SourceTable) -> None:
        grid, segments = self._images.grid(footprint), segments_of(sources)
        # The rims of neighbours may overlap, and then each keeps its own islands.
        for each, xy, _ in (segments.aperture, segments.own):
            for number, sky, own in zip(
                sources["segment"], segments.skies, each.split(xy), strict=True
            ):
                pixels = np.rint(grid.pixels_of(sky.cutout.coordinates_at(own)))
                rows, columns = pixels.imag.astype(np.intp), pixels.real.astype(np.intp)
                inside = (
                    (rows >= 0) & (rows < len(mask)) & (columns >= 0) & (columns < mask.shape[1])
                )
                mask[rows[inside], columns[inside]] = number

    def _write_mask(self, mask: np.ndarray, footprint: Footprint) -> None:
        hdu = fits.PrimaryHDU(mask)
        # The survey has named any image that cannot be read.
        with suppress(Unclassifiable):
            hdu.header.update(self._images.grid(footprint).cards)
            hdu.header["COMMENT"] = "Each pixel has its source's row in the results, from 1, or 0."
            with self._masks[footprint].writing() as temporary:
                hdu.writeto(temporary, overwrite=True)
