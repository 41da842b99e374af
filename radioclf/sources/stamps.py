"""A batch of sources, cut out of their images and laid one above another to be measured at once."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.images.masks import dilated
from radioclf.sources.islands import Islands
from radioclf.sources.parts import Complex, Real, along, ends_a_row
from radioclf.sources.ragged import Indices, Ragged

# Fainter than this beside its peak, FIRST's sidelobes are as likely as the source's own emission.
DYNAMIC_RANGE = 100

_MARGIN = 3
_AROUND = np.add.outer(1j * np.arange(-1, 2), np.arange(-1, 2)).ravel()


class Pixels(NamedTuple):
    """Some of each source's. `xy` is ``column + i row`` in the source's image."""

    each: Ragged
    xy: Complex
    brightness: Real


class Stamps:
    """`own` are the pixels of each source's islands, and `body` those that show its shape."""

    def __init__(self, islands: Islands, image: Indices, each: Ragged, pixels: Indices) -> None:
        self._islands, self.image = islands, image
        self.own = own = Pixels(each, islands.places[pixels], islands.brightness[pixels])
        self.cutouts = [islands.skies[number].cutout for number in image.tolist()]
        self.peak = each.max(own.brightness)
        self.rms = each.sum(islands.rms[pixels].astype(float)) / each.counts
        shown, kept = each.where(own.brightness >= each.spread(self.peak / DYNAMIC_RANGE))
        self.body = Pixels(shown, own.xy[kept], own.brightness[kept])

        rows, columns = islands.rows[pixels], islands.columns[pixels]
        top, left = each.min(rows) - _MARGIN, each.min(columns) - _MARGIN
        self._rows = Ragged(each.max(rows) + _MARGIN + 1 - top)
        self._width = (each.max(columns) + _MARGIN + 1 - left).max()
        self._corner = left + 1j * (top - self._rows.starts)
        self._own_cells = self._cells(each.owner, own.xy)
        self._body_cells = self._own_cells[kept]
        self._canvas = np.zeros(self._rows.counts.sum() * self._width, np.float32)
        self._canvas[self._body_cells] = self.body.brightness

    def __len__(self) -> int:
        return len(self.image)

    @cached_property
    def hull(self) -> Real:
        """How far each `body` goes in each of `DIRECTIONS`, in pixels."""
        each, rim = self.body.each.where(ends_a_row(self.body.xy))
        return each.max(along(self.body.xy[rim]))

    @cached_property
    def aperture(self) -> Pixels:
        """`own` with a rim of two pixels, for the flux under the islands' edges. NaN is no data."""
        rows, columns = np.divmod(np.flatnonzero(self._is_in_aperture), self._width)
        each = Ragged.of(self._rows.owner[rows])
        xy = columns + 1j * rows + each.spread(self._corner)
        where = each.spread(self.image), xy.imag.astype(np.intp), xy.real.astype(np.intp)
        return Pixels(each, xy, self._islands.read(*where).astype(float))

    def is_in_aperture(self, source: Indices, xy: Complex) -> NDArray[np.bool_]:
        """For places within a source's bounds."""
        return self._is_in_aperture[self._cells(source, xy)]

    @cached_property
    def is_summit(self) -> NDArray[np.bool_]:
        """Which of the `body` are brighter than all their neighbours."""
        candidates = np.arange(len(self._body_cells))
        for step in self._steps[_AROUND != 0]:
            cells = self._body_cells[candidates]
            candidates = candidates[self._canvas[cells] >= self._canvas[cells + step]]
        return np.bincount(candidates, minlength=len(self._body_cells)) > 0

    def refined(self, pixels: Indices) -> Complex:
        """The middle of the emission round each of some of the `body`."""
        near = self._canvas[self._body_cells[pixels, None] + self._steps].astype(float)
        faintest = near.min(axis=1, where=near > 0, initial=np.inf, keepdims=True)
        weights = np.maximum(near - 0.99 * faintest, 0)
        return self.body.xy[pixels] + weights @ _AROUND / weights.sum(axis=1)

    @cached_property
    def _is_in_aperture(self) -> NDArray[np.bool_]:
        mask = np.zeros(len(self._canvas), bool)
        mask[self._own_cells] = True
        # A square of five pixels, less its corners.
        square = dilated(mask.reshape(-1, self._width), 3)
        return (dilated(square, 3, axes=[0]) | dilated(square, 3, axes=[1])).ravel()

    @property
    def _steps(self) -> Indices:
        return (_AROUND.imag * self._width + _AROUND.real).astype(np.intp)

    def _cells(self, source: Indices, xy: Complex) -> Indices:
        offset = xy - self._corner[source]
        return (np.rint(offset.imag) * self._width + np.rint(offset.real)).astype(np.intp)
