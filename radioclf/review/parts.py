"""The parts that a reviewer can move into a source, or out of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation

_MOST_PARTS = 60


class PartInView(NamedTuple):
    """Where its peak is, in the picture and on the sky, and whether it is the source's own."""

    place: complex
    position: Position
    is_own: bool


class Parts:
    """A source's own islands are cut between their peaks, so that one that touches can be removed.

    Those of other sources are whole, so that a lobe is added at one stroke.
    """

    def __init__(self, segmentation: Segmentation) -> None:
        self._cut = cut = segmentation.in_parts()
        is_real = cut.sources.reliability > cut.finder.min_reliability
        self._is_shown = (segmentation.is_listed | is_real)[cut.source_of]
        self._peaks = cut.islands.places[cut.islands.peaks]
        whole = segmentation.islands
        self._is_main = np.isin(cut.islands.cells[cut.islands.peaks], whole.cells[whole.peaks])
        self._by_image: dict[int, tuple[Indices, Coordinates]] = {}

    def round(self, image: int, pixel: complex, source: int) -> Iterator[PartInView]:
        """List them from a pixel outwards."""
        cutout = self._cut.skies[image].cutout
        if image not in self._by_image:
            parts = np.flatnonzero(self._is_shown & (self._cut.islands.image == image))
            self._by_image[image] = parts, cutout.coordinates_at(self._peaks[parts]).round(5)
        parts, positions = self._by_image[image]
        places = cutout.east_north(self._peaks[parts] - pixel)
        is_own = self._cut.source_of[parts] == source
        shown = np.flatnonzero(is_own | self._is_main[parts])
        shown = shown[abs(places[shown]).argsort()[:_MOST_PARTS]]
        on_sky = map(Position._make, positions[shown].tolist())
        return map(PartInView, places[shown].tolist(), on_sky, is_own[shown].tolist())
