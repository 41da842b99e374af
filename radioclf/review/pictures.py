"""Pictures of the rows' sources, from the pixels that they were classified from."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.errors import Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.results.originals import Originals, Refound
from radioclf.results.rows import NO_CLASS, ResultTable
from radioclf.review.parts import PartInView, Parts
from radioclf.runs.workers import on_this_machine
from radioclf.settings import Progress
from radioclf.sky import tangent
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.outline import outlines, traced
from radioclf.sources.ridges import RIDGE_FROM_ARCSEC, Ridges
from radioclf.system.machine import single_threaded_blas

log = logging.getLogger(__name__)

T = TypeVar("T")
Curves = list[NDArray[np.complex128]]
"""Each in arcseconds from the row's position, as ``east + i north``."""

MARKS = ("core", "host", "host2")

_MOST_PIXELS_TO_EDGE = 200
_CONTOUR_SIGMAS = 3 * 2.0 ** np.arange(16)
_PICTURES_FOR_A_PROCESS = 300


@dataclass(frozen=True)
class Picture:
    """A square of sky with north up and east left.

    Attributes
    ----------
    sigmas
        Brightness over the noise, from the top row down, and NaN where there are no data.
    middle
        Where the middle pixel is, in arcseconds from the row's position.
    frame
        How far from the position a view must reach to hold the source, in arcseconds.
    peak
        The source's own, over the noise: a brighter neighbour should not dim it.
    marks
        Where those of the `MARKS` are that the row has.
    is_wide
        Whether it shows the sky beyond the frame.
    """

    sigmas: NDArray[np.floating]
    middle: complex
    frame: float
    peak: float
    outline: Curves
    ridge: Curves
    beam: Beam
    pixel_arcsec: float
    parts: list[PartInView]
    marks: dict[str, complex]
    is_wide: bool

    @property
    def reach(self) -> float:
        """From the middle to an edge, in arcseconds."""
        return len(self.sigmas) * self.pixel_arcsec / 2

    def stretched(self) -> NDArray[np.float64]:
        """From 0 to 1: linear through the noise and logarithmic above it, so that faint tails
        show beside a core."""
        return self.shade(self.sigmas)

    def shade(self, sigmas: ArrayLike) -> NDArray[np.float64]:
        low, high = math.asinh(-1 / 4), math.asinh(max(self.peak, 10) / 4)
        return ((np.arcsinh(np.divide(sigmas, 4)) - low) / (high - low)).clip(0, 1)

    def contours(self) -> Curves:
        """At 3, 6, 12... times the noise."""
        steps, curves = _steps(len(self.sigmas) // 2, self.pixel_arcsec), Curves()
        by_row, by_column = (np.fmax.reduce(self.sigmas, axis) for axis in (1, 0))
        levels = _CONTOUR_SIGMAS[np.fmax.reduce(by_row) > _CONTOUR_SIGMAS]
        # All but the lowest lie in a small part of the picture.
        for some in filter(len, (levels[:1], levels[1:])):
            rows, columns = bounds(by_row > some[0], 1), bounds(by_column > some[0], 1)
            x, y = steps[columns] + self.middle.real, steps[rows] + self.middle.imag
            curves += traced(x, y, self.sigmas[rows, columns], some)
        return curves


class Pictures:
    def __init__(self, rows: ResultTable, originals: Originals, workers: int = 1) -> None:
        self._originals, self._workers, self._positions = originals, workers, rows.coordinates
        self._sizes, self._offsets, self._las = (
            np.nan_to_num(rows.result(f"{name}_arcsec")) for name in ("size", "offset", "las")
        )
        self._peaks, self._has_source = rows.result("peak_mjy"), rows.labels != NO_CLASS
        self._marks = {
            name: tangent.offsets_of(
                np.column_stack([rows.result(f"{name}_{axis}_deg") for axis in ("ra", "dec")]),
                rows.coordinates,
            )
            for name in MARKS
        }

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
        total, done, problems = len(wide) + len(narrow), 0, list[str]()
        processes = min(self._workers, total // _PICTURES_FOR_A_PROCESS)
        job = partial(self._draw_some, set(wide), set(cached_only), finish)
        chunks = self._originals.in_chunks(wide + narrow)
        with single_threaded_blas():
            for drawn, causes in on_this_machine(
                job, chunks, processes * (not self._originals.downloads)
            ):
                yield from drawn
                done, problems = done + len(drawn) + len(causes), problems + causes
                if progress:
                    progress(done, total)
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
        drawn, parts = self._traced(found), Parts(found.segmentation)
        for row, image, number in zip(*(one.tolist() for one in found[1:4]), strict=True):
            sky = found.segmentation.skies[image]
            pixel = sky.cutout.pixel_of(Position(*self._positions[row].tolist()))
            outline, ridge = (
                [sky.cutout.east_north(curve - pixel) for curve in some]
                for some in drawn.get(row, ([], []))
            )
            in_view = parts.round(image, pixel, number)
            yield row, self._picture(row, sky, pixel, outline, ridge, in_view, row in wide)

    def _traced(self, found: Refound) -> dict[int, tuple[Curves, Curves]]:
        """Trace outlines and ridges in pixels, for the sources that are found as they were."""
        rows = found.rows[found.is_same]
        if not len(rows):
            return {}
        numbers, which = np.unique(found.number[found.is_same], return_inverse=True)
        segments = found.segmentation.segments(numbers)
        long = np.unique(which[self._las[rows] >= RIDGE_FROM_ARCSEC * segments.survey.coarseness])
        nodes = Ridges.of(segments, long).nodes[:, None].tolist() if len(long) else []
        ridges, edges = dict(zip(long.tolist(), np.array(nodes), strict=True)), outlines(segments)
        pairs = zip(rows.tolist(), which.tolist(), strict=True)
        return {row: (edges[one], list(ridges.get(one, []))) for row, one in pairs}

    def _picture(
        self,
        row: int,
        sky: Sky,
        pixel: complex,
        outline: Curves,
        ridge: Curves,
        parts: Iterator[PartInView],
        is_wide: bool,
    ) -> Picture:
        cutout, rms = sky.cutout, sky.rms_at(pixel)
        survey, scale = cutout.survey, cutout.survey.coarseness
        # The centre is weighted by flux, so a tail can lie almost a whole size from it.
        extent = (
            self._offsets[row] + 0.8 * self._sizes[row] if self._has_source[row] else 45 * scale
        )
        extent = max((1.1 * abs(curve).max() for curve in outline), default=extent)
        frame = max(extent + 12 * scale, 40 * scale)
        widest = max(survey.cutout_pixels * survey.pixel_arcsec / 2, frame)
        reach = min(max(2 * frame, 150 * scale), widest) if is_wide else frame
        step = max(survey.pixel_arcsec, reach / _MOST_PIXELS_TO_EDGE)
        whole = complex(round(pixel.real), round(pixel.imag))
        sigmas = _north_up(cutout, whole, int(np.ceil(reach / step)), step) / np.float32(rms)
        peak = self._peaks[row] / ((cutout.mjy_per_unit or np.nan) * rms)
        return Picture(
            sigmas,
            cutout.east_north(whole - pixel),
            float(frame),
            float(np.nan_to_num(np.fmin(peak, np.fmax.reduce(sigmas, axis=None)))),
            outline,
            ridge,
            cutout.beam,
            step,
            [one for one in parts if max(abs(one.place.real), abs(one.place.imag)) < reach],
            {name: at[row] for name, at in self._marks.items() if at[row] == at[row]},
            is_wide,
        )


def bounds(is_wanted: NDArray[np.bool_], margin: int = 0) -> slice:
    """From the first that is wanted to the last. All, if there is none."""
    return slice(
        max(is_wanted.argmax() - margin, 0), len(is_wanted) - is_wanted[::-1].argmax() + margin
    )


def _north_up(cutout: Cutout, middle: complex, half: int, step: float) -> NDArray[np.floating]:
    """About a whole pixel, so that an image that is not turned is not blurred."""
    to_pixels = np.linalg.inv(cutout.to_sky) * step
    if abs(to_pixels - np.diag([-1, 1])).max() * half < 0.3:
        top, left = int(middle.imag) - half, int(middle.real) - half
        inside = cutout.pixels[
            max(top, 0) : max(top + 2 * half + 1, 0), max(left, 0) : max(left + 2 * half + 1, 0)
        ]
        square = np.full((2 * half + 1,) * 2, np.nan, np.float32)
        square[max(-top, 0) :, max(-left, 0) :][: len(inside), : inside.shape[1]] = inside
        return square[::-1]
    from scipy import ndimage

    columns, rows = np.tensordot(to_pixels, np.meshgrid(_steps(half, 1), _steps(half, 1)), 1)
    where = rows + middle.imag, columns + middle.real
    return ndimage.map_coordinates(cutout.pixels, where, order=1, cval=np.nan)


def _steps(count: int, step: float) -> NDArray[np.float64]:
    return step * np.arange(count, -count - 1, -1, dtype=float)
