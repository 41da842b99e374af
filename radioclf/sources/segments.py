"""The pixels of a batch of sources, laid out so that they can all be measured at once."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.images.masks import dilated
from radioclf.sky.matching import Coordinates
from radioclf.sources.background import EDGE_SIGMA
from radioclf.sources.finder import Finder
from radioclf.sources.hulls import DIRECTIONS, hulls_of, opposite
from radioclf.sources.islands import Islands, cell_numbers
from radioclf.sources.ragged import Complex, Indices, Ragged, Real

# Fainter than this beside its peak, FIRST's sidelobes are as likely as the source's own emission.
DYNAMIC_RANGE = 100

_RIM_PIXELS = 2
# Diffuse emission is in the shape from the first share of the flux, and leads it from the second.
_LEAST_DIFFUSE_SHARE = 0.08
_DIFFUSE_SHARE = 0.25
AROUND = np.add.outer(1j * np.arange(-1, 2), np.arange(-1, 2)).ravel()


class PixelLists(NamedTuple):
    """Some pixels of each source. `xy` is ``column + i row`` in the source's image."""

    each: Ragged
    xy: Complex
    brightness: Real


class Canvas:
    """One narrow image in which the sources lie one above another, so that NumPy can step to
    the neighbours of all their pixels at once. Its cells are numbered row by row."""

    def __init__(self, pixels: PixelLists, margin: int) -> None:
        each = pixels.each
        x = pixels.xy.real.astype(np.intp)
        y = pixels.xy.imag.astype(np.intp)
        left = each.min(x) - margin
        top = each.min(y) - margin
        self._rows = Ragged(each.max(y) + margin + 1 - top)
        self.shape = self._rows.counts.sum(), (each.max(x) + margin + 1 - left).max()
        self._corners = left + 1j * (top - self._rows.starts)
        self.steps_around = (AROUND.imag * self.shape[1] + AROUND.real).astype(np.intp)

    def cells(self, source: Indices, xy: Complex) -> Indices:
        offset = xy - self._corners[source]
        return (np.rint(offset.imag) * self.shape[1] + np.rint(offset.real)).astype(np.intp)

    def painted(self, cells: Indices, values: NDArray) -> NDArray:
        flat = np.zeros(self.shape[0] * self.shape[1], values.dtype)
        flat[cells] = values
        return flat

    def pixels_in(self, mask: NDArray[np.bool_]) -> tuple[Ragged, Complex]:
        """List each source's pixels in a mask of the cells."""
        rows, columns = np.divmod(np.flatnonzero(mask), self.shape[1])
        each = Ragged.of(self._rows.owner[rows])
        return each, columns + 1j * rows + each.spread(self._corners)


class Segments:
    """`own` are the pixels of each source's islands, and `body` those that show its shape."""

    def __init__(
        self, islands: Islands, by_source: Ragged, members: Indices, finder: Finder
    ) -> None:
        self._islands = islands
        self._by_source = by_source
        self._members = members
        self.finder = finder
        self.survey = islands.survey
        self.image = islands.image[members[by_source.starts]]
        self.skies = [islands.skies[number] for number in self.image.tolist()]
        each, pixels = islands.pixels_of(by_source, members)
        self.own = own = PixelLists(each, islands.places[pixels], islands.brightness[pixels])
        self.peak = each.max(own.brightness)
        self.rms = each.sum(islands.rms[pixels].astype(float)) / each.counts
        self._rim = max(round(_RIM_PIXELS * self.survey.oversampling), _RIM_PIXELS)
        self._by_island = Ragged(islands.pixels.counts[members])
        self._is_smoothed = self._by_island.spread(islands.is_diffuse[members])
        self._is_shown = self._shown()
        shown, kept = each.where(self._is_shown)
        self.body = PixelLists(shown, own.xy[kept], own.brightness[kept])
        self.is_diffuse = shown.mean(self._is_smoothed[kept], self.body.brightness) > _DIFFUSE_SHARE

    def _shown(self) -> NDArray[np.bool_]:
        """Choose the pixels that show the shape, and not those that sidelobes could have made."""
        by_island = self._by_island
        by_source = self._by_source
        brightness = self.own.brightness
        if self._is_smoothed.any():
            # Smoothing spreads an island's own light round it.
            sharp = self._canvas.painted(self._own_cells, ~self._is_smoothed)
            skirts = dilated(sharp.reshape(self._canvas.shape), 4 * self._rim + 3).ravel()
            brightness = np.where(self._is_smoothed & skirts[self._own_cells], 0, brightness)
        flux = by_island.sum(brightness)
        peaks = by_island.max(brightness)
        share = flux / by_source.spread(by_source.sum(flux))
        peak = by_source.spread(by_source.max(peaks))
        floor = np.where(share > self.finder.major_share, peaks, peak) / DYNAMIC_RANGE
        least = np.where(
            by_island.max(self._is_smoothed), _LEAST_DIFFUSE_SHARE, self.finder.minor_share
        )
        is_minor = (share < least) & (peaks < peak)
        # A faint core lies between the lobes, and a sidelobe beyond them.
        places = self._islands.places[self._islands.peaks[self._members]]
        outwards = abs(places - by_source.spread(by_source.mean(places, ~is_minor)))
        outermost_major = by_source.max(np.where(is_minor, 0, outwards))
        is_outlying = outwards > by_source.spread(outermost_major) / 2
        floor[is_minor & is_outlying] = np.inf
        return brightness >= by_island.spread(floor)

    def with_every_island(self) -> "Segments":
        """The same sources, with no faint and outlying island left out of a `body`."""
        finder = replace(self.finder, minor_share=0, major_share=1)
        return Segments(self._islands, self._by_source, self._members, finder)

    def __len__(self) -> int:
        return len(self.image)

    @cached_property
    def centre(self) -> Complex:
        """Weighted by the root of the brightness, or a hot spot would draw it off the host."""
        each, xy, brightness = self.body
        weights = (brightness - 0.95 * each.spread(each.min(brightness))) / np.sqrt(brightness)
        return each.mean(xy, weights)

    @property
    def components(self) -> Indices:
        """How many of each source's islands are bright enough to be in its `body`."""
        return self._by_source.sum(self._by_island.max(self._is_shown).astype(np.intp))

    @cached_property
    def hull(self) -> Real:
        """That of each `body`, in pixels. It is its islands', unless it has lost pixels."""
        hull = self._by_source.max(self._islands.hull[self._members])
        clipped = np.flatnonzero(self.body.each.counts < self.own.each.counts)
        each, pixels = self.body.each.pick(clipped)
        hull[clipped] = hulls_of(each, self.body.xy[pixels])
        return hull

    @cached_property
    def longest(self) -> Complex:
        """The direction in which each `body` is widest."""
        widths = self.hull + opposite(self.hull)
        return DIRECTIONS[widths[:, : len(DIRECTIONS) // 2].argmax(axis=1)]

    @cached_property
    def aperture(self) -> PixelLists:
        """`own` with a rim, for the flux under the islands' edges. NaN is no data."""
        each, xy = self._canvas.pixels_in(self._aperture_mask)
        where = each.spread(self.image), xy.imag.astype(np.intp), xy.real.astype(np.intp)
        brightness = self._islands.read(*where).astype(float)
        # Where two sources touch, neither takes the other's pixels for its rim.
        is_rim = ~self._canvas.painted(self._own_cells, np.array(True))[self._aperture_mask]
        is_taken = is_rim & (brightness > EDGE_SIGMA * each.spread(self.rms))
        is_taken[is_taken] = self._islands.hold(cell_numbers(*where)[is_taken])
        each, kept = each.where(~is_taken)
        return PixelLists(each, xy[kept], brightness[kept])

    @cached_property
    def runs_off(self) -> NDArray[np.bool_]:
        """Whether each reaches the edge of the data."""
        return self.aperture.each.max(np.isnan(self.aperture.brightness))

    def read(self, source: Indices, xy: Complex) -> NDArray[np.float32]:
        """Read the pixels nearest to a row of places for each `source`. NaN is no data."""
        rows = np.rint(xy.imag).astype(np.intp)
        columns = np.rint(xy.real).astype(np.intp)
        return self._islands.read(self.image[source], rows, columns)

    def around(self, source: Indices, xy: Complex) -> NDArray[np.float32]:
        """Read the 3 x 3 pixels round one place for each `source`."""
        return self.read(source, np.round(xy)[:, None] + AROUND).reshape(-1, 3, 3)

    def around_brightest(self) -> NDArray[np.float32]:
        brightest = self.own.xy[self.own.each.argmax(self.own.brightness)]
        return self.around(np.arange(len(self)), brightest)

    def is_in_aperture(self, source: Indices, xy: Complex) -> NDArray[np.bool_]:
        """For places within a source's bounds."""
        return self._aperture_mask[self._canvas.cells(source, xy)]

    @cached_property
    def is_peak(self) -> NDArray[np.bool_]:
        """Which pixels of the `body` are brighter than all their neighbours."""
        candidates = np.arange(len(self._body_cells))
        image = self._body_image
        for step in self._canvas.steps_around[AROUND != 0]:
            cells = self._body_cells[candidates]
            candidates = candidates[image[cells] >= image[cells + step]]
        return np.bincount(candidates, minlength=len(self._body_cells)) > 0

    def peaks(self, most: int) -> tuple[Ragged, Complex]:
        """Find each source's local maxima, from the brightest down."""
        each, pixels = self.body.each.where(self.is_peak)
        brightest_first = pixels[np.lexsort((-self.body.brightness[pixels], each.owner))]
        kept = Ragged(np.minimum(each.counts, most))
        return kept, self.refined(brightest_first[kept.ranges(each.starts)])

    def refined(self, pixels: Indices) -> Complex:
        """Find the middle of the emission round each of some pixels of the `body`."""
        near = self._body_image[self._body_cells[pixels, None] + self._canvas.steps_around]
        faintest = near.astype(float).min(axis=1, where=near > 0, initial=np.inf, keepdims=True)
        weights = np.maximum(near - 0.99 * faintest, 0)
        return self.body.xy[pixels] + weights @ AROUND / weights.sum(axis=1)

    def coordinates_at(self, places: Complex, some: Indices | slice = slice(None)) -> Coordinates:
        """Turn places of shape (sources, places) into coordinates: (sources, places, 2)."""
        runs = self._islands.by_image(self.image[some])
        found = [sky.cutout.coordinates_at(places[own].ravel()) for sky, own in runs]
        return np.concatenate(found).reshape(*places.shape, 2)

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self.own, self._rim + 1)

    @cached_property
    def _own_cells(self) -> Indices:
        return self._canvas.cells(self.own.each.owner, self.own.xy)

    @cached_property
    def _body_cells(self) -> Indices:
        return self._canvas.cells(self.body.each.owner, self.body.xy)

    @cached_property
    def _body_image(self) -> NDArray[np.float32]:
        return self._canvas.painted(self._body_cells, self.body.brightness.astype(np.float32))

    @cached_property
    def _aperture_mask(self) -> NDArray[np.bool_]:
        """The rim is an octagon: a square, grown by a cross."""
        mask = self._canvas.painted(self._own_cells, np.array(True))
        square = dilated(mask.reshape(self._canvas.shape), 2 * (self._rim // 2) + 1)
        arm = 2 * (self._rim - self._rim // 2) + 1
        return (dilated(square, arm, axes=[0]) | dilated(square, arm, axes=[1])).ravel()
