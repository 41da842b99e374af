"""Pictures of the rows' sources, from the pixels that they were classified from."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from radioclf.drawing.nvss import NvssCutouts, with_nvss
from radioclf.drawing.parts import Parts
from radioclf.drawing.picture import MARKS, Curves, Picture, Subject
from radioclf.errors import Unclassifiable
from radioclf.results.originals import Originals, Refound
from radioclf.results.refinding import Listed
from radioclf.results.table import ResultTable
from radioclf.runs.stored_rows import over_rows
from radioclf.settings import Progress
from radioclf.sky import tangent
from radioclf.sky.positions import Position
from radioclf.sources.outline import outlines
from radioclf.sources.ridges import RIDGE_FROM_ARCSEC, Ridges

log = logging.getLogger(__name__)

T = TypeVar("T")


class Pictures:
    def __init__(self, rows: ResultTable, originals: Originals, workers: int = 1) -> None:
        self._originals = originals
        self._workers = workers
        self._listed = Listed(rows)
        self._nvss = NvssCutouts(rows, originals.network)
        self._positions = rows.coordinates
        sizes = np.nan_to_num(rows.result("size_arcsec"))
        self._sizes = np.where(rows.has_source, sizes, np.nan)
        self._offsets = rows.result("offset_arcsec")
        self._las = rows.result("las_arcsec")
        self._peaks = rows.result("peak_mjy")
        self._marks = {}
        for name in MARKS:
            at = np.column_stack([rows.result(f"{name}_ra_deg"), rows.result(f"{name}_dec_deg")])
            self._marks[name] = tangent.offsets_of(at, rows.coordinates)

    def can_draw(self, row: int) -> bool:
        return self._originals.has(row)

    def draw(
        self,
        wide: list[int],
        narrow: list[int],
        finish: Callable[[Picture], T],
        progress: Progress | None,
        cached_only: list[int],
    ) -> Iterator[tuple[int, T]]:
        """Draw those that can be had, and `finish` each in the process that drew it."""
        job = partial(self._draw_some, set(wide), set(cached_only), finish)
        problems = []
        for drawn, causes in over_rows(
            job, self._originals, wide + narrow, self._workers, progress
        ):
            yield from drawn
            problems += causes
        if problems:
            log.warning("Pictures missing: %d. The first: %s.", len(problems), problems[0])

    def _draw_some(
        self, wide: set[int], cached_only: set[int], finish: Callable[[Picture], T], rows: list[int]
    ) -> tuple[list[tuple[int, T]], list[str]]:
        problems: dict[int, Unclassifiable] = {}
        batches = self._originals.search(rows, problems, cached_only)
        drawn = [(row, finish(one)) for found in batches for row, one in self._of(found, wide)]
        return drawn, list(map(str, problems.values()))

    def _of(self, found: Refound, wide: set[int]) -> Iterator[tuple[int, Picture]]:
        traced = self._traced(found.where(found.is_same))
        parts = Parts(found.segmentation, self._listed)
        columns = found.rows.tolist(), found.image.tolist(), found.number.tolist()
        for row, image, number in zip(*columns, strict=True):
            sky = found.segmentation.skies[image]
            position = Position(*self._positions[row].tolist())
            pixel = sky.cutout.pixel_of(position)
            outline, ridge = traced.get(row, ([], []))
            subject = Subject(
                size_arcsec=self._sizes[row],
                offset_arcsec=self._offsets[row],
                peak_mjy=self._peaks[row],
                outline=[sky.cutout.east_north(curve - pixel) for curve in outline],
                ridge=[sky.cutout.east_north(curve - pixel) for curve in ridge],
                marks={name: at[row] for name, at in self._marks.items() if np.isfinite(at[row])},
                parts=parts.round(image, pixel, number),
            )
            picture = Picture.of(sky.cutout, pixel, sky.rms_at(pixel), subject, row in wide)
            yield row, with_nvss(picture, position, self._nvss.of(row) if row in wide else None)

    def _traced(self, found: Refound) -> dict[int, tuple[Curves, Curves]]:
        """Trace outlines and ridges, in pixels."""
        if not len(found.rows):
            return {}
        numbers, which = np.unique(found.number, return_inverse=True)
        segments = found.segmentation.segments(numbers)
        is_long = self._las[found.rows] >= RIDGE_FROM_ARCSEC * segments.survey.beam_ratio
        long = np.unique(which[is_long])
        nodes = Ridges.of(segments, long).nodes if len(long) else np.empty(0, complex)
        ridges = {one: [own] for one, own in zip(long.tolist(), nodes, strict=True)}
        edges = outlines(segments)
        pairs = zip(found.rows.tolist(), which.tolist(), strict=True)
        return {row: (edges[one], ridges.get(one, [])) for row, one in pairs}
