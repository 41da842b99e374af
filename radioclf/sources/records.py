"""Each source's islands and pixels as flat lists of numbers, which outlast the image itself.

A run keeps them with its rows, so that components and masks need no second search.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf.images.grid import Grid
from radioclf.source_table import SourceTable, objects
from radioclf.sources.measurements import components_of, segments_of
from radioclf.sources.ragged import Complex, Indices, Ragged

ISLAND_COLUMNS = (
    "ra_deg",
    "dec_deg",
    "peak_mjy",
    "flux_mjy",
    "size_arcsec",
    "resolution_arcsec",
    "reliability",
)


def island_records(sources: SourceTable) -> NDArray[np.object_]:
    """For some sources that were found together: the `ISLAND_COLUMNS`, island after island."""
    islands = components_of(sources)
    numbers = np.column_stack([islands[name] for name in ISLAND_COLUMNS])
    each, _ = sources.segmentation[0].islands_of(sources.number)
    return objects(rows.ravel() for rows in each.split(numbers))


def pixel_records(
    sources: SourceTable, grids: Sequence[Grid], shapes: Sequence[tuple[int, int]]
) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """List each source's aperture, and its islands' pixels, as `runs` on its own image's grid."""
    segments = segments_of(sources)

    def on_grids(each: Ragged, xy: Complex) -> NDArray[np.object_]:
        found = np.empty(sources.size, object)
        for row, own in enumerate(each.split(xy)):
            pixels = grids[row].pixels_of(sources.cutout[row].coordinates_at(own))
            found[row] = runs(np.rint(pixels), shapes[row])
        return found

    aperture = on_grids(segments.aperture.each, segments.aperture.xy)
    return aperture, on_grids(segments.own.each, segments.own.xy)


def runs(pixels: Complex, shape: tuple[int, int]) -> Indices:
    """Number the pixels that are on an image row by row, and give each run's start and length."""
    height, width = shape
    rows = pixels.imag.astype(np.int64)
    columns = pixels.real.astype(np.int64)
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    cells = np.unique((rows * width + columns)[is_inside])
    starts = np.flatnonzero(np.diff(cells, prepend=-2) != 1)
    return np.column_stack([cells[starts], np.diff(starts, append=len(cells))]).ravel()


def cells_in(record: Indices) -> Indices:
    """Undo `runs`, as far as the pixels' numbers."""
    starts, lengths = record.reshape(-1, 2).T
    return Ragged(lengths).ranges(starts)
