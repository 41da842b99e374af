"""The line round what was measured, and the ridge through it, for pictures."""

import numpy as np
from contourpy import contour_generator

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
        rows, columns = inside.imag.astype(np.intp), inside.real.astype(np.intp)
        mask = np.zeros((rows.max() + 2, columns.max() + 2))
        mask[rows, columns] = 1
        paths = contour_generator(z=mask).lines(0.5)
        found.append([np.asarray(path) @ (1, 1j) + corner for path in paths])
    return found


def outline(source: SourceTable, seen_from: Position) -> list[Complex]:
    """Trace a table's one source, if it has one, in arcseconds from a position."""
    if not source.size:
        return []
    cutout, (paths,) = source["cutout"][0], outlines(segments_of(source))
    return [cutout.east_north(path - cutout.pixel_of(seen_from)) for path in paths]


def ridge(source: SourceTable, seen_from: Position) -> list[Complex]:
    """Give the ridge line of a table's one source, if it has one, as `outline` gives its parts."""
    if not source.size or np.isnan(nodes := source["ridge"][0]).any():
        return []
    cutout = source["cutout"][0]
    return [cutout.east_north(nodes - cutout.pixel_of(seen_from))]
