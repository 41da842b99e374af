"""Islands: the connected patches that stand above the noise, in each of a batch of images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from radioclf.sky.survey import Survey
from radioclf.sources.background import EDGE_SIGMA, BrightPixels, Map, Sky
from radioclf.sources.hulls import hulls_of
from radioclf.sources.ragged import Indices, Ragged, Real

# FIRST's catalogue goes down to a fitted peak of 5 sigma, whose brightest pixel can be well under.
_PEAK_OVER_EDGE = 1.0

# An island needs such a peak and the first area, or else the second area, at three pixels a beam.
_FEWEST_PIXELS = 3
_DIFFUSE_PIXELS = 12
_PLAIN_SIGMA = 10
# A peak stands alone if it rises above its highest saddle by so many sigmas, and by this share.
_SADDLE_SIGMA = 4.0
_SADDLE_SHARE = 0.25
# More than any image's side, so that a pixel's image, row and column fit into one number.
_STRIDE = 2**16
_STEPS_AROUND = np.add.outer(_STRIDE * np.arange(-1, 2), np.arange(-1, 2)).ravel()


@dataclass(frozen=True)
class Islands:
    """The pixels of every island, one island after another and one image after another.

    Attributes
    ----------
    image
        Each island's, as an index of `skies`.
    rows, columns, brightness, rms
        One entry a pixel. A diffuse island has the smoothed brightness.
    gain
        For each island, how many times lower its noise is than `rms`: 1, unless it is diffuse.
    """

    skies: Sequence[Sky]
    image: Indices
    pixels: Ragged
    rows: Indices
    columns: Indices
    brightness: NDArray[np.float64]
    rms: Map
    gain: Real

    @classmethod
    def find(cls, skies: Sequence[Sky], edge_sigma: float = EDGE_SIGMA) -> Self:
        each = Ragged(np.array([len(sky.bright.rows) for sky in skies]))
        by_column = zip(*(sky.bright for sky in skies), strict=True)
        bright = BrightPixels._make(map(np.concatenate, by_column))
        above = np.flatnonzero(bright.brightness > edge_sigma * bright.rms)
        image = each.owner[above]
        rows = bright.rows[above]
        columns = bright.columns[above]
        brightness = bright.brightness[above]
        rms = bright.rms[above]
        patch = connected(image * _STRIDE + rows, columns)
        area = np.bincount(patch)
        extent = area / skies[0].cutout.survey.oversampling ** 2
        has_peak = np.bincount(patch, brightness >= (edge_sigma + _PEAK_OVER_EDGE) * rms) > 0
        is_island = has_peak & (extent >= _FEWEST_PIXELS) | (extent >= _DIFFUSE_PIXELS)
        # A header may overstate the beam, which must not hide what is plainly there.
        is_plain = np.bincount(patch, brightness >= _PLAIN_SIGMA * rms) > 0
        is_island |= is_plain & (area >= _FEWEST_PIXELS)
        kept = np.flatnonzero(is_island[patch])
        kept = kept[patch[kept].argsort(kind="stable")]
        pixels = Ragged(area[is_island])
        return cls(
            skies=skies,
            image=image[kept[pixels.starts]],
            pixels=pixels,
            rows=rows[kept],
            columns=columns[kept],
            brightness=brightness[kept].astype(np.float64),
            rms=rms[kept],
            gain=np.ones(len(pixels)),
        )

    def take(self, islands: Indices) -> Self:
        pixels, kept = self.pixels.pick(islands)
        return replace(self._with(pixels, kept), image=self.image[islands], gain=self.gain[islands])

    def only(self, keep: NDArray[np.bool_]) -> Self:
        """Keep some of the pixels."""
        return self._with(*self.pixels.where(keep))

    def joined(self, others: Self) -> tuple[Self, Indices]:
        """Add more islands of the same images. Also gives where each was among the two lists."""
        names = "image", "rows", "columns", "brightness", "rms", "gain"
        columns: dict[str, Any] = {
            name: np.append(getattr(self, name), getattr(others, name)) for name in names
        }
        both = replace(
            self, pixels=Ragged(np.append(self.pixels.counts, others.pixels.counts)), **columns
        )
        order = both.image.argsort(kind="stable")
        return both.take(order), order

    def regrouped(self, peak: Indices) -> tuple[Self, Indices]:
        """Make an island of the pixels of each `peak`. Also gives the island that each was in."""
        peaks, counts = np.unique(peak, return_counts=True)
        parts = self._with(Ragged(counts), peak.argsort(kind="stable"))
        parent = self.pixels.owner[peaks]
        return replace(parts, image=self.image[parent], gain=self.gain[parent]), parent

    def _with(self, pixels: Ragged, kept: Indices) -> Self:
        names = "rows", "columns", "brightness", "rms"
        return replace(self, pixels=pixels, **{name: getattr(self, name)[kept] for name in names})

    @property
    def survey(self) -> Survey:
        return self.skies[0].cutout.survey

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def is_diffuse(self) -> NDArray[np.bool_]:
        return self.gain != 1

    @cached_property
    def places(self) -> NDArray[np.complex128]:
        """Each pixel's ``column + i row``."""
        return self.columns + 1j * self.rows

    @cached_property
    def cells(self) -> Indices:
        """A number for each pixel, which no other in the batch has."""
        return cell_numbers(self.pixels.spread(self.image), self.rows, self.columns)

    def hold(self, cells: Indices) -> NDArray[np.bool_]:
        """Tell which of some `cells` are in an island."""
        return self._sorted_cells[self._sorted_cells[:-1].searchsorted(cells)] == cells

    @cached_property
    def _sorted_cells(self) -> Indices:
        return np.append(np.sort(self.cells), -1)

    @cached_property
    def xy(self) -> NDArray[np.complex128]:
        """`places`, in arcseconds."""
        return self.places * self.survey.pixel_arcsec

    @cached_property
    def peaks(self) -> Indices:
        """Each island's brightest pixel."""
        return self.pixels.argmax(self.brightness)

    @cached_property
    def peak_sigma(self) -> NDArray[np.float64]:
        return self.brightness[self.peaks] / self.rms[self.peaks] * self.gain

    @cached_property
    def hull(self) -> Real:
        """In pixels."""
        return hulls_of(self.pixels, self.places)

    def pixels_of(self, groups: Ragged, members: Indices) -> tuple[Ragged, Indices]:
        """List the pixels of each of some groups of islands."""
        by_island, pixels = self.pixels.pick(members)
        return Ragged(groups.sum(by_island.counts)), pixels

    def by_image(self, image: Indices) -> Iterator[tuple[Sky, slice]]:
        """Each run of one image in a list of them."""
        edges = np.flatnonzero(np.diff(image, prepend=-1, append=-1)).tolist()
        return ((self.skies[image[start]], slice(start, stop)) for start, stop in pairwise(edges))

    def read(self, image: Indices, rows: Indices, columns: Indices) -> Map:
        """The brightness at any pixels, with NaN off the image.

        `image` has an entry for each along the first axis of `rows` and `columns`.
        """
        shapes = np.array([sky.cutout.pixels.shape for sky in self.skies])[image]
        later_axes = tuple(range(1, rows.ndim))
        height, width = (np.expand_dims(lengths, later_axes) for lengths in shapes.T)
        cells = rows * width + columns
        brightness = np.empty(rows.shape, np.float32)
        for sky, own in self.by_image(image):
            sky.cutout.pixels.take(cells[own], mode="clip", out=brightness[own])
        brightness[(rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)] = np.nan
        return brightness


def deblended(islands: Islands, some: Indices) -> tuple[Islands, Indices]:
    """Split some islands at the saddles between their peaks. Also gives each part's island."""
    _, pixels = islands.pixels.pick(some)
    pixels = pixels[islands.cells[pixels].argsort()]
    peak = islands.pixels.spread(islands.peaks)
    peak[pixels] = pixels[_own_peaks(islands, pixels)]
    return islands.regrouped(peak)


def _own_peaks(islands: Islands, pixels: Indices) -> Indices:
    """For each of the `pixels`, which are in order, find the peak that it belongs to."""
    cells = islands.cells[pixels]
    own = np.arange(len(pixels))
    wanted = cells[:, None] + _STEPS_AROUND
    around = cells.searchsorted(wanted).clip(max=len(cells) - 1)
    around = np.where(cells[around] == wanted, around, own[:, None])
    brightness = islands.brightness[pixels]
    peak = _roots(around[own, brightness[around].argmax(axis=1)])

    one, slot = np.nonzero(brightness[peak[around]] > brightness[peak, None])
    other = around[one, slot]
    saddle = np.minimum(brightness[one], brightness[other])
    lower = peak[one]
    higher = peak[other]
    least = np.maximum(
        _SADDLE_SIGMA * islands.rms[pixels[lower]], _SADDLE_SHARE * brightness[lower]
    )
    shallow = np.flatnonzero(brightness[lower] - saddle < least)
    highest_last = shallow[saddle[shallow].argsort()]
    own[lower[highest_last]] = higher[highest_last]
    return _roots(own)[peak]


def cell_numbers(image: Indices, rows: Indices, columns: Indices) -> Indices:
    return (image * _STRIDE + rows) * _STRIDE + columns


def connected(rows: Indices, columns: Indices) -> Indices:
    """Number the patches that these pixels form. They come in order, and so do the patches."""
    cells = rows * _STRIDE + columns
    runs = Ragged(np.diff(np.flatnonzero(np.diff(cells, prepend=-2) != 1), append=len(cells)))
    first = cells[runs.starts]
    last = first + runs.counts - 1
    # Each run of pixels touches a range of those in the next row.
    low = last.searchsorted(first + _STRIDE - 1)
    touching = Ragged(first.searchsorted(last + _STRIDE + 1, "right") - low)
    one = touching.owner
    other = touching.ranges(low)
    root = np.arange(len(runs))
    while len(one):
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        root = _roots(root)
        is_apart = root[one] != root[other]
        one = root[one[is_apart]]
        other = root[other[is_apart]]
    is_root = root == np.arange(len(root))
    patch_of_root = is_root.cumsum() - 1
    return runs.spread(patch_of_root[root])


def _roots(parent: Indices) -> Indices:
    """Follow each item's links to their end."""
    while ((further := parent[parent]) != parent).any():
        parent = further
    return parent
