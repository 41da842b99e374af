"""The line round what was measured, and the ridge through it, for pictures."""

from collections.abc import Iterable

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp
from numpy.typing import NDArray

from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable
from radioclf.sources.measurements import segments_of
from radioclf.sources.ragged import Complex
from radioclf.sources.segments import Segments


def outlines(segments: Segments) -> list[list[Complex]]:
    """Trace each part of each source, in pixels."""
    found = []
    for aperture in segments.aperture.each.split(segments.aperture.xy):
        corner = complex(aperture.real.min() - 1, aperture.imag.min() - 1)
        inside = aperture - corner
        rows = inside.imag.astype(np.intp)
        columns = inside.real.astype(np.intp)
        mask = np.zeros((rows.max() + 2, columns.max() + 2))
        mask[rows, columns] = 1
        x = np.arange(mask.shape[1]) + corner.real
        y = np.arange(len(mask)) + corner.imag
        found.append(traced(x, y, mask, [0.5]))
    return found


def traced(x: NDArray, y: NDArray, values: NDArray, levels: Iterable[float]) -> list[Complex]:
    """Trace contours, on a grid with `x` along its rows. NaN is no data."""
    # contourpy's own function takes longer to check a small grid than this takes to trace it.
    grid = x + np.zeros(values.shape), y[:, None] + np.zeros(values.shape), values.astype(float)
    lines = SerialContourGenerator(
        *grid,
        mask=np.isnan(values),
        corner_mask=True,
        line_type=LineType.Separate,
        fill_type=FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=ZInterp.Linear,
    ).lines
    return [np.asarray(line).view(complex)[:, 0] for level in levels for line in lines(level)]


def outline(source: SourceTable, seen_from: Position) -> list[Complex]:
    """Trace a table's one source, if it has one, in arcseconds from a position."""
    if not source.size:
        return []
    cutout = source.cutout[0]
    (paths,) = outlines(segments_of(source))
    return [cutout.east_north(path - cutout.pixel_of(seen_from)) for path in paths]


def ridge(source: SourceTable, seen_from: Position) -> list[Complex]:
    """Give the ridge line of a table's one source, if it has one, as `outline` gives its parts."""
    if not source.size or np.isnan(nodes := source.ridge[0]).any():
        return []
    cutout = source.cutout[0]
    return [cutout.east_north(nodes - cutout.pixel_of(seen_from))]
