"""Pictures of the rows' sources, from the pixels that they were classified from."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from radioclf.errors import BadInput, RadioclfError, Unclassifiable
from radioclf.images.cache import Cache
from radioclf.images.cutout import Cutout, ImageSource
from radioclf.images.local import LocalImages
from radioclf.remote import servers
from radioclf.remote.images import RemoteImages
from radioclf.review.rows import NO_CLASS, ResultTable
from radioclf.review.staleness import PixelCheck
from radioclf.settings import Network, Progress
from radioclf.sky.beam import Beam
from radioclf.sky.survey import FIRST
from radioclf.source_table import SourceTable
from radioclf.sources.matching import source_at
from radioclf.sources.outline import outline, ridge
from radioclf.system.threads import map_ahead

log = logging.getLogger(__name__)

Curves = list[NDArray[np.complex128]]
"""Each in arcseconds from the row's position, as ``east + i north``."""

_MOST_PIXELS_TO_EDGE = 150
_CONTOUR_SIGMAS = 3 * 2.0 ** np.arange(16)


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
    """

    sigmas: NDArray[np.float64]
    middle: complex
    frame: float
    peak: float
    outline: Curves
    ridge: Curves
    beam: Beam
    pixel_arcsec: float

    @property
    def reach(self) -> float:
        """From the middle to an edge, in arcseconds."""
        return len(self.sigmas) * self.pixel_arcsec / 2

    def stretched(self) -> NDArray[np.float64]:
        """From 0 to 1: linear through the noise and logarithmic above it, so that faint tails
        show beside a core."""
        return self.shade(self.sigmas)

    def shade(self, sigmas: ArrayLike) -> NDArray[np.float64]:
        low, high = np.arcsinh(np.array([-1, max(self.peak, 10)]) / 4)
        return ((np.arcsinh(np.divide(sigmas, 4)) - low) / (high - low)).clip(0, 1)

    def contours(self) -> Curves:
        """At 3, 6, 12... times the noise."""
        steps = _steps(len(self.sigmas) // 2, self.pixel_arcsec)
        lines = contour_generator(steps, steps, self.sigmas, line_type="Separate").lines
        levels = _CONTOUR_SIGMAS[np.nan_to_num(self.sigmas).max() > _CONTOUR_SIGMAS]
        found = chain.from_iterable(map(lines, levels))
        return [np.asarray(line) @ (1, 1j) + self.middle for line in found]


class Pictures:
    """From `images` if there are any, else from the file or service that each row names."""

    def __init__(
        self, rows: ResultTable, images: list[Path], network: Network, beam: Beam | None
    ) -> None:
        self._beam = beam
        self._rows = rows
        self._origins = rows.text("image_source")
        self._names = rows.text("source_name")
        self._given = LocalImages(images, Cache(network.cache_dir), beam) if images else None
        self._remote = RemoteImages(network, FIRST)
        self._cached = RemoteImages(replace(network, offline=True), FIRST)
        self._local = lru_cache(1)(self._open)
        self._sizes, self._offsets = (
            np.nan_to_num(rows.result(name)) for name in ("size_arcsec", "offset_arcsec")
        )
        self._peaks, self._has_source = rows.result("peak_mjy"), rows.labels != NO_CLASS
        self._pixels = PixelCheck(rows)
        self._problems: list[str] = []

    def can_draw(self, row: int) -> bool:
        is_seen = self._origins[row] or (self._given and self._has_source[row])
        return row in self._rows.positions and bool(is_seen)

    def draw(
        self, wide: list[int], narrow: list[int], progress: Progress | None
    ) -> Iterator[tuple[int, Picture]]:
        """Those that can be had. A narrow one has only its frame, and is never downloaded."""
        jobs = [(row, True) for row in wide] + [(row, False) for row in narrow]
        # Neighbours share a file, and a packed file is dear to open.
        jobs.sort(key=lambda job: (self._origins[job[0]], self._rows.positions[job[0]].dec_deg))
        # Threads only serve downloads. Over files, each would unpack the same one.
        downloads = not self._given and not servers.NAMES.isdisjoint(self._origins)
        threads = self._remote.concurrency if downloads else 1
        drawn = chain.from_iterable(map_ahead(self._draw, jobs, threads, 128))
        for done, ((row, _), picture) in enumerate(zip(jobs, drawn, strict=True), 1):
            if picture:
                yield row, picture
            if progress:
                progress(done, len(jobs))
        if self._problems:
            log.warning(
                "Pictures missing: %d. The first: %s.", len(self._problems), self._problems[0]
            )

    def _draw(self, job: tuple[int, bool]) -> Picture | None:
        row, is_wide = job
        origin = self._origins[row]
        try:
            cutout = self._source(origin, is_wide).cutout(self._rows.positions[row])
            self._pixels.check(row, cutout, not (self._given or origin in servers.NAMES))
            # A row with no source_name was measured in another way, which no outline would show.
            source = source_at(cutout) if is_wide and self._names[row] else SourceTable()
        except (Unclassifiable, RadioclfError) as problem:
            self._problems.append(str(problem))
            return None
        curves, line = outline(source, cutout.position), ridge(source, cutout.position)
        survey, scale = cutout.survey, cutout.survey.coarseness
        widest = survey.cutout_pixels * survey.pixel_arcsec / 2
        # The centre is weighted by flux, so a tail can lie almost a whole size from it.
        extent = (
            self._offsets[row] + 0.8 * self._sizes[row] if self._has_source[row] else 45 * scale
        )
        extent = max((1.1 * abs(curve).max() for curve in curves), default=extent)
        frame = min(max(extent + 12 * scale, 40 * scale), widest)
        reach = min(max(2 * frame, 150 * scale), widest) if is_wide else frame
        step = max(survey.pixel_arcsec, reach / _MOST_PIXELS_TO_EDGE)
        sigmas, middle = _north_up(cutout, reach, step)
        peak = self._peaks[row] / ((cutout.mjy_per_unit or np.nan) * (cutout.rms or 1))
        peak = np.fmin(peak, np.nan_to_num(sigmas).max())
        return Picture(sigmas, middle, float(frame), float(peak), curves, line, cutout.beam, step)

    def _source(self, origin: str, may_download: bool) -> ImageSource:
        if self._given:
            return self._given
        if origin in servers.NAMES:
            return self._remote if may_download else self._cached
        return self._local(origin)

    def _open(self, name: str) -> LocalImages:
        if path := self._rows.image_file(name):
            return LocalImages([path], beam=self._beam)
        raise BadInput(f"{name} is not there any more, so say where it is with --images")


def _north_up(cutout: Cutout, reach: float, step: float) -> tuple[NDArray[np.float64], complex]:
    """About the nearest whole pixel, so that an image that is not turned is not blurred."""
    middle = complex(round(cutout.centre.real), round(cutout.centre.imag))
    steps = _steps(int(np.ceil(reach / step)), step)
    columns, rows = np.tensordot(np.linalg.inv(cutout.to_sky), np.meshgrid(steps, steps), 1)
    where = rows + middle.imag, columns + middle.real
    pixels = ndimage.map_coordinates(cutout.pixels, where, float, order=1, cval=np.nan)
    return pixels / (cutout.rms or 1), cutout.east_north(middle - cutout.centre)


def _steps(count: int, step: float) -> NDArray[np.float64]:
    return step * np.arange(count, -count - 1, -1, dtype=float)
